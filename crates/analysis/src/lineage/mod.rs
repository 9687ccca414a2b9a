//! What came from what, within one step.
//!
//! Instructions are joined by ties, held in both directions. The probe's tags give the observed copies.
//! The rest is matched, one file for each kind of job, and marked as inferred unless LLVM itself
//! replaced the one instruction by the other.

mod accesses;
mod branches;
mod candidates;
mod expansions;
mod functions;
mod loop_matching;
mod loops;
mod merged_stores;
mod operands;
mod places;
mod speculation;
mod sunk;
mod values;
mod vectors;

use std::cell::{OnceCell, RefCell};

use ir::Operand;
use model::ledger::Link;
use model::probe::Facts;
use model::{BlockId, Evidence, GlobalId, InstId};

use crate::program::job::Job;
use crate::program::{Placed, View};
use crate::step::Step;
use crate::{Map, Set};

pub use self::loops::{LoopHistory, LoopLineage, LoopRelation, LoopSuccessor};
pub use self::speculation::is_speculated;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Copy,
    /// It does the job of an instruction that is gone.
    Successor,
    /// Close enough to explain where an annotation went, but not to say that one was lost.
    Similar,
}

#[derive(Clone, Copy, Debug)]
pub struct Tie {
    pub from: InstId,
    pub to: InstId,
    pub relation: Relation,
    pub evidence: Evidence,
}

#[derive(Default)]
pub struct Lineage {
    ties: Vec<Tie>,
    forward: Map<InstId, Vec<Tie>>,
    backward: Map<InstId, Vec<Tie>>,
    replacements: Map<InstId, Operand>,
    /// For each instruction, those whose uses it took over.
    replaced: Map<InstId, Vec<InstId>>,
    block_replacements: Map<BlockId, BlockId>,
    /// Globals that are gone, and the new ones that have their names.
    global_replacements: Map<GlobalId, GlobalId>,
    pub places: places::Places,
    /// Functions that lost their body to an equal one, and that one.
    pub merged_functions: Map<GlobalId, GlobalId>,
    /// The instructions that have a user which they did not have before. Found when first needed.
    newly_used: OnceCell<Set<InstId>>,
    /// Each function's loads before the step, by address. Found when first needed.
    old_loads: RefCell<Map<GlobalId, Map<Operand, Vec<InstId>>>>,
}

/// The instructions of one function that a step left unexplained.
#[derive(Default)]
struct Unmatched<'a> {
    gone: Vec<&'a Placed>,
    /// New, and no observed copy.
    fresh: Vec<&'a Placed>,
    /// There before and after, but changed or in another block.
    altered: Vec<&'a Placed>,
}

/// How many candidates a match looks at, so that a huge step stays linear.
const MOST_CANDIDATES: usize = 48;

impl Lineage {
    pub fn observe(facts: &Facts, view: View) -> Self {
        let mut lineage = Lineage::default();
        for &(to, from) in &facts.origins {
            lineage.tie(from, to, Relation::Copy, Evidence::Observed);
        }
        // Passes such as `sroa` point all uses at poison before they erase anything, used or not.
        for &(old, new) in facts.replacements.iter().filter(|(_, new)| !view.is_undefined(*new)) {
            lineage.note_replacement(old, new);
        }
        lineage.block_replacements.extend(facts.block_replacements.iter().copied());
        lineage
    }

    /// Matching costs time, so the costlier kinds are tried only for instructions that are `annotated`.
    pub fn infer(&mut self, step: &Step, loops: &LoopLineage, annotated: impl Fn(InstId) -> bool) {
        if step.is_input() {
            return;
        }
        self.places.find_hosts(step);
        self.find_remade_globals(step);
        let mut functions: Vec<(GlobalId, Unmatched)> =
            step.deltas.iter().map(|delta| (delta.id, Unmatched::default())).collect();
        let positions: Map<GlobalId, usize> = functions.iter().enumerate().map(|(at, (id, _))| (*id, at)).collect();
        for &id in step.touched {
            let (old, new) = (step.before.instruction(id), step.after.instruction(id));
            let Some(&at) = new.or(old).and_then(|placed| positions.get(&placed.function)) else { continue };
            let unmatched = &mut functions[at].1;
            match (old, new) {
                (Some(old), None) => unmatched.gone.push(old),
                (None, Some(new)) if self.origin(id).is_none() && !step.after.marks_unreachable(new) => {
                    unmatched.fresh.push(new)
                }
                (Some(_), Some(new)) => unmatched.altered.push(new),
                _ => {}
            }
        }
        for (function, unmatched) in functions.iter().filter(|(id, _)| step.after.header(*id).is_some()) {
            vectors::tie_copies(self, step, loops, *function);
            accesses::tie_bypassed_loads(self, step, unmatched);
            if unmatched.gone.is_empty() {
                continue;
            }
            let first_tie = self.ties.len();
            values::find_unreported_replacements(self, step, unmatched);
            accesses::tie_successors(self, step, unmatched);
            values::tie_replacements(self, step, unmatched);
            values::tie_folded_phis(self, step, unmatched);
            values::tie_split_assumes(self, step, unmatched);
            branches::tie_successors(self, step, unmatched, &annotated);
            branches::tie_fused_loops(self, step, loops, *function);
            if unmatched.gone.iter().any(|old| annotated(old.id)) {
                operands::tie_successors(self, step, unmatched, first_tie);
                let first_tie = self.ties.len();
                values::tie_leftovers(self, step, unmatched, &annotated);
                expansions::tie_successors(self, step, unmatched, &annotated);
                operands::follow_ties(self, step, Vec::new(), first_tie);
            }
        }
        let first_tie = self.ties.len();
        functions::tie_successors(self, step);
        operands::follow_ties(self, step, Vec::new(), first_tie);
    }

