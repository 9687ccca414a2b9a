//! The fates of loop properties. A property has the fate of the loop that it governs, however many
//! branches carry it; only one that governs no loop has the fate of its branch.

use model::catalog::Role;

use model::ledger::Placement;
use model::{AnnotationId, Evidence, Fate, GlobalId, InstId, LoopId, NodeId, Severity, Trigger};

use super::draft::{Draft, Telling};
use super::{Course, governing, nodes_of};
use crate::Set;
use crate::lineage::{Descent, Heir};
use crate::program::nest::LoopRef;
use crate::program::words::capitalized;

/// An heir as it is after the step.
pub struct Heiress<'s> {
    pub heir: Heir,
    pub new: LoopRef<'s>,
    properties: Vec<Placement>,
}

impl Heiress<'_> {
    /// The annotation's node on this loop, and its follow-up list's.
    fn holding(&self, annotation: AnnotationId) -> Option<(NodeId, Option<NodeId>)> {
        self.properties.iter().find(|new| new.annotation == annotation).and_then(nodes_of)
    }
}

impl<'s> Draft<'_, 's> {
    pub fn judge_loop_properties(&mut self, functions: &[(GlobalId, Vec<InstId>)]) {
        let step = self.step;
        let mut olds: Vec<(LoopRef, Vec<Heir>)> = Vec::new();
        for (function, id, heirs) in &self.loops.old {
            olds.extend(step.before.nest(*function).by_id(*id).map(|old| (old, heirs.clone())));
        }
        for old in functions.iter().flat_map(|(function, _)| step.before.nest(*function).iter()) {
            if self.loops.heirs(old.id).is_none() {
                olds.push((old, vec![Heir { function: old.function, id: old.id, descent: Descent::Same }]));
            }
        }

        let mut accounted: Set<(AnnotationId, LoopId)> = Set::default();
        for (old, heirs) in olds {
            let properties = self.book.governing(step.before, old);
            if properties.is_empty() {
                continue;
            }
            let heiresses: Vec<_> = heirs.iter().filter_map(|&heir| self.heiress(heir)).collect();
            for placement in &properties {
                accounted.extend(heirs.iter().map(|heir| (placement.annotation, heir.id)));
                self.judge(old, placement, &properties, &heiresses);
            }
        }
        self.tell_takeovers(functions, &accounted);
        for (function, formerly) in functions {
            self.judge_inert(*function, formerly);
        }
    }

    pub fn new_properties(&self, branch: InstId) -> &[Placement] {
        self.properties.get(&branch).map_or_else(|| self.book.properties_on(branch), Vec::as_slice)
    }

    fn heiress(&self, heir: Heir) -> Option<Heiress<'s>> {
        let new = self.step.after.nest(heir.function).by_id(heir.id)?;
        Some(Heiress { heir, new, properties: governing(self.step.after, new, |branch| self.new_properties(branch)) })
    }

    fn judge(&mut self, old: LoopRef<'s>, placement: &Placement, siblings: &[Placement], heirs: &[Heiress<'s>]) {
        let Some((node, within)) = nodes_of(placement) else { return };
        let annotation = placement.annotation;
        let holders: Vec<_> = heirs.iter().filter(|heiress| heiress.holding(annotation).is_some()).collect();
        let telling = |fate, function, message| {
            Telling::new(annotation, fate, function, message)
                .between(self.step.before.latch_ids(old), None)
                .loops([old.id])
        };
        let mut course = Course {
            annotation,
            node,
            within,
            function: old.function,
            old: old.id,
            heirs: heirs.iter().map(|heiress| heiress.heir).collect(),
            bereft: Vec::new(),
            consumed: false,
        };
        let list = self.outcome.holders.entry(annotation).or_default();
        list.extend(holders.iter().map(|holder| (holder.heir.function, holder.heir.id)));

        let mut tellings = Vec::new();
        let is_on_old_loop = holders.iter().any(|holder| holder.heir.descent == Descent::Same);
        if let Some(message) = self.consumption(old, annotation, !is_on_old_loop).filter(|_| within.is_none()) {
            course.consumed = true;
            tellings.push(telling(Fate::Consumed, old.function, message));
        } else {
            self.add_survivals(&mut tellings, old, (node, within), &holders, annotation, &telling);
            let lacking = |heiress: &&Heiress| {
                holders.is_empty()
                    || (heiress.heir.descent == Descent::VectorBody
                        && within.is_none()
                        && heiress.holding(annotation).is_none())
            };
            let lacking: Vec<_> =
                heirs.iter().filter(lacking).filter(|heiress| heiress.heir.descent != Descent::Remainder).collect();
            for heiress in &lacking {
                let reach = |telling: Telling| {
                    telling.between(None, self.step.after.latch_ids(heiress.new)).loops([heiress.heir.id])
                };
                let equal = heiress.properties.iter().find(|new| nodes_of(new).is_some_and(|(other, _)| other == node));
                if let Some(equal) = equal {
                    let message = "The loop has an equal property in its place.".to_owned();
                    tellings
                        .push(reach(telling(Fate::Merged, heiress.heir.function, message)).became(equal.annotation));
                } else if within.is_some()
                    && self.uses_follow_up(old, siblings)
                    && !self.is_buried_in(heiress.new, annotation)
                {
                    let message = "It was meant for a loop that the pass did not make.".to_owned();
                    tellings.push(telling(Fate::Deleted, old.function, message));
                } else {
                    let (severity, message) = self.drop_reason(old, annotation, siblings, heiress);
                    let dropped = reach(telling(Fate::Dropped, heiress.heir.function, message)).severity(severity);
                    let trigger = if heiress.heir.descent == Descent::Fusion || self.is_fusion(heiress) {
                        Trigger::Fuse
                    } else {
                        Trigger::Dropped
                    };
                    tellings
                        .push(dropped.evidence(evidence(heiress.heir)).trigger(within.is_none().then_some(trigger)));
                    course.bereft.push(heiress.heir);
                }
            }
            if holders.is_empty() && lacking.is_empty() {
                let (fate, severity, message) = self.end_reason(old);
                tellings.push(telling(fate, old.function, message).severity(severity));
            }
        }
        tellings.into_iter().for_each(|telling| self.tell(telling));
        self.outcome.courses.push(course);
    }

    fn add_survivals(
        &self,
        tellings: &mut Vec<Telling>,
        old: LoopRef,
        (node, within): (NodeId, Option<NodeId>),
        holders: &[&Heiress],
        annotation: AnnotationId,
        telling: &dyn Fn(Fate, GlobalId, String) -> Telling,
    ) {
        let (before, after) = (self.step.before, self.step.after);
        let subject = || capitalized(&before.describe_loop(old));
        for holder in holders {
            let (heir, new) = (holder.heir, holder.new);
            let Some((new_node, new_within)) = holder.holding(annotation) else { continue };
            let telling = |fate, message| {
                telling(fate, heir.function, message)
                    .between(None, after.latch_ids(new))
                    .loops([heir.id])
                    .evidence(evidence(heir))
            };
            if holders.len() > 1 && heir.descent != Descent::Same {
                let message = match heir.descent {
                    Descent::Split => format!("{} became a nest, and both loops have it.", subject()),
                    Descent::VectorBody => "The vector loop and the scalar remainder both have it.".to_owned(),
                    _ if heir.function != old.function => format!(
                        "{} was copied into {}, and the copy has it too.",
                        subject(),
                        after.global_name(heir.function)
                    ),
                    _ => format!("{} became {} loops, and each has it.", subject(), holders.len()),
                };
                let trigger = if heir.descent == Descent::Split { Trigger::Split } else { Trigger::Clone };
                let stays =
                    holders.iter().filter(|other| other.heir.descent == Descent::Same && heir.function == old.function);
                tellings.push(
                    telling(Fate::Cloned, message)
                        .between(None, stays.flat_map(|other| after.latch_ids(other.new)))
                        .trigger(Some(trigger)),
                );
            } else if within.is_some() && new_within.is_none() {
                tellings.push(telling(
                    Fate::Moved,
                    format!("It left its follow-up list, and now governs {}.", after.describe_loop(new)),
                ));
            } else if holders.len() == 1
                && after.latch_ids(new).any(|branch| !before.latch_ids(old).any(|was| was == branch))
            {
                let message = match new.facts.latches.first().and_then(|&latch| after.terminator(latch)) {
                    _ if heir.function != old.function => {
                        format!("{} went into {}, and it went along.", subject(), after.global_name(heir.function))
                    }
                    Some(branch) if heir.descent == Descent::Same => {
                        format!("It is now on the loop's new latch, {}.", after.describe(branch))
                    }
                    _ => format!("It now governs {}, which took its loop's place.", after.describe_loop(new)),
                };
                tellings.push(telling(Fate::Moved, message));
            }
            if new_node != node {
                let (was, now) = (before.node_text("", node, 1), after.node_text("", new_node, 1));
                let message = if was == now {
                    "It now refers to other nodes.".into()
                } else {
                    format!("It changed from `{was}` to `{now}`.")
                };
                tellings.push(telling(Fate::Rewritten, message));
            }
        }
    }

    /// The sentence for a request that the pass acted on. A pass says so in a remark, or removes the request.
    fn consumption(&self, old: LoopRef, annotation: AnnotationId, is_removed: bool) -> Option<String> {
        self.book.entry(annotation).filter(|entry| entry.is_consumed_by(self.step.pass))?;
        let deed = self.loops.deeds(self.step, old).find(|remark| is_removed || remark.name != "Peeled");
        // A pass that has acted writes a new ID. A loop with none at all lost it some other way.
        let has_id = |heir: &Heir| self.heiress(*heir).is_some_and(|heiress| heiress.new.facts.id_node.is_some());
        let has_new_id = self.loops.heirs(old.id).is_some_and(|heirs| heirs.iter().any(has_id));
        match deed {
            Some(remark) => Some(format!("The pass acted on it: {}.", remark.message.trim_end_matches('.'))),
            None => (is_removed && has_new_id).then(|| "The pass acted on it, and removed it.".to_owned()),
        }
    }

    /// A pass that finds a follow-up list gives its loops what that says, and nothing else.
    pub fn uses_follow_up(&self, old: LoopRef, siblings: &[Placement]) -> bool {
        siblings.iter().any(|sibling| {
            self.book.entry(sibling.annotation).is_some_and(|entry| entry.role == Role::FollowUp)
                && self.consumption(old, sibling.annotation, false).is_some()
        })
    }

    /// Tells of properties that have come to govern a loop that does not descend from theirs.
    fn tell_takeovers(&mut self, functions: &[(GlobalId, Vec<InstId>)], accounted: &Set<(AnnotationId, LoopId)>) {
        let after = self.step.after;
        for new in functions.iter().flat_map(|(function, _)| after.nest(*function).iter()) {
            for annotation in
                governing(after, new, |branch| self.new_properties(branch)).iter().map(|each| each.annotation)
            {
                if accounted.contains(&(annotation, new.id)) || self.step.is_rule() {
                    continue;
                }
                let holders = self.outcome.holders.entry(annotation).or_default();
                holders.push((new.function, new.id));
                let has_others = holders.len() > 1;
                if self.is_newborn(annotation) {
                    continue;
                }
                let had_a_loop = self.outcome.courses.iter().any(|course| course.annotation == annotation);
                let whom = after.describe_loop(new);
                let telling = |fate, message| {
                    Telling::new(annotation, fate, new.function, message)
                        .between(None, after.latch_ids(new))
                        .loops([new.id])
                };
                if !had_a_loop {
                    self.tell(telling(Fate::Moved, format!("LLVM reads it again: it now governs {whom}.")));
                    continue;
                }
                let severity = if self.book.is_indifferent(annotation) { Severity::Info } else { Severity::Warning };
                self.tell(
                    telling(Fate::Moved, format!("It landed on a latch of {whom}, which it was not written for."))
                        .severity(severity),
                );
                if has_others {
                    self.tell(
                        telling(Fate::Cloned, format!("It now governs {whom} as well as its own loop."))
                            .trigger(Some(Trigger::Clone)),
                    );
                }
            }
        }
    }
}

fn evidence(heir: Heir) -> Evidence {
    if heir.descent == Descent::VectorBody { Evidence::Inferred } else { Evidence::Observed }
}
