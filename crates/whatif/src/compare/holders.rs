//! Which loops a loop property governs. Two runs can give it the same fates and yet leave it on different loops.

use ir::LoopState;
use model::{AnnotationId, GlobalId, LoopChange, StepId};
use trail::{GlobalState, Trail};

use crate::{Result, counted};

#[derive(Clone, Debug, Default)]
pub(super) struct Holders {
    /// In order. Unlike names, these can be compared between runs.
    pub depths: Vec<u32>,
    /// Such as "the inner loop `%head`". Empty if there is none.
    pub words: String,
}

pub(super) fn at(trail: &Trail, function: GlobalId, step: StepId, annotation: AnnotationId) -> Result<Holders> {
    let state = trail.global_at(function, step)?;
    let loops: Vec<_> = state.loops.iter().filter(|each| governs(&state, each, annotation)).collect();
    let mut depths: Vec<_> = loops.iter().map(|each| each.depth).collect();
    depths.sort_unstable();
    let words = match loops[..] {
        [] => String::new(),
        [only] => {
            let names = trail.printer(step)?.names(&state);
            let name = names.block(only.facts.header).unwrap_or_default();
            let history =
                trail.ledger()?.loop_events.iter().filter(|event| event.subject == only.id && event.step <= step);
            let half = history.rev().find_map(|event| match event.change {
                LoopChange::SplitInner => Some("inner"),
                LoopChange::SplitOuter => Some("outer"),
                _ => None,
            });
            match half {
                Some(half) => format!("the {half} loop `{name}`"),
                None => format!("the loop `{name}` at depth {}", only.depth),
            }
        }
        _ => {
            let mut distinct: Vec<_> = depths.iter().map(u32::to_string).collect();
            distinct.dedup();
            format!("{} at depth {}", counted(loops.len(), "loop"), distinct.join(" and "))
        }
    };
    Ok(Holders { depths, words })
}

pub(crate) fn governs(state: &GlobalState, each: &LoopState, annotation: AnnotationId) -> bool {
    state.governing(each).iter().any(|placement| placement.annotation == annotation)
}
