//! Finds the remarks about one source loop, and reads numbers and reasons out of them.

use std::collections::HashSet;

use ir::{Remark, RemarkKind};
use model::{AnnotationId, StepId};

use super::Evidence;
use super::ask::Change;
use super::scan::Hint;

impl<'a> Evidence<'a> {
    /// What the passes that make a change said of a hint's loop, in order.
    ///
    /// A reason bears the line of the instruction at fault, which can be anywhere once calls are inlined. But a pass
    /// ends its work on each loop with a remark in the loop's own line, and the reasons before that are that loop's.
    pub(super) fn remarks(&self, id: AnnotationId, hint: &Hint, change: Change) -> Vec<(StepId, &'a Remark)> {
        let own = self.annotation(id).map(|entry| entry.function);
        let functions: HashSet<_> = self.events_of(id).iter().map(|event| event.function).chain(own).collect();
        let loop_lines: HashSet<_> = self.conclusions.ledger.loops.iter().filter_map(|entry| entry.line).collect();
        let (mut found, mut is_ours, mut last_step) = (Vec::new(), false, None);
        for (step, remark) in self.observer.remarks.iter().rev() {
            if !remark.function.is_some_and(|function| functions.contains(&function))
                || !change.passes().contains(&self.pass(*step))
            {
                continue;
            }
            let is_reason = remark.kind == RemarkKind::Analysis;
            is_ours = hint.lines.contains(&remark.line)
                || is_ours && is_reason && last_step == Some(step) && !loop_lines.contains(&remark.line);
            last_step = Some(step);
            found.extend(is_ours.then_some((*step, remark)));
        }
        found.reverse();
        found
    }

    /// The library call that took over the work of a hint's loop.
    pub(super) fn idiom(&self, id: AnnotationId, hint: &Hint) -> Option<&'static str> {
        let function = self.annotation(id)?.function;
        let remarks = self.observer.remarks.iter().map(|(_, remark)| remark);
        let mut own = remarks.filter(|remark| {
            (remark.emitter.as_str(), remark.kind, remark.function)
                == ("loop-idiom", RemarkKind::Passed, Some(function))
                && (hint.line..=hint.last_line).contains(&remark.line)
        });
        own.find_map(|remark| ["memset", "memcpy", "memmove"].into_iter().find(|call| remark.message.contains(call)))
    }
}

/// LLVM's reasons, each once, without its opening words and its advice to ask for more remarks.
pub(super) fn reasons<'a>(remarks: impl Iterator<Item = &'a Remark>) -> Vec<String> {
    const MOST: usize = 3;
    let mut reasons = Vec::new();
    for remark in remarks.filter(|remark| {
        matches!(remark.kind, RemarkKind::Missed | RemarkKind::Analysis) && remark.name != "MissedDetails"
    }) {
        let text = remark.message.lines().map(|line| line.trim().trim_end_matches('.')).collect::<Vec<_>>().join(". ");
        let text = ["loop not vectorized: ", "loop not distributed: "]
            .iter()
            .fold(&*text, |text, start| text.trim_start_matches(start));
        let text = text.replace(crate::diagnose::STDIN, "line").replace("line:", "line ");
        let reason = format!("{}.", text.trim_end_matches('.'));
        if !text.contains("-Rpass") && !reasons.contains(&reason) && reasons.len() < MOST {
            reasons.push(reason);
        }
    }
    reasons
}

/// The word after `before`, such as `4` or `vscale x 4`.
pub(super) fn amount<'a>(message: &'a str, before: &str) -> Option<&'a str> {
    let rest = message.split_once(before)?.1.trim_start();
    let digits = rest.find(|c: char| c.is_ascii_digit())?;
    Some(&rest[..rest[digits..].find(|c: char| !c.is_ascii_digit()).map_or(rest.len(), |length| digits + length)])
}
