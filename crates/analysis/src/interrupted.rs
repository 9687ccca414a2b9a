//! A step whose analysis was stopped part of the way, by [`model::interrupt`] or by facts that make no sense.

use ir::Unit;
use model::ledger::{Conclusions, Step};
use model::{PassId, StepId, StepState};

#[derive(Clone, Copy)]
pub struct UnfinishedStep {
    pub id: StepId,
    pub pass: PassId,
    pub unit: Unit,
}

impl UnfinishedStep {
    /// Half of a step's conclusions could mislead, and its IR was never recorded. So the trace ends as if LLVM had
    /// stopped in that pass. What the step created is last in each list, so the ids of the rest stay.
    pub fn take_back(self, Conclusions { outline, ledger, .. }: &mut Conclusions) {
        let is_earlier = |step: StepId| step < self.id;
        outline.steps.truncate(self.id.index());
        outline.steps.push(Step { pass: self.pass, unit: self.unit, state: StepState::Crashed, changed: Vec::new() });
        outline.globals.retain(|global| is_earlier(global.born));
        ledger.annotations.retain(|annotation| is_earlier(annotation.born));
        ledger.loops.retain(|entry| is_earlier(entry.born));
        ledger.events.retain(|event| is_earlier(event.step));
        ledger.findings.retain(|finding| is_earlier(finding.step));
        ledger.loop_events.retain(|event| is_earlier(event.step));

        let ends = (outline.globals.iter_mut().map(|global| &mut global.ended))
            .chain(ledger.annotations.iter_mut().map(|annotation| &mut annotation.ended))
            .chain(ledger.loops.iter_mut().map(|entry| &mut entry.ended));
        for ended in ends {
            ended.take_if(|step| !is_earlier(*step));
        }
    }
}
