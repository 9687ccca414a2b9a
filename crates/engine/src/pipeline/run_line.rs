//! The RUN lines of a lit test. They are read for what they ask of `opt`, and never executed.

use model::NoteKind;
use model::run::Note;

use super::{Pipeline, Reader, checked_options, command_line};
use crate::{Result, input};

/// No test has a longer one, and each of its words is looked up.
const LONGEST: usize = 10_000;

/// A RUN line that calls `opt`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RunLine {
    pub line: u32,
    /// With its continuation lines joined.
    pub text: String,
    /// The words of each `opt` in it, each of which feeds the next.
    commands: Vec<Vec<String>>,
}

pub(crate) fn run_lines<'a>(lines: impl Iterator<Item = (u32, &'a str)>) -> Vec<RunLine> {
    let mut joined: Vec<(u32, String)> = Vec::new();
    for (number, line) in lines {
        let comment = line.trim_start().strip_prefix(';').map(|comment| comment.trim_start_matches([';', ' ', '\t']));
        let Some(command) = comment.and_then(|comment| comment.strip_prefix("RUN:")) else { continue };
        let command = input::plain_characters(command.trim());
        match joined.last_mut().filter(|(_, text)| text.ends_with('\\')) {
            Some((_, text)) => {
                text.truncate(text.trim_end_matches('\\').trim_end().len());
                text.extend([" ", &command]);
            }
            None => joined.push((number, command)),
        }
    }
    joined.retain(|(_, text)| text.len() <= LONGEST);
    let parsed = joined.into_iter().map(|(line, text)| RunLine { line, commands: opt_commands(&text), text });
    parsed.filter(|run| !run.commands.is_empty()).collect()
}

impl Reader<'_> {
    /// What one of several RUN lines asks for. `passes` is empty if it names none.
    ///
    /// It is never trusted: a test file comes from elsewhere, even on the user's own machine.
    pub fn follow(&self, all: &[RunLine], index: usize) -> Result<Pipeline> {
        let run = &all[index];

        let mut pipeline = Pipeline::default();
        let (mut passes, mut left_out) = (Vec::new(), Vec::new());
        for words in &run.commands {
            let line = command_line::read(words, self.toolchain)?;
            passes.extend(line.passes);
            for option in line.options {
                let is_known = self.toolchain.options()?.find(option[1..].split('=').next().unwrap_or("")).is_some();
                match is_known.then(|| checked_options(std::slice::from_ref(&option), self.toolchain, true)) {
                    Some(Ok(checked)) => pipeline.options.extend(checked),
                    _ => left_out.push(option),
                }
            }
        }
        let mut told = pipeline.options.clone();
        if !passes.is_empty() {
            let triple = pipeline.options.iter().find_map(|option| option.strip_prefix("-mtriple="));
            let reader = Reader { untrusted: true, triple: triple.or(self.triple), ..*self };
            pipeline.passes = reader.nested(&passes.join(",")).map_err(|error| error.at(run.line))?;
            told.insert(0, format!("-passes={}", pipeline.passes));
        }

        let mut message = match all.len() {
            1 => "Followed the RUN line".to_owned(),
            count => format!("Followed RUN line {} of {count}", index + 1),
        };
        message += &if told.is_empty() { ".".into() } else { format!(": `{}`.", told.join(" ")) };
        if passes.is_empty() {
            message += " It names no pass.";
        }
        if !left_out.is_empty() {
            let (llvm, list) = (self.toolchain.llvm, input::some_of(left_out));
            message += &format!(" Left out what is no pass or tuning option of LLVM {llvm}: {list}.");
        }
        pipeline.notes.push(Note { kind: NoteKind::RunLine, message, line: Some(run.line) });
        Ok(pipeline)
    }
}

/// The first chain of `opt` commands in a line of shell.
fn opt_commands(text: &str) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    for (command, is_piped) in split_commands(text) {
        let words = shlex::split(command).unwrap_or_default();
        let is_wrapper = |word: &String| matches!(word.as_str(), "not" | "--crash" | "env" | "%if" | "%{");
        let start = words.iter().position(|word| command_line::is_opt(word));
        if let Some(start) = start.filter(|&start| start == 0 || is_wrapper(&words[0])) {
            commands.push(words[start..].to_vec());
        }
        if !is_piped && !commands.is_empty() {
            break;
        }
    }
    commands
}

/// Cuts at `|`, `&&` and `;` outside quotes, and tells whether each command feeds the next.
fn split_commands(text: &str) -> Vec<(&str, bool)> {
    let (mut commands, mut start, mut quote) = (Vec::new(), 0, None);
    for (at, c) in text.char_indices() {
        match c {
            '\'' | '"' if quote.is_none() => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            // The `&` of `2>&1` ends nothing.
            '|' | '&' | ';' if quote.is_none() && !(c == '&' && text[..at].ends_with('>')) => {
                commands.push((&text[start..at], c == '|'));
                start = at + 1;
            }
            _ => {}
        }
    }
    commands.push((&text[start..], false));
    commands
}
