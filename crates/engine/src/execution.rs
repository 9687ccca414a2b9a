//! Carries out a plan, and refuses a run that never got to its first pass.

use crate::job::Job;
use crate::plan::{self, Plan};
use crate::verdict::Observer;
use crate::watch::{Halt, Watched, watch};
use crate::{Error, Result, diagnose};

/// A run that got as far as its first pass.
pub(crate) struct Execution {
    pub invocation: plan::Invocation,
    pub watched: Watched,
    pub observer: Observer,
    /// The exact version of the LLVM that ran.
    pub llvm: String,
}

impl Job<'_> {
    pub fn run(&self, plan: Plan) -> Result<Execution> {
        self.run_explaining(plan, |_| None)
    }

    /// `explain` reads the stderr of a front end that stopped early, and has its own way to write errors.
    pub fn run_explaining(&self, plan: Plan, explain: impl Fn(&str) -> Option<Error>) -> Result<Execution> {
        let Plan { command, lines, source, link, generator, probe_pipeline, invocation } = plan;
        let request = self.request;
        let settings = analysis::Settings {
            track: request.track.clone(),
            rules: request.rules.clone(),
            backtraces: request.backtrace,
            without: request.without.clone(),
            lines,
        };
        let codegen = generator.filter(|_| request.codegen);
        let config = model::probe::Config { link, codegen, ..settings.probe_config(&probe_pipeline, &request.skip) };
        let limits = self.engine.config.limits;
        let has_profile = request.flags.iter().any(|flag| flag.starts_with("-fprofile-") && flag.contains("-use"));
        let mut observer = Observer::new(source, has_profile);
        let watched = watch(command, settings, &config, limits, self.control, &mut |record| observer.observe(record))?;
        if self.control.is_cancelled() {
            return Err(Error::cancelled());
        }
        if let Some(fault) = diagnose::load_failure(&watched.output.stderr, self.toolchain) {
            return Err(fault);
        }
        // `opt` only warns, and goes on with a machine that nobody meant.
        let is_unknown =
            |cpu: &&String| watched.output.stderr.contains(&format!("'{cpu}' is not a recognized processor"));
        if let Some(cpu) = request.cpu.as_ref().filter(is_unknown) {
            let llvm = self.toolchain.llvm;
            return Err(Error::input(format!(
                "LLVM {llvm} knows no CPU `{cpu}` for this target; `llc -mcpu=help` lists them"
            )));
        }
        if let Some(Halt::Garbled(cause)) = watched.halt.as_ref().filter(|_| !watched.analysis.started()) {
            return Err(Error::system(format!("the probe's report cannot be read: {cause}")));
        }
        if !watched.analysis.started() {
            return Err(match watched.halt {
                Some(Halt::Analysis(reason)) => diagnose::interrupted(reason, limits, "with the input alone"),
                Some(_) => diagnose::too_large(limits),
                None => explain(&watched.output.stderr)
                    .unwrap_or_else(|| diagnose::refusal(&watched.output, self.toolchain, limits)),
            });
        }
        Ok(Execution { invocation, watched, observer, llvm: self.toolchain.version.clone() })
    }
}
