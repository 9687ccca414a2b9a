//! The one state of an explorer, the actions on it, and its reducer. This crate knows no browser and makes no request.

pub mod drafts;
pub mod editor;
pub mod settings;
#[cfg(test)]
mod tests;
pub mod words;

use std::rc::Rc;

use api::Problem;
use api::overview::{Head, Motion};
use api::place::{Place, Selection, Tab};
use gallery::{Claim, Example};
use model::run::{Run, TraceRequest};
use model::verdict::Outcome;
use model::{GlobalId, StepId, Track};

/// A key that is held down must not run on long after it is let go.
const MAX_WAITING_MOTIONS: usize = 12;

pub type TraceId = Rc<str>;

#[derive(Clone, Default)]
pub struct State {
    /// The id of the trace in view.
    pub trace: Option<TraceId>,
    /// Absent until the trace has loaded. The explorer mounts no view before that.
    pub head: Option<Rc<Head>>,
    pub place: Place,
    /// Motions that the server has yet to turn into places. The first is being asked about.
    pub motions: Vec<Motion>,
    /// Changes whenever the first motion does, so that an overtaken answer can be told apart.
    pub motion_serial: u32,
    /// The motion that led here, if it is one that people repeat.
    pub repeatable_motion: Option<Motion>,
    /// Counts the actions that a view may need to show. A motion is not one until it has led somewhere.
    pub revision: u32,
    /// The steps, the trail and the keys cover every function, not only the one in view.
    pub whole_module: bool,
    /// What the user or the address said of that. Otherwise the trace's size decides.
    chosen_scope: Option<bool>,
    /// Words that the listed steps hold. Next and Previous keep to those steps.
    pub step_filter: String,
    /// Where to go once the trace has loaded, if no place was given.
    landing: Option<Landing>,
    /// The trace that this one is compared with.
    pub baseline: Option<TraceId>,
    /// The comparison is shown in place of the explorer.
    pub comparing: bool,
    /// The run in flight.
    pub job: Option<Rc<Job>>,
    /// The run that gave the trace in view, if the page made it.
    pub ran: Option<Rc<Job>>,
    /// Why the last run, motion or opening of a trace failed.
    pub problem: Option<Rc<Problem>>,
    /// What to do again after that problem.
    failed: Option<Failed>,
    /// A request that a view wants in the editor.
    pub to_edit: Option<Rc<TraceRequest>>,
    /// A lab is waiting for a prediction, so nothing may show what became of an annotation.
    pub concealed: bool,
}

pub struct Job {
    pub request: TraceRequest,
    /// The trace now in view becomes the baseline of the new one.
    compare: bool,
    landing: Landing,
}

#[derive(Clone)]
enum Failed {
    Run(Rc<Job>),
    Motion(Motion),
    Loading,
}

#[derive(Clone, Copy)]
enum Landing {
    /// At the worst news, in this tab if one is given.
    Start(Option<Tab>),
    Claim(Claim),
}

pub enum Action {
    /// Keeps the pin. A place with no function gets the one that its step or selection concerns.
    Go(Place),
    /// Keeps the selection and tab, and the function if the step changed it.
    GoToStep(StepId),
    Move(Motion),
    ShowWholeModule(bool),
    FilterSteps(String),
    ShowTab(Tab),
    Select(Option<Selection>),
    /// Diffs against this step, or against the step before.
    SetBase(Option<StepId>),
    /// Runs a request and opens its trace.
    Run(TraceRequest),
    /// Runs a request, opens its trace and compares it with the one now in view.
    RunAndCompare(TraceRequest),
    RunExample(&'static Example),
    Cancel,
    /// Opens the editor on a request, without running it.
    Edit(TraceRequest),
    /// Opens a trace, at its worst news if no place is given.
    Open {
        trace: TraceId,
        place: Option<Place>,
    },
    SetBaseline(Option<TraceId>),
    ShowComparison(bool),
    Conceal(bool),
    /// Something failed that cannot be asked for again as it was.
    Fail(Problem),
    RunFailed(Problem),
    MotionFailed(Problem),
    LoadingFailed(Problem),
    Retry,
    DismissProblem,
    /// The run in flight gave this trace.
    Ran(TraceId),
    Loaded(Rc<Head>),
    /// The motion with this serial led here.
    Moved(u32, Place),
}

impl State {
    pub fn new(concealed: bool) -> Self {
        State { concealed, ..State::default() }
    }

