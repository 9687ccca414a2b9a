//! Asks for what the views will need at a place before they are shown it, so that a step is drawn once and whole.
//!
//! A trace never changes, so an early answer is as good as a fresh one.

use std::any::Any;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, Shared};
use serde::de::DeserializeOwned;
use yew::prelude::*;

use crate::fetch::{Answer, Call, Fetched, Parser, Problem, Task, parse_any, use_answer};
use crate::state::{State, Store};

/// Enough for the step in view and a few on either side.
const KEPT_ANSWERS: usize = 20;

pub type SharedAnswer = Shared<LocalBoxFuture<'static, Answer>>;
type Question = Box<dyn Fn(&State) -> Option<Call>>;
type View = RefCell<Option<(Question, Parser)>>;

/// One session's views, and its early answers.
#[derive(Default)]
pub struct Prefetcher {
    views: RefCell<Vec<Weak<View>>>,
    /// The newest first.
    answers: RefCell<VecDeque<Entry>>,
}

struct Entry {
    call: Call,
    early: SharedAnswer,
    /// Keeps the request going while nothing waits for it.
    _task: Task,
}

/// As [`crate::fetch::use_fetch`], for a call that depends on the place.
#[hook]
pub fn use_view<T, Q>(store: &Store, question: Q) -> Fetched<T>
where
    T: DeserializeOwned + 'static,
    Q: Fn(&State) -> Option<Call> + 'static,
{
    use_any_view(store, Box::new(question), parse_any::<T>).downcast()
}

#[hook]
fn use_any_view(store: &Store, question: Question, parser: Parser) -> Fetched<dyn Any> {
    let (call, view) = (question(store), use_mut_ref(|| None));
    if view.replace(Some((question, parser))).is_none() {
        store.prefetcher.views.borrow_mut().push(Rc::downgrade(&view));
    }
    let early = call.as_ref().and_then(|call| store.prefetcher.find(call));
    use_answer(call, parser, early)
}

impl Prefetcher {
    /// Makes the call, unless it was made lately and did not fail.
    pub fn ask(&self, call: Call, parser: Parser) -> SharedAnswer {
        self.ask_through(None, call, parser)
    }

    /// Asks for every view's answer for this state, and for `also`. Older requests that no view waits for are given up.
    pub fn ask_views(&self, state: &State, also: Option<(Call, Parser)>) -> Vec<SharedAnswer> {
        let mut wanted: Vec<_> = also.into_iter().collect();
        self.views.borrow_mut().retain(|view| {
            let Some(view) = view.upgrade() else { return false };
            if let Some((question, parser)) = &*view.borrow() {
                wanted.extend(question(state).map(|call| (call, *parser)));
            }
            true
        });
        // A request costs more than a small answer does, so those about the whole trace share one. The step's own view
        // goes first and alone: it takes longest, and must not hold up the rest.
        let (overviews, others): (Vec<_>, Vec<_>) = wanted.into_iter().partition(|(call, _)| call.is_overview());
        let new: Vec<Call> =
            overviews.iter().map(|(call, _)| call.clone()).filter(|call| self.find(call).is_none()).collect();
        let joint = Call::overviews(&new)
            .map(|call| async move { Ok(Rc::new(call.text().await?) as Rc<dyn Any>) }.boxed_local().shared());
        let mut asked = Vec::new();
        for (call, parser) in others.into_iter().chain(overviews) {
            let part = joint.clone().zip(new.iter().position(|other| *other == call));
            asked.push(self.ask_through(part, call, parser));
        }
        let is_wanted = |early: &SharedAnswer| early.peek().is_some() || asked.iter().any(|other| other.ptr_eq(early));
        self.answers.borrow_mut().retain(|entry| is_wanted(&entry.early));
        asked
    }

    /// Ends when every view has its answer for this state.
    pub async fn prepare(&self, state: &State) {
        for early in self.ask_views(state, None) {
            early.await.ok();
        }
    }

    /// `part` is a joint request that holds the call, and the line of its answer.
    fn ask_through(&self, part: Option<(SharedAnswer, usize)>, call: Call, parser: Parser) -> SharedAnswer {
        let early = self.find(&call).unwrap_or_else(|| {
            let call = call.clone();
            let early = async move { parser(text_of(&call, part).await) }.boxed_local().shared();
            // The first poll sends the request. Left to their tasks, requests would not leave in the order of asking.
            early.clone().now_or_never();
            early
        });
        let mut answers = self.answers.borrow_mut();
        answers.retain(|entry| entry.call != call);
        answers.push_front(Entry { call, early: early.clone(), _task: Task::start(early.clone().map(drop)) });
        answers.truncate(KEPT_ANSWERS);
        early
    }

    fn find(&self, call: &Call) -> Option<SharedAnswer> {
        let answers = self.answers.borrow();
        let early = &answers.iter().find(|entry| entry.call == *call)?.early;
        early.peek().is_none_or(Result::is_ok).then(|| early.clone())
    }
}

/// A call that its joint request left unanswered is made alone, which says why.
async fn text_of(call: &Call, part: Option<(SharedAnswer, usize)>) -> Result<String, Problem> {
    if let Some((joint, index)) = part {
        let joint = joint.await?;
        let line = joint.downcast_ref::<String>().and_then(|text| text.split('\n').nth(index));
        if let Some(line) = line.filter(|line| !line.is_empty()) {
            return Ok(line.to_owned());
        }
    }
    call.text().await
}
