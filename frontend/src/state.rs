//! The one state of an explorer, the actions on it, and the hook that gives both to components.

use std::rc::Rc;

use model::overview::Head;
use model::place::{Place, Selection, Tab};
use model::run::{Run, TraceRequest};
use model::{GlobalId, StepId};
use yew::prelude::*;

use crate::api::Problem;

#[derive(Clone, Default)]
pub struct State {
    /// The id of the trace in view.
    pub trace: Option<AttrValue>,
    /// Absent until the trace has loaded. The explorer mounts no view before that.
    pub head: Option<Rc<Head>>,
    pub place: Place,
    /// Whether `place` has been checked against the trace and given a function.
    pub settled: bool,
    /// The trace that this one is compared with.
    pub baseline: Option<AttrValue>,
    /// The comparison is shown in place of the explorer.
    pub comparing: bool,
    /// The run in flight.
    pub job: Option<Rc<Job>>,
    /// Why the last run, or the opening of a trace, failed.
    pub problem: Option<Rc<Problem>>,
    /// A request that a view wants in the editor.
    pub to_edit: Option<Rc<TraceRequest>>,
    /// A lab is waiting for a prediction, so nothing may show what became of an annotation.
    pub concealed: bool,
}

pub struct Job {
    pub request: TraceRequest,
    /// The trace now in view becomes the baseline of the new one.
    pub compare: bool,
}

pub enum Action {
    /// A place with no function gets the one that its step or selection concerns.
    Go(Place),
    /// Keeps the selection and tab, and the function if the step changed it.
    GoToStep(StepId),
    ShowFunction(GlobalId),
    ShowTab(Tab),
    Select(Option<Selection>),
    /// Diffs against this step, or against the step before.
    SetBase(Option<StepId>),
    /// Runs a request and opens its trace.
    Run(TraceRequest),
    /// Runs a request, opens its trace and compares it with the one now in view.
    RunAndCompare(TraceRequest),
    Cancel,
    /// Opens the editor on a request, without running it.
    Edit(TraceRequest),
    /// Opens a trace, at its worst news if no place is given.
    Open {
        trace: AttrValue,
        place: Option<Place>,
    },
    SetBaseline(Option<AttrValue>),
    ShowComparison(bool),
    Conceal(bool),
    Fail(Problem),
    DismissProblem,
    /// The run in flight gave this trace.
    Ran(AttrValue),
    Loaded(Rc<Head>),
    Settle(Place),
}

/// The state as it was when a component rendered, and the way to change it.
#[derive(Clone)]
pub struct Store {
    state: Rc<State>,
    dispatch: Callback<Action>,
}

/// The store of the nearest [`crate::session::Session`].
#[hook]
pub fn use_store() -> Store {
    use_context().expect("this component is drawn inside a Session")
}

/// A new store, for a `Session` to provide.
#[hook]
pub fn use_new_store(concealed: bool) -> Store {
    let reducer = use_reducer(|| Current(Rc::new(State { concealed, ..State::default() })));
    let dispatcher = reducer.dispatcher();
    let dispatch = use_callback((), move |action, ()| dispatcher.dispatch(action));
    Store { state: reducer.0.clone(), dispatch }
}

impl Store {
    pub fn dispatch(&self, action: Action) {
        self.dispatch.emit(action);
    }

    /// An event handler that dispatches: `onclick={store.on(move || Action::GoToStep(step))}`.
    pub fn on<E: 'static>(&self, action: impl Fn() -> Action + 'static) -> Callback<E> {
        let dispatch = self.dispatch.clone();
        Callback::from(move |_| dispatch.emit(action()))
    }
}

impl State {
    /// What was run. `run.request` is the request to change and run again.
    pub fn run(&self) -> Option<&Run> {
        self.head.as_ref().map(|head| &head.run)
    }

    /// The URL of one of this trace's routes, such as `step` or `ir/12`.
    pub fn route(&self, rest: &str) -> Option<String> {
        self.trace.as_ref().map(|trace| format!("/page/traces/{trace}/{rest}"))
    }

    fn apply(&mut self, action: Action) {
        match action {
            Action::Go(place) => self.go(place, place.function.is_some()),
            Action::GoToStep(step) => self.go(Place { step, ..self.place }, false),
            Action::ShowFunction(function) => self.place.function = Some(function),
            Action::ShowTab(tab) => self.place.tab = tab,
            Action::Select(selection) => self.place.selection = selection,
            Action::SetBase(base) => self.place.base = base,
            Action::Run(request) => self.start(Job { request, compare: false }),
            Action::RunAndCompare(request) => self.start(Job { request, compare: true }),
            Action::Cancel => self.job = None,
            Action::Edit(request) => self.to_edit = Some(Rc::new(request)),
            Action::Open { trace, place } => self.open(trace, place),
            Action::SetBaseline(baseline) => self.baseline = baseline,
            Action::ShowComparison(shown) => self.comparing = shown,
            Action::Conceal(concealed) => self.concealed = concealed,
            Action::Fail(problem) => (self.job, self.problem) = (None, Some(Rc::new(problem))),
            Action::DismissProblem => self.problem = None,
            Action::Ran(trace) => {
                let compare = self.job.as_ref().is_some_and(|job| job.compare);
                let before = self.trace.clone().filter(|_| compare);
                self.open(trace, None);
                (self.comparing, self.baseline) = (before.is_some(), before);
            }
            Action::Loaded(head) => {
                if self.settled {
                    // The worst news would give a lab's answer away.
                    self.place = if self.concealed { Place::default() } else { head.start };
                    self.settled = !self.concealed;
                }
                self.head = Some(head);
            }
            Action::Settle(place) => self.go(place, true),
        }
    }

    fn go(&mut self, place: Place, settled: bool) {
        (self.place, self.settled) = (place, settled);
    }

    fn start(&mut self, job: Job) {
        (self.job, self.problem) = (Some(Rc::new(job)), None);
    }

    fn open(&mut self, trace: AttrValue, place: Option<Place>) {
        (self.job, self.problem, self.comparing) = (None, None, false);
        if self.trace.as_ref() != Some(&trace) || self.head.is_none() {
            (self.trace, self.head) = (Some(trace), None);
            self.go(place.unwrap_or_default(), place.is_none());
        } else if let Some(place) = place {
            self.go(place, place.function.is_some());
        }
    }
}

/// Gives [`Store`] a pointer to compare, since Yew's own handle always reads the newest state.
struct Current(Rc<State>);

impl Reducible for Current {
    type Action = Action;

    fn reduce(self: Rc<Self>, action: Action) -> Rc<Self> {
        let mut state = State::clone(&self.0);
        state.apply(action);
        Rc::new(Current(Rc::new(state)))
    }
}

impl std::ops::Deref for Store {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl PartialEq for Store {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.state, &other.state)
    }
}