    /// What was run. `run.request` is the request to change and run again.
    pub fn run(&self) -> Option<&Run> {
        self.head.as_ref().map(|head| &head.run)
    }

    /// The URL of one of this trace's routes, such as `step` or `ir/12`.
    pub fn route(&self, rest: &str) -> Option<String> {
        self.trace.as_ref().map(|trace| format!("/page/traces/{trace}/{rest}"))
    }

    /// The function that the steps and the trail keep to.
    pub fn scope(&self) -> Option<GlobalId> {
        self.place.function.filter(|_| !self.whole_module)
    }

    /// Whether all that was asked for has arrived.
    pub fn is_settled(&self) -> bool {
        self.head.is_some() && self.motions.is_empty() && self.job.is_none()
    }

    /// The scope, if an address must say it because the trace would not open with it.
    pub fn unusual_scope(&self) -> Option<&'static str> {
        let is_unusual = self.head.as_ref()?.whole_module != self.whole_module;
        is_unusual.then_some(if self.whole_module { "module" } else { "function" })
    }

    pub fn failed_job(&self) -> Option<&Job> {
        if let Some(Failed::Run(job)) = &self.failed { Some(job) } else { None }
    }

    /// Whether asking again could end otherwise. Bad input would only be refused again.
    pub fn can_retry(&self) -> bool {
        let is_passing = self.problem.as_ref().is_some_and(|problem| problem.may_pass());
        self.failed.is_some() && is_passing || self.has_expired() && self.run().is_some()
    }

    /// The server no longer has the trace that was to be shown.
    pub fn has_expired(&self) -> bool {
        let is_missing = self.problem.as_ref().is_some_and(|problem| problem.status == 404);
        is_missing && matches!(self.failed, Some(Failed::Loading | Failed::Motion(_)))
    }

    /// The state once a motion has led to a place.
    pub fn moved(&self, Place { step, function, .. }: Place) -> State {
        State { place: Place { step, function, ..self.place }, ..self.clone() }
    }

    pub fn apply(&mut self, action: Action) {
        self.revision += u32::from(!matches!(action, Action::GoToStep(_) | Action::Move(_)));
        match action {
            Action::Go(place) => {
                self.forget_failed_motion();
                self.go(Place { base: self.place.base, ..place }, place.function.is_none());
            }
            Action::GoToStep(step) => self.queue(Motion::To(step)),
            Action::Move(motion) => self.queue(motion),
            Action::ShowWholeModule(whole) => (self.whole_module, self.chosen_scope) = (whole, Some(whole)),
            Action::FilterSteps(text) => self.step_filter = text,
            Action::ShowTab(tab) => self.place.tab = tab,
            Action::Select(selection) => self.place.selection = selection,
            Action::SetBase(base) => self.place.base = base,
            Action::Run(request) => self.start(request, false, None),
            Action::RunAndCompare(request) => self.start(request, true, None),
            Action::RunExample(example) => self.start(example.request(), false, Some(example.claim)),
            Action::Cancel => self.job = None,
            Action::Edit(request) => self.to_edit = Some(Rc::new(request)),
            Action::Open { trace, place } => self.open(trace, place, Landing::Start(None)),
            Action::SetBaseline(baseline) => {
                self.baseline = baseline.filter(|other| Some(other) != self.trace.as_ref())
            }
            Action::ShowComparison(shown) => self.comparing = shown,
            Action::Conceal(concealed) => self.concealed = concealed,
            Action::Fail(problem) => self.fail(problem, None),
            Action::RunFailed(problem) => {
                let job = self.job.take();
                self.fail(problem, job.map(Failed::Run));
            }
            Action::MotionFailed(problem) => {
                let motion = std::mem::take(&mut self.motions).first().copied();
                self.fail(problem, motion.map(Failed::Motion));
            }
            Action::LoadingFailed(problem) => self.fail(problem, Some(Failed::Loading)),
            Action::Retry => self.retry(),
            Action::DismissProblem => (self.problem, self.failed) = (None, None),
            Action::Ran(trace) => self.finish_run(trace),
            Action::Loaded(head) => {
                (self.whole_module, self.head) = (self.chosen_scope.unwrap_or(head.whole_module), Some(head));
                self.land();
            }
            Action::Moved(serial, place) => {
                if serial == self.motion_serial && !self.motions.is_empty() {
                    self.forget_failed_motion();
                    self.place = self.moved(place).place;
                    if self.motions[0] == Motion::Stay {
                        self.place.base = self.place.base.min(place.base);
                    }
                    let is_repeatable =
                        |motion: &Motion| matches!(motion, Motion::Step(_) | Motion::Change(_) | Motion::Event(_));
                    self.repeatable_motion = Some(self.motions.remove(0)).filter(is_repeatable);
                    self.motion_serial += 1;
                }
            }
        }
    }

