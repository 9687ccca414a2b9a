//! Provides a store, and makes the requests that its state calls for.

use std::cell::Cell;
use std::pin::pin;
use std::rc::Rc;

use api::overview::{Head, Motion, Query};
use api::place::Place;
use api::{Progress, RunStatus};
use futures_util::FutureExt;
use futures_util::future::select;
use gloo_timers::future::TimeoutFuture;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::fetch::{Call, Problem, Task, parse_any};
use crate::state::{Action, Job, State, Store, use_new_store};
use crate::ui::{button, counted};

/// How long a motion waits for the views' answers. After that, each view follows when its own has come.
const PATIENCE_MS: u32 = 120;
/// Reading ahead leaves the browser this long to draw the step in view.
const DRAWING_MS: u32 = 30;

#[derive(PartialEq, Properties)]
pub struct Props {
    /// Whether it starts with the answers hidden.
    #[prop_or_default]
    pub concealed: bool,
    pub children: Html,
}

#[component]
pub fn Session(props: &Props) -> Html {
    let store = use_new_store(props.concealed);
    let progress = use_state(|| None);

    // A trace that failed to load is tried again when it is opened again, which clears the problem.
    let unloaded =
        store.trace.clone().filter(|_| store.head.is_none() && store.problem.is_none() && store.job.is_none());
    let head = unloaded.as_ref().and_then(|_| store.ask(&Query::Head));
    use_effect_with(unloaded, {
        let store = store.clone();
        move |_| {
            task(store, |_| async move { Some(head?.json::<Head>().await.map(|head| Action::Loaded(Rc::new(head)))) })
        }
    });

    let motion = store.motions.first().copied().filter(|_| store.head.is_some());
    use_effect_with((store.motion_serial, motion), {
        let store = store.clone();
        move |&(serial, motion)| {
            let task = Task::start(async move {
                match motion {
                    Some(motion) => {
                        let Some(place) = travel(&store, motion).await else { return };
                        store.dispatch(place.map_or_else(Action::Fail, |place| Action::Moved(serial, place)));
                    }
                    None => read_ahead(&store).await,
                }
            });
            move || drop(task)
        }
    });

    use_effect_with(store.job.as_ref().map(Rc::as_ptr), {
        let (store, progress) = (store.clone(), progress.setter());
        move |_| {
            let job = store.job.clone();
            progress.set(None);
            task(store, |wanted| async move { Some(run(&*job?, &wanted, &progress).await) })
        }
    });

    html! {
        <ContextProvider<Store> context={store.clone()}>
            {props.children.clone()}
            if store.job.is_some() { {progress_toast(&store, progress.as_ref())} }
        </ContextProvider<Store>>
    }
}

impl State {
    /// A question about the whole trace.
    pub fn ask(&self, query: &Query) -> Option<Call> {
        self.route("overview").map(|url| Call::post(url, query))
    }
}

impl Store {
    /// A handler for the press of a button whose click will make this motion.
    pub fn expect(&self, motion: Motion) -> Callback<PointerEvent> {
        let store = self.clone();
        Callback::from(move |_| {
            let store = store.clone();
            spawn_local(async move { prepare(&store, motion).await });
        })
    }
}

async fn seek(state: &State, motion: Motion) -> Option<Result<Place, Problem>> {
    let call = state.ask(&Query::Seek { place: state.place, motion, scope: state.scope() })?;
    state.ahead.ask(call, parse_any::<Place>).await.map(|place| place.downcast_ref().copied()).transpose()
}

/// Finds where a motion leads. If the user will stop there, it also gives the views a moment to get ready.
async fn travel(state: &State, motion: Motion) -> Option<Result<Place, Problem>> {
    let will_stop = motion != Motion::Stay && state.motions.len() == 1;
    if let (Motion::To(step), true) = (motion, will_stop) {
        // The function mostly stays the same, so the views' requests need not wait to hear that.
        state.ahead.prepare(&state.moved(Place { step, ..state.place })).now_or_never();
    }
    let place = seek(state, motion).await?;
    if let Some(&place) = place.as_ref().ok().filter(|_| will_stop) {
        select(pin!(state.ahead.prepare(&state.moved(place))), TimeoutFuture::new(PATIENCE_MS)).await;
    }
    Some(place)
}

/// Gets ready for the last motion to be made again.
async fn read_ahead(state: &State) {
    if let Some(stride) = state.stride {
        TimeoutFuture::new(DRAWING_MS).await;
        prepare(state, stride).await;
    }
}

async fn prepare(state: &State, motion: Motion) {
    if let Some(Ok(place)) = seek(state, motion).await {
        state.ahead.prepare(&state.moved(place)).await;
    }
}

/// Starts work whose outcome is dispatched, unless the returned destructor has run by then.
fn task<F>(store: Store, work: impl FnOnce(Rc<Cell<bool>>) -> F) -> impl FnOnce()
where
    F: Future<Output = Option<Result<Action, Problem>>> + 'static,
{
    let wanted = Rc::new(Cell::new(true));
    let (work, still_wanted) = (work(wanted.clone()), wanted.clone());
    spawn_local(async move {
        if let Some(outcome) = work.await.filter(|_| still_wanted.get()) {
            store.dispatch(outcome.unwrap_or_else(Action::Fail));
        }
    });
    move || wanted.set(false)
}

async fn run(job: &Job, wanted: &Cell<bool>, report: &UseStateSetter<Option<Progress>>) -> Result<Action, Problem> {
    let mut call = Call::post("/page/runs", &job.request);
    loop {
        match call.json().await? {
            RunStatus::Done { trace } => return Ok(Action::Ran(trace.into())),
            RunStatus::Pending { run, progress } if wanted.get() => {
                report.set(Some(progress));
                call = Call::get(format!("/page/runs/{run}"));
            }
            RunStatus::Pending { run, .. } => {
                return Call::delete(format!("/page/runs/{run}")).text().await.map(|_| Action::Cancel);
            }
        }
    }
}

fn progress_toast(store: &Store, progress: Option<&Progress>) -> Html {
    let text = match progress {
        Some(progress) if progress.queued => "Waiting for a free worker".into(),
        Some(progress) if progress.steps > 0 => counted(progress.steps as usize, "step"),
        _ => "Starting LLVM".into(),
    };
    html! {
        <div class="progress">
            <span class="spinner" role="status" aria-label="Running" />
            <span>{text}</span>
            <code class="muted ellipsis spacer">{progress.and_then(|progress| progress.pass.clone())}</code>
            {button("small cancel", None, "Cancel", store.on(|| Action::Cancel))}
        </div>
    }
}
