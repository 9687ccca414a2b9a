//! Gives components the explorer's state, and the way to change it.

use std::rc::Rc;

pub use page_state::{Action, State, TraceId};
use yew::prelude::*;

use crate::prefetch::Prefetcher;

/// The state as it was when a component rendered, and the way to change it.
#[derive(Clone)]
pub struct Store {
    state: Rc<State>,
    dispatch: Callback<Action>,
    pub prefetcher: Rc<Prefetcher>,
}

/// The store of the nearest [`crate::session::Session`].
#[hook]
pub fn use_store() -> Store {
    use_context().expect("this component is drawn inside a Session")
}

/// A new store, for a `Session` to provide.
#[hook]
pub fn use_new_store(concealed: bool) -> Store {
    let reducer = use_reducer(|| Current(Rc::new(State::new(concealed))));
    let dispatcher = reducer.dispatcher();
    let dispatch = use_callback((), move |action, ()| dispatcher.dispatch(action));
    Store { state: reducer.0.clone(), dispatch, prefetcher: use_memo((), |()| Prefetcher::default()) }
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

/// Gives [`Store`] a state to keep, since Yew's own handle always reads the newest one.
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
        self.revision == other.revision
    }
}
