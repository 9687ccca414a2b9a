//! Annotations that live on in another form: an expectation as weights, metadata as an assume, and the reverse.

use ir::{Opcode, Operand};
use model::cause::ChangeCause;
use model::ledger::Content;
use model::{AnnotationId, Evidence};

use super::Tracked;
use super::draft::Draft;
use super::event_builder::EventBuilder;
use super::instructions::Target;
use crate::Map;
use crate::classes::Kind;
use crate::program::Placed;
use crate::program::attributes::FACTS;
use crate::program::job::Job;
use crate::wording::Subject;

const ASSUME: &str = "llvm.assume";
/// How many casts and negations may lie between an expected value and its phi.
const LONGEST_EXPECTED: u32 = 12;

/// The step's new marks, by each value or block that they are about.
#[derive(Default)]
pub struct NewForms<'s>(Map<Operand, Vec<(&'s Placed, Tracked)>>);

impl<'s> Draft<'_, 's> {
    pub fn new_forms(&self, added: &[(&'s Placed, Tracked)]) -> NewForms<'s> {
        let (step, mut forms) = (self.step, NewForms::default());
        // A second expectation for one branch overwrites the weights that the branch had.
        let branches = step.touched.iter().filter(|&&id| !self.old_marks(id).is_empty());
        let reweighed = branches.filter_map(|&id| step.after.instruction(id)).flat_map(|branch| {
            let is_rewritten = move |new: &&Tracked| {
                !self.old_marks(branch.id).contains(new) && !self.is_new_annotation(new.annotation)
            };
            let weights = self.new_marks(branch.id).iter().filter(is_rewritten).filter(|new| self.key(new) == "prof");
            weights.map(move |&tracked| (branch, tracked))
        });
        for (new, tracked) in added.iter().copied().chain(reweighed) {
            let mut subjects = vec![Operand::Instruction(new.id)];
            if step.after.job(new) == Job::Hint {
                subjects.extend(step.after.subjects(new));
            } else if step.after.condition(new).is_some() {
                let condition = step.before.instruction(new.id).and_then(|was| step.before.condition(was));
                subjects.extend(condition.into_iter().flat_map(|condition| step.before.sources(condition, 3)));
                let ways = new.operands.iter().copied().filter(|way| matches!(way, Operand::Block(_)));
                subjects.extend(ways.chain([Operand::Block(self.lineage.places.host(new.block))]));
            }
            subjects.into_iter().for_each(|subject| forms.0.entry(subject).or_default().push((new, tracked)));
        }
        forms
    }

    /// Says whether the mark is gone and lives on in another form.
    pub fn record_conversion(
        &mut self,
        old: &'s Placed,
        tracked: Tracked,
        targets: &[Target],
        forms: &NewForms<'s>,
    ) -> bool {
        // A profile of values is split: the weights take the common ones, and the call may keep the rest. So is a
        // block copy's list of fields.
        let is_kept = targets.iter().any(|target| target.tracked.is_some());
        let is_value_profile = self.is_value_profile(tracked);
        let is_split = is_value_profile || self.key(&tracked) == "tbaa.struct";
        // A load that is gone can leave an assume behind, and its metadata to a load in each caller too.
        let may_be_restated = self.step.is_gone(old.id) && FACTS.contains(&self.key(&tracked));
        if is_kept && !is_split && !may_be_restated {
            return false;
        }
        let key = self.key(&tracked).to_owned();
        let mut results: Vec<(&Placed, Tracked)> = Vec::new();
        if !forms.0.is_empty() && (key != "prof" || is_value_profile) {
            for subject in self.restated_on(old, &key, targets) {
                for &(new, result) in forms.0.get(&subject).into_iter().flatten() {
                    let is_apt = match subject {
                        Operand::Block(_) => self.is_new_annotation(result.annotation),
                        _ => self.is_new_annotation(result.annotation) || key.starts_with("llvm.expect"),
                    };
                    let is_repeat = results.iter().any(|(_, other)| other.annotation == result.annotation);
                    if is_apt && !is_repeat && new.function == old.function && restates(&key, self.key(&result)) {
                        results.push((new, result));
                    }
                }
            }
        }
        for &(new, result) in &results {
            let cause = match result.mark.kind {
                Kind::Intrinsic(_) => ChangeCause::BecameAssume,
                Kind::Attribute(..) => ChangeCause::BecameAttribute,
                _ => ChangeCause::BecameMetadata,
            };
            let event = EventBuilder::new(tracked.annotation, cause, new.function).from(old).to(new);
            self.record_conversion_to(event, result.annotation);
        }
        if is_kept && !is_split {
            return false;
        }
        !results.is_empty() || self.record_as_attribute(old, tracked, targets)
    }

    /// The result takes over the line of what it restates, and is no longer told as added.
    pub fn record_conversion_to(&mut self, event: EventBuilder<'s>, result: AnnotationId) {
        if self.is_new_annotation(result) {
            let source = self.tracker.annotation(event.annotation);
            let (line, location) = (source.line, source.location);
            let entry = &mut self.tracker.annotations[result.index()];
            (entry.line, entry.location) = (line.or(entry.line), location.or(entry.location));
        }
        self.converted.extend([event.annotation, result]);
        let key = self.tracker.annotation(result).key.trim_start_matches("attribute.").to_owned();
        self.record(event.key(key).evidence(Evidence::Inferred).became(result));
    }

    /// The values and blocks on which the fact of `old` would be restated.
    fn restated_on(&self, old: &Placed, key: &str, targets: &[Target]) -> Vec<Operand> {
        let (before, itself) = (self.step.before, Operand::Instruction(old.id));
        let current = |values: Vec<Operand>| values.into_iter().map(|value| self.lineage.current(value));
        match key {
            ASSUME => current(before.subjects(old)).collect(),
            "prof" => vec![Operand::Block(old.block)],
            // An expected phi also gives weights to the branches that choose its unlikely ways.
            "llvm.expect" | "llvm.expect.with.probability" => {
                let sources =
                    old.operands.first().into_iter().flat_map(|&value| before.sources(value, LONGEST_EXPECTED));
                let phis = sources.filter_map(|it| before.definition(it)).filter(|it| before.opcode(it) == Opcode::Phi);
                let ways =
                    phis.flat_map(|phi| phi.operands.iter().copied()).filter(|it| matches!(it, Operand::Block(_)));
                [itself].into_iter().chain(ways).collect()
            }
            _ => {
                let mut values = vec![itself];
                values.extend(before.tables().arguments(old));
                current(values).chain(targets.iter().map(|target| Operand::Instruction(target.placed.id))).collect()
            }
        }
    }

    /// An attribute can restate a fact whether or not attributes are tracked.
    fn record_as_attribute(&mut self, old: &'s Placed, tracked: Tracked, targets: &[Target]) -> bool {
        let (before, after, function) = (self.step.before, self.step.after, old.function);
        let facts: Vec<(Operand, &str)> = match tracked.mark.kind {
            Kind::Intrinsic(ASSUME) => {
                before.assumed_facts(old).into_iter().map(|(value, fact)| (value, fact.name)).collect()
            }
            Kind::Metadata(kind) => {
                let name = before.tables().text(kind);
                let replacement = self.lineage.replacement(old.id).filter(|_| FACTS.contains(&name));
                let successors = targets.iter().map(|target| Operand::Instruction(target.placed.id));
                successors.filter(|_| FACTS.contains(&name)).chain(replacement).map(|value| (value, name)).collect()
            }
            _ => return false,
        };
        for (value, name) in facts {
            let now = self.lineage.current(value);
            let Some(attribute) = after.value_attribute(function, now, name) else { continue };
            if before.value_attribute(function, value, name).is_some_and(|had| had.text == attribute.text) {
                continue;
            }
            let event = EventBuilder::new(tracked.annotation, ChangeCause::BecameAttribute, function);
            let event = event.from(old).to(Subject::Value(function, now));
            let marks = self.marks.get(&model::ledger::Carrier::Global(function)).into_iter().flatten();
            let content = Content::Attribute(attribute.position, attribute.text);
            match marks.copied().find(|new| new.mark.content == content && self.is_new_annotation(new.annotation)) {
                Some(result) => self.record_conversion_to(event, result.annotation),
                None => self.record(event.key(name.to_owned()).evidence(Evidence::Inferred)),
            }
            return true;
        }
        false
    }

    fn is_value_profile(&self, tracked: Tracked) -> bool {
        matches!(tracked.mark.content, Content::Node(node) if self.step.before.tables().first_string(node) == Some("VP"))
    }

    fn key(&self, tracked: &Tracked) -> &str {
        &self.tracker.annotation(tracked.annotation).key
    }
}

/// Whether LLVM restates an annotation of the one key as one of the other.
fn restates(old: &str, new: &str) -> bool {
    let fact = |key: &'_ str| FACTS.iter().copied().find(|&fact| fact == key.trim_start_matches("attribute."));
    match (old, new) {
        ("llvm.expect" | "llvm.expect.with.probability" | "prof", "prof") | ("tbaa.struct", "tbaa") => true,
        (ASSUME, other) | (other, ASSUME) => fact(other).is_some(),
        _ => match (fact(old), fact(new)) {
            (Some("nonnull"), Some("range")) | (Some("range"), Some("nonnull")) => true,
            (Some("dereferenceable_or_null"), Some("dereferenceable")) => true,
            (Some(one), Some(other)) => one == other && old != new,
            _ => false,
        },
    }
}
