//! The old accesses that a new one may stand for: those of its object, the nearest first.
//!
//! Each old access is listed three times, under its gap, its block and its function, so that a look-up costs the same
//! however many accesses of that object the step removed.

use ir::{Opcode, Operand};
use model::passes::Transform;
use model::{BlockId, InstId};

use super::{Lineage, MOST_CANDIDATES};
use crate::Map;
use crate::program::Placed;
use crate::program::job::Access;
use crate::step::Step;

pub struct Candidates<'a> {
    lists: Map<(Direction, Object, Reach), Vec<Candidate<'a>>>,
}

pub type Candidate<'a> = (&'a Placed, Access);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Direction {
    Read,
    Write,
}

/// Stack slots that a step splits or replaces count as one object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Object {
    Root(Operand),
    RemadeSlot,
    /// What an address that is based on `undef` or `poison` points into.
    Undefined,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reach {
    Gap(BlockId, Option<InstId>),
    Block(BlockId),
    Function,
}

impl<'a> Candidates<'a> {
    pub fn new(lineage: &mut Lineage, step: &Step, gone: &[Candidate<'a>]) -> Self {
        let mut lists: Map<_, Vec<_>> = Map::default();
        for &(old, access) in gone {
            let gap = Reach::Gap(old.block, lineage.places.old_gap(step, old));
            let mut reaches =
                vec![gap, Reach::Block(old.block), Reach::Block(lineage.current_block(old.block)), Reach::Function];
            reaches.dedup();
            for (direction, address) in directions(access) {
                for object in old_objects(lineage, step, address) {
                    for &reach in &reaches {
                        lists.entry((direction, object, reach)).or_default().push((old, access));
                    }
                }
            }
        }
        Candidates { lists }
    }

    /// One access can come up more than once.
    pub fn nearest(
        &self,
        lineage: &mut Lineage,
        step: &Step,
        new: &Placed,
        direction: Direction,
        objects: &[Object],
    ) -> Vec<Candidate<'a>> {
        let within = |reach| {
            objects.iter().filter_map(move |&object| self.lists.get(&(direction, object, reach))).flatten().copied()
        };
        let beside = within(Reach::Gap(new.block, lineage.places.new_gap(step, new))).take(MOST_CANDIDATES);
        // All remade slots look alike, so only the place tells their accesses apart.
        if objects == [Object::RemadeSlot] {
            return beside.collect();
        }
        let mut blocks = vec![new.block, lineage.places.host(new.block)];
        blocks.dedup();
        let near = blocks.into_iter().flat_map(|block| within(Reach::Block(block))).take(MOST_CANDIDATES);
        let far =
            within(Reach::Function).take(8 * MOST_CANDIDATES).filter(|(old, _)| !lineage.is_in_same_place(old, new));
        beside.chain(near).chain(far.take(MOST_CANDIDATES)).collect()
    }
}

/// In unreachable code, `sroa` rewrites a slot's accesses and then leaves them with `poison` for an address.
pub fn new_objects(step: &Step, address: Operand) -> Vec<Object> {
    let roots = step.after.underlying_objects(address);
    if roots.is_empty() {
        return vec![if step.pass.does(Transform::SplitStackSlots) { Object::RemadeSlot } else { Object::Undefined }];
    }
    roots.into_iter().map(|root| object_of(step, root)).collect()
}

pub fn directions(access: Access) -> impl Iterator<Item = (Direction, Operand)> {
    [Direction::Read, Direction::Write]
        .into_iter()
        .filter_map(move |direction| Some((direction, address(access, direction)?)))
}

pub fn address(access: Access, direction: Direction) -> Option<Operand> {
    match direction {
        Direction::Read => access.reads,
        Direction::Write => access.writes,
    }
}

fn old_objects(lineage: &Lineage, step: &Step, address: Operand) -> Vec<Object> {
    let mut objects = Vec::new();
    for root in step.before.underlying_objects(address) {
        let current = lineage.current(root);
        let roots =
            if current == root || is_slot(step, root) { vec![root] } else { step.after.underlying_objects(current) };
        for object in roots.into_iter().map(|root| object_of(step, root)) {
            if !objects.contains(&object) {
                objects.push(object);
            }
        }
    }
    if objects.is_empty() { vec![Object::Undefined] } else { objects }
}

fn object_of(step: &Step, root: Operand) -> Object {
    let is_remade = step.before.definition(root).is_some() != step.after.definition(root).is_some();
    if is_remade && is_slot(step, root) { Object::RemadeSlot } else { Object::Root(root) }
}

fn is_slot(step: &Step, root: Operand) -> bool {
    step.before
        .definition(root)
        .or(step.after.definition(root))
        .is_some_and(|slot| step.after.opcode(slot) == Opcode::Alloca)
}
