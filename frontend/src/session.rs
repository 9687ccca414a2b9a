//! Provides a store, and makes the requests that its state calls for.

use std::cell::Cell;
use std::rc::Rc;

use model::api::{Progress, RunStatus};
use model::overview::{Head, Query};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::api::{Call, Problem};
use crate::state::{Action, Job, Store, use_new_store};
use crate::ui::{button, counted};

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
            let seek =
                motion.and_then(|motion| store.ask(&Query::Seek { place: store.place, motion, scope: store.scope() }));
            task(store, move |_| async move { Some(seek?.json().await.map(|place| Action::Moved(serial, place))) })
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

impl Store {
    /// A question about the whole trace.
    pub fn ask(&self, query: &Query) -> Option<Call> {
        self.route("overview").map(|url| Call::post(url, query))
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
