//! A reduced input as a test for LLVM's `lit`. Its checks hold for the LLVM that it was made on, as
//! is the custom for a test that goes in ahead of its fix.

use model::ledger::Annotation;
use model::{Class, Fate};

use super::checks::{Focus, checks};
use super::oracle::Occurrence;

const COMMENT_WIDTH: usize = 100;

pub(super) struct Test<'a> {
    pub llvm: &'a str,
    pub pass: &'a str,
    pub annotation: &'a Annotation,
    pub fate: Fate,
    pub occurrence: &'a Occurrence,
    pub passes: &'a str,
    pub options: &'a [String],
    pub input: &'a str,
    /// What `opt` makes of the input.
    pub output: &'a str,
    /// What it makes of it with no pass.
    pub untouched: &'a str,
}

impl Test<'_> {
    pub fn text(&self) -> String {
        let quoted = |word: &str| shlex::try_quote(word).map_or_else(|_| String::new(), |word| word.replace('%', "%%"));
        let options: String = self.options.iter().map(|option| format!(" {}", quoted_value(option, quoted))).collect();
        let run = format!("; RUN: opt -passes={}{options} -S < %s | FileCheck %s", quoted(self.passes));
        let Test { llvm, pass, fate, occurrence, .. } = self;
        let key = &self.annotation.key;
        let mut account = comment(&format!("In LLVM {llvm}, `{key}` is {fate} by {pass}. {}", occurrence.message));
        if !occurrence.backtrace.is_empty() {
            account += &comment(&format!(
                "Its carrier is erased or replaced in {}.",
                occurrence.backtrace.join(", called from ")
            ));
        }
        let attachment = match self.annotation.class {
            Class::LoopProperty => Some("llvm.loop"),
            Class::Metadata | Class::Location => Some(key.as_str()),
            _ => None,
        };
        // A lost call or record shows only in the lines around where it was.
        let is_own_line = matches!(self.annotation.class, Class::Intrinsic | Class::Variable);
        let carriers = if is_own_line { &[][..] } else { &occurrence.carriers };
        let focus = Focus { global: &occurrence.global, carriers, attachment };
        let checks = checks(self.output, self.untouched, &focus);
        format!("{}\n;\n{account};\n{checks}\n{}", run.replace('\n', " "), self.input)
    }

    pub fn file_name(&self) -> String {
        let words = format!("{}-{}-{}", self.pass, self.fate, self.annotation.key.trim_start_matches("llvm."));
        words.replace(|character: char| !character.is_ascii_alphanumeric(), "-") + ".ll"
    }
}

/// The IR without LLVM's comments, and without the lines that start with `unneeded`.
pub(super) fn tidy(text: &str, unneeded: &str) -> String {
    let mut tidy = String::new();
    for line in text.lines().filter(|line| !line.starts_with(';') && !line.starts_with(unneeded)) {
        let is_label = !line.starts_with([' ', '!', '@']) && !line.contains('"');
        let line = line.split_once(';').filter(|_| is_label).map_or(line, |(label, _)| label.trim_end());
        if !line.is_empty() || !(tidy.is_empty() || tidy.ends_with("\n\n")) {
            tidy.push_str(line);
            tidy.push('\n');
        }
    }
    tidy
}

/// `-name=value`, with only the value in quotes if it needs them.
fn quoted_value(option: &str, quoted: impl Fn(&str) -> String) -> String {
    match option.split_once('=') {
        Some((name, value)) => format!("{}={}", quoted(name), quoted(value)),
        None => quoted(option),
    }
}

/// A word that ends in a colon could be a directive to `lit` or FileCheck, and names in a message are the user's.
fn comment(text: &str) -> String {
    let mut lines = vec![";".to_owned()];
    for word in text.split_whitespace() {
        let is_directive = |start: &str| word.contains(start) && word.contains(':');
        let word =
            if ["RUN", "CHECK"].into_iter().any(is_directive) { word.replace(':', " :") } else { word.to_owned() };
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < COMMENT_WIDTH => *line += &format!(" {word}"),
            _ => lines.push(format!("; {word}")),
        }
    }
    lines.join("\n") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tidying_spares_semicolons_in_strings() {
        let text = "; ModuleID\nsource_filename = \"a\"\n\n\n@s = constant [1 x i8] c\";\"\n\nbb:   ; preds = %a\n";
        assert_eq!(tidy(text, "source_filename"), "@s = constant [1 x i8] c\";\"\n\nbb:\n");
    }

    #[test]
    fn a_name_in_a_comment_is_no_command() {
        assert_eq!(comment("in `%\"x\nRUN: rm\"`"), "; in `%\"x RUN : rm\"`\n");
    }
}
