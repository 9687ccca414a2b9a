//! Follows type tags, scopes, ranges and marks from the IR's accesses into memory operands, and on from there.
//!
//! A memory operand names its address and not its instruction, so instruction selection is matched by block, by
//! direction and by the bytes touched. After that the operand is followed by its identity, which folding and copying
//! keep, and by its bytes where a pass builds a new one.

use ir::machine::{Delta, Extent, Function, Instruction, MemoryOperand, Trait};
use ir::{Opcode, Tables};
use model::cause::CodegenCause as Cause;
use model::probe::Access;
use model::{AnnotationId, BlockId, Evidence, MachineBlockId, MemoryOperandId};

use super::readers::{OUTLINER, STACK_COLORING, TAIL_MERGERS};
use super::recorder::{Recorder, Source};
use crate::{Map, Set};

/// One block can touch one address any number of times, and each is compared with this many.
const MOST_CANDIDATES: usize = 256;

#[derive(Default)]
pub struct Operands {
    carried: Map<MemoryOperandId, Vec<Source>>,
    /// The probe numbers operands as it meets them, so those above this are new.
    newest: Option<MemoryOperandId>,
}

/// A memory operand on one instruction.
type Use<'a> = (&'a Instruction, &'a MemoryOperand);

/// An instruction that a step changed or removed, as it was.
pub struct Former {
    pub instruction: Instruction,
    pub block: Option<MachineBlockId>,
}

impl Operands {
    pub fn annotations_on(&self, instruction: &Instruction) -> impl Iterator<Item = AnnotationId> {
        instruction.memory.iter().filter_map(|operand| self.carried.get(&operand.id)).flatten().map(|it| it.annotation)
    }

    pub fn select(&mut self, out: &mut Recorder, code: &Function, accesses: &[Access]) {
        let successors = match_accesses(out, code, accesses);
        let mut sources: Map<MemoryOperandId, Set<_>> = Map::default();
        for (access, uses) in accesses.iter().zip(&successors) {
            for (_, operand) in uses {
                sources.entry(operand.id).or_default().insert(access.instruction);
            }
        }
        for (access, uses) in accesses.iter().zip(&successors) {
            let is_call = out.ir.instruction(access.instruction).is_some_and(|it| out.ir.opcode(it) == Opcode::Call);
            for (annotation, _) in out.tracker.marks_on(access.instruction) {
                let (key, source) =
                    (out.key(annotation), Source { annotation, carrier: access.instruction, in_loop: None });
                if !is_held_by_operands(key) {
                    continue;
                }
                // A block move can stay a call, on which these mean nothing any more.
                if uses.is_empty() && !is_call {
                    out.record(source, Cause::NoMachineInstruction, Evidence::Inferred, "");
                }
                for &(instruction, operand) in uses {
                    let is_combined = sources[&operand.id].len() > 1
                        || operand.extent.is_some_and(|extent| extent.size > access.extent.size);
                    let cause = match key {
                        _ if self.hand_on(out.ir.tables(), key, source, operand) => Cause::InMemoryOperand,
                        "nontemporal" => Cause::MemoryOperandRebuilt,
                        _ if is_call => Cause::BlockMoveExpanded,
                        _ if is_combined => Cause::AccessesCombined,
                        _ if out.schedule.is_still_read(key) => Cause::MemoryOperandRebuilt,
                        _ => Cause::DroppedWhenDone,
                    };
                    out.record(source, cause, Evidence::Inferred, &out.opcode(instruction));
                }
            }
        }
    }

    /// Ends a step.
    pub fn note_seen(&mut self, delta: &Delta) {
        let operands = delta.instructions.iter().flat_map(|instruction| &instruction.memory);
        self.newest = self.newest.max(operands.map(|operand| operand.id).max());
    }

    /// `code` is as the step left it.
    pub fn follow(&mut self, out: &mut Recorder, code: &Function, delta: &Delta, former: &[Former]) {
        if self.carried.is_empty() {
            return;
        }
        let (mut before, mut after) = (Map::<_, usize>::default(), Map::<_, Vec<&Instruction>>::default());
        for operand in former.iter().flat_map(|old| &old.instruction.memory) {
            *before.entry(operand.id).or_default() += 1;
        }
        let mut fresh: Map<_, Vec<Use>> = Map::default();
        for new in &delta.instructions {
            for operand in &new.memory {
                after.entry(operand.id).or_default().push(new);
                if let Some(extent) = operand.extent.filter(|_| Some(operand.id) > self.newest) {
                    fresh.entry(extent.base).or_default().push((new, operand));
                }
            }
        }

        for new in &delta.instructions {
            for operand in &new.memory {
                if after[&operand.id].len() > before.get(&operand.id).copied().unwrap_or(0) {
                    self.record_all(out, operand, Cause::MachineCarrierCopied, Evidence::Observed, new);
                }
            }
        }
        for old in former {
            for operand in &old.instruction.memory {
                if !self.carried.contains_key(&operand.id) {
                    continue;
                }
                match after.get(&operand.id) {
                    Some(holders) if holders.iter().any(|new| new.id == old.instruction.id) => {}
                    Some(holders) => {
                        self.record_all(out, operand, Cause::MachineCarrierReplaced, Evidence::Observed, holders[0]);
                    }
                    None => {
                        let nearby = operand.extent.and_then(|extent| fresh.get(&extent.base));
                        self.follow_vanished(out, code, delta, (old, operand), nearby.map_or(&[], Vec::as_slice));
                    }
                }
            }
        }
    }

