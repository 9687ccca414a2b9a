//! Slips in a fence that change how all the rest of the file is read, and would show as faults somewhere else.

use pulldown_cmark::{CodeBlockKind, Event, Tag};

use crate::Fault;
use crate::markdown::Text;

pub(super) fn check(body: &Text) -> Result<(), Fault> {
    for (event, span) in body.events() {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event else { continue };
        let fault = |message| Err(Fault::new(body.line_at(span.start), message));
        if info.split_whitespace().any(|word| word == "input") {
            return fault("an input is named as in `input=NAME`, with no spaces around the `=`");
        }
        if !is_closed(&body.source[span.clone()]) {
            return fault("this block is never closed; end it with a line of backticks");
        }
    }
    Ok(())
}

/// A block that is left open runs to the end of the file, or over the start of the next block to the end of that.
fn is_closed(block: &str) -> bool {
    let mut lines = block.lines().map(|line| line.trim_start_matches(['>', ' ', '\t']).trim_end());
    let opening = lines.next().unwrap_or_default();
    let fence = &opening[..opening.len() - opening.trim_start_matches(['`', '~']).len()];
    let first_fence = lines.find(|line| line.starts_with(fence));
    first_fence.is_some_and(|line| line.chars().all(|c| matches!(c, '`' | '~')))
}
