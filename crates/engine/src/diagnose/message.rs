//! The `FILE:LINE:COLUMN: error: TEXT` messages of `opt` and `clang`.

use std::sync::LazyLock;

use regex::Regex;

use crate::{Error, Toolchain};

pub(crate) const STDIN: &str = "<stdin>";
const LONGEST_LINE: usize = 400;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Message {
    pub is_error: bool,
    pub place: Option<Place>,
    /// The line of the main file by which the place's file was included.
    pub included_at: Option<u32>,
    pub text: String,
    /// The line at fault, and the caret under it.
    pub excerpt: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// Stderr without the program's name, this machine's paths, and the stack dump.
pub(super) fn tidy(stderr: &str, toolchain: &Toolchain) -> String {
    let opt = format!("{}: ", toolchain.bin.join("opt").display());
    let clang = format!("clang-{}: ", toolchain.llvm);
    let prefix = format!("{}/", toolchain.bin.parent().unwrap_or(&toolchain.bin).display());
    let lines = stderr.lines().take_while(|line| !line.starts_with("PLEASE submit") && !line.starts_with("Stack dump"));
    let lines = lines.map(|line| {
        let line = line.replace(&opt, "").replace(&clang, "");
        let line =
            ["opt: ", "-: ", "clang: ", "clang++: "].iter().fold(&*line, |line, name| line.trim_start_matches(name));
        let line = if prefix.len() > "/usr/".len() { line.replace(&prefix, "…/") } else { line.into() };
        line.chars().take(LONGEST_LINE).collect::<String>()
    });
    lines.collect::<Vec<_>>().join("\n").trim_end().into()
}

pub(crate) fn messages(stderr: &str) -> Vec<Message> {
    static HEAD: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"^(?:([^ ].*?):([0-9]+):([0-9]+): |[a-z+-]+[0-9]*: )?(error|fatal error|warning|note|remark): (.*)$";
        Regex::new(pattern).expect("a valid pattern")
    });
    let mut messages: Vec<Message> = Vec::new();
    let (mut included_at, mut excerpt_lines) = (None, 0);
    for line in stderr.lines() {
        if let Some(from) = line.strip_prefix("In file included from ") {
            included_at = included_at.or_else(|| from.rsplit(':').nth(1)?.parse().ok());
            excerpt_lines = 0;
            continue;
        }
        let Some(head) = HEAD.captures(line) else {
            if let Some(last) = messages.last_mut().filter(|_| excerpt_lines > 0) {
                last.excerpt.push(line.into());
                excerpt_lines -= 1;
            }
            continue;
        };
        let number = |group: usize| head.get(group)?.as_str().parse().ok();
        let place = number(2).zip(number(3)).map(|(line, column)| Place { file: head[1].into(), line, column });
        let included_at = included_at.take();
        excerpt_lines = 0;
        if !matches!(&head[4], "note" | "remark") {
            excerpt_lines = if place.is_some() { 2 } else { 0 };
            let (is_error, text) = (head[4].ends_with("error"), head[5].into());
            messages.push(Message { is_error, place, included_at, text, excerpt: Vec::new() });
        }
    }
    messages
}

impl Message {
    pub(super) fn to_error(&self, further_errors: usize) -> Error {
        let mut error = Error::input(&self.text);
        match (&self.place, self.included_at) {
            (Some(place), Some(line)) => {
                error = Error::input(format!("in {}:{}: {}", place.file, place.line, self.text)).at(line);
            }
            // Such as `<command line>`, for a bad `-D`.
            (Some(place), None) if place.file.starts_with('<') && place.file != STDIN => {}
            (Some(place), None) => (error.line, error.column) = (Some(place.line), Some(place.column)),
            (None, _) => {}
        }
        if self.excerpt.last().is_some_and(|caret| caret.contains('^')) {
            self.excerpt.iter().for_each(|line| error.message += &format!("\n{line}"));
        }
        match further_errors {
            0 => {}
            1 => error.message += "\nOne more error follows.",
            count => error.message += &format!("\n{count} more errors follow."),
        }
        error
    }
}