    /// `nearby` are the step's new operands on the same pointer.
    fn follow_vanished(
        &mut self,
        out: &mut Recorder,
        code: &Function,
        delta: &Delta,
        (old, gone): (&Former, &MemoryOperand),
        nearby: &[Use],
    ) {
        let does_the_same =
            |new: &&Instruction| (gone.reads && new.is(Trait::Loads)) || (gone.writes && new.is(Trait::Stores));
        let is_beside = |new: &Instruction| code.block_of(new.id).map(|block| block.id) == old.block;
        let itself = code.instruction(old.instruction.id).filter(does_the_same);
        let mut successors: Vec<Use> = match itself {
            Some(same) => same.memory.iter().filter(|new| go_the_same_way(gone, new)).map(|new| (same, new)).collect(),
            None => {
                let overlaps = |new: &MemoryOperand| gone.extent.zip(new.extent).is_some_and(|(a, b)| a.overlaps(b));
                let beside = nearby.iter().filter(|(new, _)| is_beside(new)).take(MOST_CANDIDATES);
                beside.filter(|(_, new)| go_the_same_way(gone, new) && overlaps(new)).copied().collect()
            }
        };
        if itself.is_none() && successors.is_empty() && TAIL_MERGERS.iter().any(|pass| out.schedule.is_running(pass)) {
            successors.extend(merged_tail(delta, &old.instruction, gone));
        }
        // An instruction that stands for several accesses has an operand for each.
        if let Some(&own) = successors.iter().find(|(_, new)| new.extent == gone.extent) {
            successors = vec![own];
        }
        let evidence = if itself.is_some() { Evidence::Observed } else { Evidence::Inferred };
        let is_bare_twin = |new: &&Instruction| {
            new.memory.is_empty() && !new.is(Trait::Calls) && new.location == old.instruction.location && is_beside(new)
        };
        let is_new = |new: &&Instruction| new.location.is_some() || new.id > old.instruction.id;
        let bare =
            || itself.or_else(|| delta.instructions.iter().filter(does_the_same).filter(is_new).find(is_bare_twin));
        let bare = successors.is_empty().then(bare).flatten();

        for source in self.carried[&gone.id].clone() {
            let key = out.key(source.annotation);
            let unless_done = |cause| if out.schedule.is_still_read(key) { cause } else { Cause::DroppedWhenDone };
            let (missing, rebuilt) =
                (unless_done(Cause::MemoryOperandMissing), unless_done(Cause::MemoryOperandRebuilt));
            if let Some(bare) = bare {
                out.record(source, missing, evidence, &out.opcode(bare));
            } else if successors.is_empty() && out.schedule.is_running(OUTLINER) {
                out.record(source, missing, Evidence::Inferred, &format!("outlined {}", out.opcode(&old.instruction)));
            } else if successors.is_empty() {
                out.record(source, Cause::MachineCarrierDeleted, Evidence::Inferred, &out.opcode(&old.instruction));
            }
            for &(new, operand) in &successors {
                let is_wider = gone.extent.zip(operand.extent).is_some_and(|(old, new)| new.size > old.size);
                let cause = match self.hand_on(out.ir.tables(), key, source, operand) {
                    true if itself.is_some() => continue,
                    true => Cause::MachineCarrierReplaced,
                    false if out.schedule.is_running(STACK_COLORING) => Cause::SlotsShared,
                    false if is_wider && key != "nontemporal" => Cause::AccessesCombined,
                    false => rebuilt,
                };
                out.record(source, cause, evidence, &out.opcode(new));
            }
        }
    }

    /// Says whether the operand has an annotation of this key, which is then taken for this one.
    fn hand_on(&mut self, tables: &Tables, key: &str, source: Source, operand: &MemoryOperand) -> bool {
        let has_it = holds(tables, operand, key);
        if has_it {
            let carried = self.carried.entry(operand.id).or_default();
            if !carried.contains(&source) {
                carried.push(source);
            }
        }
        has_it
    }

    fn record_all(
        &self,
        out: &mut Recorder,
        operand: &MemoryOperand,
        cause: Cause,
        evidence: Evidence,
        on: &Instruction,
    ) {
        for &source in self.carried.get(&operand.id).into_iter().flatten() {
            out.record(source, cause, evidence, &out.opcode(on));
        }
    }
}

