//! A run that goes on from a step's IR.

use api::whatif::Resumption;
use ir::pipeline::{self, Element};
use model::ledger::{Outline, Pass};
use model::run::TraceRequest;
use model::{Language, StepId};
use trail::Trail;

use crate::Result;

pub fn resume(trail: &Trail, step: StepId) -> Result<Resumption> {
    let source = trail.module_text(step)?;
    let (run, outline) = (trail.run(), trail.outline()?);
    let rest = last_pass(outline, step).and_then(|pass| Some((passes_after(&outline.pipeline, pass)?, pass)));
    let (passes, note) = match rest {
        None => (run.passes.clone(), "The whole pipeline will run on this IR."),
        Some((rest, _)) if rest.is_empty() => ("verify".to_owned(), "The pipeline ends here. Name the passes to run."),
        Some((rest, pass)) if pass.nesting.is_empty() => {
            (rest, "The pipeline holds the passes that came after this step.")
        }
        Some((rest, _)) => (
            rest,
            "The pipeline holds the passes that came after this step. LLVM takes one function or loop at a time \
             through a group of passes, so any others may be ahead of this point or behind it.",
        ),
    };
    let request = TraceRequest {
        source,
        passes: Some(passes),
        llvm: run.major_version(),
        language: Some(Language::Ir),
        track: run.request.track.clone(),
        rules: run.request.rules.clone(),
        options: run.opt_options.clone(),
        ..TraceRequest::default()
    };
    Ok(Resumption { request, note: note.to_owned() })
}

/// The last pass, up to and with `step`, that the pipeline names. Adaptors add others of their own.
fn last_pass(outline: &Outline, step: StepId) -> Option<&Pass> {
    (1..=step.0).rev().filter_map(|step| outline.pass_of(StepId(step))).find(|pass| pass.offset.is_some())
}

/// What follows a pass in a printed pipeline, within those of its adaptors that still hold something.
fn passes_after(pipeline: &str, pass: &Pass) -> Option<String> {
    let mut elements = pipeline::parse(pipeline).elements;
    keep_after(&mut elements, pass.offset? as usize);
    Some(pipeline::print(&elements))
}

fn keep_after(elements: &mut Vec<Element>, offset: usize) {
    elements.retain_mut(|element| match &mut element.inner {
        Some(inner) if element.offset < offset => {
            keep_after(inner, offset);
            !inner.is_empty()
        }
        _ => element.offset > offset,
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rest_keeps_only_the_adaptors_that_it_needs() {
        let pipeline = "function<eager-inv>(sroa,loop-mssa(licm<x;y>,indvars),gvn),cgscc(inline,function(dce))";
        let after = |text: &str| {
            let pass = Pass { text: text.into(), offset: pipeline.find(text).map(|at| at as u32), ..Pass::default() };
            passes_after(pipeline, &pass).unwrap()
        };
        assert_eq!(after("licm<x;y>"), "function<eager-inv>(loop-mssa(indvars),gvn),cgscc(inline,function(dce))");
        assert_eq!(after("indvars"), "function<eager-inv>(gvn),cgscc(inline,function(dce))");
        assert_eq!(after("gvn"), "cgscc(inline,function(dce))");
        assert_eq!(after("dce"), "");
    }
}
