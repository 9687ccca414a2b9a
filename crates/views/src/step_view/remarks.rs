//! What passes said of their own work.

use api::place::Selection;
use api::step_view::{Line, Style, Token};
use ir::{Remark, RemarkKind};

use super::change::Change;
use super::{code, counted};
use trail::{Result, demangle};

const MAX_REMARKS: usize = 300;

/// Two lines a remark: who and where, and then what. With `all_steps`, all about this function.
pub fn build(change: &Change, all_steps: bool) -> Result<Vec<Line>> {
    let wanted = |(step, remark): &&(model::StepId, Remark)| match all_steps {
        true => remark.function == change.function,
        false => change.covers(*step) && (change.is_one_step() || remark.function == change.function),
    };
    let remarks: Vec<_> = change.trail.remarks()?.iter().filter(wanted).collect();
    // Of a long list, keep the part around this step.
    let here = remarks.partition_point(|(step, _)| *step <= change.before.step);
    let first = here.saturating_sub(MAX_REMARKS / 10).min(remarks.len().saturating_sub(MAX_REMARKS));
    let omitted =
        |count, when| (count > 0).then(|| Line::of(Style::Note, format!("{} {when}", counted(count, "remark"))));

    let mut lines: Vec<Line> = omitted(first, "earlier").into_iter().collect();
    for (step, remark) in remarks.iter().skip(first).take(MAX_REMARKS) {
        let (style, word) = match remark.kind {
            RemarkKind::Passed => (Style::Good, "passed"),
            RemarkKind::Missed => (Style::Warning, "missed"),
            RemarkKind::Failure => (Style::Warning, "failed"),
            RemarkKind::Analysis => (Style::Chip, "analysis"),
        };
        let mut head =
            Line::new(vec![Token::new(style, word), Token::new(Style::Code, &remark.name).titled(&remark.emitter)]);
        if let Some(function) = remark.function.filter(|&function| Some(function) != change.function) {
            let name = format!("in @{}", trail::shortened(&demangle(change.outline.global_name(function)), 48));
            head.tokens.push(Token { function: Some(function), ..Token::new(Style::Note, name) });
        } else if let Some(block) = remark.block
            && let Some(side) = change.sides().into_iter().rfind(|side| side.state.block(block).is_some())
        {
            let name = code::block(side, block);
            let around = side.state.loops_around(block).next();
            head.lit = name.lit || around.is_some_and(|state| side.lit.loops.contains(&state.id));
            head.target = Some(Selection::Block(block));
            head.tokens.extend([Token::new(Style::Prose, " at "), Token { lit: false, ..name }]);
        }
        head.tokens.extend(
            (remark.line > 0).then(|| Token::new(Style::Note, format!("line {}:{}", remark.line, remark.column))),
        );
        head.tokens.extend((all_steps || !change.is_one_step()).then(|| change.step_link(*step)));
        let body = Line { depth: 1, lit: head.lit, target: head.target, ..Line::of(Style::Prose, &remark.message) };
        lines.extend([head, body]);
    }
    lines.extend(omitted(remarks.len().saturating_sub(first + MAX_REMARKS), "more"));
    Ok(lines)
}
