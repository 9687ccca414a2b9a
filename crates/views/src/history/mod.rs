//! The lives of plain instructions: which pass made, changed, moved, copied, replaced or removed each.
//!
//! An instruction is one of LLVM's objects, so a copy or a replacement has a life of its own, which names its origin.
//! One walk over the revisions chooses instructions, the links add their descendants, and a second walk tells of those.

mod speller;

use std::collections::BTreeMap;

use ir::{GlobalKind, Instruction, Opcode, Tables};
use model::ledger::{Link, Revision};
use model::location::Location;
use model::{Evidence, GlobalId, InstId, StepId};
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use trail::{MainFile, Result, Trail};

use speller::Speller;

pub enum Choice {
    /// Of the user's text.
    Line(u32),
    /// It is tried on each instruction as that reads at every step, without its attachments.
    Pattern(Regex),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Life {
    pub id: InstId,
    /// As it first read.
    pub text: String,
    /// Where it first was.
    pub function: GlobalId,
    pub line: Option<u32>,
    pub location: Option<Location>,
    /// The instruction that it is a copy of, or whose job it took over.
    pub origin: Option<InstId>,
    /// As opposed to only descending from one that was chosen.
    pub is_chosen: bool,
    pub born: StepId,
    pub ended: Option<StepId>,
    pub steps: Vec<LifeStep>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LifeStep {
    pub step: StepId,
    pub change: Change,
    /// Where it is after the step, or where it last was.
    pub function: GlobalId,
    /// After `Changed`, the instruction; after `Moved`, its block.
    pub text: Option<String>,
    /// Its copies, or what replaced it.
    pub successors: Vec<InstId>,
    pub evidence: Evidence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Created,
    Cloned,
    Moved,
    Changed,
    Replaced,
    Removed,
}

impl Change {
    pub fn as_str(self) -> &'static str {
        match self {
            Change::Created => "created",
            Change::Cloned => "cloned",
            Change::Moved => "moved",
            Change::Changed => "changed",
            Change::Replaced => "replaced",
            Change::Removed => "removed",
        }
    }
}

/// The functions that ever had a body.
pub fn definitions(trail: &Trail) -> Result<Vec<GlobalId>> {
    let globals = (0..).map(GlobalId).zip(&trail.outline()?.globals);
    Ok(globals.filter(|(_, entry)| entry.kind == GlobalKind::Definition).map(|(id, _)| id).collect())
}

/// The instructions of `chosen_in` that fit, and their descendants in `followed_in`, in the order of their birth.
pub fn lives(trail: &Trail, choice: &Choice, chosen_in: &[GlobalId], followed_in: &[GlobalId]) -> Result<Vec<Life>> {
    let mut teller = Teller {
        trail,
        tables: trail.tables()?,
        main_file: MainFile::of(trail)?,
        chosen: FxHashSet::default(),
        followed: FxHashSet::default(),
        links: Vec::new(),
        lives: BTreeMap::new(),
    };
    for &function in chosen_in {
        teller.choose(function, choice)?;
    }
    teller.add_descendants(followed_in)?;
    for &function in followed_in {
        teller.tell(function)?;
    }
    Ok(teller.finish())
}

struct Teller<'a> {
    trail: &'a Trail,
    tables: &'a Tables,
    main_file: MainFile,
    chosen: FxHashSet<InstId>,
    followed: FxHashSet<InstId>,
    /// Those that lead to a followed instruction, in the order of their steps.
    links: Vec<(StepId, GlobalId, Link)>,
    lives: BTreeMap<InstId, Life>,
}

