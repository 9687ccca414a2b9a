//! What an instruction says of itself: poison and fast-math flags, `volatile`, atomic ordering and alignment.
//!
//! A poison flag is a claim about one operation on certain values in one place, and LLVM must drop it when any of the
//! three changes. So a drop is a warning only if the same computation lives on and nothing else explains it.

use ir::{AtomicOrdering, Flag, Opcode, Operand, Position, Predicate};
use model::cause::{FlagCause, LossCause};
use model::ledger::Content;
use model::passes::Transform;

use super::{DropSite, Kind, Mark, Rules};
use crate::program::job::Job;
use crate::program::{Placed, View};
use crate::wording::EventCause;

pub struct Flags;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FlagKind {
    Word(Flag),
    /// Its content is the ordering.
    Atomic,
    /// Its content is in bytes. `align 1` claims nothing, and is no mark.
    Align,
}

impl FlagKind {
    pub fn as_str(self) -> &'static str {
        match self {
            FlagKind::Word(flag) => flag.as_str(),
            FlagKind::Atomic => "atomic",
            FlagKind::Align => "align",
        }
    }
}

impl Rules for Flags {
    fn read_instruction(&self, view: View, instruction: &Placed, marks: &mut Vec<Mark>) {
        let shape = view.shape(instruction);
        let mut add = |kind, content| marks.push(Mark { kind: Kind::Flag(kind), content });
        shape.flags.iter().for_each(|flag| add(FlagKind::Word(flag), Content::Flag));
        if is_volatile_transfer(view, instruction) {
            add(FlagKind::Word(Flag::Volatile), Content::Flag);
        }
        if let Some(ordering) = shape.ordering {
            add(FlagKind::Atomic, Content::Ordering(ordering));
        }
        if let Some(bytes @ 2..) = shape.align.filter(|_| shape.opcode != Opcode::Alloca) {
            add(FlagKind::Align, Content::Alignment(bytes.ilog2() as u8));
        }
    }

    fn text(&self, _: View, mark: Mark, _: Option<&Placed>) -> String {
        mark.content.flag_value().unwrap_or_default()
    }

    fn still_describes(&self, site: &DropSite) -> bool {
        let Kind::Flag(kind) = site.mark.kind else { return false };
        let after = site.step.after;
        site.relation.is_none()
            || match kind {
                FlagKind::Word(Flag::Volatile) => after.job(site.new) == Job::Access,
                FlagKind::Word(flag) => can_carry(site, flag),
                FlagKind::Atomic | FlagKind::Align => after.shape(site.new).align.is_some(),
            }
    }

    fn drop_cause(&self, site: &DropSite) -> LossCause {
        site.unexplained()
    }

    fn own_drop_cause(&self, site: &DropSite) -> Option<EventCause> {
        match site.mark.kind {
            Kind::Flag(FlagKind::Word(Flag::Volatile) | FlagKind::Atomic) => why_access_is_plain(site),
            Kind::Flag(FlagKind::Word(flag)) if flag.is_fast_math() => why_fast_math_is_gone(site, flag),
            Kind::Flag(FlagKind::Word(flag)) => why_poison_flag_is_gone(site, flag),
            _ => why_alignment_is_lower(site),
        }
    }

    fn rewrite_cause(&self, site: &DropSite, now: Content) -> Option<EventCause> {
        let is_unexplained = match (site.mark.content, now) {
            (Content::Alignment(was), Content::Alignment(now)) => now < was && why_alignment_is_lower(site).is_none(),
            (Content::Ordering(was), Content::Ordering(now)) => !is_at_least(now, was),
            _ => false,
        };
        is_unexplained.then_some(FlagCause::Weakened.into())
    }
}

/// On `llvm.memcpy` and its like, `volatile` is the fourth argument.
fn is_volatile_transfer(view: View, call: &Placed) -> bool {
    let is_transfer = |name| {
        matches!(name, "llvm.memcpy" | "llvm.memcpy.inline" | "llvm.memmove" | "llvm.memset" | "llvm.memset.inline")
    };
    view.intrinsic(call).is_some_and(is_transfer)
        && call.operands.get(3).and_then(|&argument| view.tables().integer_operand(argument)) == Some(1)
}

fn can_carry(site: &DropSite, flag: Flag) -> bool {
    use Opcode::*;
    let (was, new) = (site.step.before.opcode(site.old), site.step.after.shape(site.new));
    match flag {
        _ if was == new.opcode && !matches!(was, Call | Phi | Select) => true,
        Flag::Nuw | Flag::Nsw => matches!(new.opcode, Add | Sub | Mul | Shl) && was != GetElementPtr,
        Flag::Exact => matches!(new.opcode, UDiv | SDiv | LShr | AShr),
        _ if flag.is_fast_math() => match new.opcode {
            FAdd | FSub | FMul | FDiv | FRem | FNeg | FCmp => true,
            Call | Phi | Select => new.holds_floats(),
            _ => false,
        },
        _ => false,
    }
}

fn why_poison_flag_is_gone(site: &DropSite, flag: Flag) -> Option<EventCause> {
    let step = site.step;
    Some(if is_implied(step.after, site.new, flag) {
        FlagCause::Implied.into()
    } else if site.inputs_disagree() {
        LossCause::InputsDisagree.into()
    } else if is_another_operation(site) {
        FlagCause::OperationChanged.into()
    } else if !has_same_operands(site) {
        FlagCause::OperandsChanged.into()
    } else if site.is_speculated() {
        LossCause::Speculated.into()
    } else if site.has_new_use() {
        LossCause::NewUse.into()
    } else if step.pass.does(Transform::ClearFlags) && was_rebuilt_for_its_users(site) {
        FlagCause::ClearedOnPurpose.into()
    } else {
        return None;
    })
}

