//! What the inliner does with the annotations of a call and of its callee, which have no instruction to go with.

use ir::{GlobalKind, NodeOperand, Operand, Position};
use model::catalog::Subject::Access;
use model::cause::{ChangeCause, LossCause};
use model::ledger::{Carrier, Content};
use model::passes::Transform;
use model::{Evidence, GlobalId, NodeId};

use super::Tracked;
use super::draft::Draft;
use super::event_builder::EventBuilder;
use super::sources::{Transfers, by_hand, members};
use crate::Map;
use crate::classes::Kind;
use crate::program::attributes::{FACTS, Fact};
use crate::program::{Placed, View};
use crate::wording::Subject;

impl<'s> Draft<'_, 's> {
    /// The function whose body took this call's place.
    pub fn inlined_callee(&self, call: &Placed) -> Option<GlobalId> {
        let (callee, header) = self.step.before.callee(call)?;
        let is_inlined = self.step.pass.does(Transform::Inline)
            && header.kind == GlobalKind::Definition
            && self.step.is_gone(call.id)
            && self.step.after.header(call.function).is_some()
            && self.lineage.from(call.id).is_empty();
        is_inlined.then_some(callee)
    }

    pub fn inlined_calls(&self) -> Vec<(&'s Placed, GlobalId)> {
        if !self.step.pass.does(Transform::Inline) {
            return Vec::new();
        }
        let olds = self.step.touched.iter().filter_map(|&id| self.step.before.instruction(id));
        olds.filter_map(|call| Some((call, self.inlined_callee(call)?))).collect()
    }

    /// The inliner adds a call's scopes and access groups to those of every access that it brings in.
    pub fn hand_on_from_calls(
        &mut self,
        calls: &[(&'s Placed, GlobalId)],
        added: &[(&'s Placed, Tracked)],
        transfers: &mut Transfers,
    ) {
        let step = self.step;
        let mut givers: Map<(GlobalId, Kind, NodeId), (&Placed, Tracked)> = Map::default();
        for &(call, _) in calls {
            for &tracked in self.old_marks(call.id) {
                let is_about_memory =
                    self.tracker.entry(tracked.annotation).is_some_and(|entry| entry.subject == Access);
                if let (Content::Node(list), true) = (tracked.mark.content, is_about_memory) {
                    givers.insert((call.function, tracked.mark.kind, members(step.before, list)[0]), (call, tracked));
                }
            }
        }
        if givers.is_empty() {
            return;
        }
        for new in step.touched.iter().filter(|&&id| step.is_new(id)).filter_map(|&id| step.after.instruction(id)) {
            for own in self.new_marks(new.id).to_vec() {
                let Content::Node(list) = own.mark.content else { continue };
                for member in members(step.after, list) {
                    let Some(&(call, given)) = givers.get(&(new.function, own.mark.kind, member)) else { continue };
                    let ties = transfers.entry((call.id, own.mark.kind)).or_default();
                    if ties.last().is_none_or(|tie| tie.to != new.id) && own.annotation != given.annotation {
                        ties.push(by_hand(call, new));
                    }
                }
            }
        }
        // A list that holds the call's is no new annotation, though it is another node.
        let receivers: crate::Set<_> =
            transfers.iter().flat_map(|(&(_, kind), ties)| ties.iter().map(move |tie| (tie.to, kind))).collect();
        for &(new, tracked) in added.iter().filter(|(new, tracked)| receivers.contains(&(new.id, tracked.mark.kind))) {
            let giver = members(step.after, node_of(tracked))
                .into_iter()
                .find_map(|it| givers.get(&(new.function, tracked.mark.kind, it)));
            let Some(&(call, given)) = giver else { continue };
            let event = EventBuilder::new(given.annotation, ChangeCause::BecameMetadata, new.function);
            self.record_conversion_to(event.from(call).to(new), tracked.annotation);
        }
    }

    /// The inliner also hands a call's attributes, and its callee's, to the calls that use its arguments or give its result.
    pub fn record_handed_attributes(&mut self, calls: &[(&'s Placed, GlobalId)], added: &[(&'s Placed, Tracked)]) {
        let role = |kind| match kind {
            Kind::Attribute(position, name) => Some((position == Position::Return, name)),
            _ => None,
        };
        let mut givers = Map::default();
        for &(call, callee) in calls {
            let of_callee = self
                .tracker
                .marks
                .get(&Carrier::Global(callee))
                .into_iter()
                .flatten()
                .map(|it| (Subject::Global(callee), it));
            for (giver, tracked) in
                of_callee.chain(self.old_marks(call.id).iter().map(|it| (Subject::Instruction(call), it)))
            {
                givers.extend(role(tracked.mark.kind).map(|role| ((call.function, role), (giver, tracked.annotation))));
            }
        }
        for &(new, tracked) in added {
            if let Some(&(giver, annotation)) =
                role(tracked.mark.kind).and_then(|role| givers.get(&(new.function, role)))
            {
                let event = EventBuilder::new(annotation, ChangeCause::BecameAttribute, new.function);
                self.record_conversion_to(event.from(giver).to(new), tracked.annotation);
            }
        }
    }

    /// `noalias` parameters become scopes, which are named after them.
    pub fn record_new_scopes(&mut self, calls: &[(&'s Placed, GlobalId)], added: &[(&'s Placed, Tracked)]) {
        let (before, after) = (self.step.before, self.step.after);
        if !self.step.pass.does(Transform::Inline) || added.is_empty() {
            return;
        }
        let origins = self.lineage.ties().iter().filter_map(|tie| before.instruction(tie.from));
        let callees: Map<String, GlobalId> = (origins.map(|old| old.function).collect::<crate::Set<_>>().into_iter())
            .filter_map(|id| Some((crate::program::words::unquoted(&before.header(id)?.name), id)))
            .collect();
        for &(new, tracked) in added {
            let key = self.tracker.annotation(tracked.annotation).key.as_str();
            let list = match key {
                "noalias" | "alias.scope" => Some(node_of(tracked)),
                "llvm.experimental.noalias.scope.decl" => new.operands.first().and_then(|&it| after.node_within(it)),
                _ => None,
            };
            let scopes = list.into_iter().flat_map(|list| members(after, list));
            let parameters: Vec<_> = scopes.filter_map(|scope| parameter_of(before, scope, &callees)).collect();
            let Some(&(callee, index)) = parameters.first() else { continue };
            let is_noalias = |own: &&Tracked| matches!(own.mark.kind, Kind::Attribute(at, name) if at == Position::Parameter(index) && before.tables().text(name) == "noalias");
            let of_calls =
                calls.iter().filter(|(_, called)| *called == callee).flat_map(|(call, _)| self.old_marks(call.id));
            let of_callee = self.tracker.marks.get(&Carrier::Global(callee)).into_iter().flatten();
            match of_callee.chain(of_calls).find(is_noalias).copied() {
                Some(attribute) => {
                    let event = EventBuilder::new(attribute.annotation, ChangeCause::BecameScope, new.function);
                    self.record_conversion_to(event.from(callee).to(new), tracked.annotation);
                }
                None if self.converted.insert(tracked.annotation) => {
                    let event = EventBuilder::new(tracked.annotation, ChangeCause::AddedForNoalias, new.function);
                    self.record(event.about(Subject::Value(callee, Operand::Argument(index))).to(new));
                }
                None => {}
            }
        }
    }

    /// Says whether this was metadata about the result of an inlined call, and that value lives on without it.
    pub fn record_lost_claim_on_result(&mut self, call: &'s Placed, tracked: Tracked) -> bool {
        let (after, Kind::Metadata(kind)) = (self.step.after, tracked.mark.kind) else { return false };
        let fact = Fact { name: after.tables().text(kind), amount: None };
        let Some(result) = self.lineage.replacement(call.id).and_then(|value| after.definition(value)) else {
            return false;
        };
        let value = Operand::Instruction(result.id);
        if self.inlined_callee(call).is_none()
            || !FACTS.contains(&fact.name)
            || after.states(call.function, value, fact)
        {
            return false;
        }
        let event = EventBuilder::new(tracked.annotation, LossCause::LostByInlining, call.function);
        self.record(event.from(call).to(result).evidence(Evidence::Inferred));
        true
    }

    /// What the callee's attributes said of its arguments and result is lost, unless the IR says it of those values too.
    pub fn record_lost_signatures(&mut self, calls: &[(&'s Placed, GlobalId)]) {
        let (before, after) = (self.step.before, self.step.after);
        for &(call, callee) in calls {
            for tracked in self.tracker.marks.get(&Carrier::Global(callee)).cloned().unwrap_or_default() {
                let Kind::Attribute(position, name) = tracked.mark.kind else { continue };
                let value = match position {
                    Position::Return => self.lineage.replacement(call.id),
                    Position::Parameter(index) => call.operands.get(index as usize).map(|&it| self.lineage.current(it)),
                    Position::Function => None,
                };
                let fact = Fact { name: before.tables().text(name), amount: None };
                let is_alive =
                    |value: &Operand| matches!(value, Operand::Argument(_)) || after.definition(*value).is_some();
                if let Some(value) = value.filter(is_alive)
                    && FACTS.contains(&fact.name)
                    && fact.name != "noundef"
                    && !after.underlying_objects(value).iter().all(|&object| after.states(call.function, object, fact))
                    && !after.states(call.function, value, fact)
                {
                    let event = EventBuilder::new(tracked.annotation, LossCause::LostByInlining, call.function);
                    let survivor = after.definition(value).map(|it| it.id);
                    let event = event.from(callee).to(Subject::Value(call.function, value)).carriers(None, survivor);
                    self.record(event.evidence(Evidence::Inferred));
                }
            }
        }
    }
}

fn node_of(tracked: Tracked) -> NodeId {
    match tracked.mark.content {
        Content::Node(node) => node,
        _ => NodeId(u32::MAX),
    }
}

/// The inliner names a scope `callee: %name` or `callee: argument 0`.
fn parameter_of(view: View, scope: NodeId, callees: &Map<String, GlobalId>) -> Option<(GlobalId, u32)> {
    let NodeOperand::String(name) = view.tables().operands(scope).last()? else { return None };
    let (function, parameter) = view.tables().text(*name).rsplit_once(": ")?;
    let &callee = callees.get(function)?;
    let by_name = || {
        view.header(callee)?
            .arguments
            .iter()
            .position(|name| parameter.strip_prefix('%') == Some(name.trim_matches('"')))
    };
    let index = parameter.strip_prefix("argument ").and_then(|index| index.parse().ok()).or_else(by_name)?;
    Some((callee, u32::try_from(index).ok()?))
}
