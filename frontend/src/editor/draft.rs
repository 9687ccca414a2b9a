//! The request that the user is editing. It follows the trace in view until they change it, and it survives a reload.
//!
//! It is kept apart from the explorer's state, so that typing redraws no graph.

use std::rc::Rc;

use model::run::TraceRequest;
use yew::prelude::*;

use crate::browser;
use crate::state::{Action, Store};
use crate::ui::use_window_event;

/// The user's own last text and its options, whatever they have looked at since.
const STORED: &str = "draft";
/// An edit that they had not run when they left: the path of the page, a space, and the request.
const INTERRUPTED: &str = "interrupted";
/// On a narrower window, the editor gives way to the answer.
const WIDTH_FOR_BOTH: f64 = 1560.0;

#[derive(Clone)]
pub struct Draft {
    state: UseStateHandle<DraftState>,
    store: Store,
}

#[derive(Clone)]
pub struct DraftState {
    pub request: Rc<TraceRequest>,
    pub is_open: bool,
    /// It differs from the trace in view by the user's own edits.
    pub is_edited: bool,
    /// The browser refused to store it.
    pub is_unsaved: bool,
    /// The last run was of this draft.
    was_run: bool,
    /// The editor is to close when that run has succeeded.
    gives_way: bool,
}

pub fn stored_draft() -> Option<TraceRequest> {
    serde_json::from_str(&browser::recall(STORED)?).ok().map(tidy)
}

#[hook]
pub fn use_draft(store: Store) -> Draft {
    let state = use_state(|| {
        let interrupted = browser::recall(INTERRUPTED);
        let interrupted = interrupted.and_then(|edit| serde_json::from_str(edit.strip_prefix(&(path() + " "))?).ok());
        // The front page runs the stored draft.
        let stored = stored_draft().filter(|_| path() == "/");
        let (was_run, resumed) = (stored.is_some(), stored.or(interrupted));
        let (is_open, is_edited) = (resumed.is_some(), resumed.is_some());
        let request = Rc::new(resumed.unwrap_or_else(gallery::blank_request));
        DraftState { request, is_open, is_edited, is_unsaved: false, was_run, gives_way: false }
    });
    let draft = Draft { state, store: store.clone() };

    let current = draft.clone();
    use_effect_with((store.head.as_ref().map(Rc::as_ptr), store.job.is_some()), move |_| current.settle());
    let current = draft.clone();
    use_effect_with(store.to_edit.as_ref().map(Rc::as_ptr), move |_| {
        if let Some(request) = current.store.to_edit.as_deref() {
            current.replace(request.clone());
        }
    });
    let current = draft.clone();
    let on_leaving = move |_| {
        let edit = serde_json::to_string(&*current.request).ok().filter(|_| current.is_edited);
        browser::remember(INTERRUPTED, edit.map(|edit| format!("{} {edit}", path())).as_deref());
    };
    use_window_event("pagehide", on_leaving.into());
    draft
}

impl Draft {
    pub fn edit(&self, change: impl FnOnce(&mut TraceRequest)) {
        let mut request = TraceRequest::clone(&self.request);
        change(&mut request);
        // These count the steps of one particular run.
        request.skip.clear();
        self.set(request);
    }

    /// Puts a whole new request in the editor, and opens it.
    pub fn replace(&self, request: TraceRequest) {
        if request != *self.request {
            self.set(request);
        }
        self.show(true);
    }

    pub fn show(&self, is_open: bool) {
        self.update(|state| state.is_open = is_open);
    }

    pub fn run(&self) {
        if self.request.source.trim().is_empty() {
            return self.show(true);
        }
        self.update(|state| (state.was_run, state.gives_way) = (true, browser::size().0 < WIDTH_FOR_BOTH));
        self.store.dispatch(Action::Run(tidy(TraceRequest::clone(&self.request))));
    }

    /// Lets the next trace replace the draft, which stays in storage.
    pub fn abandon(&self) {
        self.update(|state| (state.is_edited, state.was_run) = (false, false));
    }

    /// Whether the problem in the store is about the text in the editor.
    pub fn is_at_fault(&self) -> bool {
        self.was_run && self.store.problem.is_some()
    }

    fn set(&self, request: TraceRequest) {
        // Trying an example with other options, or clearing it, must not cost the user their own text.
        let is_own = || stored_draft().is_some_and(|stored| stored.source == self.request.source);
        let is_saved = match request.source.trim() {
            "" => !is_own() || browser::remember(STORED, None),
            _ if request.source == self.request.source && !is_own() => true,
            _ => browser::remember(STORED, serde_json::to_string(&request).ok().as_deref()),
        };
        self.update(|state| (state.request, state.is_edited, state.is_unsaved) = (Rc::new(request), true, !is_saved));
    }

    /// A run has ended, or another trace has come into view.
    fn settle(&self) {
        if self.store.job.is_some() {
            return;
        }
        if self.is_at_fault() {
            return self.update(|state| (state.is_open, state.is_edited) = (true, true));
        }
        let Some(run) = self.store.run().filter(|_| self.store.problem.is_none()) else { return };
        // A cancelled run leaves the old trace where it was, while a finished one is on its way to a place.
        let is_new = !self.store.motions.is_empty();
        let is_this_draft = self.was_run && is_new && run.request.source == self.request.source;
        if is_this_draft || !self.is_edited {
            self.update(|state| {
                state.is_open &= !(is_this_draft && state.gives_way);
                (state.request, state.is_edited, state.was_run) = (Rc::new(run.request.clone()), false, false);
            });
        }
    }

    fn update(&self, change: impl FnOnce(&mut DraftState)) {
        let mut state = DraftState::clone(&self.state);
        change(&mut state);
        self.state.set(state);
    }
}

impl std::ops::Deref for Draft {
    type Target = DraftState;

    fn deref(&self) -> &DraftState {
        &self.state
    }
}

fn tidy(mut request: TraceRequest) -> TraceRequest {
    for words in [&mut request.flags, &mut request.options] {
        words.retain(|word| !word.is_empty());
    }
    request
}

fn path() -> String {
    browser::window().location().pathname().unwrap_or_default()
}