    pub fn from(&self, id: InstId) -> &[Tie] {
        self.forward.get(&id).map_or(&[], Vec::as_slice)
    }

    /// An observed copy's tie comes first.
    pub fn to(&self, id: InstId) -> &[Tie] {
        self.backward.get(&id).map_or(&[], Vec::as_slice)
    }

    pub fn ties(&self) -> &[Tie] {
        &self.ties
    }

    pub fn origin(&self, id: InstId) -> Option<InstId> {
        self.to(id).first().filter(|tie| tie.relation == Relation::Copy).map(|tie| tie.from)
    }

    pub fn replacement(&self, id: InstId) -> Option<Operand> {
        self.replacements.get(&id).copied()
    }

    pub fn replaced_by(&self, id: InstId) -> &[InstId] {
        self.replaced.get(&id).map_or(&[], Vec::as_slice)
    }

    /// A copy or a successor of an old user is no new use.
    pub fn has_new_use(&self, step: &Step, id: InstId) -> bool {
        let newly_used = self.newly_used.get_or_init(|| {
            let mut used = Set::default();
            for user in step.touched.iter().filter_map(|&id| step.after.instruction(id)) {
                let ancestors = self.to(user.id).iter().map(|tie| tie.from).chain([user.id]);
                let old_uses: Set<_> =
                    ancestors.filter_map(|id| step.before.instruction(id)).flat_map(|old| &old.operands).collect();
                let new_uses = user.operands.iter().filter(|operand| !old_uses.contains(operand));
                let new_uses = new_uses.filter(|&&operand| !self.came_through_memory(step, operand, &old_uses));
                // Poison goes through casts and arithmetic, so what those are computed from has the new use too.
                let new_uses = new_uses.flat_map(|&operand| step.after.sources(operand, 2));
                used.extend(new_uses.filter_map(|operand| step.after.definition(operand)).map(|it| it.id));
            }
            used
        });
        newly_used.contains(&id)
    }

    /// A value that was stored and loaded back reached the load's users before it was forwarded to them.
    fn came_through_memory(&self, step: &Step, value: Operand, old_uses: &Set<&Operand>) -> bool {
        let is_load = |placed: &Placed| step.before.opcode(placed) == ir::Opcode::Load;
        let mut loads = old_uses.iter().take(MOST_CANDIDATES).filter_map(|&&old| step.before.definition(old));
        step.before.definition(value).is_some_and(|stored| !is_load(stored))
            && loads.any(|old| {
                is_load(old) && step.is_gone(old.id) && self.replacement(old.id).is_none_or(|it| it == value)
            })
    }

