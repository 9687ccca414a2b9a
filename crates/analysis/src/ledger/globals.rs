//! The fates of marks on functions and variables.

use ir::{GlobalKind, Opcode, Position};
use model::cause::{ChangeCause, LossCause};
use model::ledger::{Carrier, Content};
use model::passes::Transform;
use model::{Evidence, GlobalId};

use super::Tracked;
use super::draft::Draft;
use super::event_builder::EventBuilder;
use crate::classes::{Kind, Mark};
use crate::program::View;
use crate::wording::EventCause;
use crate::{Map, Set};

impl<'s> Draft<'_, 's> {
    pub fn follow_globals(&mut self) {
        let step = self.step;
        let gone: Vec<GlobalId> = step.deltas.iter().filter(|delta| delta.deleted).map(|delta| delta.id).collect();
        let by_name: Map<&str, GlobalId> =
            gone.iter().filter_map(|&id| Some((step.before.header(id)?.name.as_str(), id))).collect();
        // A global that is split or merged shares out its marks, so they are lost only if no piece takes them.
        let mut loose: Map<Identity, Vec<(GlobalId, Tracked)>> = Map::default();
        for &id in &gone {
            for tracked in self.marks_of_global(id) {
                loose.entry(Identity::of(step.before, tracked.mark)).or_default().push((id, tracked));
            }
        }
        let (mut successors, mut taken) = (Map::default(), Set::default());
        for id in step.deltas.iter().filter(|delta| delta.header.is_some()).map(|delta| delta.id) {
            let ancestor = self.ancestor(id, &by_name);
            if let Some(ancestor) = ancestor {
                successors.entry(ancestor).or_insert(id);
            }
            self.follow_global(id, ancestor, &loose, &mut taken);
        }
        // `lowertypetests` leaves an alias in the place of each variable, and unnamed ones pair off in order.
        let is_unnamed = |view: View, id, kind| view.header(id).is_some_and(|it| it.name.is_empty() && it.kind == kind);
        let aliases = step.deltas.iter().map(|delta| delta.id).filter(|&id| step.before.header(id).is_none());
        let unnamed = gone.iter().copied().filter(|&id| is_unnamed(step.before, id, GlobalKind::Variable));
        successors.extend(unnamed.zip(aliases.filter(|&id| is_unnamed(step.after, id, GlobalKind::Alias))));
        for id in gone {
            for tracked in self.marks_of_global(id).into_iter().filter(|it| !taken.contains(&(id, it.mark))) {
                self.record_global_loss(id, tracked, successors.get(&id).copied());
            }
            self.marks.insert(Carrier::Global(id), Vec::new());
        }
    }

    fn marks_of_global(&self, id: GlobalId) -> Vec<Tracked> {
        self.tracker.marks.get(&Carrier::Global(id)).cloned().unwrap_or_default()
    }

    /// Itself; or the function whose entry it copies; or a deleted global of its name, or one that it is a piece of.
    fn ancestor(&self, id: GlobalId, gone: &Map<&str, GlobalId>) -> Option<GlobalId> {
        let (before, after) = (self.step.before, self.step.after);
        if before.header(id).is_some() {
            return Some(id);
        }
        if self.step.is_input() {
            return None;
        }
        // An outlined function holds the very instructions, and a clone holds copies.
        let source = |new: &crate::program::Placed| before.instruction(self.lineage.origin(new.id).unwrap_or(new.id));
        let name = after.header(id).map(|header| header.name.as_str()).filter(|name| !name.is_empty());
        let namesake = || gone.get(name?).or_else(|| gone.get(name?.rsplit_once('.')?.0)).copied();
        after.body(id).find_map(source).map(|original| original.function).or_else(namesake)
    }

    fn follow_global(
        &mut self,
        id: GlobalId,
        ancestor: Option<GlobalId>,
        loose: &Map<Identity, Vec<(GlobalId, Tracked)>>,
        taken: &mut Set<(GlobalId, Mark)>,
    ) {
        let (before, after) = (self.step.before, self.step.after);
        let Some(header) = after.header(id) else { return };
        let was = ancestor.and_then(|ancestor| before.header(ancestor));
        let renumbered = was.is_some_and(|was| was.arguments.len() != header.arguments.len());

        // A kind such as `!type` can occur many times, so the closest marks are paired first.
        let mut unpaired = ancestor.map(|ancestor| self.marks_of_global(ancestor)).unwrap_or_default();
        let mut pairs: Vec<_> =
            self.tracker.classes.on_global(after, header).into_iter().map(|mark| (mark, None)).collect();
        let tests: [&dyn Fn(Mark, Mark) -> bool; 3] = [
            &|old, new| old.says_the_same(new, after),
            &|old, new| Identity::of(before, old) == Identity::of(after, new),
            &|_, _| true,
        ];
        for test in tests {
            for (mark, old) in pairs.iter_mut().filter(|(_, old)| old.is_none()) {
                let fits =
                    |tracked: &Tracked| tracked.mark.kind.fits(mark.kind, renumbered) && test(tracked.mark, *mark);
                *old = ancestor.zip(unpaired.iter().position(fits).map(|at| unpaired.remove(at)));
            }
        }

        let mut marks = Vec::new();
        for (mark, old) in pairs {
            let from_a_merged_global = || {
                let is_free = |(from, tracked): &&(GlobalId, Tracked)| !taken.contains(&(*from, tracked.mark));
                let is_new_home = ancestor != Some(id) && matches!(mark.kind, Kind::Metadata(_));
                loose.get(&Identity::of(after, mark)).filter(|_| is_new_home)?.iter().find(is_free).copied()
            };
            let text = mark.text(after, None);
            let Some((from, Tracked { mark: old, annotation })) = old.or_else(from_a_merged_global) else {
                let annotation = self.open(mark.kind.key(after), mark.kind.class(), text, Carrier::Global(id));
                let evidence = if ancestor == Some(id) { Evidence::Observed } else { Evidence::Inferred };
                self.unless_converted
                    .push(EventBuilder::new(annotation, ChangeCause::AddedByPass, id).to(id).evidence(evidence));
                marks.push(Tracked { mark, annotation });
                continue;
            };
            taken.insert((from, old));
            if from != id {
                let cause =
                    if after.header(from).is_some() { ChangeCause::GlobalCopied } else { ChangeCause::GlobalReplaced };
                self.record(between(annotation, cause.into(), from, id));
            }
            if !old.says_the_same(mark, after) {
                let event = between(annotation, ChangeCause::ContentChanged.into(), from, id);
                self.record(event.content(old.text(before, None), text));
            }
            marks.push(Tracked { mark, annotation });
        }
        self.marks.insert(Carrier::Global(id), marks);
        if ancestor == Some(id) {
            unpaired.into_iter().for_each(|tracked| self.record_global_loss(id, tracked, Some(id)));
        }
    }

    fn record_global_loss(&mut self, id: GlobalId, tracked: Tracked, successor: Option<GlobalId>) {
        let (step, annotation) = (self.step, tracked.annotation);
        if let Some(&survivor) = self.lineage.merged_functions.get(&id)
            && let Some(twin) = self.marks_of_global(survivor).iter().find(|own| own.mark.kind == tracked.mark.kind)
        {
            return self
                .record(between(annotation, ChangeCause::GlobalsMerged.into(), id, survivor).became(twin.annotation));
        }
        let Some((successor, (was, now))) =
            successor.and_then(|it| Some((it, step.before.header(id).zip(step.after.header(it))?)))
        else {
            return self.unless_converted.push(EventBuilder::new(annotation, LossCause::GlobalDeleted, id).from(id));
        };
        // A dead function may be left a lone `unreachable` until it can be erased.
        let is_emptied = step
            .after
            .body(successor)
            .all(|only| step.after.opcode(only) == Opcode::Unreachable && step.is_new(only.id));
        let has_gained =
            |position| now.attributes.iter().any(|new| new.position == position && !was.attributes.contains(new));
        let cause = match tracked.mark.kind {
            Kind::Attribute(Position::Parameter(_), _) if was.arguments.len() != now.arguments.len() => {
                LossCause::ParameterDeleted
            }
            Kind::Attribute(Position::Return, _) if now.returns_void => LossCause::ResultDeleted,
            Kind::Attribute(_, name) if now.returns_void && step.before.tables().text(name) == "returned" => {
                LossCause::ResultDeleted
            }
            _ if was.kind == GlobalKind::Definition && is_emptied => LossCause::BodyDeleted,
            kind if step.pass.exists_to_remove(&kind.key(step.after)) => LossCause::PassRemovesIt,
            Kind::Attribute(position, _) if step.pass.does(Transform::InferAttributes) && has_gained(position) => {
                LossCause::StrongerAttribute
            }
            Kind::Attribute(Position::Function, _) if step.pass.does(Transform::Inline) => LossCause::NotTrueOfCallee,
            Kind::Attribute(Position::Parameter(index), _) if !uses(step.after, successor, index) => {
                LossCause::ValueUnused
            }
            Kind::Attribute(Position::Return, _) if !returns_a_value(step.after, successor) => LossCause::ValueUnused,
            Kind::Attribute(_, name)
                if step.before.tables().text(name) == "returned" && !returns_a_value(step.after, successor) =>
            {
                LossCause::ValueUnused
            }
            _ => LossCause::GlobalLostIt,
        };
        self.unless_converted.push(between(annotation, cause.into(), id, successor));
    }
}