/// `inbounds` implies `nusw`, and with a constant offset that is not negative, `nuw`.
fn is_implied(view: View, address: &Placed, flag: Flag) -> bool {
    let goes_forward =
        || address.operands.len() == 2 && view.tables().constant_offset(address).is_some_and(|(_, bytes)| bytes >= 0);
    view.shape(address).flags.contains(Flag::InBounds) && (flag == Flag::Nusw || (flag == Flag::Nuw && goes_forward()))
}

/// It was changed in place, or its users were rebuilt on a new instruction, as when they need only its low bits. One
/// that took over all the old one's uses is no such case, nor is a vector.
fn was_rebuilt_for_its_users(site: &DropSite) -> bool {
    site.relation.is_none() || (site.lineage.replacement(site.old.id).is_none() && !site.has_new_type())
}

/// These are permissions, so they outlast a change of operation or operands. Only `nnan` and `ninf` make poison too.
fn why_fast_math_is_gone(site: &DropSite, flag: Flag) -> Option<EventCause> {
    if matches!(flag, Flag::Nnan | Flag::Ninf) && site.relation.is_none() {
        return why_poison_flag_is_gone(site, flag);
    }
    Some(if site.inputs_disagree() {
        LossCause::InputsDisagree.into()
    } else if flag == Flag::Nsz && only_restates_its_function(site) {
        FlagCause::FunctionSaysIt.into()
    } else if !has_same_operands(site) && was_folded_with_stricter(site, flag) {
        FlagCause::OperandLacksIt.into()
    } else {
        return None;
    })
}

/// `mem2reg` marks the phis that it makes `nsz` if their function has this attribute, and other passes that make phis
/// do not.
fn only_restates_its_function(site: &DropSite) -> bool {
    let after = site.step.after;
    let attribute = after
        .header(site.new.function)
        .and_then(|function| after.find_attribute(&function.attributes, Position::Function, "no-signed-zeros-fp-math"));
    site.was_added_by_a_pass
        && after.opcode(site.new) == Opcode::Phi
        && attribute.is_some_and(|attribute| after.tables().text(attribute.text).ends_with("=\"true\""))
}

/// ```llvm
/// %a = fmul double %x, 3.0
/// %b = fneg nnan double %a  =>  %b = fmul double %x, -3.0
/// ```
fn was_folded_with_stricter(site: &DropSite, flag: Flag) -> bool {
    let before = site.step.before;
    let mut operands = site.old.operands.iter().filter_map(|&operand| before.definition(operand));
    operands.any(|operand| before.job(operand) != Job::Access && !before.shape(operand).flags.contains(flag))
}

fn why_access_is_plain(site: &DropSite) -> Option<EventCause> {
    let after = site.step.after;
    let address = after.access(site.new)?.address()?;
    let is_slot = |object| after.definition(object).is_some_and(|slot| after.opcode(slot) == Opcode::Alloca);
    let is_private = site.mark.kind == Kind::Flag(FlagKind::Atomic)
        && site.step.pass.does(Transform::SplitStackSlots)
        && after.underlying_objects(address).into_iter().all(is_slot);
    is_private.then_some(FlagCause::MemoryIsPrivate.into())
}

fn why_alignment_is_lower(site: &DropSite) -> Option<EventCause> {
    let DropSite { step, old, new, .. } = *site;
    let address = |view: View, placed| view.access(placed)?.address();
    let bits = |view: View, placed| view.shape(placed).accessed_type.map(|moved| moved.bits);
    let is_same_address =
        address(step.before, old).zip(address(step.after, new)).is_some_and(|(was, now)| site.is_same_value(was, now));
    Some(if site.inputs_disagree() {
        LossCause::InputsDisagree.into()
    } else if !is_same_address || bits(step.before, old) != bits(step.after, new) {
        FlagCause::AccessChanged.into()
    } else if site.is_speculated() {
        LossCause::Speculated.into()
    } else {
        return None;
    })
}

/// A vector of the same values is no other type. A test that became one for equality has no signs to compare.
fn is_another_operation(site: &DropSite) -> bool {
    let (old, new) = (site.step.before.shape(site.old), site.step.after.shape(site.new));
    let bits = |of: ir::Type| of.bits / u64::from(of.lanes.max(1));
    let is_equality = |of: &ir::Shape| matches!(of.predicate, Some(Predicate::Eq | Predicate::Ne));
    old.opcode != new.opcode || bits(old.result_type) != bits(new.result_type) || is_equality(old) != is_equality(new)
}

/// In either order, if there are two.
fn has_same_operands(site: &DropSite) -> bool {
    let (old, new) = (&site.old.operands, &site.new.operands);
    let is_same = |(&was, &now): (&Operand, &Operand)| site.is_same_value(was, now);
    old.len() == new.len()
        && (old.iter().zip(new).all(is_same) || (old.len() == 2 && old.iter().zip(new.iter().rev()).all(is_same)))
}

/// `acquire` and `release` are the only two of which neither implies the other.
fn is_at_least(ordering: AtomicOrdering, other: AtomicOrdering) -> bool {
    ordering as u8 >= other as u8 && (ordering, other) != (AtomicOrdering::Release, AtomicOrdering::Acquire)
}
