//! Marks that an instruction or its successor lacks: dropped or deleted, and if dropped, whether by design.

use ir::{Attachment, Operand, Position};
use model::catalog::{Entry, Subject};
use model::ledger::Content;
use model::{Fate, Severity, Trigger};

use super::Loss;
use super::draft::{Draft, Telling};
use super::instructions::Target;
use super::marks::{Held, Slot};
use crate::lineage::Kin;
use crate::program::job::Job;
use crate::program::words::capitalized;
use crate::program::{Placed, View};
use crate::{Map, Set};

/// For each function after the step, its blocks that can run and the values that they use. Found when first needed.
pub type Uses = Map<model::GlobalId, (Set<model::BlockId>, Set<Operand>)>;

/// Passes that put one access in the place of several on paths where none of them ran.
const SPECULATORS: &[&str] = &["licm", "gvn", "jump-threading"];

/// Passes whose very purpose is to remove annotations.
pub fn strips_on_purpose(pass: &str) -> bool {
    pass.starts_with("strip")
        || ["drop-unnecessary-assumes", "memprof-remove-attributes", "rewrite-statepoints-for-gc"].contains(&pass)
}

impl<'s> Draft<'_, 's> {
    pub fn tell_loss(&mut self, old: &'s Placed, held: Held, targets: &[Target<'s>], uses: &mut Uses) {
        let is_kept = targets.iter().any(|target| target.held.is_some());
        let entry = self.book.entry(held.annotation);
        let losers: Vec<_> = targets
            .iter()
            .filter(|target| target.held.is_none() && self.should_have(old, held, entry, target, is_kept))
            .collect();
        for target in &losers {
            self.tell_drop(old, held, entry, target);
        }
        if is_kept
            || !losers.is_empty()
            || (matches!(held.mark.slot, Slot::Hint(_)) && self.tell_hint_loss(old, held, uses))
        {
            return;
        }
        let (before, after) = (self.step.before, self.step.after);
        let subject = capitalized(&before.describe(old));
        let message = if after.header(old.function).is_none() {
            format!("It went with its function, {}.", before.global_name(old.function))
        } else if !targets.is_empty() && targets.iter().any(|target| target.kin() != Some(Kin::Likeness)) {
            format!("{subject} became something that it cannot describe.")
        } else if before.job(old) == Job::Choice {
            format!("{subject} is gone, and with it the choice that it described.")
        } else if self.lineage.replacement(old.id).is_some() {
            format!("{subject} was replaced by a plain value, and it went too.")
        } else {
            format!("{subject} was removed, and it went too.")
        };
        self.tell(Telling::new(held.annotation, Fate::Deleted, old.function, message).between([old.id], None));
    }

    /// Whether the target is still what the mark described.
    fn should_have(&self, old: &Placed, held: Held, entry: Option<&Entry>, target: &Target, is_kept: bool) -> bool {
        let (before, after, new) = (self.step.before, self.step.after, target.placed);
        match (held.mark.slot, target.kin()) {
            // A likeness counts only if the survivor lost its own mark, which shows that the two were merged.
            (slot, Some(Kin::Likeness)) => !is_kept && self.old_marks(new.id).iter().any(|own| own.mark.slot == slot),
            (Slot::Hint(_), _) => false,
            (Slot::Attribute(position, _), kin) => {
                let is_same_call = before.callee(old).map(|(id, _)| id) == after.callee(new).map(|(id, _)| id);
                let same_signature = match position {
                    Position::Function => true,
                    Position::Return => before.shape(old).result == after.shape(new).result,
                    Position::Parameter(_) => old.operands.len() == new.operands.len(),
                };
                (is_same_call || kin.is_none()) && same_signature
            }
            (_, None) => true,
            // The survivor of two equal instructions has a line of its own.
            (Slot::Location, Some(_)) => !is_kept && self.step.is_new(new.id),
            (Slot::Metadata(_), Some(_)) => entry.is_none_or(|entry| can_describe(after, entry.subject, new)),
        }
    }

    fn tell_drop(&mut self, old: &Placed, held: Held, entry: Option<&Entry>, target: &Target) {
        let (before, after, new) = (self.step.before, self.step.after, target.placed);
        let what = match target.kin() {
            None => format!("{} lost it", capitalized(&after.describe(new))),
            Some(Kin::Copy) if !self.step.is_gone(old.id) => format!("A copy of {} lacks it", before.describe(old)),
            Some(_) if !self.step.is_new(new.id) => {
                format!("{} was merged into another, which lacks it", capitalized(&before.describe(old)))
            }
            Some(_) if before.describe(old) == after.describe(new) => {
                format!("{} was rebuilt without it", capitalized(&before.describe(old)))
            }
            Some(_) => format!(
                "{} was replaced by {}, which lacks it",
                capitalized(&before.describe(old)),
                after.describe(new)
            ),
        };
        let (severity, message) = match self.excuse(old, held, entry, target) {
            _ if self.step.is_rule() => (Severity::Info, format!("The rule took it off {}.", after.describe(new))),
            Excuse::ByDesign(reason) => (Severity::Info, format!("{what}, by design: {reason}.")),
            Excuse::Unknown(reason) => (Severity::Warning, format!("{what}: {reason}.")),
            Excuse::None => (Severity::Warning, format!("{what}.")),
        };

        let attachment = match (held.mark.slot, held.mark.content) {
            (Slot::Metadata(kind), Content::Node(node)) if can_restore(before, after, entry, old, new) => {
                Some(Attachment { kind, node })
            }
            _ => None,
        };
        self.outcome.losses.extend(attachment.map(|attachment| Loss {
            annotation: held.annotation,
            attachment,
            instruction: new.id,
        }));
        let telling = Telling::new(held.annotation, Fate::Dropped, new.function, message).between([old.id], [new.id]);
        self.tell(telling.evidence(target.evidence()).severity(severity).trigger(attachment.map(|_| Trigger::Dropped)));
    }

    fn excuse(&self, old: &Placed, held: Held, entry: Option<&Entry>, target: &Target) -> Excuse {
        let (step, new) = (self.step, target.placed);
        if strips_on_purpose(step.pass) {
            return Excuse::ByDesign("removing it is this pass's job");
        }
        let inputs = self.inputs(new, held.mark.slot);
        let is_merge = inputs.len() > 1 || (target.tie.is_none() && self.lineage.replaces_another(new.id));
        let all_agree = inputs.len() > 1
            && inputs
                .iter()
                .all(|(_, input)| input.is_some_and(|input| input.mark.says_the_same(held.mark, step.after)));
        let has_stayed = step.before.instruction(new.id).is_some_and(|was| was.block == new.block);
        let is_elsewhere = old.block != new.block && !has_stayed;
        let is_speculated = is_elsewhere && step.pass != "loop-vectorize";

        let entry = match (held.mark.slot, entry) {
            (Slot::Location, _) if is_merge => return Excuse::ByDesign("one instruction cannot have the lines of two"),
            (Slot::Location, _) if is_elsewhere => {
                return Excuse::ByDesign("in its new place the line would mislead a debugger or a profile");
            }
            (Slot::Location, _) => return Excuse::None,
            (Slot::Attribute(..), _) if is_merge || is_elsewhere => {
                return Excuse::ByDesign("it need not hold for a call that was merged or moved");
            }
            (Slot::Attribute(..), _) => {
                return Excuse::Unknown("the pass may have put a stronger attribute in its place");
            }
            (_, None) if is_merge => {
                return Excuse::Unknown("LLVM drops metadata that it does not know when it merges instructions");
            }
            (_, None) if is_speculated => {
                return Excuse::Unknown(
                    "LLVM drops metadata that it does not know when it moves or rebuilds an instruction",
                );
            }
            (_, None) => return Excuse::None,
            (_, Some(entry)) => entry,
        };
        let has_new_type = step.before.shape(old).result != step.after.shape(new).result;
        let is_wide = |view: View, placed| view.access(placed).is_some_and(|access| access.wide);
        let has_new_extent =
            is_wide(step.before, old) != is_wide(step.after, new) || step.before.opcode(old) != step.after.opcode(new);
        if entry.subject == Subject::Value && has_new_type {
            Excuse::ByDesign("it described a value of another type")
        } else if entry.key == "tbaa.struct" && has_new_extent {
            Excuse::ByDesign("it describes a whole block copy")
        } else if step.after.callee(new).is_some_and(|(_, callee)| callee.name.starts_with("llvm.lifetime.")) {
            Excuse::ByDesign("a lifetime marker is no real access")
        } else if entry.affects_correctness && is_speculated && (!is_merge || SPECULATORS.contains(&step.pass)) {
            Excuse::ByDesign("it may now run where it did not before, and there the claim need not hold")
        } else if all_agree {
            Excuse::Unknown("every instruction that went into it had the same one")
        } else if is_merge {
            Excuse::ByDesign("a merged instruction keeps only what held for all that it stands for")
        } else if entry.subject == Subject::Value && target.tie.is_none() {
            Excuse::ByDesign("the value has a new use, for which the claim need not hold")
        } else if entry.subject == Subject::Access && target.tie.is_none() && step.pass == "memcpyopt" {
            Excuse::ByDesign("two stack slots became one, so what told them apart no longer holds")
        } else {
            Excuse::None
        }
    }
}

