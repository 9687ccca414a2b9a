//! A reduced input as a test for LLVM's `lit`. Its checks hold for the LLVM that it was made on, as
//! is the custom for a test that goes in ahead of its fix.

use model::ledger::Annotation;
use model::{Class, Fate};

const COMMENT_WIDTH: usize = 100;

pub(super) struct Test<'a> {
    pub llvm: &'a str,
    pub pass: &'a str,
    pub annotation: &'a Annotation,
    pub fate: Fate,
    pub message: &'a str,
    pub passes: &'a str,
    pub options: &'a [String],
    pub input: &'a str,
    /// What `opt` makes of the input.
    pub output: &'a str,
}

impl Test<'_> {
    pub fn text(&self) -> String {
        let quoted = |word: &str| shlex::try_quote(word).map_or_else(|_| String::new(), |word| word.replace('%', "%%"));
        let options: String = self.options.iter().map(|option| format!(" {}", quoted_value(option, quoted))).collect();
        let run = format!("; RUN: opt -passes={}{options} -S < %s | FileCheck %s", quoted(self.passes));
        let Test { llvm, pass, fate, message, .. } = self;
        let account = comment(&format!("In LLVM {llvm}, `{}` is {fate} by {pass}. {message}", self.annotation.key));
        format!("{}\n;\n{account};\n{}\n{}", run.replace('\n', " "), self.checks(), self.input)
    }

    pub fn file_name(&self) -> String {
        let words = format!("{}-{}-{}", self.pass, self.fate, self.annotation.key.trim_start_matches("llvm."));
        words.replace(|character: char| !character.is_ascii_alphanumeric(), "-") + ".ll"
    }

    /// How many times the output has the annotation.
    fn checks(&self) -> String {
        let key = &self.annotation.key;
        let name = format!("!\"{key}\"");
        let pattern = match self.annotation.class {
            // Loops share a property's node, so its name tells only whether any has it.
            Class::LoopProperty if self.output.contains(&name) && self.fate != Fate::Dropped => {
                "!llvm.loop !".to_owned()
            }
            Class::LoopProperty => name,
            Class::Metadata | Class::Location => format!("!{key} !"),
            Class::Intrinsic => format!("@{key}"),
            Class::Attribute => key.trim_start_matches("attribute.").to_owned(),
            Class::Flag if key == "flag.align" => format!(", {}", self.annotation.parameters),
            // With its neighbours, so that it is no part of a name. FileCheck trims plain spaces.
            Class::Flag => {
                return counts(&format!("{{{{ {} }}}}", &key["flag.".len().min(key.len())..]), self.flag_count());
            }
            Class::Variable => return self.variable_checks(),
        };
        counts(&pattern, self.output.matches(&pattern).count())
    }

    fn flag_count(&self) -> usize {
        self.output.matches(&format!(" {} ", self.annotation.key.trim_start_matches("flag."))).count()
    }

    /// A location may be killed and stay, so each record is spelt out as far as its value.
    fn variable_checks(&self) -> String {
        let is_record = |line: &&str| line.contains("#dbg_") || line.contains("call void @llvm.dbg.");
        let records = self.output.lines().filter(is_record).filter_map(|line| line.trim().split(", ").next());
        let checks: String = records.map(|start| format!("; CHECK: {start},\n")).collect();
        checks + "; CHECK-NOT: {{#dbg_|call void @llvm.dbg}}\n"
    }
}

fn counts(pattern: &str, count: usize) -> String {
    match count {
        0 => format!("; CHECK-NOT: {pattern}\n"),
        1 => format!("; CHECK: {pattern}\n; CHECK-NOT: {pattern}\n"),
        count => format!("; CHECK-COUNT-{count}: {pattern}\n; CHECK-NOT: {pattern}\n"),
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
