//! The RUN lines of a lit test. They are read for what they ask of `opt`, and never executed.

use model::NoteKind;
use model::run::Note;

use super::lit::{self, Features};
use super::{DEFAULT, Pipeline, Reader, checked_options, command_line, llc};
use crate::{Result, Toolchain, input};

#[derive(Debug, Default)]
pub(crate) struct LitTest {
    pub run_lines: Vec<RunLine>,
    /// The first RUN line of any kind.
    first: Option<lit::Command>,
    unmet: Vec<String>,
}

/// A RUN line that calls `opt`, or `llc` if the code generator is to run.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RunLine {
    command: lit::Command,
    /// The words of each `opt` in it, each of which feeds the next.
    calls: Vec<Vec<String>>,
    /// Set if the last of those stands for `llc`, which runs at this level.
    pub llc_level: Option<u32>,
}

impl LitTest {
    pub fn read(text: &str, toolchain: &Toolchain, with_llc: bool) -> Self {
        if !text.contains("RUN:") {
            return LitTest::default();
        }
        let lit::Script { mut commands, unmet } = lit::read(text, &Features::of(toolchain));
        commands.retain(|command| !command.text.trim().is_empty());
        let first = commands.first().cloned();
        let run_lines = commands.into_iter().map(|command| {
            let (calls, llc_level) = opt_commands(&command.text, with_llc);
            RunLine { calls, llc_level, command }
        });
        LitTest { run_lines: run_lines.filter(|run| !run.calls.is_empty()).collect(), first, unmet }
    }

    /// For a test whose RUN lines all call other programs.
    pub fn note_no_opt(&self) -> Option<Note> {
        let first = self.first.as_ref()?;
        let mut message = format!(
            "No RUN line calls `opt`, so `{DEFAULT}` ran, which the test does not do: it runs `{}`.",
            input::brief(&first.text)
        );
        if first.text.split_whitespace().any(|word| word == "llc") {
            message += " Turn on the code generator (`--codegen`) to follow `llc`.";
        }
        Some(Note { kind: NoteKind::RunLine, message, line: Some(first.line) })
    }
}

impl RunLine {
    /// As lit would run it.
    pub fn text(&self) -> &str {
        self.command.text.trim()
    }

    pub fn is_llc_alone(&self) -> bool {
        self.llc_level.is_some() && self.calls.len() == 1
    }
}

impl Reader<'_> {
    /// What one of several RUN lines asks for. `passes` is empty if it names none.
    ///
    /// It is never trusted: a test file comes from elsewhere, even on the user's own machine.
    pub fn follow(&self, test: &LitTest, index: usize) -> Result<Pipeline> {
        let (all, run) = (&test.run_lines, &test.run_lines[index]);

        let mut pipeline = Pipeline::default();
        let (mut passes, mut left_out) = (Vec::new(), Vec::new());
        let mut options_of_calls = Vec::new();
        for words in &run.calls {
            let earlier = pipeline.options.len();
            let line = command_line::read(words, self.toolchain)?;
            passes.extend(line.passes);
            for option in line.options {
                let is_known = self.toolchain.options()?.find(option[1..].split('=').next().unwrap_or("")).is_some();
                match is_known.then(|| checked_options(std::slice::from_ref(&option), self.toolchain, true)) {
                    Some(Ok(checked)) => pipeline.options.extend(checked),
                    _ => left_out.push(option),
                }
            }
            options_of_calls.push(pipeline.options[earlier..].to_vec());
        }
        // A triple goes into the module, and so holds for the rest of a pipe anyway.
        let is_shared = |option: &String| {
            option.starts_with("-mtriple=") || options_of_calls.iter().all(|own| own.contains(option))
        };
        let unshared: Vec<_> = pipeline.options.iter().filter(|option| !is_shared(option)).cloned().collect();
        let mut told = pipeline.options.clone();
        if !passes.is_empty() {
            let triple = pipeline.options.iter().rev().find_map(|option| option.strip_prefix("-mtriple="));
            let reader = Reader { untrusted: true, triple: triple.or(self.triple), ..*self };
            pipeline.passes = reader.nested(&passes.join(",")).map_err(|error| error.at(run.command.line))?;
            told.insert(0, format!("-passes={}", pipeline.passes));
        }

        if let Some(level) = run.llc_level {
            told.insert(
                usize::from(!passes.is_empty()),
                format!("{}llc -O{level}", if passes.is_empty() { "" } else { "| " }),
            );
        }

        let mut message = match all.len() {
            1 => "Followed the RUN line".to_owned(),
            count => format!("Followed RUN line {} of {count}", index + 1),
        };
        message += &if told.is_empty() { ".".into() } else { format!(": `{}`.", told.join(" ")) };
        if passes.is_empty() && run.llc_level.is_some() {
            pipeline.passes = llc::NO_PASSES.into();
        } else if passes.is_empty() {
            message +=
                &format!(" It names no pass, so lit would run none; unless passes are given, `{DEFAULT}` runs here.");
        }
        if !left_out.is_empty() {
            let (llvm, list) = (self.toolchain.llvm, input::some_of(left_out));
            message += &format!(" Left out what is no pass or tuning option of LLVM {llvm}: {list}.");
        }
        if !unshared.is_empty() {
            message += &format!(
                " Its {} calls of `opt` ran as one, so {} held for every pass, unlike in lit.",
                run.calls.len(),
                input::some_of(unshared)
            );
        }
        if !run.command.unknown_features.is_empty() {
            message += &format!(" Took the features {} as absent.", input::some_of(&run.command.unknown_features));
        }
        if !test.unmet.is_empty() {
            message += &format!(
                " The test requires {}, which this toolchain is not known to have.",
                input::some_of(&test.unmet)
            );
        }
        pipeline.notes.push(Note { kind: NoteKind::RunLine, message, line: Some(run.command.line) });
        Ok(pipeline)
    }
}

/// The first chain of `opt` commands in a line of shell, and the level of an `llc` that ends it.
fn opt_commands(text: &str, with_llc: bool) -> (Vec<Vec<String>>, Option<u32>) {
    let mut commands = Vec::new();
    for (command, is_piped) in split_commands(text) {
        let words = shlex::split(command).unwrap_or_default();
        let is_wrapper = |word: &String| matches!(word.as_str(), "not" | "--crash" | "env");
        let start = words.iter().position(|word| command_line::is_opt(word) || (with_llc && llc::is_llc(word)));
        if let Some(start) = start.filter(|&start| start == 0 || is_wrapper(&words[0])) {
            if llc::is_llc(&words[start]) {
                let (call, level) = llc::as_opt(&words[start..]);
                commands.push(call);
                return (commands, Some(level));
            }
            commands.push(words[start..].to_vec());
        }
        if !is_piped && !commands.is_empty() {
            break;
        }
    }
    (commands, None)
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
