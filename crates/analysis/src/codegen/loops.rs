//! Follows loop properties onto machine loops.
//!
//! A machine loop holds no ID. LLVM looks for one through the IR blocks behind the loop's latches, so the ID is lost
//! when a latch is split or merged, and can be found again. Which IR loop a machine loop is goes by its blocks too.

use ir::machine::{Block, Function, Loop};
use ir::{Remark, RemarkKind};
use model::cause::CodegenCause as Cause;
use model::ledger::Content;
use model::machine::LoopOrigin;
use model::{Evidence, LoopId, MachineBlockId, NodeId};

use super::readers::{BLOCK_PLACEMENT, PIPELINER};
use super::recorder::{Recorder, Source};
use crate::ledger::properties;
use crate::{Map, Set};

#[derive(Default)]
pub struct Loops {
    properties: Vec<Property>,
}

struct Property {
    source: Source,
    node: NodeId,
    standing: Standing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    /// No machine code has been seen yet.
    InIr,
    Found,
    /// With the index of the event that said so.
    Hidden(usize),
    /// It was served, or its loop is gone.
    Ended,
}

impl Loops {
    pub fn select(&mut self, out: &Recorder) {
        for each in out.ir.nest(out.function).iter() {
            let Some(carrier) = out.ir.latch_ids(each).next() else { continue };
            for placement in out.tracker.governing(out.ir, each) {
                if let Content::Property { node, within: None } = placement.content {
                    let source = Source { annotation: placement.annotation, carrier, in_loop: Some(each.id) };
                    self.properties.push(Property { source, node, standing: Standing::InIr });
                }
            }
        }
    }

    pub fn origins(&self, out: &Recorder, code: &Function) -> Vec<LoopOrigin> {
        let nest = out.ir.nest(out.function);
        let mut origins: Vec<LoopOrigin> = Vec::new();
        for (index, each) in code.loops.iter().enumerate() {
            // A loop that was made within one IR block, as for an atomic operation, is not the loop around that block.
            let is_outer = |id: &LoopId| code.outward(index).skip(1).any(|outer| origins[outer].id == Some(*id));
            let id = origin(out, code, each).filter(|id| !is_outer(id));
            let id_node = id.and_then(|id| nest.by_id(id)?.facts.id_node);
            let own = self.properties.iter().filter(|property| property.source.in_loop == id);
            let properties = own.map(|property| property.source.annotation).collect();
            origins.push(LoopOrigin { id, properties, finds_id: id_node.is_some() && each.id_node == id_node });
        }
        origins
    }

    /// `code` and `origins` are as the step left them.
    pub fn follow(&mut self, out: &mut Recorder, code: &Function, origins: &[LoopOrigin], remarks: &[Remark]) {
        let pipelined =
            remarks.iter().filter(|remark| remark.emitter == PIPELINER && remark.kind == RemarkKind::Passed);
        let pipelined: Set<_> = pipelined.filter_map(|remark| Some(out.ir.loop_around(remark.block?)?.id)).collect();
        for property in self.properties.iter_mut().filter(|property| property.standing != Standing::Ended) {
            let (source, key) = (property.source, out.key(property.source.annotation));
            let own = || code.loops.iter().zip(origins).filter(|(_, origin)| origin.id == source.in_loop);
            let name = |id| format!("`%bb.{}`", code.block(id).map_or(0, |block| block.number));
            let found = own().find(|(_, origin)| origin.finds_id);
            let header = found.or(own().next()).map(|(each, _)| name(each.header));
            let remains = match &header {
                Some(header) => Some(format!("machine loop at {header}")),
                None => remaining_cycle(out, code, source).map(|at| format!("irreducible cycle at {}", name(at))),
            };

            let served = match key {
                "llvm.loop.align" if out.schedule.is_running(BLOCK_PLACEMENT) => {
                    let asked = properties::number(out.ir, property.node).unwrap_or(i64::MAX).unsigned_abs();
                    let mut blocks = own().flat_map(|(each, _)| &each.blocks).filter_map(|&id| code.block(id));
                    blocks.find(|block| block.align >= asked).map(|block| (Cause::LoopAligned, name(block.id)))
                }
                "llvm.loop.pipeline.initiationinterval" if source.in_loop.is_some_and(|id| pipelined.contains(&id)) => {
                    Some((Cause::LoopPipelined, String::new()))
                }
                _ => None,
            };
            if let Standing::Hidden(at) = property.standing
                && (served.is_some() || found.is_some())
            {
                out.revise(at, source, Cause::IdHiddenForAWhile, header.as_deref().unwrap_or_default());
            }
            let mut record = |cause, result: &str| out.record(source, cause, Evidence::Inferred, result);
            property.standing = match (served, remains, property.standing) {
                (Some((cause, result)), ..) => {
                    record(cause, &result);
                    Standing::Ended
                }
                (None, None, _) => {
                    record(Cause::NoMachineLoop, "");
                    Standing::Ended
                }
                (None, Some(_), Standing::Found) if found.is_some() => Standing::Found,
                (None, Some(_), standing) if found.is_some() => {
                    record(
                        if standing == Standing::InIr { Cause::OnMachineLoop } else { Cause::IdFoundAgain },
                        &header.unwrap_or_default(),
                    );
                    Standing::Found
                }
                (None, Some(_), hidden @ Standing::Hidden(_)) => hidden,
                (None, Some(remains), _) if out.schedule.is_still_read(key) => {
                    Standing::Hidden(out.record(source, Cause::MachineLoopLostId, Evidence::Observed, &remains))
                }
                (None, Some(remains), _) => {
                    out.record(source, Cause::DroppedWhenDone, Evidence::Observed, &remains);
                    Standing::Ended
                }
            };
        }
    }
}

/// A block through which the code of an IR loop still repeats. Tail merging can give a loop a second entry, and then it is
/// no loop to LLVM.
fn remaining_cycle(out: &Recorder, code: &Function, source: Source) -> Option<MachineBlockId> {
    let is_own = |block: &&Block| block.origin.and_then(|id| out.ir.loop_around(id)).map(|it| it.id) == source.in_loop;
    let comes_back = |start: &&Block| {
        // A way back through the header of a loop around it is that loop's.
        let innermost = code.loops.iter().position(|each| each.blocks.contains(&start.id));
        let outer = innermost.into_iter().flat_map(|index| code.outward(index));
        let mut seen: Set<_> = outer.map(|index| code.loops[index].header).collect();
        let mut next = vec![*start];
        while let Some(block) = next.pop() {
            for edge in block.successors.iter().filter(|edge| seen.insert(edge.to)) {
                if edge.to == start.id {
                    return true;
                }
                next.extend(code.block(edge.to));
            }
        }
        false
    };
    code.blocks().filter(is_own).find(comes_back).map(|block| block.id)
}

/// The IR loop that most of the loop's own blocks were made for. The header decides a tie.
fn origin(out: &Recorder, code: &Function, each: &Loop) -> Option<LoopId> {
    let loop_of = |id| Some(out.ir.loop_around(code.block(id)?.origin?)?.id);
    let mut votes: Map<LoopId, usize> = Map::default();
    each.blocks.iter().filter_map(|&block| loop_of(block)).for_each(|id| *votes.entry(id).or_default() += 1);
    votes.into_iter().max_by_key(|&(id, count)| (count, Some(id) == loop_of(each.header), id)).map(|(id, _)| id)
}
