//! One module for each source language. It says which commands take the language through LLVM, and what their
//! refusals mean. What is known of a language without running anything is in `model::language`.

pub(crate) mod c;
pub(crate) mod ir;
mod rust;

use model::Language;

use crate::Result;
use crate::execution::Execution;
use crate::job::Job;

/// `is_guessed` says that only the text spoke for the job's language.
pub(crate) fn run(job: &Job, is_guessed: bool) -> Result<Execution> {
    match job.prepared.language {
        Language::Ir => ir::run(job),
        Language::C => c::run(job, c::Dialect::C, is_guessed),
        Language::Cpp => c::run(job, c::Dialect::Cpp, is_guessed),
        Language::Rust => rust::run(job),
    }
}
