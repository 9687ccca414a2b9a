//! Metadata attachments, of LLVM's kinds and of the user's own.

use ir::{Attachment, Global};
use model::catalog::Subject;
use model::cause::LossCause;
use model::ledger::Content;
use model::passes::Transform;

use super::{DropSite, Kind, Mark, Rules};
use crate::program::job::Job;
use crate::program::{Placed, View};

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
        site.relation.is_none() || site.entry.is_none_or(|entry| can_describe(site.step.after, entry.subject, site.new))
    }

    fn drop_cause(&self, site: &DropSite) -> LossCause {
        let DropSite { step, old, new, .. } = *site;
        let is_speculated = site.is_in_another_block() && !step.pass.does(Transform::VectorizeLoops);
        let Some(entry) = site.entry else {
            return match (site.is_merge(), is_speculated) {
                (true, _) => LossCause::UnknownKindMerged,
                (false, true) => LossCause::UnknownKindMoved,
                (false, false) => site.unexplained(),
            };
        };
        let has_new_type = step.before.shape(old).result != step.after.shape(new).result;
        let is_wide = |view: View, placed| view.access(placed).is_some_and(|access| access.wide);
        let has_new_extent =
            is_wide(step.before, old) != is_wide(step.after, new) || step.before.opcode(old) != step.after.opcode(new);
        let has_new_object = || {
            let objects = |view: View, placed| {
                view.access(placed)
                    .and_then(|access| access.writes.or(access.reads))
                    .map(|at| view.underlying_objects(at))
            };
            objects(step.before, old) != objects(step.after, new)
        };
        if entry.subject == Subject::Value && has_new_type {
            LossCause::TypeChanged
        } else if entry.key == "tbaa.struct" && has_new_extent {
            LossCause::BlockCopySplit
        } else if matches!(step.after.intrinsic(new), Some("llvm.lifetime.start" | "llvm.lifetime.end")) {
            LossCause::LifetimeMarker
        } else if entry.affects_correctness && is_speculated && !site.is_merge() {
            LossCause::Speculated
        } else if site.inputs_agree() {
            LossCause::LostInMerge
        } else if site.is_merge() {
            LossCause::InputsDisagree
        } else if entry.subject == Subject::Value && site.relation.is_none() {
            LossCause::NewUse
        } else if entry.subject == Subject::Access && site.relation.is_none() && has_new_object() {
            LossCause::ObjectsMerged
        } else {
            site.unexplained()
        }
    }
}

fn read(view: View, attachments: &[Attachment], marks: &mut Vec<Mark>) {
    let tracked = attachments.iter().filter(|attached| !NOT_MARKS.contains(&view.tables().text(attached.kind)));
    marks.extend(
        tracked.map(|attached| Mark { kind: Kind::Metadata(attached.kind), content: Content::Node(attached.node) }),
    );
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
