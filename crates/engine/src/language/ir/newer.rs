//! Loop properties that a newer LLVM wrote. An older one parses them, and then passes over them in silence.

use ir::lexer;
use model::run::Note;
use model::{NoteKind, catalog};

use crate::input;

/// From this version on, a switch has a key for on and one for off, and no operand.
const FIRST_WITH_KEY_PAIRS: u32 = 24;

pub(super) fn unread_properties(text: &str, llvm: u32) -> Vec<Note> {
    if llvm >= FIRST_WITH_KEY_PAIRS {
        return Vec::new();
    }
    let mut notes: Vec<Note> = Vec::new();
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| line.contains("able\"")) {
        for pair in lexer::tokens(std::iter::once(line)).windows(2).filter(|pair| pair[1].text == "}") {
            let key = pair[0].text.trim_start_matches("!\"").trim_end_matches('"');
            let Some((older, value)) = older_spelling(key) else { continue };
            let message = format!(
                "`{key}` without an operand is how LLVM {FIRST_WITH_KEY_PAIRS} writes it. LLVM {llvm} does not know \
                 that form, and may ignore it. For this version, write `!{{!\"{older}\", i1 {value}}}`."
            );
            if notes.iter().all(|note| note.message != message) {
                notes.push(input::note(NoteKind::LlvmWarning, Some(number), message));
            }
        }
    }
    notes
}

fn older_spelling(key: &str) -> Option<(&'static str, bool)> {
    catalog::SWITCHES.iter().find_map(|&(on, off)| (key == on || key == off).then_some((on, key == on)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_of_each_newer_key_once() {
        let text = "!1 = !{!\"llvm.loop.vectorize.enable\", i1 true}\n!2 = !{!\"llvm.loop.unroll.disable\"}\n\
                    !3 = !{!\"llvm.loop.distribute.disable\"}\n!4 = !{!\"llvm.loop.distribute.disable\"}\n";
        let [note] = &unread_properties(text, 22)[..] else { panic!() };
        assert!(note.line == Some(3) && note.message.contains("distribute.enable\", i1 false}"), "{note:?}");
        assert_eq!(unread_properties(text, 24), []);
    }
}
