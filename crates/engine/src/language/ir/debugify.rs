//! Gives IR that has no debug info some to follow, with LLVM's own `debugify`.

use model::{NoteKind, Track};

use crate::input;
use crate::job::Job;
use crate::pipeline::Pipeline;

/// The module as bitcode, if a class that is tracked needs debug info and it has none.
pub(super) fn add_debug_info(job: &Job, pipeline: &mut Pipeline) -> Option<Vec<u8>> {
    let (text, track) = (&job.prepared.text, &job.request.track);
    let wants_variables = track.contains(&Track::Variables);
    let adds_its_own =
        pipeline.passes.contains("debugify") || pipeline.options.iter().any(|it| it.contains("debugify"));
    if adds_its_own || !(wants_variables || track.contains(&Track::Dbg)) {
        return None;
    }
    if text.contains("!llvm.dbg.cu") {
        if wants_variables && !text.contains("!DILocalVariable(") {
            let message = "The input's debug info has no variables to follow. Compile it with `-g`.";
            pipeline.notes.push(input::note(NoteKind::Incomplete, None, message));
        }
        return None;
    }
    let (level, added) = match wants_variables {
        true => ("location+variables", "each instruction a line, and each value a numbered variable"),
        false => ("locations", "each instruction a line"),
    };
    // The target decides the alignments that the text leaves out, as it is read.
    let target = pipeline.options.iter().filter(|option| option.starts_with("-mtriple=")).cloned();
    let arguments = ["-passes=debugify".to_owned(), format!("-debugify-level={level}")].into_iter().chain(target);
    // Whatever is wrong with the input, the run itself will say.
    let output = job.engine.opt(job.toolchain, arguments, job.bytes(), job.control).ok()?;
    let message = format!(
        "The input has no debug info, so `debugify` first gave {added}, but for functions that the linker may replace. \
         Debug info can change what some passes do."
    );
    pipeline.notes.push(input::note(NoteKind::Repaired, None, message));
    Some(output.stdout)
}
