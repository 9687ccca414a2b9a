//! A trail from a stranger can be well formed and still make no sense. No view may panic on it.

use api::place::Selection;
use api::step_view::{Detail, IrOptions, Query, View};
use model::ledger::{Conclusions, Ledger, Revision, StepRecord};
use model::{AnnotationId, BlockId, InstId, LoopId};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::Value;
use trail::{Trail, Writer};

use crate::answers::trace;

fn numbers<'v>(value: &'v mut Value, found: &mut Vec<&'v mut Value>) {
    match value {
        Value::Number(_) => found.push(value),
        Value::Array(items) => items.iter_mut().for_each(|item| numbers(item, found)),
        Value::Object(fields) => fields.values_mut().for_each(|field| numbers(field, found)),
        _ => {}
    }
}

#[test]
fn ids_that_name_the_wrong_thing_cause_no_panic() {
    let (source, _) = crate::case("findings/split-loop-unrolled-twice");
    let sound = trace((source, "loop(loop-rotate),loop-unroll"));
    let (trail, function) = (&sound.trail, sound.query.function.unwrap());
    let revisions = trail.revisions(function).unwrap();
    let parts = serde_json::to_value((&*revisions, trail.ledger().unwrap(), trail.tables().unwrap())).unwrap();
    let answered = std::cell::Cell::new(0);

    let config =
        ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let edits = prop::collection::vec((any::<Index>(), prop_oneof![4 => 0..12u32, 1 => Just(u32::MAX)]), 1..12);
    let outcome =
        TestRunner::new(config).run(&(edits, any::<Index>(), 0..4usize, 0..6u32), |(edits, step, kind, id)| {
            let mut parts = parts.clone();
            let mut places = Vec::new();
            numbers(&mut parts, &mut places);
            for (place, number) in edits {
                **place.get_mut(&mut places) = number.into();
            }
            let (damaged, ledger, tables): (Vec<Revision>, Ledger, _) = serde_json::from_value(parts).unwrap();
            let mut writer = Writer::new();
            for revision in damaged {
                writer.add(StepRecord { step: revision.step, revisions: vec![revision], ..StepRecord::default() });
            }
            let conclusions = Conclusions { tables, outline: trail.outline().unwrap().clone(), ledger };
            let damaged = Trail::open(writer.finish(trail.run(), &[], conclusions)).unwrap();

            let selection = [
                Selection::Annotation(AnnotationId(id)),
                Selection::Loop(LoopId(id)),
                Selection::Block(BlockId(id)),
                Selection::Instruction(InstId(id)),
            ][kind];
            let views = [
                View::Cfg(api::step_view::CfgOptions {
                    detail: Detail::Code,
                    overlay: true,
                    collapsed: Vec::new(),
                    ..Default::default()
                }),
                View::Cfg(api::step_view::CfgOptions {
                    detail: Detail::Annotations,
                    overlay: false,
                    collapsed: vec![LoopId(id)],
                    ..Default::default()
                }),
                View::Loops,
                View::Metadata { unchanged: true, limit: 40, screen: None },
                View::Ir(IrOptions::default()),
            ];
            for view in views {
                let query =
                    Query { step: step.get(&revisions).step, selection: Some(selection), view, ..sound.query.clone() };
                answered.set(answered.get() + usize::from(views::step_view::answer(&damaged, &query).is_ok()));
            }
            Ok(())
        });
    outcome.unwrap();
    assert!(answered.get() > 100, "only {} answers got past the reader", answered.get());
}
