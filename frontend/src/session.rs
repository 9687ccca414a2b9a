//! Provides a store, and makes the requests that its state calls for.

use std::pin::pin;
use std::rc::Rc;

use api::overview::{Head, Motion, Query};
use api::place::Place;
use api::{Progress, RunStatus};
use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, Shared, select};
use gloo_timers::future::TimeoutFuture;
use page_state::Job;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::browser::DRAWING_MS;
use crate::fetch::{Call, Problem, Task, parse_any};
use crate::state::{Action, Store, use_new_store};
use crate::ui::{button, counted};

/// How long a motion waits for the views' answers. After that, each view follows when its own has come.
const PATIENCE_MS: u32 = 120;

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
    let head = unloaded.as_ref().and_then(|_| Call::overview(&store, &Query::Head));
    use_effect_with(unloaded, {
        let store = store.clone();
        move |_| {
            let load = |call: Call| async move {
                call.json::<Head>().await.map_or_else(Action::LoadingFailed, |head| Action::Loaded(Rc::new(head)))
            };
            dispatch_later(store, head.map(load))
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
                        store.dispatch(place.map_or_else(Action::MotionFailed, |place| Action::Moved(serial, place)));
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
            dispatch_later(
                store,
                job.map(|job| run(job, progress).map(|ended| ended.unwrap_or_else(Action::RunFailed))),
            )
        }
    });

    html! {
        <ContextProvider<Store> context={store.clone()}>
            {props.children.clone()}
            if store.job.is_some() { {progress_toast(&store, progress.as_ref())} }
        </ContextProvider<Store>>
    }
}

impl Store {
    /// Gets ready for a motion that is about to be made, as when its button goes down.
    pub fn expect(&self, motion: Motion) {
        let store = self.clone();
        spawn_local(async move { prepare(&store, motion).await });
    }
}

/// `will_stop` says that the views will be shown the place.
async fn seek(store: &Store, motion: Motion, will_stop: bool) -> Option<Result<Place, Problem>> {
    let call = Call::overview(
        store,
        &Query::Seek { place: store.place, motion, scope: store.scope(), filter: store.step_filter.clone() },
    )?;
    if let (Motion::To(step), true) = (motion, will_stop) {
        // The function mostly stays the same, so the views' requests need not wait to hear that.
        let likely = store.moved(Place { step, ..store.place });
        store.prefetcher.ask_views(&likely, Some((call.clone(), parse_any::<Place>)));
    }
    store.prefetcher.ask(call, parse_any::<Place>).await.map(|place| place.downcast_ref().copied()).transpose()
}

/// Finds where a motion leads. If the user will stop there, it also gives the views a moment to get ready.
async fn travel(store: &Store, motion: Motion) -> Option<Result<Place, Problem>> {
    let will_stop = motion != Motion::Stay && store.motions.len() == 1;
    let place = seek(store, motion, will_stop).await?;
    if let Some(&place) = place.as_ref().ok().filter(|_| will_stop) {
        select(pin!(store.prefetcher.prepare(&store.moved(place))), TimeoutFuture::new(PATIENCE_MS)).await;
    }
    Some(place)
}

/// Gets ready for the last motion to be made again.
async fn read_ahead(store: &Store) {
    if let Some(motion) = store.repeatable_motion {
        TimeoutFuture::new(DRAWING_MS).await;
        prepare(store, motion).await;
    }
}

async fn prepare(store: &Store, motion: Motion) {
    if let Some(Ok(place)) = seek(store, motion, true).await {
        store.prefetcher.prepare(&store.moved(place)).await;
    }
}

/// Starts work whose outcome is dispatched, and gives the destructor that cancels it.
fn dispatch_later(store: Store, work: Option<impl Future<Output = Action> + 'static>) -> impl FnOnce() {
    let task = work.map(|work| Task::start(async move { store.dispatch(work.await) }));
    move || drop(task)
}

async fn run(job: Rc<Job>, report: UseStateSetter<Option<Progress>>) -> Result<Action, Problem> {
    let start = Call::post("/page/runs", &job.request);
    let started = async move { start.json().await }.boxed_local().shared();
    let mut unfinished = UnfinishedRun(Some(started.clone()));
    let mut status = started.await;
    loop {
        match status? {
            RunStatus::Done { trace } => {
                unfinished.0 = None;
                return Ok(Action::Ran(trace.into()));
            }
            RunStatus::Pending { run, progress } => {
                report.set(Some(progress));
                status = Call::get(format!("/page/runs/{run}")).json().await;
            }
        }
    }
}

/// Cancels a run on the server when it is dropped. It holds the request that started the run, whose answer has the id.
struct UnfinishedRun(Option<Shared<LocalBoxFuture<'static, Result<RunStatus, Problem>>>>);

impl Drop for UnfinishedRun {
    fn drop(&mut self) {
        let Some(started) = self.0.take() else { return };
        spawn_local(async move {
            if let Ok(RunStatus::Pending { run, .. }) = started.await {
                Call::delete(format!("/page/runs/{run}")).text().await.ok();
            }
        });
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
