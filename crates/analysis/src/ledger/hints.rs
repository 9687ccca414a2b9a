//! Annotations that are calls, and annotations that change their form.

use ir::Operand;
use model::{AnnotationId, Evidence, Fate, Severity};

use super::draft::{Draft, Telling};
use super::drops::{Uses, strips_on_purpose};
use super::instructions::Target;
use super::marks::{Held, Slot};
use crate::program::Placed;
use crate::program::job::Job;

const ASSUME: &str = "llvm.assume";

impl<'s> Draft<'_, 's> {
    /// Tells of a mark that is gone but lives on as one of the `newborn`, and gives that one.
    pub fn tell_conversion(
        &mut self,
        old: &Placed,
        held: Held,
        targets: &[Target],
        newborn: &[(&Placed, Held)],
    ) -> Option<AnnotationId> {
        let forms = forms_of(&self.book.annotation(held.annotation).key);
        if forms.is_empty() || targets.iter().any(|target| target.held.is_some()) {
            return None;
        }
        let is_heir = |&&(new, heir): &&(&Placed, Held)| {
            new.function == old.function
                && forms.contains(&self.book.annotation(heir.annotation).key.as_str())
                && self.restates(old, targets, new)
        };
        // A second hint for one branch overwrites the weights that the branch had.
        let reweighed = || {
            let users = self.step.touched.iter().filter_map(|&id| self.step.after.instruction(id));
            let mut users =
                users.filter(|user| self.step.after.condition(user).is_some() && self.restates(old, targets, user));
            users.find_map(|user| {
                let is_new_weights = |new: &&Held| {
                    self.book.annotation(new.annotation).key == "prof" && !self.old_marks(user.id).contains(new)
                };
                Some((user, *self.new_marks(user.id).iter().find(is_new_weights)?))
            })
        };
        let found = newborn.iter().find(is_heir).copied();
        let (new, heir) = if forms == ["prof"] { found.or_else(reweighed)? } else { found? };

        let message = match heir.mark.slot {
            Slot::Hint(_) => {
                format!("With {} gone, an assume now states the same fact.", self.step.before.describe(old))
            }
            slot => format!("It became `!{}` on {}.", slot.key(self.step.after), self.step.after.describe(new)),
        };
        if self.is_newborn(heir.annotation) {
            let line = self.book.annotation(held.annotation).line;
            let entry = &mut self.book.annotations[heir.annotation.index()];
            entry.line = line.or(entry.line);
        }
        let telling = Telling::new(held.annotation, Fate::Converted, new.function, message).between([old.id], [new.id]);
        self.tell(telling.evidence(Evidence::Inferred).became(heir.annotation));
        Some(heir.annotation)
    }

    /// A call's content is its arguments. That one of them was renamed or rebuilt is no change.
    pub fn tell_hint_rewrite(&mut self, old: &Placed, held: Held, new: &Placed) {
        let became_constant = |(was, now): (&Operand, &Operand)| {
            !matches!(was, Operand::Constant(_)) && matches!(now, Operand::Constant(_))
        };
        if old.operands.len() != new.operands.len() || old.operands.iter().zip(&new.operands).any(became_constant) {
            let message = format!("Its arguments are now `{}`.", held.mark.text(self.step.after, Some(new)));
            self.tell(
                Telling::new(held.annotation, Fate::Rewritten, new.function, message).between([old.id], [new.id]),
            );
        }
    }

    /// Tells of an assume or expect that was removed from living code. Says whether there was that to tell.
    pub fn tell_hint_loss(&mut self, old: &Placed, held: Held, uses: &mut Uses) -> bool {
        let step = self.step;
        let Slot::Hint(key) = held.mark.slot else { return false };
        if !(key == ASSUME || key.starts_with("llvm.expect")) || !self.was_in_living_code(old) {
            return false;
        }
        let telling =
            |fate, message: String| Telling::new(held.annotation, fate, old.function, message).between([old.id], None);
        if let Some((twin, other)) = self.twin_of(old).filter(|_| key == ASSUME) {
            let message = "Another assume states the same fact.".to_owned();
            self.tell(
                telling(Fate::Merged, message).between(None, [twin.id]).became(other).evidence(Evidence::Inferred),
            );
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

        let name =
            step.after.value_name(old.function, subject).map_or("its subject".into(), |name| format!("`{name}`"));
        let condition = old.operands.first().map(|&condition| self.lineage.current(condition));
        let was_proved = matches!(condition, Some(Operand::Constant(_))) && condition.as_ref() != old.operands.first();
        let is_speculated = step.after.block(old.block).is_none();
        let (severity, message) = match key {
            ASSUME if strips_on_purpose(step.pass) => {
                (Severity::Info, format!("The assume about {name} was removed, by design: that is this pass's job."))
            }
            ASSUME if was_proved => (
                Severity::Info,
                format!("The assume about {name} was removed, by design: LLVM can prove it without help."),
            ),
            ASSUME if is_speculated => (
                Severity::Info,
                format!(
                    "The assume about {name} was removed, by design: its block now runs where the fact need not hold."
                ),
            ),
            ASSUME if self.book.annotation(held.annotation).born.0 > 0 => {
                (Severity::Info, format!("The assume about {name}, which an earlier pass had added, was removed."))
            }
            ASSUME => (Severity::Warning, format!("The assume was removed while {name} is still in use.")),
            _ => (Severity::Warning, format!("The hint about {name} was removed, and no branch got weights from it.")),
        };
        let survivor = step.after.definition(subject).map(|placed| placed.id);
        self.tell(telling(Fate::Dropped, message).between(None, survivor).severity(severity));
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
                condition.is_some_and(|condition| before.ingredients(condition, 3).contains(&itself))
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
        Some((twin, self.new_marks(twin.id).iter().find(|held| held.mark.slot == Slot::Hint(ASSUME))?.annotation))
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
