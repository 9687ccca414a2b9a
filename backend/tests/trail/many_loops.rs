//! The probe reuses what LLVM said of the loops that a step left alone, and asks only where the answer is not plain.

use std::fs;

use ir::TripCount;
use model::{BlockId, GlobalId, LoopChange, StepId, StepState};
use testkit::{corpus, shapes};
use trail::Trail;

use crate::trace;

const TRACK: &[&str] = &["--track", "trip-counts,blocks"];

#[test]
fn reused_facts_are_those_of_a_fresh_reading() {
    let folder = tempfile::tempdir().unwrap();
    let [source, input] = ["shape.c", "shape.ll"].map(|name| folder.path().join(name));
    for (program, stride) in [(shapes::loops(34), 11), (shapes::nest(34), 11), (shapes::loops(130), 97)] {
        fs::write(&source, program).unwrap();
        fs::write(&input, corpus::unoptimized_ir(&source, 22, "O2")).unwrap();
        let trail = trace(&input, 22, "default<O2>", TRACK);
        let steps = trail.outline().unwrap().steps.iter().enumerate();
        let on_loops = steps.filter(|(_, it)| it.state == StepState::Changed && matches!(it.unit, ir::Unit::Loop(..)));
        let on_loops: Vec<_> = on_loops.map(|(index, _)| StepId::after(index)).collect();
        assert!(on_loops.len() >= 34);
        for &step in on_loops.iter().step_by(stride) {
            fs::write(&input, trail.module_text(step).unwrap()).unwrap();
            let fresh = trace(&input, 22, "no-op-module", TRACK);
            assert_eq!(forms(&trail, step), forms(&fresh, StepId(0)), "at step {step}");
        }
    }
}

#[test]
fn among_very_many_loops_no_change_is_found_late() {
    let trail = trace_c(&shapes::loops(130), "default<O2>");
    let outline = trail.outline().unwrap();
    let changed = outline.steps.iter().enumerate().filter(|(_, step)| step.state == StepState::Changed);
    let passes: Vec<_> = changed.map(|(index, _)| outline.pass_name(StepId::after(index))).collect();
    assert_eq!(passes.iter().filter(|&&pass| pass == "loop-rotate").count(), 130);
    assert!(!passes.iter().any(|pass| matches!(*pass, "loop" | "loop-mssa")), "a change was found late");
}

#[test]
fn a_long_row_has_its_trip_counts_once_it_is_rotated() {
    let trail = trace_c(&shapes::loops(40), "function(sroa,simplifycfg,loop(loop-rotate))");
    let outline = trail.outline().unwrap();
    let tally = |step| {
        let state = trail.global_at(function(&trail), step).unwrap();
        assert!(state.loops.iter().all(|each| each.facts.counters.len() == 1), "at step {step}");
        let count = |is: fn(&TripCount) -> bool| state.loops.iter().filter(|each| is(&each.facts.trip_count)).count();
        (count(|it| matches!(it, TripCount::Known { .. })), count(|it| *it == TripCount::NotTracked))
    };
    let sroa = (0..outline.steps.len()).map(StepId::after).find(|&step| outline.pass_name(step) == "sroa").unwrap();
    assert_eq!(tally(sroa), (16, 24));
    assert_eq!(tally(trail.last_step().unwrap()), (40, 0));
}

#[test]
fn a_walk_over_a_constant_table_has_its_count() {
    let program = "static const int table[] = {3, 1, 4, 1, 5, 0};
        void g(int);
        void f(void) { for (const int *at = table; *at; at++) g(*at); }";
    let trail = trace_c(program, "function(sroa,simplifycfg)");
    let state = trail.global_at(function(&trail), trail.last_step().unwrap()).unwrap();
    assert_eq!(state.loops[0].facts.trip_count, TripCount::Known { template: "5".into(), min_max_terms: 0 });
}

#[test]
fn a_loop_that_keeps_all_its_facts_is_still_seen_to_be_unrolled() {
    let program = "void g(int); void f(void) { _Pragma(\"unroll 4\") for (int i = 0; i < 1024; i++) g(i); }";
    let plain = "void f(volatile int *a) { for (int i = 0; i < 4096; i++) a[i] = a[i] * 3 + i; }";
    for program in [program, plain] {
        let trail = trace_c(program, "default<O2>");
        let changes = trail.ledger().unwrap().loop_events.iter().map(|event| event.change);
        assert_eq!(changes.filter(|&change| change == LoopChange::Unrolled).count(), 1, "{program}");
    }
}

fn trace_c(program: &str, passes: &str) -> Trail {
    let source = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    fs::write(&source, program).unwrap();
    trace(source.path(), 22, passes, TRACK)
}

fn function(trail: &Trail) -> GlobalId {
    GlobalId::after(trail.outline().unwrap().globals.iter().position(|global| global.name == "f").unwrap())
}

/// Each loop's facts, with blocks by their place in the function, since ids differ between traces.
fn forms(trail: &Trail, step: StepId) -> Vec<String> {
    let state = trail.global_at(function(trail), step).unwrap();
    let places = |blocks: &[BlockId]| {
        let is_listed = |&at: &usize| blocks.contains(&state.blocks[at].id);
        (0..state.blocks.len()).filter(is_listed).collect::<Vec<_>>()
    };
    let form = |it: &ir::Loop| {
        let lists = [&[it.header], &it.blocks[..], &it.latches, &it.exiting, &it.exits, it.preheader.as_slice()];
        let guard = state.blocks.iter().position(|block| it.guard.is_some_and(|id| block.instructions.contains(&id)));
        let marks = [it.id_node.is_some(), it.simplified, it.rotated, it.parallel];
        let count = match it.trip_count {
            TripCount::Known { min_max_terms, .. } => format!("with {min_max_terms} terms"),
            ref other => format!("{other:?}"),
        };
        format!("{:?} {:?} {guard:?} {marks:?} {count} {}", it.parent, lists.map(places), it.counters.len())
    };
    // A loop pass keeps its loops in an order of its own.
    let mut forms: Vec<_> = state.loops.iter().map(|each| form(&each.facts)).collect();
    forms.sort();
    forms
}