impl Teller<'_> {
    fn choose(&mut self, function: GlobalId, choice: &Choice) -> Result<()> {
        let revisions = self.trail.revisions(function)?;
        match choice {
            Choice::Line(line) => {
                for revision in revisions.iter() {
                    for (index, instruction) in revision.delta.instructions.iter().enumerate() {
                        if self.line_of(revision, index) == Some(*line) {
                            self.chosen.insert(instruction.id);
                        }
                    }
                }
            }
            Choice::Pattern(pattern) => {
                let mut speller = Speller::new(self.trail, function)?;
                for revision in revisions.iter() {
                    speller.learn(revision);
                    let fitting =
                        revision.delta.instructions.iter().filter(|each| pattern.is_match(&speller.text(each)));
                    self.chosen.extend(fitting.map(|instruction| instruction.id));
                }
            }
        }
        Ok(())
    }

    fn add_descendants(&mut self, functions: &[GlobalId]) -> Result<()> {
        self.followed = self.chosen.clone();
        if self.chosen.is_empty() {
            return Ok(());
        }
        for &function in functions {
            for revision in self.trail.revisions(function)?.iter() {
                self.links.extend(revision.links.iter().map(|&link| (revision.step, function, link)));
            }
        }
        self.links.sort_by_key(|&(step, ..)| step);
        for (_, _, link) in &self.links {
            if self.followed.contains(&link.from) {
                self.followed.insert(link.to);
            }
        }
        self.links.retain(|(_, _, link)| self.followed.contains(&link.to));
        Ok(())
    }

    /// Notes all but what the links tell.
    fn tell(&mut self, function: GlobalId) -> Result<()> {
        let revisions = self.trail.revisions(function)?;
        let mut instructions = revisions.iter().flat_map(|revision| &revision.delta.instructions);
        if !instructions.any(|instruction| self.followed.contains(&instruction.id)) {
            return Ok(());
        }
        let mut speller = Speller::new(self.trail, function)?;
        let mut present = FxHashMap::<InstId, &Instruction>::default();
        for revision in revisions.iter() {
            speller.learn(revision);
            let (delta, step) = (&revision.delta, revision.step);
            let event = |change, text| LifeStep {
                step,
                change,
                function,
                text,
                successors: Vec::new(),
                evidence: Evidence::Observed,
            };
            let gone: Vec<_> = if delta.deleted { present.keys().copied().collect() } else { delta.removed.clone() };
            for id in gone.into_iter().filter(|id| present.remove(id).is_some()) {
                self.note(id, event(Change::Removed, None));
            }
            for (index, new) in delta.instructions.iter().enumerate() {
                if !self.followed.contains(&new.id) {
                    continue;
                }
                match present.insert(new.id, new) {
                    None => self.open(revision, index, speller.text(new)),
                    Some(old) if self.is_changed(old, new) => {
                        self.note(new.id, event(Change::Changed, Some(speller.text(new))));
                    }
                    Some(_) => {}
                }
            }
            for &id in revision.moved.iter().filter(|id| present.contains_key(id)) {
                let block = delta.blocks.iter().find(|block| block.instructions.contains(&id));
                self.note(id, event(Change::Moved, block.map(|block| speller.block(block.id))));
            }
        }
        Ok(())
    }

    /// An instruction that went from one function to another is opened in both, in either order.
    fn open(&mut self, revision: &Revision, index: usize, text: String) {
        let instruction = &revision.delta.instructions[index];
        let mut life = Life {
            id: instruction.id,
            text,
            function: revision.delta.id,
            line: self.line_of(revision, index),
            location: trail::location_of(self.tables, instruction),
            origin: None,
            is_chosen: self.chosen.contains(&instruction.id),
            born: revision.step,
            ended: None,
            steps: Vec::new(),
        };
        if let Some(mut other) = self.lives.remove(&life.id) {
            let steps = std::mem::take(&mut other.steps);
            life = Life { steps, ..if other.born < life.born { other } else { life } };
        }
        self.lives.insert(life.id, life);
    }

    fn note(&mut self, id: InstId, step: LifeStep) {
        if let Some(life) = self.lives.get_mut(&id) {
            life.steps.push(step);
        }
    }

    fn finish(mut self) -> Vec<Life> {
        let mut births = FxHashMap::default();
        for (step, function, link) in std::mem::take(&mut self.links) {
            if let Some(new) = self.lives.get_mut(&link.to).filter(|new| new.born == step && new.origin.is_none()) {
                new.origin = Some(link.from);
                births.insert(link.to, link.evidence);
            }
            let Some(old) = self.lives.get_mut(&link.from) else { continue };
            let is_removed = old.steps.iter().any(|each| each.step == step && each.change == Change::Removed);
            let change = if is_removed && !link.copy { Change::Replaced } else { Change::Cloned };
            match old.steps.last_mut().filter(|last| (last.step, last.change) == (step, change)) {
                Some(last) => last.successors.push(link.to),
                None => {
                    let (successors, evidence) = (vec![link.to], link.evidence);
                    old.steps.push(LifeStep { step, change, function, text: None, successors, evidence });
                }
            }
        }
        let mut lives: Vec<_> = self.lives.into_values().collect();
        for life in &mut lives {
            life.settle(births.get(&life.id).copied().unwrap_or(Evidence::Observed));
        }
        lives.sort_by_key(|life| (life.born, life.id));
        lives
    }

    fn line_of(&self, revision: &Revision, index: usize) -> Option<u32> {
        let written = revision.lines.get(index).copied().filter(|&line| line > 0);
        written.or_else(|| self.main_file.line_of(self.tables, &revision.delta.instructions[index]))
    }

    /// A new name or attachment is no change, nor are blocks merged or split in front of a phi.
    fn is_changed(&self, old: &Instruction, new: &Instruction) -> bool {
        let values = if self.tables.opcode(new) == Opcode::Phi { new.operands.len() / 2 } else { new.operands.len() };
        old.shape != new.shape || old.operands.get(..values) != new.operands.get(..values)
    }
}

impl Life {
    /// Puts the steps in order, with a beginning and one end.
    fn settle(&mut self, evidence: Evidence) {
        if self.born > StepId(0) {
            let (step, function) = (self.born, self.function);
            let (text, successors) = Default::default();
            self.steps.push(LifeStep { step, change: Change::Created, function, text, successors, evidence });
        }
        self.steps.sort_by_key(|each| (each.step, each.change));
        // One that was replaced, or went to another function, was taken out of its own as well.
        let explained: Vec<_> = self
            .steps
            .iter()
            .filter(|each| matches!(each.change, Change::Moved | Change::Replaced))
            .map(|each| each.step)
            .collect();
        self.steps.retain(|each| each.change != Change::Removed || !explained.contains(&each.step));
        self.ended = self.steps.last().filter(|last| last.change >= Change::Replaced).map(|last| last.step);
    }
}