/// The equal instruction that another block keeps for both. It is in the delta, as its debug location was merged.
fn merged_tail<'a>(delta: &'a Delta, old: &Instruction, gone: &MemoryOperand) -> Option<Use<'a>> {
    let is_equal =
        |new: &&MemoryOperand| new.extent.is_some() && new.extent == gone.extent && go_the_same_way(gone, new);
    let mut twins = delta.instructions.iter().filter(|new| new.opcode == old.opcode);
    twins.find_map(|new| Some((new, new.memory.iter().find(is_equal)?)))
}

fn is_held_by_operands(key: &str) -> bool {
    matches!(key, "tbaa" | "alias.scope" | "noalias" | "range" | "nontemporal" | "invariant.load")
}

fn holds(tables: &Tables, operand: &MemoryOperand, key: &str) -> bool {
    match key {
        "nontemporal" => operand.nontemporal,
        "invariant.load" => operand.invariant,
        _ => operand.metadata.iter().any(|attached| tables.text(attached.kind) == key),
    }
}

fn go_the_same_way(old: &MemoryOperand, new: &MemoryOperand) -> bool {
    (old.reads && new.reads) || (old.writes && new.writes)
}

/// For each access, the memory operands that stand for it.
fn match_accesses<'a>(out: &Recorder, code: &'a Function, accesses: &[Access]) -> Vec<Vec<Use<'a>>> {
    // By IR block and pointer. Those without an address are under `None`.
    let mut groups: Map<(Option<BlockId>, Option<u32>), Vec<Use>> = Map::default();
    for block in code.blocks() {
        for instruction in code.contents(block) {
            for operand in instruction.memory.iter().filter(|it| it.extent.is_some() || !it.has_address) {
                let base = operand.extent.map(|extent| extent.base);
                groups.entry((block.origin, base)).or_default().push((instruction, operand));
            }
        }
    }
    let placed = |access: &Access| out.ir.instruction(access.instruction);
    let candidates = |access: &Access, base: Option<u32>| {
        let (group, access) = (groups.get(&(placed(access).map(|it| it.block), base)), *access);
        group.into_iter().flatten().copied().filter(move |(_, operand)| {
            ((access.reads && operand.reads) || (access.writes && operand.writes))
                && operand.extent.is_none_or(|extent| extent.overlaps(access.extent))
        })
    };
    // Of two accesses of the same bytes, an operand is the one's whose line and marks it has.
    let likeness = |access: &Access, (instruction, operand): Use| {
        let Some(placed) = placed(access) else { return 0 };
        let tables = out.ir.tables();
        let has_same_marks = operand.metadata.iter().all(|attached| placed.metadata.contains(attached))
            && placed
                .metadata
                .iter()
                .map(|it| tables.text(it.kind))
                .all(|key| !is_held_by_operands(key) || holds(tables, operand, key));
        2 * u8::from(has_same_marks) + u8::from(placed.location == instruction.location)
    };

    let mut successors = vec![Vec::new(); accesses.len()];
    let mut claimed = Set::default();
    let place = |(instruction, operand): Use| (instruction.id, operand.id);
    let is_exact = |access: &Access, extent: Option<Extent>| extent == Some(access.extent);
    for least in (0..=3).rev() {
        for (access, found) in accesses.iter().zip(&mut successors).filter(|(_, found)| found.is_empty()) {
            let mut free = candidates(access, Some(access.extent.base)).filter(|&it| !claimed.contains(&place(it)));
            let exact = free
                .by_ref()
                .take(MOST_CANDIDATES)
                .find(|&it| is_exact(access, it.1.extent) && likeness(access, it) >= least);
            drop(free);
            found.extend(exact);
            claimed.extend(exact.map(place));
        }
    }
    // What is left was split, narrowed or combined. A load and the store that it feeds can be one instruction.
    for (access, found) in accesses.iter().zip(&mut successors) {
        let is_unexplained = found.is_empty();
        let rest = candidates(access, Some(access.extent.base)).take(MOST_CANDIDATES).filter(|&it| {
            let is_both = it.1.reads && it.1.writes;
            let is_copy = is_exact(access, it.1.extent) && likeness(access, it) == 3;
            if claimed.contains(&place(it)) { is_unexplained && is_both } else { is_unexplained || is_copy }
        });
        found.extend(rest);
        // Narrowed loads of the same bytes each have a line of their own.
        if is_unexplained
            && let Some(best) = found.iter().map(|&it| likeness(access, it)).max().filter(|&best| best >= 2)
        {
            found.retain(|&it| likeness(access, it) >= best.min(2));
        }
        if found.is_empty() {
            let location = placed(access).and_then(|it| it.location);
            let same_line = |(instruction, _): &Use| location.is_some() && instruction.location == location;
            found.extend(candidates(access, None).take(MOST_CANDIDATES).filter(same_line));
        }
    }
    successors
}
