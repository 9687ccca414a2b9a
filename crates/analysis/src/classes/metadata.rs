//! Metadata attachments, of LLVM's kinds and of the user's own.

use ir::{Attachment, Global, Opcode};
use model::catalog::{Entry, Subject};
use model::cause::LossCause;
use model::ledger::Content;

use super::{DropSite, Kind, Mark, Rules};
use crate::program::job::Job;
use crate::program::{Placed, View};
use crate::step::Step;

pub struct Metadata;

/// Loop IDs have their own ledger; the others are debug info.
const NOT_MARKS: &[&str] = &["llvm.loop", "dbg", "DIAssignID"];

impl Rules for Metadata {
    fn read_instruction(&self, view: View, instruction: &Placed, marks: &mut Vec<Mark>) {
        read(view, &instruction.metadata, marks);
    }

    fn read_global(&self, view: View, header: &Global, marks: &mut Vec<Mark>) {
        read(view, &header.metadata, marks);
    }

    fn text(&self, view: View, mark: Mark, _: Option<&Placed>) -> String {
        let Content::Node(node) = mark.content else { return String::new() };
        view.node_text(&mark.kind.key(view), node, 0)
    }

    fn still_describes(&self, site: &DropSite) -> bool {
        site.relation.is_none() || site.entry.is_none_or(|entry| can_describe(site, entry))
    }

    fn drop_cause(&self, site: &DropSite) -> LossCause {
        let Some(entry) = site.entry else {
            return if site.is_merge() {
                LossCause::UnknownKindMerged
            } else if site.is_speculated() {
                LossCause::UnknownKindMoved
            } else {
                site.unexplained()
            };
        };
        if let Some(cause) = why_it_no_longer_fits(site, entry) {
            return cause;
        }
        if entry.affects_correctness
            && let Some(cause) = why_claim_may_be_false(site, entry)
        {
            return cause;
        }
        match site.inputs_disagree() {
            true if has_a_weaker_form_for_all_lanes(site, entry) => LossCause::NotCarriedOver,
            true if entry.must_hold_for_all => LossCause::InputsDisagree,
            true => LossCause::HintLostInMerge,
            false if site.is_speculated() => LossCause::HintLostInSpeculation,
            false => site.unexplained(),
        }
    }
}

/// Where scalars are merged, LLVM works out a range that covers them all. It does not try to for the lanes of a vector.
fn has_a_weaker_form_for_all_lanes(site: &DropSite, entry: &Entry) -> bool {
    entry.key == "range" && site.has_new_type() && site.inputs.iter().all(|(_, mark)| mark.is_some())
}

/// The instruction has become one of which the annotation says nothing, or which may not carry it.
fn why_it_no_longer_fits(site: &DropSite, entry: &Entry) -> Option<LossCause> {
    let DropSite { step: Step { before, after, .. }, old, new, .. } = *site;
    let is_block_copy =
        |view: View, placed| view.access(placed).is_some_and(|it| it.reads.is_some() && it.writes.is_some());
    let has_vector_condition = || match after.condition(new).map(|it| (it, after.definition(it))) {
        Some((_, Some(test))) => after.shape(test).result_type.lanes > 0,
        // A select on one constant would have been folded, and an argument that was not the condition holds its lanes.
        Some((given, None)) => before.condition(old) != Some(given) && after.shape(new).result_type.lanes > 0,
        None => false,
    };
    let is_for_loads = entry.key == "invariant.load" || (entry.subject == Subject::Value && entry.key != "range");
    Some(match entry.key {
        _ if after.is_lifetime_marker(new) => LossCause::LifetimeMarker,
        _ if entry.subject == Subject::Value && has_unfit_type(site, entry) => LossCause::TypeChanged,
        _ if is_for_loads && before.opcode(old) == Opcode::Load && after.opcode(new) != Opcode::Load => {
            LossCause::OnlyForLoads
        }
        "tbaa.struct" if !is_block_copy(*after, new) || old.operands.get(2) != new.operands.get(2) => {
            LossCause::BlockCopySplit
        }
        "callees" | "callee_type" | "prof" if before.job(old) == Job::Call && site.became_a_direct_call() => {
            LossCause::CallBecameDirect
        }
        "prof" | "unpredictable" if site.has_new_type() && has_vector_condition() => LossCause::ChoicePerLane,
        "llvm.access.group" | "llvm.mem.parallel_loop_access"
            if before.loop_around(old.block).is_some() && after.loop_around(new.block).is_none() =>
        {
            LossCause::OutsideLoops
        }
        _ => return None,
    })
}

