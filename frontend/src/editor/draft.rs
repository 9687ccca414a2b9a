//! The request that the user is editing. It follows the trace in view until they change it, and it survives a reload.
//!
//! It is kept apart from the explorer's state, so that typing redraws no graph.

use std::rc::Rc;

use model::overview::gallery;
use model::run::TraceRequest;
use yew::prelude::*;

use crate::browser;
use crate::state::{Action, Store};
use crate::ui::use_window_event;

/// The user's last text and options, whatever they have looked at since.
const STORED: &str = "draft";
/// The address that they left with an edit not yet run.
const STORED_OVER: &str = "draft-over";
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
}

pub fn stored_draft() -> Option<TraceRequest> {
    serde_json::from_str(&browser::recall(STORED)?)
        .ok()
        .filter(|request: &TraceRequest| !request.source.trim().is_empty())
}

#[hook]
pub fn use_draft(store: Store) -> Draft {
    let state = use_state(|| {
        let path = browser::window().location().pathname().unwrap_or_default();
        let is_resumed = path == "/" || browser::recall(STORED_OVER).is_some_and(|over| over == path);
        let resumed = stored_draft().filter(|_| is_resumed);
        let (is_open, is_edited) = (resumed.is_some(), resumed.is_some());
        let request = Rc::new(resumed.unwrap_or_else(gallery::blank_request));
        DraftState { request, is_open, is_edited, is_unsaved: false, was_run: false }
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
        let path = browser::window().location().pathname().ok();
        browser::remember(STORED_OVER, path.as_deref().filter(|_| current.is_edited));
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
        self.set(request);
        self.show(true);
    }

    pub fn show(&self, is_open: bool) {
        self.update(|state| state.is_open = is_open);
    }

    pub fn run(&self) {
        let mut request = TraceRequest::clone(&self.request);
        if request.source.trim().is_empty() {
            return self.show(true);
        }
        for words in [&mut request.flags, &mut request.options] {
            words.retain(|word| !word.is_empty());
        }
        self.update(|state| state.was_run = true);
        self.store.dispatch(Action::Run(request));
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
        let is_saved = browser::remember(STORED, serde_json::to_string(&request).ok().as_deref());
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
                state.is_open &= !is_this_draft || browser::width() >= WIDTH_FOR_BOTH;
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
