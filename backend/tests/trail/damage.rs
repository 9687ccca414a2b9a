//! A trail may come from a stranger. Whatever is done to one, reading it gives an answer or an error.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use api::overview::{self, Grouping, Motion, Page, StepsQuery, TrailQuery};
use api::place::{Place, Selection};
use api::step_view::{self, Detail, IrOptions, View};
use api::whatif::Sides;
use model::{AnnotationId, BlockId, GlobalId, InstId, LoopId, StepId};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use testkit::in_checkout;
use trail::Trail;
use trail::container::{Builder, Container, Stream};
use views::overview::Overview;
use whatif::compare::Bounds;

use crate::trace;

/// `PASSTRAIL_FUZZ=N` tries N damaged trails of each kind in place of this many.
const ROUNDS: u64 = 300;

#[test]
fn damaged_bytes_are_refused_or_harmless() {
    let sound = samples().remove(0);
    let report = trail::report::report(&sound).unwrap();
    for round in 0..rounds() {
        let mut bytes = sound.bytes().to_vec();
        mutate(&mut bytes, &mut random(round));
        if let Ok(trail) = Trail::open(bytes)
            && trail.verify().is_ok()
        {
            assert_eq!(trail::report::report(&trail).unwrap(), report, "round {round}");
        }
    }
}

#[test]
fn damage_behind_valid_checksums_causes_no_panic() {
    let samples = samples();
    let (mut readable, mut panics) = (0, Vec::new());
    for round in 0..rounds() {
        let (sound, mut random) = (&samples[round as usize % samples.len()], random(round));
        let Ok(trail) = Trail::open(with_damaged_stream(sound, &mut random)) else { continue };
        readable += u64::from(trail.verify().is_ok());
        if catch_unwind(AssertUnwindSafe(|| read_every_way(&Arc::new(trail), sound, &mut random))).is_err() {
            panics.push(round);
        }
    }
    assert_eq!(panics, [0; 0], "these rounds panicked");
    assert!(readable > rounds() / 4, "only {readable} damaged trails got past the decoder");
}

fn samples() -> Vec<Trail> {
    let sample = |input: &str, passes: &str, options: &[&str]| {
        let options = [&["--track", "attributes,dbg,trip-counts,blocks"], options].concat();
        trace(&in_checkout("fixtures/cases").join(input), 22, passes, &options)
    };
    vec![
        sample(
            "findings/split-loop-unrolled-twice/input.ll",
            "loop-simplify,loop-unroll",
            &["--rule", "llvm.*:split=inner"],
        ),
        sample(
            "fates/inline-clones-loop/input.ll",
            "cgscc(inline),function(loop-mssa(loop-rotate,licm),simplifycfg)",
            &[],
        ),
        sample("source/c-nounroll-lost-to-switch/input.c", "default<O2>", &[]),
    ]
}

fn rounds() -> u64 {
    std::env::var("PASSTRAIL_FUZZ").map_or(ROUNDS, |rounds| rounds.parse().expect("a number"))
}

fn random(round: u64) -> TestRng {
    TestRng::from_seed(RngAlgorithm::ChaCha, &round.to_le_bytes().repeat(4))
}

/// Mostly one small number for another, which leaves postcard readable and its ids wrong.
fn mutate(bytes: &mut Vec<u8>, random: &mut TestRng) {
    for _ in 0..random.random_range(1..4) {
        let (at, other) = (random.random_range(0..bytes.len()), random.random_range(0..bytes.len()));
        match random.random_range(0..10) {
            0..3 => bytes[at] = random.random_range(0..4),
            3..5 => bytes[at] = bytes[at].wrapping_add(1),
            5 => bytes[at] = bytes[other],
            6 => bytes[at] = random.random(),
            7 => bytes[at] = 100,
            8 => drop(bytes.splice(at..=at, [0xff, 0xff, 0xff, 0xff, 0x0f])),
            _ => bytes.insert(at, bytes[other]),
        }
    }
}

