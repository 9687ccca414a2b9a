//! Keeps the address and the state in step, so that back, forward and reload work.

use std::cell::RefCell;
use std::rc::Rc;

use api::Snapshot;
use api::place::Place;
use gloo_timers::callback::Timeout;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::browser::{self, Busy, DRAWING_MS};
use crate::editor::history;
use crate::fetch::Call;
use crate::state::{Action, Store};
use crate::ui::use_window_event;

/// The state's address when it last agreed with the browser's. `None` while the state is catching up with the
/// browser, whose own spelling (`/`, or a bare permalink) is then left alone.
type Agreed = Rc<RefCell<Option<String>>>;

/// A new entry in the browser's history, which is added when this is dropped. That keeps the browser busy for some
/// milliseconds, so it waits until the step is drawn, or the next one comes.
struct Entry {
    address: String,
    agreed: Agreed,
    _busy: Busy,
}

impl Drop for Entry {
    fn drop(&mut self) {
        // Back and Forward overtake it.
        if self.agreed.borrow().is_some() {
            let push = |history: web_sys::History| history.push_state_with_url(&JsValue::NULL, "", Some(&self.address));
            browser::window().history().and_then(push).ok();
        }
    }
}

/// Gives the snapshot in view, if the trace is one's.
#[hook]
pub fn use_address(store: Store) -> Option<Rc<Snapshot>> {
    let agreed: Agreed = use_mut_ref(|| None);
    let snapshot = use_state(|| None::<Rc<Snapshot>>);
    let follow = {
        let (store, agreed, snapshot) = (store.clone(), agreed.clone(), snapshot.clone());
        Callback::from(move |()| {
            agreed.replace(None);
            follow(store.clone(), snapshot.clone());
        })
    };
    use_window_event("popstate", follow.reform(drop));
    use_effect_with((), move |()| follow.emit(()));

    let snapshot = (*snapshot).clone().filter(|snapshot| store.trace.as_deref() == Some(&snapshot.trace));
    let address = store.is_settled().then(|| address(&store, snapshot.as_deref()));
    use_effect_with((address, store.problem.is_some()), move |(address, has_failed)| {
        let before = agreed.take();
        agreed.replace(address.clone().or(before.clone()).or(has_failed.then(String::new)));
        let timer = match (before, address.clone()) {
            (Some(before), Some(address)) if before != address => add_entry(&before, address, agreed),
            _ => None,
        };
        move || drop(timer)
    });
    snapshot
}

/// Gives the timer that holds the entry, if that can wait.
fn add_entry(before: &str, address: String, agreed: Agreed) -> Option<Timeout> {
    let is_same_trace = before.split('?').next() == address.split('?').next();
    let entry = Entry { address, agreed, _busy: Busy::start() };
    if !is_same_trace {
        // Drafts go by the path, so a new trace's entry is added at once.
        drop(entry);
        return None;
    }
    Some(Timeout::new(DRAWING_MS, move || drop(entry)))
}

fn address(store: &Store, snapshot: Option<&Snapshot>) -> String {
    let path = match snapshot {
        Some(snapshot) => format!("/s/{}", snapshot.id),
        None => format!("/t/{}", store.trace.as_deref().unwrap_or_default()),
    };
    let baseline = store.baseline.as_ref().map(|baseline| format!("&baseline={baseline}")).unwrap_or_default();
    let scope = store.unusual_scope().map(|scope| format!("&scope={scope}")).unwrap_or_default();
    format!("{path}?{}{scope}{baseline}{}", store.place.to_query(), if store.comparing { "&compare" } else { "" })
}

fn follow(store: Store, known: UseStateHandle<Option<Rc<Snapshot>>>) {
    let location = browser::window().location();
    let (path, query) = (location.pathname().unwrap_or_default(), location.search().unwrap_or_default());
    let query = query.trim_start_matches('?').to_owned();
    let place = Place::from_query(&query);
    let baseline =
        query.split('&').find_map(|pair| pair.strip_prefix("baseline=")).filter(|id| is_id(id)).map(str::to_owned);
    let comparing = query.split('&').any(|pair| pair == "compare");
    let scope = query.split('&').find_map(|pair| pair.strip_prefix("scope=")).and_then(is_whole_module);
    let open = |store: &Store, trace: &str, place, scope: Option<bool>, baseline: Option<String>, comparing| {
        store.dispatch(Action::Open { trace: trace.to_owned().into(), place });
        scope.into_iter().for_each(|whole| store.dispatch(Action::ShowWholeModule(whole)));
        store.dispatch(Action::SetBaseline(baseline.map(Into::into)));
        store.dispatch(Action::ShowComparison(comparing));
    };
    if let Some(trace) = path.strip_prefix("/t/") {
        open(&store, trace, place, scope, baseline, comparing);
    } else if let Some(id) = path.strip_prefix("/s/").map(str::to_owned) {
        spawn_local(async move {
            let snapshot = match (*known).clone().filter(|known| known.id == id) {
                Some(snapshot) => snapshot,
                None => match Call::get(format!("/page/snapshots/{id}")).json::<Snapshot>().await {
                    Ok(snapshot) => Rc::new(snapshot),
                    Err(problem) => return store.dispatch(Action::Fail(problem)),
                },
            };
            known.set(Some(snapshot.clone()));
            if place.is_some() {
                open(&store, &snapshot.trace, place, scope, baseline, comparing);
            } else {
                // A script may have stored any view, or none.
                let view = snapshot.view.as_object().filter(|view| !view.is_empty());
                let place = view.and_then(|_| serde_json::from_str(&snapshot.view.to_string()).ok());
                let scope = snapshot.view["scope"].as_str().and_then(is_whole_module);
                open(&store, &snapshot.trace, place, scope, snapshot.compare.clone(), snapshot.compare.is_some());
            }
        });
    } else if !super::is_labs(&path) {
        let newest = history::drafts().into_iter().next();
        store.dispatch(newest.map_or(Action::RunExample(gallery::FIRST), |draft| Action::Run(draft.request)));
    }
}

fn is_whole_module(scope: &str) -> Option<bool> {
    matches!(scope, "module" | "function").then_some(scope == "module")
}

/// An id goes into the paths of requests.
fn is_id(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter))
}
