//! Replayed deltas against a plain copy of each function at each step.

use ir::{Block, Global, GlobalDelta, GlobalKind, Instruction, Loop, Tables, TripCount};
use model::ledger::{Revision, StepRecord};
use model::{BlockId, GlobalId, InstId, ShapeId, StepId};
use passtrail_trail::container::{Container, Stream};
use passtrail_trail::{Error, Trail};
use proptest::prelude::*;

use crate::{seeded, write};

/// Blocks, each with its instructions. Empty if the function does not exist.
type Body = Vec<(BlockId, Vec<Instruction>)>;

pub fn header(name: &str, template: &str) -> Global {
    Global {
        kind: GlobalKind::Definition,
        name: name.into(),
        template: template.into(),
        comdat: None,
        arguments: Vec::new(),
        metadata: Vec::new(),
        attributes: Vec::new(),
        intrinsic: None,
        returns_void: true,
    }
}

pub fn instruction(id: u32, name: &str, shape: u32) -> Instruction {
    Instruction {
        id: InstId(id),
        name: name.into(),
        shape: ShapeId(shape),
        operands: Vec::new(),
        location: None,
        metadata: Vec::new(),
        records: Vec::new(),
        offset: None,
    }
}

pub fn delta(id: GlobalId, old: &Body, new: &Body) -> GlobalDelta {
    if new.is_empty() {
        return GlobalDelta { id, deleted: true, ..GlobalDelta::default() };
    }
    let all = |body: &Body| body.iter().flat_map(|(_, list)| list.clone()).collect::<Vec<_>>();
    let blocks = |body: &Body| {
        let block = |(id, list): &(BlockId, Vec<Instruction>)| {
            let instructions = list.iter().map(|instruction| instruction.id).collect();
            Block { id: *id, name: String::new(), instructions, successors: Vec::new() }
        };
        body.iter().map(block).collect::<Vec<_>>()
    };
    let order = |body: &Body| body.iter().map(|(id, _)| *id).collect::<Vec<_>>();
    GlobalDelta {
        id,
        deleted: false,
        header: old.is_empty().then(|| header(&format!("f{id}"), "")),
        instructions: all(new).into_iter().filter(|it| !all(old).contains(it)).map(Into::into).collect(),
        removed: all(old).iter().map(|it| it.id).filter(|&id| all(new).iter().all(|it| it.id != id)).collect(),
        blocks: blocks(new).into_iter().filter(|block| !blocks(old).contains(block)).collect(),
        order: Some(order(new)).filter(|new| *new != order(old)),
        loops: None,
    }
}

pub fn record(step: usize, delta: GlobalDelta) -> StepRecord {
    let step = StepId::after(step);
    StepRecord { step, revisions: vec![Revision { step, delta, ..Revision::default() }], ..StepRecord::default() }
}

/// Few ids and shapes, so that one body after another keeps, changes, moves and removes things.
fn body() -> impl Strategy<Value = Body> {
    let order = prop::sample::subsequence(vec![0, 1, 2, 3], 0..=4).prop_shuffle();
    (order, prop::collection::vec((0..5u32, 0..2u32), 8)).prop_map(|(order, homes)| {
        let of = |block| homes.iter().zip(0..).filter(move |((home, _), _)| *home == block);
        let list = |block| of(block).map(|((_, shape), id)| instruction(id, "", *shape)).collect();
        order.into_iter().map(|block| (BlockId(block), list(block))).collect()
    })
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn each_step_reads_back_as_it_was(changes in prop::collection::vec((0..3usize, body()), 1..25)) {
        let (mut bodies, mut history, mut records) = (vec![Body::new(); 3], Vec::new(), Vec::new());
        for (global, body) in changes {
            records.push(record(records.len(), delta(GlobalId::after(global), &bodies[global], &body)));
            bodies[global] = body;
            history.push(bodies.clone());
        }
        let file = write(Tables::default(), &records);
        prop_assert_eq!(&file, &write(Tables::default(), &records));

        let trail = Trail::open(file).unwrap();
        for (step, bodies) in history.iter().enumerate().rev() {
            let module = trail.module_at(StepId::after(step)).unwrap();
            for (global, body) in bodies.iter().enumerate() {
                let state = trail.global_at(GlobalId::after(global), StepId::after(step)).unwrap();
                let read = state.blocks.iter().map(|block| (block.id, state.instructions_of(block).cloned().collect()));
                prop_assert_eq!(&read.collect::<Body>(), body);
                prop_assert_eq!(module.globals.iter().filter(|&&id| id == state.id).count(), usize::from(state.exists()));
                prop_assert_eq!(state.exists(), !body.is_empty());
            }
        }
    }
}

/// Large enough that the writer compresses as it goes, and finishes on two threads.
#[test]
fn in_a_long_trace_one_function_is_read_without_the_others() {
    let name = |step: usize| format!("{step:08}").repeat(4000);
    let records: Vec<_> = (0..400)
        .map(|step| {
            let body = vec![(BlockId(0), vec![instruction(0, &name(step), 0)])];
            record(step, delta(GlobalId::after(step % 4), &Body::new(), &body))
        })
        .collect();
    let mut file = write(Tables::default(), &records);
    assert!(file == write(Tables::default(), &records));

    let container = Container::open(file.as_slice().into()).unwrap();
    assert_eq!(container.streams().filter(|stream| matches!(stream, Stream::Global(_))).count(), 4);
    let name_at = |trail: &Trail, step: usize| {
        let state = trail.global_at(GlobalId::after(step % 4), StepId::after(step))?;
        Ok::<_, Error>(state.instructions[&InstId(0)].name.clone())
    };
    let sound = Trail::open(file.clone()).unwrap();
    assert!((0..400).all(|step| name_at(&sound, step) == Ok(name(step))));

    let last_checksum = file.iter().rposition(|&byte| byte != 0).unwrap();
    file[last_checksum] ^= 1;
    let damaged = Trail::open(file).unwrap();
    assert_eq!(name_at(&damaged, 200), Ok(name(200)));
    assert!(name_at(&damaged, 203).unwrap_err().to_string().contains("checksum"));
    assert!(damaged.verify().is_err());
}

#[test]
fn a_loop_cannot_be_its_own_ancestor() {
    let own_parent = Loop {
        header: BlockId(0),
        parent: Some(0),
        blocks: vec![BlockId(0)],
        latches: Vec::new(),
        exiting: Vec::new(),
        exits: Vec::new(),
        preheader: None,
        id_node: None,
        simplified: false,
        rotated: false,
        parallel: false,
        unmarked_accesses: Vec::new(),
        guard: None,
        trip_count: TripCount::NotTracked,
        counters: Vec::new(),
    };
    let plain = delta(GlobalId(0), &Body::new(), &vec![(BlockId(0), Vec::new())]);
    let file = write(Tables::default(), &[record(0, GlobalDelta { loops: Some(vec![own_parent.into()]), ..plain })]);
    let error = Trail::open(file).unwrap().global_at(GlobalId(0), StepId(0)).unwrap_err();
    assert_eq!(error, Error::damaged("in global 0 at step 0, a loop comes before its parent"));
}