fn with_damaged_stream(sound: &Trail, random: &mut TestRng) -> Vec<u8> {
    let container = Container::open(sound.bytes().clone()).unwrap();
    let mut streams: Vec<_> = container.streams().map(|stream| (stream, container.read(stream).unwrap())).collect();
    // Functions and the ledger are where most ids are, so they get more turns.
    let turns = |stream| if matches!(stream, Stream::Global(_) | Stream::Ledger) { 3 } else { 1 };
    let choices: Vec<_> = (0..streams.len()).flat_map(|index| vec![index; turns(streams[index].0)]).collect();
    mutate(&mut streams[choices[random.random_range(0..choices.len())]].1, random);
    let mut builder = Builder::default();
    builder.add(streams);
    builder.finish()
}

fn read_every_way(trail: &Arc<Trail>, sound: &Trail, random: &mut TestRng) {
    _ = trail::report::report(trail);
    _ = whatif::check::warnings(trail, &Default::default());
    _ = whatif::compare::compare(Sides { left: sound, right: trail }, Bounds::PAGE);
    _ = whatif::compare::compare(Sides { left: trail, right: sound }, Bounds::PAGE);
    let whole = Overview::new(trail.clone());
    _ = whole.answer(&overview::Query::Head);

    let steps = sound.outline().unwrap().steps.iter().zip(0..);
    let changes: Vec<_> = steps.flat_map(|(step, at)| step.changed.iter().map(move |&id| (StepId(at), id))).collect();
    for _ in 0..3 {
        let (step, function) = changes[random.random_range(0..changes.len())];
        let id = random.random_range(0..6);
        let selections = [
            None,
            Some(Selection::Annotation(AnnotationId(id))),
            Some(Selection::Loop(LoopId(id))),
            Some(Selection::Block(BlockId(id))),
            Some(Selection::Instruction(InstId(3 * id))),
        ];
        let selection = selections[random.random_range(0..selections.len())];
        let base = random.random::<bool>().then_some(StepId(0));
        let place = Place { step, base, function: Some(function), selection, ..Place::default() };
        _ = whatif::resume::resume(trail, step);
        for query in overview_queries(place, random.random::<bool>().then_some(function), random) {
            _ = whole.answer(&query);
        }
        for view in step_views(random) {
            let query = step_view::Query { function: Some(function), step, base, selection, concealed: false, view };
            _ = views::step_view::answer(trail, &query);
        }
    }
}

fn overview_queries(place: Place, scope: Option<GlobalId>, random: &mut TestRng) -> Vec<overview::Query> {
    use overview::Query;
    let (page, selection, forwards) = (Page { from: 0, count: 50 }, place.selection, random.random());
    let grouping = [Grouping::Key, Grouping::Function, Grouping::Loop, Grouping::Fate][random.random_range(0..4)];
    let motions = [
        Motion::Stay,
        Motion::Step(forwards),
        Motion::Change(forwards),
        Motion::Event(forwards),
        Motion::End(forwards),
    ];
    let mut queries = vec![
        Query::Steps(StepsQuery { scope, all: forwards, current: place.step, selection, page, ..Default::default() }),
        Query::Trail(TrailQuery { scope, grouping, selection, width: 800, page, ..Default::default() }),
        Query::Chart { scope },
        Query::Inspect(place),
        Query::Search { text: "l".into(), place },
        Query::Source { place, page },
    ];
    queries.extend(motions.map(|motion| Query::Seek { place, motion, scope, filter: String::new() }));
    queries
}

fn step_views(random: &mut TestRng) -> [View; 5] {
    let detail = [Detail::Names, Detail::Annotations, Detail::Code][random.random_range(0..3)];
    [
        View::Cfg(api::step_view::CfgOptions {
            detail,
            overlay: random.random(),
            collapsed: vec![LoopId(random.random_range(0..5))],
            ..Default::default()
        }),
        View::Loops,
        View::Metadata { unchanged: true, limit: 100, screen: None },
        View::Ir(IrOptions { split: random.random(), columns: 60, ..Default::default() }),
        View::Remarks { all_steps: random.random() },
    ]
}
