//! The fates of marks on instructions.

use ir::Operand;
use model::ledger::{Carrier, Content};
use model::{AnnotationId, Evidence, Fate, InstId, Trigger};

use super::draft::{Draft, Telling};
use super::marks::{Held, Mark, Slot};
use crate::lineage::{Kin, Tie};
use crate::program::Placed;
use crate::program::job::Job;
use crate::program::words::capitalized;
use crate::{Map, Set};

/// An instruction after the step that stands for one before it: itself, or the far end of a tie.
#[derive(Clone, Copy)]
pub struct Target<'s> {
    pub placed: &'s Placed,
    pub tie: Option<Tie>,
    /// Its mark of the kind in question.
    pub held: Option<Held>,
}

/// For marks that no tie explains: where an equal mark came from.
type Adoptions = Map<(InstId, Slot), Vec<Tie>>;

impl Target<'_> {
    pub fn evidence(&self) -> Evidence {
        self.tie.map_or(Evidence::Observed, |tie| tie.evidence)
    }

    pub fn kin(&self) -> Option<Kin> {
        self.tie.map(|tie| tie.kin)
    }
}

impl<'s> Draft<'_, 's> {
    pub fn follow_instructions(&mut self) {
        let step = self.step;
        let mut orphans: Vec<(&Placed, Mark)> = Vec::new();
        for &id in step.touched {
            let Some(new) = step.after.instruction(id) else {
                if !self.old_marks(id).is_empty() {
                    self.marks.insert(Carrier::Instruction(id), Vec::new());
                }
                continue;
            };
            let marks = self.book.classes.on_instruction(step.after, new);
            if marks.is_empty() && self.old_marks(id).is_empty() {
                continue;
            }
            let mut held = Vec::new();
            for mark in marks {
                match self.heritage(new, mark) {
                    Some(annotation) => held.push(Held { mark, annotation }),
                    None => orphans.push((new, mark)),
                }
            }
            self.marks.insert(Carrier::Instruction(id), held);
        }
        let (adoptions, newborn) = self.place_orphans(orphans);

        let adopters = adoptions.values().flatten().map(|tie| tie.from);
        let mut sources: Vec<_> = step
            .touched
            .iter()
            .copied()
            .chain(self.lineage.ties().iter().map(|tie| tie.from))
            .chain(adopters)
            .collect();
        sources.retain(|&id| !self.old_marks(id).is_empty());
        sources.sort_unstable();
        sources.dedup();
        let mut converted = Set::default();
        let mut uses = Map::default();
        for old in sources.into_iter().filter_map(|id| step.before.instruction(id)) {
            for held in self.old_marks(old.id).to_vec() {
                let adopted = adoptions.get(&(old.id, held.mark.slot)).map_or(&[][..], Vec::as_slice);
                let targets = self.targets(old, held, adopted);
                self.tell_survival(old, held, &targets);
                if let Some(heir) = self.tell_conversion(old, held, &targets, &newborn) {
                    converted.insert(heir);
                } else {
                    self.tell_loss(old, held, &targets, &mut uses);
                }
            }
        }
        for (new, held) in newborn.into_iter().filter(|(_, held)| !converted.contains(&held.annotation)) {
            let message = match held.mark.slot {
                Slot::Hint(_) => format!("The pass added it, in {}.", step.after.describe_block(new.block)),
                _ if step.is_rule() => format!("The rule put it back on {}.", step.after.describe(new)),
                _ => format!("The pass put it on {}.", step.after.describe(new)),
            };
            self.tell(Telling::new(held.annotation, Fate::Added, new.function, message).between(None, [new.id]));
        }
    }

    pub fn old_marks(&self, id: InstId) -> &[Held] {
        self.book.marks.get(&Carrier::Instruction(id)).map_or(&[], Vec::as_slice)
    }

    pub fn new_marks(&self, id: InstId) -> &[Held] {
        self.marks.get(&Carrier::Instruction(id)).map_or_else(|| self.old_marks(id), Vec::as_slice)
    }

    /// The marks of this kind that went into an instruction: its own first, then its ancestors'.
    pub fn inputs(&self, new: &Placed, slot: Slot) -> Vec<(InstId, Option<Held>)> {
        let own = self.step.before.instruction(new.id).map(|old| old.id);
        let ancestors = own.into_iter().chain(self.lineage.to(new.id).iter().map(|tie| tie.from));
        let mark_on = |id| {
            let renumbered =
                self.step.before.instruction(id).is_some_and(|old| old.operands.len() != new.operands.len());
            self.old_marks(id).iter().copied().find(|held| held.mark.slot.fits(slot, renumbered))
        };
        ancestors.map(|id| (id, mark_on(id))).collect()
    }

    fn heritage(&self, new: &Placed, mark: Mark) -> Option<AnnotationId> {
        let inputs = self.inputs(new, mark.slot);
        let held = || inputs.iter().filter_map(|(id, held)| Some((*id, (*held)?)));
        let best =
            held().find(|(id, held)| *id == new.id || held.mark.content == mark.content).or_else(|| held().next());
        best.map(|(_, held)| held.annotation)
    }

    /// A mark with no ancestor by any tie may be an equal mark that the pass carried over by hand.
    fn place_orphans(&mut self, orphans: Vec<(&'s Placed, Mark)>) -> (Adoptions, Vec<(&'s Placed, Held)>) {
        let step = self.step;
        let mut donors: Map<Mark, Vec<(&Placed, AnnotationId)>> = Map::default();
        if !orphans.is_empty() {
            for old in step.touched.iter().filter_map(|&id| step.before.instruction(id)) {
                for held in self.old_marks(old.id).iter().filter(|held| matches!(held.mark.content, Content::Node(_))) {
                    donors.entry(held.mark).or_default().push((old, held.annotation));
                }
            }
        }
        let (mut adoptions, mut newborn, mut opened) = (Adoptions::default(), Vec::new(), Map::default());
        for (new, mark) in orphans {
            let candidates = donors.get(&mark).map_or(&[][..], Vec::as_slice);
            let donor = candidates.iter().take(64).find(|(old, _)| self.may_donate(old, new, mark));
            let expected = match mark.content {
                Content::Node(node) => self.book.expected.get(&(new.id, node)).copied(),
                _ => None,
            };
            let annotation = match (expected, donor) {
                (Some(annotation), _) => annotation,
                (None, Some(&(old, annotation))) => {
                    let tie = Tie { from: old.id, to: new.id, kin: Kin::Likeness, evidence: Evidence::Inferred };
                    adoptions.entry((old.id, mark.slot)).or_default().push(tie);
                    annotation
                }
                // What a pass gives to all the successors of one instruction is one annotation.
                (None, None) => *opened
                    .entry((self.lineage.to(new.id).first().map_or(new.id, |tie| tie.from), mark))
                    .or_insert_with(|| {
                        let (key, text) = (mark.slot.key(step.after), mark.text(step.after, Some(new)));
                        self.open(key, mark.slot.class(), text, Carrier::Instruction(new.id))
                    }),
            };
            let held = Held { mark, annotation };
            self.marks.entry(Carrier::Instruction(new.id)).or_default().push(held);
            if (expected.is_some() || donor.is_none()) && !step.is_input() {
                newborn.push((new, held));
            }
        }
        (adoptions, newborn)
    }

    /// Many accesses share one type tag, so between two accesses an equal node is not enough.
    fn may_donate(&self, old: &Placed, new: &Placed, mark: Mark) -> bool {
        let (before, after) = (self.step.before, self.step.after);
        if old.function != new.function {
            // A load that became a parameter is now done by each caller.
            return matches!(self.lineage.replacement(old.id), Some(Operand::Argument(_)))
                && before.job(old) == after.job(new);
        }
        match (before.access(old), after.access(new)) {
            (Some(was), Some(now)) if mark.slot != Slot::Location => {
                let roots = |view: crate::program::View, access: crate::program::job::Access| {
                    access
                        .reads
                        .into_iter()
                        .chain(access.writes)
                        .flat_map(|address| view.roots(address))
                        .collect::<Vec<_>>()
                };
                let new_roots = roots(after, now);
                roots(before, was).into_iter().any(|root| new_roots.contains(&self.lineage.current(root)))
            }
            _ => true,
        }
    }

    fn targets(&self, old: &Placed, held: Held, adopted: &[Tie]) -> Vec<Target<'s>> {
        let ties = self.lineage.from(old.id).iter().chain(adopted).map(|tie| (tie.to, Some(*tie)));
        let target = |(id, tie): (InstId, Option<Tie>)| {
            let placed = self.step.after.instruction(id)?;
            let renumbered = old.operands.len() != placed.operands.len();
            let fitting =
                || self.new_marks(id).iter().copied().filter(|new| new.mark.slot.fits(held.mark.slot, renumbered));
            Some(Target {
                placed,
                tie,
                held: fitting().find(|new| new.annotation == held.annotation).or_else(|| fitting().next()),
            })
        };
        [(old.id, None)].into_iter().chain(ties).filter_map(target).collect()
    }

    /// Tells of the places where the mark lives on.
    fn tell_survival(&mut self, old: &'s Placed, held: Held, targets: &[Target<'s>]) {
        let (before, after) = (self.step.before, self.step.after);
        let keepers: Vec<_> = targets.iter().filter_map(|target| Some((target, target.held?))).collect();
        let is_cloned = keepers.iter().filter(|(_, new)| new.annotation == held.annotation).count() > 1;
        let mut clone_told_in = None;
        for &(target, new) in &keepers {
            let telling = |fate, message| {
                Telling::new(held.annotation, fate, target.placed.function, message)
                    .between([old.id], [target.placed.id])
                    .evidence(target.evidence())
            };
            let inputs = self.inputs(target.placed, held.mark.slot);
            let marked: Vec<Held> = inputs.iter().filter_map(|(_, held)| *held).collect();
            if marked.len() > 1 || new.annotation != held.annotation {
                let message = match target.tie {
                    Some(_) if before.describe(old) == after.describe(target.placed) => {
                        format!(
                            "{} was merged with another that has such an annotation too.",
                            capitalized(&before.describe(old))
                        )
                    }
                    Some(_) => format!(
                        "{} was merged into {}, which has such an annotation too.",
                        capitalized(&before.describe(old)),
                        after.describe(target.placed)
                    ),
                    None => format!(
                        "{} now also stands for another instruction with such an annotation.",
                        capitalized(&after.describe(target.placed))
                    ),
                };
                self.tell(telling(Fate::Merged, message).became(new.annotation));
            } else if is_cloned && target.tie.is_some() {
                // Events are joined, so one sentence serves all the copies in a function.
                let is_first = clone_told_in.replace(target.placed.function) != Some(target.placed.function);
                let message = if is_first { self.clone_message(old, target, keepers.len() - 1) } else { String::new() };
                let stays =
                    keepers.iter().find(|(other, _)| other.tie.is_none() && old.function == target.placed.function);
                self.tell(
                    telling(Fate::Cloned, message).between(None, stays.map(|_| old.id)).trigger(Some(Trigger::Clone)),
                );
            } else if target.tie.is_some() || self.step.has_moved(old.id) {
                self.tell(telling(Fate::Moved, self.move_message(old, target)));
            }

            let is_as_it_was = |input: &Held| input.mark.says_the_same(new.mark, after);
            if new.annotation == held.annotation && !is_as_it_was(&held) && !marked.iter().any(is_as_it_was) {
                let (was, now) = (held.mark.text(before, Some(old)), new.mark.text(after, Some(target.placed)));
                let message = match was == now {
                    true => format!("On {} it now refers to other nodes.", after.describe(target.placed)),
                    false => format!("On {} it changed from `{was}` to `{now}`.", after.describe(target.placed)),
                };
                self.tell(telling(Fate::Rewritten, message));
            } else if target.tie.is_none()
                && after.job(target.placed) == Job::Hint
                && held.mark.content == Content::Call
            {
                self.tell_hint_rewrite(old, held, target.placed);
            }
        }
    }

    fn clone_message(&self, old: &Placed, target: &Target, others: usize) -> String {
        let subject = capitalized(&self.step.before.describe(old));
        match (old.function == target.placed.function, others) {
            (false, _) => format!(
                "{subject} was copied into {}, and it went along.",
                self.step.after.global_name(target.placed.function)
            ),
            (true, 1) => format!("{subject} became two instructions, and both have it."),
            (true, _) => format!("{subject} became {} instructions, and all have it.", others + 1),
        }
    }

    fn move_message(&self, old: &Placed, target: &Target) -> String {
        let (before, after, new) = (self.step.before, self.step.after, target.placed);
        let subject = capitalized(&before.describe(old));
        if old.function != new.function {
            return format!("{subject} went into {}, and it went along.", after.global_name(new.function));
        }
        match target.kin() {
            None => {}
            Some(_) if before.describe(old) == after.describe(new) => {
                return format!("{subject} was rebuilt, and the new one has it.");
            }
            Some(Kin::Likeness) => {
                return format!("It passed from {} to {}.", before.describe(old), after.describe(new));
            }
            Some(_) => return format!("{subject} was replaced by {}, which has it now.", after.describe(new)),
        }
        let depth = |view: crate::program::View, block| view.loop_around(block).map_or(0, |each| each.depth);
        let way = match depth(after, new.block).cmp(&depth(before, old.block)) {
            std::cmp::Ordering::Less => " out of its loop",
            std::cmp::Ordering::Greater => " into a loop",
            std::cmp::Ordering::Equal => "",
        };
        format!("{subject} moved{way} to {}, and it went along.", after.describe_block(new.block))
    }
}