fn has_unfit_type(site: &DropSite, entry: &Entry) -> bool {
    match entry.key {
        "noundef" => false,
        // These hold for each lane of a vector.
        "range" | "nofpclass" => {
            site.step.before.shape(site.old).lane_type() != site.step.after.shape(site.new).lane_type()
        }
        _ => site.has_new_type(),
    }
}

/// These are the occasions on which LLVM calls `dropUBImplyingAttrsAndMetadata` or `dropPoisonGeneratingMetadata`.
fn why_claim_may_be_false(site: &DropSite, entry: &Entry) -> Option<LossCause> {
    // The breach of any other claim was undefined behaviour, used or not.
    let gives_poison = matches!(entry.key, "range" | "nonnull" | "align" | "nofpclass");
    let only_stores_another_value = site.step.after.opcode(site.new) == Opcode::Store && !site.has_new_operand(1);
    Some(match entry.subject {
        _ if site.is_speculated() => LossCause::Speculated,
        _ if site.is_speculated_beside_an_equal() => LossCause::SpeculatedBesideEqual,
        _ if site.inputs_disagree() => return None,
        Subject::Value if site.has_another_result() => LossCause::OperandsChanged,
        Subject::Access if site.touches_a_merged_slot() => LossCause::ObjectsMerged,
        _ if site.has_new_operands() && !only_stores_another_value => LossCause::OperandsChanged,
        Subject::Access if entry.key == "tbaa" && outgrows_its_size(site) => LossCause::Widened,
        Subject::Access | Subject::Value if site.is_widened() => LossCause::Widened,
        _ if gives_poison && !site.is_merge() && site.has_new_use() => LossCause::NewUse,
        _ => return None,
    })
}

/// A tag of the newer format, whose types begin with a node, states a size. A block move of unknown length has none.
fn outgrows_its_size(site: &DropSite) -> bool {
    let (after, Content::Node(tag)) = (site.step.after, site.mark.content) else { return false };
    let first = |node| match after.tables().operands(node).first() {
        Some(ir::NodeOperand::Node(inner)) => Some(*inner),
        _ => None,
    };
    let is_block_move = after.access(site.new).is_some() && after.shape(site.new).accessed_type.is_none();
    let has_unknown_length =
        site.new.operands.get(2).is_some_and(|&length| after.tables().integer_operand(length).is_none());
    is_block_move && has_unknown_length && first(tag).and_then(first).is_some()
}

fn read(view: View, attachments: &[Attachment], marks: &mut Vec<Mark>) {
    let tracked = attachments.iter().filter(|attached| !NOT_MARKS.contains(&view.tables().text(attached.kind)));
    marks.extend(
        tracked.map(|attached| Mark { kind: Kind::Metadata(attached.kind), content: Content::Node(attached.node) }),
    );
}

fn can_describe(site: &DropSite, entry: &Entry) -> bool {
    let (view, new) = (site.step.after, site.new);
    let (job, was) = (view.job(new), site.step.before.job(site.old));
    let touches_memory = job == Job::Access || view.shape(new).reads_memory || view.shape(new).writes_memory;
    match entry.subject {
        Subject::Value => view.shape(new).has_result() && matches!(job, Job::Access | Job::Call),
        Subject::Access => touches_memory,
        // Weights are for a choice, and a count or a profile of values is for a call.
        Subject::Choice if matches!(was, Job::Choice | Job::Select) => matches!(job, Job::Choice | Job::Select),
        Subject::Choice => {
            view.opcode(new).is_call()
                && view.intrinsic(new).is_some() == site.step.before.intrinsic(site.old).is_some()
        }
        Subject::Call => {
            job == Job::Call && view.intrinsic(new).is_some() == site.step.before.intrinsic(site.old).is_some()
        }
        // Other operations are exact.
        Subject::Anything if entry.key == "fpmath" => {
            use Opcode::*;
            matches!(view.opcode(new), FAdd | FSub | FMul | FDiv | FRem | Call) && view.shape(new).holds_floats()
        }
        Subject::Loop | Subject::Global | Subject::Anything => true,
    }
}
