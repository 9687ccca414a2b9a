use api::overview::{Line, Tally};
use model::{AnnotationId, Fate, Language};

use super::*;

fn place(step: u32, function: u32) -> Place {
    Place { step: StepId(step), function: Some(GlobalId(function)), ..Place::default() }
}

pub fn request(source: &str) -> TraceRequest {
    TraceRequest { source: source.into(), ..TraceRequest::default() }
}

/// Of a trace whose worst news is at step 7.
pub fn head(source: &str) -> Head {
    let run = Run {
        request: request(source),
        llvm: "22.1.0".into(),
        language: Language::Ir,
        passes: "default<O2>".into(),
        command: Vec::new(),
        opt_options: Vec::new(),
        notes: Vec::new(),
        run_lines: Vec::new(),
        failure: None,
    };
    Head {
        has_assembly: false,
        run,
        steps: 20,
        changed_steps: 9,
        functions: 2,
        annotations: 1,
        start: place(7, 0),
        whole_module: true,
        headlines: Vec::new(),
        more: 0,
        tally: Vec::new(),
        unwatched: String::new(),
    }
}

/// Answers the first waiting motion, as the server would.
fn arrive(state: &mut State, place: Place) {
    state.apply(Action::Moved(state.motion_serial, place));
}

pub fn finish_run(state: &mut State, trace: &str, head: Head) {
    state.apply(Action::Ran(trace.into()));
    state.apply(Action::Loaded(Rc::new(head)));
    arrive(state, state.place);
}

fn exploring() -> State {
    let mut state = State::default();
    state.apply(Action::Run(request("first")));
    finish_run(&mut state, "a", head("first"));
    state
}

#[test]
fn a_run_opens_at_its_worst_news() {
    let state = exploring();
    assert_eq!((state.trace.as_deref(), state.place), (Some("a"), place(7, 0)));
    assert!(state.is_settled());
}

#[test]
fn a_concealed_trace_opens_at_its_input() {
    let mut state = State::new(true);
    state.apply(Action::Open { trace: "a".into(), place: None });
    state.apply(Action::Loaded(Rc::new(head("first"))));
    assert_eq!(state.place.step, StepId(0));
}

#[test]
fn an_example_opens_at_what_it_claims() {
    let mut examples = gallery::SECTIONS.iter().flat_map(|(_, examples)| *examples);
    let example = examples.find(|example| matches!(example.claim, Claim::Fate(Fate::Merged))).unwrap();
    let mut head = head(example.source);
    head.headlines.push(Line { tag: "dropped".into(), place: place(7, 0), ..Line::default() });
    head.tally.push(Tally { fate: Fate::Merged, annotations: 1, place: place(3, 1) });
    let mut state = State::default();
    state.apply(Action::RunExample(example));
    finish_run(&mut state, "a", head);
    assert_eq!(state.place, place(3, 1));
}

#[test]
fn only_a_rerun_of_the_same_text_keeps_the_tab() {
    for (source, tab) in [("first", Tab::Ir), ("second", Tab::Cfg)] {
        let mut state = exploring();
        state.apply(Action::ShowTab(Tab::Ir));
        state.apply(Action::Run(request(source)));
        finish_run(&mut state, "b", head(source));
        assert_eq!(state.place.tab, tab);
    }
}

#[test]
fn keys_that_come_faster_than_answers_count_up_to_a_limit() {
    let mut state = exploring();
    for _ in 0..100 {
        state.apply(Action::Move(Motion::Change(true)));
    }
    let mut answers = 0;
    while !state.is_settled() {
        answers += 1;
        arrive(&mut state, place(7 + answers, 0));
    }
    assert_eq!(answers as usize, MAX_WAITING_MOTIONS);
    assert_eq!(state.repeatable_motion, Some(Motion::Change(true)));
}

