//! Gives components the editor's state, and saves each change of it in the history of drafts.

use std::rc::Rc;

use model::run::TraceRequest;
use page_state::editor::Editor;
use yew::prelude::*;

use super::history;
use crate::browser;
use crate::state::{Action, Store};
use crate::ui::use_window_event;

/// An edit that had not been run when the user left: the path of the page, a space, and the request.
const INTERRUPTED: &str = "interrupted";
/// On a narrower window, the editor gives way to the answer.
const WIDTH_FOR_BOTH: f64 = 1560.0;

#[derive(Clone)]
pub struct Draft {
    editor: UseStateHandle<Editor>,
    /// The browser refused to store it.
    pub is_unsaved: UseStateHandle<bool>,
    store: Store,
}

#[hook]
pub fn use_draft(store: Store) -> Draft {
    let draft = Draft { editor: use_state(resume), is_unsaved: use_state_eq(|| false), store: store.clone() };

    let current = draft.clone();
    let arrivals = (store.head.as_ref().map(Rc::as_ptr), store.job.is_some());
    use_effect_with(arrivals, move |_| current.update(|editor| editor.follow(&current.store)));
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

/// The editor as a visit begins.
fn resume() -> Editor {
    let mut editor = Editor::new((js_sys::Math::random() * 1e15) as u64);
    let interrupted: Option<TraceRequest> =
        browser::recall(INTERRUPTED).and_then(|edit| serde_json::from_str(edit.strip_prefix(&(path() + " "))?).ok());
    let mut drafts = history::drafts().into_iter();
    if let Some(newest) = drafts.clone().next().filter(|_| path() == "/") {
        // The front page runs it.
        editor.restore(newest);
        editor.submit(false);
    } else if let Some(request) = interrupted {
        drafts.find(|saved| saved.request.source == request.source).into_iter().for_each(|saved| editor.restore(saved));
        editor.replace(request);
    }
    editor
}

impl Draft {
    pub fn update<T>(&self, change: impl FnOnce(&mut Editor) -> T) -> T {
        let mut editor = Editor::clone(&self.editor);
        let result = change(&mut editor);
        if editor.request != self.request || editor.entry != self.entry {
            self.is_unsaved.set(editor.to_save(js_sys::Date::now() as u64).is_some_and(|draft| !history::save(draft)));
        }
        self.editor.set(editor);
        result
    }

    /// An event handler that changes the editor.
    pub fn on<E: 'static>(&self, change: impl Fn(&mut Editor, E) + 'static) -> Callback<E> {
        let draft = self.clone();
        Callback::from(move |event| draft.update(|editor| change(editor, event)))
    }

    pub fn edit(&self, change: impl FnOnce(&mut TraceRequest)) {
        self.update(|editor| editor.edit(change));
    }

    pub fn replace(&self, request: TraceRequest) {
        self.update(|editor| editor.replace(request));
    }

    pub fn show(&self, is_open: bool) {
        self.update(|editor| editor.is_open = is_open);
    }

    pub fn run(&self) {
        if let Some(request) = self.update(|editor| editor.submit(browser::size().0 < WIDTH_FOR_BOTH)) {
            self.store.dispatch(Action::Run(request));
        }
    }

    pub fn abandon(&self) {
        self.update(Editor::abandon);
    }
}

impl std::ops::Deref for Draft {
    type Target = Editor;

    fn deref(&self) -> &Editor {
        &self.editor
    }
}

fn path() -> String {
    browser::window().location().pathname().unwrap_or_default()
}
