//! Finds what a trace's input has or implies, and its run did not watch.

use ir::Node;
use model::unwatched::Unwatched;
use model::{GlobalId, Stage, StepId};

use crate::{Result, Trail};

pub fn unwatched(trail: &Trail) -> Result<Vec<Unwatched>> {
    let (run, outline, tables) = (trail.run(), trail.outline()?, trail.tables()?);
    let tracks = |class: &str| run.request.track.iter().any(|track| track.as_str() == class);
    let ran = |stage| outline.passes.iter().any(|pass| pass.stage == stage);
    let has_attributes = || {
        let headers = (0..outline.globals.len()).filter_map(|id| trail.global_at(GlobalId::after(id), StepId(0)).ok());
        let mut headers = headers.take(MOST_HEADERS);
        tables.shapes.iter().any(|shape| !shape.attributes.is_empty())
            || headers.any(|global| global.header.as_ref().is_some_and(|header| !header.attributes.is_empty()))
    };
    // Source is compiled with line tables whether or not the user asked for them.
    let wants_lines = !run.language.is_compiled() || run.request.flags.iter().any(|flag| flag.starts_with("-g"));
    let is_variable =
        |node: &Node| matches!(node, Node::Special { template, .. } if template.starts_with("!DILocalVariable"));
    let has_target = run.language.is_compiled() || trail.module_at(StepId(0))?.preamble.contains("target triple");
    let candidates = [
        (Unwatched::Attributes, !tracks("attributes") && has_attributes()),
        (Unwatched::Flags, !tracks("flags") && tables.shapes.iter().any(|shape| !shape.flags.is_empty())),
        (
            Unwatched::Dbg,
            !tracks("dbg") && wants_lines && tables.nodes.iter().any(|it| matches!(it, Node::Location { .. })),
        ),
        (Unwatched::Variables, !tracks("variables") && tables.nodes.iter().any(is_variable)),
        (Unwatched::Link, !ran(Stage::Link) && run.passes.contains("lto-pre-link<")),
        (Unwatched::Codegen, !ran(Stage::Codegen) && has_target),
    ];
    Ok(candidates.into_iter().filter(|(_, is_unwatched)| *is_unwatched).map(|(each, _)| each).collect())
}

/// A header is read by replaying its global. A module that has attributes has them on its first functions.
const MOST_HEADERS: usize = 200;
