//! The fates of marks on functions and variables.

use ir::{GlobalKind, Opcode, Position};
use model::cause::{ChangeCause, LossCause};
use model::ledger::Carrier;
use model::passes::Transform;
use model::{Evidence, GlobalId};

use super::Tracked;
use super::draft::Draft;
use super::event_builder::EventBuilder;
use crate::Map;
use crate::classes::Kind;
use crate::wording::EventCause;

impl Draft<'_, '_> {
    pub fn follow_globals(&mut self) {
        let step = self.step;
        let gone = step.deltas.iter().filter(|delta| delta.deleted).map(|delta| delta.id);
        let gone: Map<&str, GlobalId> =
            gone.filter_map(|id| Some((step.before.header(id)?.name.as_str(), id))).collect();
        let mut succeeded = Vec::new();
        for delta in step.deltas.iter().filter(|delta| delta.header.is_some()) {
            let ancestor = self.ancestor(delta.id, &gone);
            succeeded.extend(ancestor.map(|(id, _)| id));
            self.follow_global(delta.id, ancestor);
        }
        for id in step.deltas.iter().filter(|delta| delta.deleted).map(|delta| delta.id) {
            for tracked in self.marks_of_global(id).into_iter().filter(|_| !succeeded.contains(&id)) {
                self.record(EventBuilder::new(tracked.annotation, LossCause::GlobalDeleted, id).from(id));
            }
            self.marks.insert(Carrier::Global(id), Vec::new());
        }
    }

    fn marks_of_global(&self, id: GlobalId) -> Vec<Tracked> {
        self.tracker.marks.get(&Carrier::Global(id)).cloned().unwrap_or_default()
    }

    /// Itself; or the function whose code it copies; or a deleted global of its name, or one that it is a piece of.
    fn ancestor(&self, id: GlobalId, gone: &Map<&str, GlobalId>) -> Option<(GlobalId, Evidence)> {
        let (before, after) = (self.step.before, self.step.after);
        if before.header(id).is_some() {
            return Some((id, Evidence::Observed));
        }
        if self.step.is_input() {
            return None;
        }
        let copied = after.body(id).find_map(|copy| before.instruction(self.lineage.origin(copy.id)?));
        let name = after.header(id).map(|header| header.name.as_str()).filter(|name| !name.is_empty());
        let namesake = || gone.get(name?).or_else(|| gone.get(name?.rsplit_once('.')?.0)).copied();
        copied.map(|original| original.function).or_else(namesake).map(|id| (id, Evidence::Inferred))
    }

    fn follow_global(&mut self, id: GlobalId, ancestor: Option<(GlobalId, Evidence)>) {
        let (before, after) = (self.step.before, self.step.after);
        let Some(header) = after.header(id) else { return };
        let (from, evidence) = ancestor.unwrap_or((id, Evidence::Observed));
        let was = before.header(from);
        let renumbered = was.is_some_and(|was| was.arguments.len() != header.arguments.len());
        let is_copy = from != id && after.header(from).is_some();
        let event = |annotation, cause: EventCause| {
            let event = EventBuilder::new(annotation, cause, id).to(id).evidence(evidence);
            if was.is_some() { event.from(from) } else { event }
        };

        // A kind such as `!type` can occur many times, so equal marks are paired first.
        let mut unpaired = self.marks_of_global(from);
        let mut pairs: Vec<_> =
            self.tracker.classes.on_global(after, header).into_iter().map(|mark| (mark, None)).collect();
        for exactly in [true, false] {
            for (mark, old) in pairs.iter_mut().filter(|(_, old)| old.is_none()) {
                let fits = |tracked: &Tracked| {
                    tracked.mark.kind.fits(mark.kind, renumbered)
                        && (!exactly || tracked.mark.says_the_same(*mark, after))
                };
                *old = unpaired.iter().position(fits).map(|at| unpaired.remove(at));
            }
        }

        let mut marks = Vec::new();
        for (mark, old) in pairs {
            let text = mark.text(after, None);
            let Some(Tracked { mark: old, annotation }) = old else {
                let annotation = self.open(mark.kind.key(after), mark.kind.class(), text, Carrier::Global(id));
                self.record(event(annotation, ChangeCause::AddedByPass.into()));
                marks.push(Tracked { mark, annotation });
                continue;
            };
            if is_copy {
                self.record(event(annotation, ChangeCause::GlobalCopied.into()));
            } else if from != id {
                self.record(event(annotation, ChangeCause::GlobalReplaced.into()));
            }
            if !old.says_the_same(mark, after) {
                self.record(
                    event(annotation, ChangeCause::ContentChanged.into()).content(old.text(before, None), text),
                );
            }
            marks.push(Tracked { mark, annotation });
        }
        self.marks.insert(Carrier::Global(id), marks);

        // The inliner leaves a dead function a lone `unreachable` until it can be erased.
        let is_emptied =
            after.body(id).all(|only| after.opcode(only) == Opcode::Unreachable && self.step.is_new(only.id));
        let lost_body = was.is_some_and(|was| was.kind == GlobalKind::Definition) && is_emptied;
        let returns_nothing = header.returns_void;
        for tracked in unpaired.into_iter().filter(|_| !is_copy) {
            let pass = self.step.pass;
            let cause = match tracked.mark.kind {
                Kind::Attribute(Position::Parameter(_), _) if renumbered => LossCause::ParameterDeleted,
                Kind::Attribute(Position::Return, _) if returns_nothing => LossCause::ResultDeleted,
                _ if lost_body => LossCause::BodyDeleted,
                kind if pass.exists_to_remove(&kind.key(after)) => LossCause::PassRemovesIt,
                Kind::Attribute(..) if pass.does(Transform::InferAttributes) => LossCause::StrongerAttribute,
                _ => LossCause::GlobalLostIt,
            };
            self.record(event(tracked.annotation, cause.into()));
        }
    }
}