    /// The loads that had this one's address, type and metadata before the step.
    pub fn twins<'s>(&self, step: &Step<'s>, load: &Placed) -> Vec<&'s Placed> {
        let mut old_loads = self.old_loads.borrow_mut();
        let by_address = old_loads.entry(load.function).or_insert_with(|| {
            let mut loads: Map<Operand, Vec<InstId>> = Map::default();
            for each in step.before.body(load.function).filter(|each| step.before.opcode(each) == ir::Opcode::Load) {
                each.operands.iter().for_each(|&address| loads.entry(address).or_default().push(each.id));
            }
            loads
        });
        let others = load.operands.iter().filter_map(|address| by_address.get(address)).flatten();
        let others = others.take(4 * MOST_CANDIDATES).filter_map(|&id| step.before.instruction(id));
        others.filter(|other| other.shape == load.shape && other.metadata == load.metadata).collect()
    }

    /// What stands for an old value after the step.
    pub fn current(&self, old: Operand) -> Operand {
        match old {
            Operand::Instruction(id) => self.replacement(id).unwrap_or(old),
            Operand::Block(id) => Operand::Block(self.current_block(id)),
            Operand::Global(id) => Operand::Global(self.global_replacements.get(&id).copied().unwrap_or(id)),
            _ => old,
        }
    }

    pub fn current_block(&self, old: BlockId) -> BlockId {
        self.block_replacements.get(&old).copied().unwrap_or(old)
    }

    /// The links that the trace stores, by the function of their new end.
    pub fn links(&self, step: &Step) -> Map<GlobalId, Vec<Link>> {
        let mut links: Map<GlobalId, Vec<Link>> = Map::default();
        for tie in self.ties.iter().filter(|tie| tie.relation != Relation::Similar) {
            if let Some(new) = step.after.instruction(tie.to) {
                let link =
                    Link { from: tie.from, to: tie.to, copy: tie.relation == Relation::Copy, evidence: tie.evidence };
                links.entry(new.function).or_default().push(link);
            }
        }
        links
    }

    /// `globalopt` gives a variable another type by making a new one, with new accesses.
    fn find_remade_globals(&mut self, step: &Step) {
        let deleted = step.deltas.iter().filter(|delta| delta.deleted);
        let by_name: Map<_, _> = deleted.filter_map(|old| Some((&step.before.header(old.id)?.name, old.id))).collect();
        for new in step.deltas.iter().filter(|delta| !by_name.is_empty() && step.before.header(delta.id).is_none()) {
            let old = step.after.header(new.id).filter(|it| !it.name.is_empty()).and_then(|it| by_name.get(&it.name));
            self.global_replacements.extend(old.map(|&old| (old, new.id)));
        }
    }

    fn note_replacement(&mut self, old: InstId, new: Operand) {
        self.replacements.entry(old).or_insert(new);
        if let Operand::Instruction(id) = new {
            self.replaced.entry(id).or_default().push(old);
        }
    }

    fn tie(&mut self, from: InstId, to: InstId, relation: Relation, evidence: Evidence) {
        let shorter = std::cmp::min_by_key(self.from(from), self.to(to), |ties| ties.len());
        if shorter.iter().any(|tie| (tie.from, tie.to) == (from, to)) {
            return;
        }
        let tie = Tie { from, to, relation, evidence };
        self.ties.push(tie);
        self.forward.entry(from).or_default().push(tie);
        self.backward.entry(to).or_default().push(tie);
    }

    /// Whether a value from before the step and one from after it are computed alike.
    pub fn is_same_value(&self, step: &Step, old: Operand, new: Operand, depth: u32) -> bool {
        if old == new || self.current(old) == new {
            return true;
        }
        let (Some(old), Some(new)) = (step.before.definition(old), step.after.definition(new)) else {
            return false;
        };
        self.origin(new.id) == Some(old.id)
            || (depth > 0
                && matches!(step.before.job(old), Job::Value | Job::Test | Job::Select)
                && !matches!(step.before.opcode(old), ir::Opcode::Phi | ir::Opcode::Alloca)
                && self.is_same_operation(step, old, new, depth - 1))
    }

    fn is_same_operation(&self, step: &Step, old: &Placed, new: &Placed, depth: u32) -> bool {
        step.before.opcode(old) == step.after.opcode(new)
            && step.before.shape(old).result == step.after.shape(new).result
            && old.operands.len() == new.operands.len()
            && old.operands.iter().zip(&new.operands).all(|(&old, &new)| self.is_same_value(step, old, new, depth))
    }

    /// Whether the new value is the old one, or chooses it as one of its ways, through new phis and selects.
    fn is_or_joins(&self, step: &Step, old: Operand, new: Operand) -> bool {
        ways_through_new_joins(step, new).into_iter().any(|way| self.is_same_value(step, old, way, 2))
    }

    /// Whether the new instruction is in the old one's block, in the block that swallowed that, or in one split off it.
    fn is_in_same_place(&self, old: &Placed, new: &Placed) -> bool {
        old.block == new.block || self.current_block(old.block) == new.block || self.places.host(new.block) == old.block
    }
}

/// The value, and the nearest of those that it chooses between through new phis and selects.
fn ways_through_new_joins(step: &Step, value: Operand) -> Vec<Operand> {
    let (mut ways, mut at) = (vec![value], 0);
    while let Some(&way) = ways.get(at).filter(|_| ways.len() <= MOST_CANDIDATES) {
        at += 1;
        let join = step.after.definition(way).filter(|join| step.is_new(join.id));
        ways.extend(join.into_iter().flat_map(|join| step.after.alternatives(join)).take(MOST_CANDIDATES));
    }
    ways
}