enum Excuse {
    ByDesign(&'static str),
    /// It explains the drop, which is still worth a look.
    Unknown(&'static str),
    None,
}

fn can_describe(view: View, subject: Subject, placed: &Placed) -> bool {
    let job = view.job(placed);
    match subject {
        Subject::Value => view.shape(placed).has_result() && matches!(job, Job::Access | Job::Call),
        Subject::Access => matches!(job, Job::Access | Job::Call),
        Subject::Choice => matches!(job, Job::Choice | Job::Select | Job::Call),
        Subject::Call => job == Job::Call,
        Subject::Loop | Subject::Global | Subject::Anything => true,
    }
}

/// The verifier ties known kinds to an opcode, a type or a number of successors.
fn can_restore(before: View, after: View, entry: Option<&Entry>, old: &Placed, new: &Placed) -> bool {
    let same_opcode = before.opcode(old) == after.opcode(new);
    let same_result = before.shape(old).result == after.shape(new).result;
    match entry.map(|entry| (entry.subject, entry.key)) {
        None | Some((_, "tbaa" | "noalias" | "alias.scope" | "llvm.access.group")) => true,
        Some((Subject::Access, _)) => same_opcode,
        Some((Subject::Choice, _)) => same_opcode && old.operands.len() == new.operands.len(),
        Some(_) => same_opcode && same_result,
    }
}
