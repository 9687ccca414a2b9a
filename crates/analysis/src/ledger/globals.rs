//! The fates of marks on functions and variables.

use ir::{GlobalKind, Position};
use model::ledger::Carrier;
use model::{Evidence, Fate, GlobalId, Severity};

use super::draft::{Draft, Telling};
use super::drops::strips_on_purpose;
use super::marks::{Held, Slot};
use crate::Map;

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
            for held in self.marks_of_global(id).into_iter().filter(|_| !succeeded.contains(&id)) {
                let message = format!("It went with {}.", step.before.global_name(id));
                self.tell(Telling::new(held.annotation, Fate::Deleted, id, message).between_globals(Some(id), None));
            }
            self.marks.insert(Carrier::Global(id), Vec::new());
        }
    }

    fn marks_of_global(&self, id: GlobalId) -> Vec<Held> {
        self.book.marks.get(&Carrier::Global(id)).cloned().unwrap_or_default()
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
        let name = after.global_name(id);
        let telling = |annotation, fate, message| {
            Telling::new(annotation, fate, id, message).between_globals(was.map(|_| from), Some(id)).evidence(evidence)
        };

        // A kind such as `!type` can occur many times, so equal marks are paired first.
        let mut unpaired = self.marks_of_global(from);
        let mut pairs: Vec<_> =
            self.book.classes.on_global(after, header).into_iter().map(|mark| (mark, None)).collect();
        for exactly in [true, false] {
            for (mark, old) in pairs.iter_mut().filter(|(_, old)| old.is_none()) {
                let fits = |held: &Held| {
                    held.mark.slot.fits(mark.slot, renumbered) && (!exactly || held.mark.says_the_same(*mark, after))
                };
                *old = unpaired.iter().position(fits).map(|at| unpaired.remove(at));
            }
        }

        let mut marks = Vec::new();
        for (mark, old) in pairs {
            let text = mark.text(after, None);
            let Some(Held { mark: old, annotation }) = old else {
                let annotation = self.open(mark.slot.key(after), mark.slot.class(), text, Carrier::Global(id));
                self.tell(telling(annotation, Fate::Added, format!("The pass put it on {name}.")));
                marks.push(Held { mark, annotation });
                continue;
            };
            if is_copy {
                self.tell(telling(
                    annotation,
                    Fate::Cloned,
                    format!("{name} is a copy of {}, and has it too.", before.global_name(from)),
                ));
            } else if from != id {
                self.tell(telling(
                    annotation,
                    Fate::Moved,
                    format!("{name} took the place of {}, and has it now.", before.global_name(from)),
                ));
            }
            if !old.says_the_same(mark, after) {
                let message = format!("On {name} it changed from `{}` to `{text}`.", old.text(before, None));
                self.tell(telling(annotation, Fate::Rewritten, message));
            }
            marks.push(Held { mark, annotation });
        }
        self.marks.insert(Carrier::Global(id), marks);

        // The inliner leaves a dead function a lone `unreachable` until it can be erased.
        let is_emptied =
            after.body(id).all(|only| after.opcode(only) == ir::Opcode::Unreachable && self.step.is_new(only.id));
        let lost_body = was.is_some_and(|was| was.kind == GlobalKind::Definition) && is_emptied;
        let returns_nothing = header.returns_void;
        for held in unpaired.into_iter().filter(|_| !is_copy) {
            let (fate, severity, message) = match held.mark.slot {
                Slot::Attribute(Position::Parameter(_), _) if renumbered => {
                    (Fate::Deleted, Severity::Info, format!("It went with a parameter of {name}."))
                }
                Slot::Attribute(Position::Return, _) if returns_nothing => {
                    (Fate::Deleted, Severity::Info, format!("It went with the result of {name}."))
                }
                _ if lost_body => (Fate::Deleted, Severity::Info, format!("It went with the body of {name}.")),
                _ if strips_on_purpose(self.step.pass) => (
                    Fate::Dropped,
                    Severity::Info,
                    format!("{name} lost it, by design: removing it is this pass's job."),
                ),
                Slot::Attribute(..) if self.step.pass.contains("attr") => (
                    Fate::Dropped,
                    Severity::Info,
                    format!(
                        "{name} lost it, by design: this pass puts stronger attributes in the place of weaker ones."
                    ),
                ),
                _ => (Fate::Dropped, Severity::Warning, format!("{name} lives on without it.")),
            };
            self.tell(telling(held.annotation, fate, message).severity(severity));
        }
    }
}
