//! Did a drop matter? The run is made again with a rule that undoes it, or without that rule if it has one.

use api::whatif::{Difference, EventRef, Restoration, Sides, UNSOUND_CAUTION, restores};
use engine::Engine;
use model::ledger::Pass;
use model::rule::Rule;
use model::run::TraceRequest;
use model::{Action, Fate, StepId, Trigger};
use trail::Trail;

use crate::compare::final_differences;
use crate::{Error, Result, counted, find_event, toolchain_of};

pub struct Experiment {
    pub request: TraceRequest,
    rule: Rule,
    pass: String,
    /// The first run has the rule, and `request` lacks it.
    is_restored_already: bool,
}

impl Experiment {
    pub fn new(engine: &Engine, trail: &Trail, drop: EventRef) -> Result<Self> {
        let (event, annotation) = find_event(trail, drop)?;
        if event.fate != Fate::Dropped {
            return Err(Error::Refused(format!("only a drop can be restored, and this annotation was {}", event.fate)));
        }
        let pass = trail.outline()?.pass_name(event.step).to_owned();
        if pass == Pass::RULE {
            return Err(Error::Refused("a rule dropped this annotation; remove the rule to keep it".into()));
        }
        if let Some(step) = trail.run().request.skip.first() {
            let cause = format!("turn step {step} back on first: restoring adds steps, so another pass would be off");
            return Err(Error::Refused(cause));
        }
        let rule = Rule { keys: annotation.key.clone(), when: Trigger::Dropped, action: Action::Restore };
        let mut request = trail.run().request.clone();
        request.llvm = Some(toolchain_of(engine, trail.run(), "running this again")?.llvm);
        let in_force: Vec<_> = request.rules.extract_if(.., |rule| restores(rule, &annotation.key)).collect();
        let is_restored_already = !in_force.is_empty();
        if !is_restored_already {
            request.rules.push(rule.clone());
        }
        Ok(Experiment { request, rule: in_force.into_iter().next().unwrap_or(rule), pass, is_restored_already })
    }

    /// `second` is the trace of [`Experiment::request`], and `id` is what the page knows it by.
    pub fn conclude(&self, first: &Trail, second: &Trail, id: String) -> Result<Restoration> {
        let (original, restored) = if self.is_restored_already { (second, first) } else { (first, second) };
        let differences = final_differences(Sides { left: original, right: restored })?;
        let difference = differences.iter().map(|(_, difference)| *difference).max().unwrap_or(Difference::None);
        let changed: Vec<_> =
            differences.iter().filter(|(_, it)| *it == Difference::Code).map(|(name, _)| name).collect();
        let restored_at = self.first_action(restored)?;
        let (key, pass) = (&self.rule.keys, &self.pass);
        let failure = original.run().failure.as_ref().or(restored.run().failure.as_ref());
        let message = match (failure, restored_at, changed.as_slice()) {
            (Some(failure), ..) => {
                format!("LLVM did not finish, so there is no final code to compare. {}", failure.message)
            }
            (_, None, _) => format!("`{key}` could not be put back: `{pass}` left nothing that can carry it."),
            (_, _, []) if difference == Difference::None => {
                format!("With `{key}` put back wherever it is dropped, the final IR is the same.")
            }
            (_, _, []) => format!(
                "With `{key}` put back wherever it is dropped, the optimizer gives the same code, and only its \
                 annotations differ. The code generator may still read them."
            ),
            (_, _, [name]) => {
                format!("With `{key}` put back wherever it is dropped, the final code of `{name}` changes.")
            }
            (_, _, [name, others @ ..]) => format!(
                "With `{key}` put back wherever it is dropped, the final code of `{name}` and {} changes.",
                counted(others.len(), "other function")
            ),
        };
        let is_trusted =
            model::catalog::all().any(|entry| entry.affects_correctness && restores(&self.rule, entry.key));
        let caution = is_trusted.then(|| UNSOUND_CAUTION.to_owned());
        Ok(Restoration { trace: id, rule: self.rule.to_string(), restored_at, difference, message, caution })
    }

    fn first_action(&self, restored: &Trail) -> Result<Option<StepId>> {
        let (outline, rule) = (restored.outline()?, self.rule.to_string());
        let is_ours = |pass: &Pass| pass.name == Pass::RULE && pass.text.contains(&rule);
        Ok((0..outline.steps.len()).map(StepId::after).find(|&step| outline.pass_of(step).is_some_and(is_ours)))
    }
}
