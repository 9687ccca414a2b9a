//! IR and bitcode, which run in `opt`.

mod debugify;
mod errors;
mod newer;

use analysis::Lines;
use model::NoteKind;

pub(crate) use errors::explain_bitcode;

use crate::execution::Execution;
use crate::input::{self, declared_triple};
use crate::job::Job;
use crate::pipeline::{self, LitTest, Pipeline};
use crate::plan::{Plan, in_opt, reader};
use crate::{Error, Result};

pub(super) fn run(job: &Job) -> Result<Execution> {
    job.run(plan(job)?).map_err(|error| errors::explain_ir(error, job))
}

fn plan(job: &Job) -> Result<Plan> {
    let (request, text) = (job.request, &job.prepared.text);
    let declared = declared_triple(text.lines());
    let reader = reader(job, request.target.as_deref().or(declared));
    let test = LitTest::read(text, job.toolchain, request.codegen);
    let run_lines = &test.run_lines;

    // A pipeline that is given alone runs as in stock `opt`, to which a RUN line is a comment.
    let mut pipeline = match (request.run_line, &request.passes) {
        (Some(chosen), _) if !(1..=run_lines.len()).contains(&(chosen as usize)) => {
            let count = run_lines.len();
            return Err(Error::input(format!("there is no RUN line {chosen}: the input has {count} that call `opt`")));
        }
        (Some(chosen), _) => reader.follow(&test, chosen as usize - 1)?,
        (None, None) if !run_lines.is_empty() => reader.follow(&test, 0)?,
        (None, None) => Pipeline { notes: test.note_no_opt().into_iter().collect(), ..Pipeline::default() },
        (None, Some(_)) => Pipeline::default(),
    };
    if let Some(passes) = &request.passes {
        let typed = reader.read(passes)?;
        if !pipeline.passes.is_empty() && pipeline.passes != typed.passes {
            let message = format!("Ran `{}` in place of the RUN line's passes.", typed.passes);
            pipeline.notes.push(input::note(NoteKind::Pipeline, None, message));
        }
        pipeline.passes = typed.passes;
        pipeline.options.extend(typed.options);
        pipeline.notes.extend(typed.notes);
    }
    if pipeline.passes.is_empty() {
        pipeline.passes = pipeline::DEFAULT.into();
    }
    pipeline.options.extend(job.engine.checked_options(job.toolchain, &request.options)?);
    add_target(&mut pipeline, job, declared);
    let followed = request
        .run_line
        .or(request.passes.is_none().then_some(1))
        .and_then(|chosen| run_lines.get(chosen as usize - 1));
    if request.passes.is_none() && followed.is_some_and(|run| run.is_llc_alone()) {
        crate::codegen::read_as_llc(job, &mut pipeline, declared);
    }
    pipeline.notes.extend(newer::unread_properties(text, job.toolchain.llvm));
    if !request.flags.is_empty() {
        let message = format!("Left out {}, as clang does not run on IR.", input::some_of(&request.flags));
        pipeline.notes.push(input::note(NoteKind::Pipeline, None, message));
    }

    let own_lines = job.prepared.user_lines();
    let user_lines = (1..).zip(text.lines()).map(|(line, _)| if line <= own_lines { line } else { 0 }).collect();
    let with_debug_info = debugify::add_debug_info(job, &mut pipeline);
    let module = with_debug_info.as_deref().unwrap_or(job.bytes());
    let mut plan = in_opt(job, module, pipeline, Lines::Ir { text: text.clone(), user_lines })?;
    plan.invocation.run_lines = run_lines.iter().map(|run| run.text().into()).collect();
    if let Some(level) = followed.and_then(|run| run.llc_level) {
        plan.generator = Some(model::probe::Generator { in_clang: false, level });
    }
    Ok(plan)
}

/// A module with no target gets none, since the result must be stock `opt`'s.
fn add_target(pipeline: &mut Pipeline, job: &Job, declared: Option<&str>) {
    let Pipeline { options, notes, .. } = pipeline;
    options.extend(job.request.target.iter().map(|triple| format!("-mtriple={triple}")));
    options.extend(job.request.cpu.iter().map(|cpu| format!("-mcpu={cpu}")));
    if declared.is_some() || options.iter().any(|option| option.starts_with("-mtriple=")) {
        return;
    }
    let message = if job.request.cpu.is_some() {
        let host = &job.toolchain.host_triple;
        options.push(format!("-mtriple={host}"));
        format!("The input names no target, so the CPU was taken for one of `{host}`.")
    } else {
        "The input names no target, so LLVM knows no vector registers and no real costs, and seldom vectorizes or \
         unrolls by itself. Choose a target to see what a real machine gets."
            .into()
    };
    notes.push(input::note(NoteKind::NoTarget, None, message));
}