fn between<'s>(annotation: model::AnnotationId, cause: EventCause, from: GlobalId, to: GlobalId) -> EventBuilder<'s> {
    let evidence = if from == to { Evidence::Observed } else { Evidence::Inferred };
    EventBuilder::new(annotation, cause, to).from(from).to(to).evidence(evidence)
}

/// True of a declaration, whose body is not known.
fn uses(view: View, function: GlobalId, parameter: u32) -> bool {
    let mut body = view.body(function).peekable();
    body.peek().is_none() || body.any(|user| user.operands.contains(&ir::Operand::Argument(parameter)))
}

/// False once a pass has made every `ret` give poison, because no caller needs the result.
fn returns_a_value(view: View, function: GlobalId) -> bool {
    let mut body = view.body(function).peekable();
    body.peek().is_none()
        || body
            .any(|end| view.opcode(end) == Opcode::Ret && !end.operands.iter().all(|&value| view.is_undefined(value)))
}

/// What stays the same when a mark goes to a piece of its global. A `!type` gets a new offset, and keeps its identifier.
#[derive(PartialEq, Eq, Hash)]
struct Identity(Kind, Option<ir::NodeOperand>);

impl Identity {
    fn of(view: View, mark: Mark) -> Self {
        let Content::Node(node) = mark.content else { return Identity(mark.kind, None) };
        Identity(mark.kind, view.tables().operands(node).last().copied())
    }
}
