//! The views of one function between two steps.
//!
//! Everything is compared by identity, so renumbered values and nodes are no change.

mod abridge;
mod cfg;
mod change;
mod code;
mod facts;
mod ir;
mod lineage;
mod loops;
mod machine;
mod metadata;
mod nodes;
mod remarks;
mod rows;
mod side;

use api::step_view::{Answer, Body, Line, Query, Style, Token, View};
use api::text::counted;
use model::StepState;

use self::change::Change;
use self::machine::MachineChange;
use trail::{Result, Trail, demangle};

pub fn answer(trail: &Trail, query: &Query) -> Result<Answer> {
    let change = Change::new(trail, query)?;
    let machine = MachineChange::of(&change)?;
    let body = match &query.view {
        view if let Some(body) = machine.as_ref().and_then(|machine| machine.body(view)) => body,
        View::Assembly(options) => Body::Assembly(machine::assembly::build(trail, query, options)?),
        View::Cfg(options) => Body::Cfg(cfg::build(&change, options)),
        View::Loops => Body::Loops(loops::build(&change)?),
        &View::Metadata { unchanged, limit, screen } => {
            Body::Metadata(metadata::build(&change, unchanged, limit, screen))
        }
        View::Ir(options) => Body::Ir(ir::build(&change, options)?),
        View::Remarks { all_steps } => Body::Remarks(remarks::build(&change, *all_steps)?),
    };
    // The assembly is the same at every step, and a change of machine code is none of the IR.
    let is_told = matches!(body, Body::Assembly(_)) || machine.is_some_and(|machine| machine.is_changed());
    Ok(Answer {
        function: query.function,
        base: change.before.step,
        step: change.after.step,
        selection: query.selection,
        notice: if is_told { None } else { notice(&change) },
        body,
    })
}

fn notice(change: &Change) -> Option<Line> {
    let step = change.after.step;
    let pass = change.outline.pass_name(step);
    let (was, is) = (change.before.state.exists(), change.after.state.exists());
    let one_step = change.is_one_step();
    let text = match change.outline.steps.get(step.index())?.state {
        StepState::Crashed if one_step => format!("LLVM stopped in `{pass}`. This is the IR that the pass was given."),
        StepState::Skipped if one_step => format!("`{pass}` was skipped."),
        StepState::Unchanged if one_step && step.0 > 0 => format!("`{pass}` changed nothing."),
        _ if change.before.step == step => return None,
        _ if !was && is => "This function is new.".to_owned(),
        _ if was && !is => "This function was deleted.".to_owned(),
        _ if !change.is_empty() => return None,
        _ if one_step => format!("`{pass}` left this function alone."),
        _ => "This function is the same at both steps.".to_owned(),
    };
    let mut line = Line::of(Style::Prose, text);
    let others = change.other_globals();
    if change.is_empty() && !others.is_empty() {
        line.tokens.push(Token::new(Style::Prose, " Changed: "));
        for &global in others.iter().take(3) {
            let name = demangle(change.outline.global_name(global));
            let link = Token::new(Style::Global, format!("@{}", trail::shortened(&name, 32))).titled(name);
            line.tokens.extend([Token { function: Some(global), ..link }, Token::new(Style::Prose, " ")]);
        }
        line.tokens
            .extend((others.len() > 3).then(|| Token::new(Style::Prose, format!("and {} more", others.len() - 3))));
    }
    Some(line)
}

fn shorten(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some(_) => text.chars().take(limit.saturating_sub(1)).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// `2 blocks added, 1 changed`, without the zeros.
fn tally(noun: &str, counts: &[(usize, &str)]) -> String {
    let part = |(index, (count, what)): (usize, &(usize, &str))| match index {
        0 => format!("{} {what}", counted(*count, noun)),
        _ => format!("{count} {what}"),
    };
    counts.iter().filter(|(count, _)| *count > 0).enumerate().map(part).collect::<Vec<_>>().join(", ")
}
