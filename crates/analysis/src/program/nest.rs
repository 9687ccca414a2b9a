//! A function's loops: LLVM's list, parents first, with an index from each block to its innermost loop.

use std::sync::Arc;

use ir::Loop;
use model::probe::KeptLoops;
use model::{BlockId, GlobalId, LoopId};

use crate::{Error, Map};

#[derive(Default)]
pub struct Nest {
    loops: Vec<Arc<Loop>>,
    depths: Vec<u32>,
    innermost: Map<BlockId, usize>,
}

/// The identities of a nest's loops, in its order.
#[derive(Default)]
pub struct LoopIds {
    list: Vec<LoopId>,
    positions: Map<LoopId, usize>,
}

impl LoopIds {
    pub fn new(list: &[LoopId]) -> Self {
        LoopIds { list: list.to_vec(), positions: list.iter().copied().zip(0..).collect() }
    }
}

/// A nest with the identities of its loops.
#[derive(Clone, Copy)]
pub struct NestRef<'a> {
    function: GlobalId,
    parts: Option<(&'a Nest, &'a LoopIds)>,
}

#[derive(Clone, Copy)]
pub struct LoopRef<'a> {
    /// Not yet meaningful for a nest whose loops are still being matched.
    pub id: LoopId,
    pub index: usize,
    pub depth: u32,
    pub function: GlobalId,
    pub facts: &'a Loop,
    nest: NestRef<'a>,
}

impl Nest {
    pub fn new(loops: Vec<Arc<Loop>>) -> Result<Self, Error> {
        let (mut depths, mut innermost) = (Vec::<u32>::new(), Map::default());
        innermost.reserve(loops.iter().map(|each| each.blocks.len()).sum());
        for (index, each) in loops.iter().enumerate() {
            let outer = each.parent.map_or(Some(0), |parent| depths.get(parent as usize).copied());
            depths.push(outer.ok_or(Error("a loop before its parent"))? + 1);
            innermost.extend(each.blocks.iter().map(|&block| (block, index)));
        }
        Ok(Nest { loops, depths, innermost })
    }

    /// The whole list after a step that put `between` in the place of all but the `kept` loops.
    pub fn spliced(&self, kept: KeptLoops, between: &[Arc<Loop>]) -> Result<Vec<Arc<Loop>>, Error> {
        let too_many = || Error("more loops kept than there were");
        let (front, rest) = self.loops.split_at_checked(kept.front).ok_or_else(too_many)?;
        let back = &rest[rest.len().checked_sub(kept.back).ok_or_else(too_many)?..];
        Ok([front, between, back].concat())
    }

    /// How many loops at each end are the very ones that `old` has, and at the same depth.
    pub fn shared_with(&self, old: &Nest) -> KeptLoops {
        let is_same =
            |((new, depth), (old, was)): &((&Arc<Loop>, _), (&Arc<Loop>, _))| Arc::ptr_eq(new, old) && depth == was;
        let (news, olds) = (self.loops.iter().zip(&self.depths), old.loops.iter().zip(&old.depths));
        let front = news.clone().zip(olds.clone()).take_while(is_same).count();
        KeptLoops { front, back: news.skip(front).rev().zip(olds.skip(front).rev()).take_while(is_same).count() }
    }
}

impl<'a> NestRef<'a> {
    pub fn new(function: GlobalId, parts: Option<(&'a Nest, &'a LoopIds)>) -> Self {
        NestRef { function, parts }
    }

    pub fn get(self, index: usize) -> Option<LoopRef<'a>> {
        let (nest, ids) = self.parts?;
        let facts = nest.loops.get(index)?;
        let id = ids.list.get(index).copied().unwrap_or(LoopId(u32::MAX));
        Some(LoopRef { id, index, depth: nest.depths[index], function: self.function, facts, nest: self })
    }

    pub fn iter(self) -> impl Iterator<Item = LoopRef<'a>> {
        (0..).map_while(move |index| self.get(index))
    }

    /// All but the `kept` ones.
    pub fn between(self, kept: KeptLoops) -> impl Iterator<Item = LoopRef<'a>> {
        let count = self.parts.map_or(0, |(nest, _)| nest.loops.len());
        (kept.front..count.saturating_sub(kept.back)).filter_map(move |index| self.get(index))
    }

    pub fn by_id(self, id: LoopId) -> Option<LoopRef<'a>> {
        self.get(*self.parts?.1.positions.get(&id)?)
    }

    pub fn around(self, block: BlockId) -> Option<LoopRef<'a>> {
        self.get(*self.parts?.0.innermost.get(&block)?)
    }

    /// The loops of which the block is a latch, innermost first.
    pub fn latched_by(self, block: BlockId) -> impl Iterator<Item = LoopRef<'a>> {
        self.around(block)
            .into_iter()
            .flat_map(LoopRef::outward)
            .filter(move |each| each.facts.latches.contains(&block))
    }

    pub fn headed_by(self, block: BlockId) -> Option<LoopRef<'a>> {
        self.around(block).filter(|each| each.facts.header == block)
    }
}

impl<'a> LoopRef<'a> {
    pub fn parent(self) -> Option<LoopRef<'a>> {
        self.nest.get(self.facts.parent? as usize)
    }

    /// This loop, and then the loops around it.
    pub fn outward(self) -> impl Iterator<Item = LoopRef<'a>> {
        std::iter::successors(Some(self), |each| each.parent())
    }

    pub fn contains(self, block: BlockId) -> bool {
        self.nest.around(block).is_some_and(|inner| self.encloses(inner))
    }

    /// True of the loop itself too. Both must be of one nest.
    pub fn encloses(self, inner: LoopRef<'a>) -> bool {
        inner.outward().any(|each| each.index == self.index)
    }

    /// At any depth.
    pub fn inner_loops(self) -> impl Iterator<Item = LoopRef<'a>> {
        // The list is in preorder, so a loop's inner loops follow it.
        let following = (self.index + 1..).map_while(move |index| self.nest.get(index));
        following.take_while(move |each| each.depth > self.depth)
    }

    /// Its inner loops' blocks too.
    pub fn all_blocks(self) -> impl Iterator<Item = BlockId> {
        [self].into_iter().chain(self.inner_loops()).flat_map(|each| each.facts.blocks.iter().copied())
    }
}