    fn fail(&mut self, problem: Problem, failed: Option<Failed>) {
        (self.problem, self.failed) = (Some(Rc::new(problem)), failed);
    }

    fn retry(&mut self) {
        if let Some(run) = self.run().filter(|_| self.has_expired()) {
            return self.start(TraceRequest { llvm: run.major_version(), ..run.request.clone() }, false, None);
        }
        self.problem = None;
        match self.failed.take() {
            Some(Failed::Run(job)) => self.job = Some(job),
            Some(Failed::Motion(motion)) => self.queue(motion),
            // A trace that has no head and no problem is loaded.
            Some(Failed::Loading) | None => {}
        }
    }

    fn forget_failed_motion(&mut self) {
        if matches!(self.failed, Some(Failed::Motion(_))) {
            (self.problem, self.failed) = (None, None);
        }
    }

    fn finish_run(&mut self, trace: TraceId) {
        let Some(job) = self.job.take() else { return };
        let is_same_trace = self.trace.as_ref() == Some(&trace);
        if job.compare && is_same_trace {
            // A run is never compared with itself. The comparison that was there stays.
            let detail =
                "That gives the run that is in view already. Change a setting or the input to compare it with another.";
            return self.fail(Problem { detail: detail.into(), ..Problem::default() }, None);
        }
        let baseline = self.trace.clone().filter(|_| job.compare);
        self.open(trace, None, job.landing);
        (self.comparing, self.baseline, self.ran) = (baseline.is_some(), baseline, Some(job));
    }

    fn go(&mut self, place: Place, needs_checking: bool) {
        (self.place, self.motions) = (place, needs_checking.then_some(Motion::Stay).into_iter().collect());
        (self.repeatable_motion, self.motion_serial) = (None, self.motion_serial + 1);
    }

    fn queue(&mut self, motion: Motion) {
        self.motion_serial += u32::from(self.motions.is_empty());
        if self.motions.len() < MAX_WAITING_MOTIONS {
            self.motions.push(motion);
        }
    }

    fn start(&mut self, request: TraceRequest, compare: bool, claim: Option<Claim>) {
        let is_rerun = self.run().is_some_and(|run| run.request.source == request.source);
        let landing = claim.map_or(Landing::Start(is_rerun.then_some(self.place.tab)), Landing::Claim);
        (self.job, self.problem, self.failed) = (Some(Rc::new(Job { request, compare, landing })), None, None);
    }

    fn open(&mut self, trace: TraceId, place: Option<Place>, landing: Landing) {
        (self.job, self.problem, self.comparing) = (None, None, false);
        (self.ran, self.failed, self.chosen_scope) = (None, None, None);
        if self.trace.as_ref() != Some(&trace) {
            (self.trace, self.head, self.step_filter) = (Some(trace), None, String::new());
        }
        self.whole_module = self.head.as_ref().is_some_and(|head| head.whole_module);
        self.go(place.unwrap_or_default(), true);
        self.landing = place.is_none().then_some(landing);
        self.land();
    }

    fn land(&mut self) {
        let Some(head) = self.head.clone() else { return };
        // The worst news would give a lab's answer away.
        let place = match self.landing.take().filter(|_| !self.concealed) {
            None => return,
            Some(Landing::Start(tab)) => Place { tab: tab.unwrap_or(head.start.tab), ..head.start },
            Some(Landing::Claim(claim)) => {
                let headline = head.headlines.iter().find(|line| line.tag == claim.as_str()).map(|line| line.place);
                let tally =
                    head.tally.iter().find(|tally| tally.fate.as_str() == claim.as_str()).map(|tally| tally.place);
                let place = headline.or(tally).unwrap_or(head.start);
                let is_told_in_source = match claim {
                    Claim::Verdict(outcome) => outcome != Outcome::Lost,
                    Claim::Tracked(class, _) => class == Track::Variables,
                    Claim::Fate(_) | Claim::Finding(_) => false,
                };
                Place { tab: if is_told_in_source { Tab::Source } else { place.tab }, ..place }
            }
        };
        self.go(place, true);
    }
}