#[test]
fn an_answer_that_a_click_overtook_is_ignored() {
    let mut state = exploring();
    state.apply(Action::Move(Motion::Change(true)));
    let overtaken = state.motion_serial;
    state.apply(Action::Go(place(2, 1)));
    state.apply(Action::GoToStep(StepId(3)));
    state.apply(Action::Moved(overtaken, place(8, 0)));
    assert_eq!((state.place, state.motions.len()), (place(2, 1), 1));
}

#[test]
fn what_is_chosen_while_a_motion_waits_stays() {
    let mut state = exploring();
    let selection = Some(Selection::Annotation(AnnotationId(4)));
    state.apply(Action::Move(Motion::Step(true)));
    state.apply(Action::Select(selection));
    state.apply(Action::ShowTab(Tab::Loops));
    arrive(&mut state, place(8, 1));
    assert_eq!(state.place, Place { selection, tab: Tab::Loops, ..place(8, 1) });
}

#[test]
fn a_cancelled_or_failed_run_leaves_the_trace_in_view() {
    for ending in [Action::Cancel, Action::RunFailed(Problem::default())] {
        let mut state = exploring();
        state.apply(Action::Run(request("second")));
        state.apply(ending);
        state.apply(Action::Ran("late".into()));
        assert_eq!((state.trace.as_deref(), state.place), (Some("a"), place(7, 0)));
    }
}

#[test]
fn a_comparison_has_the_earlier_trace_as_its_baseline() {
    let mut state = exploring();
    state.apply(Action::RunAndCompare(request("second")));
    finish_run(&mut state, "b", head("second"));
    assert_eq!((state.baseline.as_deref(), state.comparing), (Some("a"), true));
    state.apply(Action::Run(request("third")));
    finish_run(&mut state, "c", head("third"));
    assert_eq!((state.baseline, state.comparing), (None, false));
}

#[test]
fn a_pin_outlasts_clicks_but_not_a_new_address() {
    let mut state = exploring();
    state.apply(Action::SetBase(Some(StepId(2))));
    state.apply(Action::Go(place(9, 1)));
    assert_eq!(state.place, Place { base: Some(StepId(2)), ..place(9, 1) });
    state.apply(Action::Open { trace: "a".into(), place: Some(place(3, 0)) });
    assert_eq!(state.place.base, None);
}

#[test]
fn an_addresss_scope_outlasts_the_loading_of_its_trace() {
    let mut state = State::default();
    state.apply(Action::Open { trace: "a".into(), place: None });
    state.apply(Action::ShowWholeModule(false));
    state.apply(Action::Loaded(Rc::new(head("first"))));
    assert_eq!(state.unusual_scope(), Some("function"));
    state.apply(Action::Open { trace: "a".into(), place: None });
    assert_eq!((state.whole_module, state.unusual_scope()), (true, None));
}

#[test]
fn a_failed_motion_can_be_retried_and_the_next_one_clears_it() {
    let mut state = exploring();
    state.apply(Action::Run(request("second")));
    state.apply(Action::Move(Motion::End(true)));
    state.apply(Action::MotionFailed(Problem::default()));
    assert!(state.can_retry() && state.job.is_some());
    state.apply(Action::Retry);
    assert_eq!(state.motions, [Motion::End(true)]);

    state.apply(Action::MotionFailed(Problem::default()));
    state.apply(Action::Move(Motion::Change(false)));
    arrive(&mut state, place(6, 0));
    assert!(state.problem.is_none());
}

#[test]
fn a_trace_that_expired_in_view_is_run_again() {
    let mut state = exploring();
    state.apply(Action::Move(Motion::End(true)));
    state.apply(Action::MotionFailed(Problem { status: 404, ..Problem::default() }));
    state.apply(Action::Retry);
    assert_eq!(state.job.unwrap().request, TraceRequest { llvm: Some(22), ..request("first") });
}

#[test]
fn a_run_is_never_compared_with_itself() {
    let mut state = exploring();
    for _ in 0..2 {
        state.apply(Action::RunAndCompare(request("second")));
        finish_run(&mut state, "b", head("second"));
        assert_eq!(state.baseline.as_deref(), Some("a"));
    }
    assert!(state.problem.is_some() && !state.can_retry());
}
