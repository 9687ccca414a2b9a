//! Annotations that are calls, and annotations that change their form.

use ir::Operand;
use model::cause::{ChangeCause, LossCause};
use model::{AnnotationId, BlockId, Evidence, GlobalId};

use super::Tracked;
use super::draft::Draft;
use super::event_builder::EventBuilder;
use super::instructions::Target;
use crate::classes::Kind;
use crate::program::Placed;
use crate::program::job::Job;
use crate::wording::{EventCause, Subject};
use crate::{Map, Set};

/// For each function after the step, its blocks that can run and the values that they use. Found when first needed.
pub type Uses = Map<GlobalId, (Set<BlockId>, Set<Operand>)>;

const ASSUME: &str = "llvm.assume";

impl<'s> Draft<'_, 's> {
    /// Records a mark that is gone but lives on as one of the `added`, and gives that one.
    pub fn record_conversion(
        &mut self,
        old: &'s Placed,
        tracked: Tracked,
        targets: &[Target],
        added: &[(&'s Placed, Tracked)],
    ) -> Option<AnnotationId> {
        let forms = forms_of(&self.tracker.annotation(tracked.annotation).key);
        if forms.is_empty() || targets.iter().any(|target| target.tracked.is_some()) {
            return None;
        }
        let is_result = |&&(new, successor): &&(&Placed, Tracked)| {
            new.function == old.function
                && forms.contains(&self.tracker.annotation(successor.annotation).key.as_str())
                && self.restates(old, targets, new)
        };
        // A second hint for one branch overwrites the weights that the branch had.
        let reweighed = || {
            let users = self.step.touched.iter().filter_map(|&id| self.step.after.instruction(id));
            let mut users =
                users.filter(|user| self.step.after.condition(user).is_some() && self.restates(old, targets, user));
            users.find_map(|user| {
                let is_new_weights = |new: &&Tracked| {
                    self.tracker.annotation(new.annotation).key == "prof" && !self.old_marks(user.id).contains(new)
                };
                Some((user, *self.new_marks(user.id).iter().find(is_new_weights)?))
            })
        };
        let found = added.iter().find(is_result).copied();
        let (new, successor) = if forms == ["prof"] { found.or_else(reweighed)? } else { found? };

        let cause = match successor.mark.kind {
            Kind::Intrinsic(_) => ChangeCause::BecameAssume,
            _ => ChangeCause::BecameMetadata,
        };
        if self.is_new_annotation(successor.annotation) {
            let line = self.tracker.annotation(tracked.annotation).line;
            let entry = &mut self.tracker.annotations[successor.annotation.index()];
            entry.line = line.or(entry.line);
        }
        let event = EventBuilder::new(tracked.annotation, cause, new.function).from(old).to(new);
        self.record(
            event
                .key(successor.mark.kind.key(self.step.after))
                .evidence(Evidence::Inferred)
                .became(successor.annotation),
        );
        Some(successor.annotation)
    }

    /// A call's content is its arguments. That one of them was renamed or rebuilt is no change.
    pub fn record_hint_rewrite(&mut self, old: &'s Placed, tracked: Tracked, new: &'s Placed) {
        let became_constant = |(was, now): (&Operand, &Operand)| {
            !matches!(was, Operand::Constant(_)) && matches!(now, Operand::Constant(_))
        };
        if old.operands.len() != new.operands.len() || old.operands.iter().zip(&new.operands).any(became_constant) {
            let event = EventBuilder::new(tracked.annotation, ChangeCause::ArgumentsChanged, new.function);
            self.record(event.from(old).to(new).content(String::new(), tracked.mark.text(self.step.after, Some(new))));
        }
    }

    /// Records an assume or expect that was removed from living code. Says whether there was that to record.
    pub fn record_hint_loss(&mut self, old: &'s Placed, tracked: Tracked, uses: &mut Uses) -> bool {
        let step = self.step;
        let Kind::Intrinsic(key) = tracked.mark.kind else { return false };
        if !(key == ASSUME || key.starts_with("llvm.expect")) || !self.was_in_living_code(old) {
            return false;
        }
        let event = |cause: EventCause| EventBuilder::new(tracked.annotation, cause, old.function).from(old);
        if key == ASSUME
            && let Some((twin, other)) = self.twin_of(old)
        {
            self.record(event(ChangeCause::AssumeRepeated.into()).to(twin).became(other).evidence(Evidence::Inferred));
            return true;
        }

        let (reachable, used) = uses.entry(old.function).or_insert_with(|| {
            let reachable = step.after.reachable(old.function);
            let users = reachable.iter().flat_map(|&block| step.after.contents(block));
            let used = users.flat_map(|user| user.operands.iter().copied()).collect();
            (reachable, used)
        });
        if step.after.block(old.block).is_some() && !reachable.contains(&old.block) {
            return false;
        }
        let subjects = match key {
            ASSUME => step.before.subjects(old),
            _ => old.operands.first().copied().into_iter().collect(),
        };
        let is_live = |subject: &Operand| {
            matches!(subject, Operand::Instruction(_) | Operand::Argument(_)) && used.contains(subject)
        };
        let Some(subject) = subjects.into_iter().map(|subject| self.lineage.current(subject)).find(is_live) else {
            return false;
        };

        let condition = old.operands.first().map(|&condition| self.lineage.current(condition));
        let was_proved = matches!(condition, Some(Operand::Constant(_))) && condition.as_ref() != old.operands.first();
        let is_speculated = step.after.block(old.block).is_none();
        let cause = match key {
            ASSUME if step.pass.exists_to_remove(ASSUME) => LossCause::PassRemovesIt,
            ASSUME if was_proved => LossCause::AssumeProved,
            ASSUME if is_speculated => LossCause::AssumeSpeculated,
            ASSUME if self.tracker.annotation(tracked.annotation).born.0 > 0 => LossCause::OwnAssumeRemoved,
            ASSUME => LossCause::AssumeRemoved,
            _ => LossCause::ExpectUnused,
        };
        let survivor = step.after.definition(subject).map(|placed| placed.id);
        self.record(event(cause.into()).to(Subject::Value(old.function, subject)).carriers(None, survivor));
        true
    }

    /// Whether `new` is where the fact of `old` would be restated.
    fn restates(&self, old: &Placed, targets: &[Target], new: &Placed) -> bool {
        let (before, after) = (self.step.before, self.step.after);
        let itself = Operand::Instruction(old.id);
        match (before.hint(old).map(|entry| entry.key), after.job(new)) {
            (Some(ASSUME), _) => before
                .subjects(old)
                .into_iter()
                .any(|subject| self.lineage.current(subject) == Operand::Instruction(new.id)),
            (Some(_), _) => {
                let condition = before.instruction(new.id).and_then(|was| before.condition(was));
                condition.is_some_and(|condition| before.sources(condition, 3).contains(&itself))
            }
            (None, Job::Hint) => after.subjects(new).contains(&self.lineage.current(itself)),
            (None, _) => targets.iter().any(|target| target.placed.id == new.id),
        }
    }

    /// Whether the code around a removed instruction lives on.
    fn was_in_living_code(&self, old: &Placed) -> bool {
        let (before, after) = (self.step.before, self.step.after);
        let ends_unreachable = |view: crate::program::View| {
            view.terminator(old.block).is_some_and(|end| view.opcode(end) == ir::Opcode::Unreachable)
        };
        match after.block(old.block) {
            Some(_) => ends_unreachable(before) || !ends_unreachable(after),
            None => before.contents(old.block).any(|neighbour| !self.step.is_gone(neighbour.id)),
        }
    }

    fn twin_of(&self, old: &Placed) -> Option<(&'s Placed, AnnotationId)> {
        let after = self.step.after;
        let operands: Vec<_> = old.operands.iter().map(|&operand| self.lineage.current(operand)).collect();
        if !operands.iter().any(|operand| matches!(operand, Operand::Instruction(_) | Operand::Argument(_))) {
            return None;
        }
        let twin = after.body(old.function).find(|other| other.operands == operands)?;
        Some((
            twin,
            self.new_marks(twin.id).iter().find(|tracked| tracked.mark.kind == Kind::Intrinsic(ASSUME))?.annotation,
        ))
    }
}

/// The other forms in which LLVM restates an annotation.
fn forms_of(key: &str) -> &'static [&'static str] {
    match key {
        "llvm.expect" | "llvm.expect.with.probability" => &["prof"],
        ASSUME => &["nonnull", "align", "range", "dereferenceable"],
        "nonnull" => &[ASSUME, "range"],
        "range" => &["nonnull"],
        "tbaa.struct" => &["tbaa"],
        _ => &[],
    }
}
