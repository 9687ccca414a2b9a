//! Requests to the server. Only the JSON is generic, which keeps the page small.

use std::any::Any;
use std::rc::Rc;

pub use api::Problem;
use api::overview::Query;
use futures_util::FutureExt;
use futures_util::future::{AbortHandle, abortable};
use gloo_net::http::{Method, RequestBuilder};
use gloo_timers::callback::Timeout;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;
use web_sys::{AbortController, RequestCache};
use yew::prelude::*;

use crate::browser::Busy;
use crate::prefetch::SharedAnswer;
use crate::state::State;

const RETRY_MS: u32 = 2000;

/// A request that can be compared, and so be a hook's dependency.
#[derive(Clone, PartialEq)]
pub struct Call {
    method: Method,
    url: String,
    body: Option<String>,
}

/// What [`use_fetch`] has so far.
pub struct Fetched<T: ?Sized> {
    /// The newest answer. While `loading`, it is the answer to an earlier call.
    pub data: Option<Rc<T>>,
    pub problem: Option<Problem>,
    pub loading: bool,
    /// Makes the call again.
    pub retry: Callback<()>,
}

/// What a [`Parser`] made of a response.
pub type Answer = Result<Rc<dyn Any>, Problem>;
pub type Parser = fn(Result<String, Problem>) -> Answer;

/// Makes `call` whenever it changes. An answer that a later call has overtaken is ignored.
#[hook]
pub fn use_fetch<T>(call: Option<Call>) -> Fetched<T>
where
    T: DeserializeOwned + 'static,
{
    use_answer(call, parse_any::<T>, None).downcast()
}

/// As [`use_fetch`], for what the page needs but has no place to show a failure of. It asks until it gets an answer.
#[hook]
pub fn use_needed<T>(call: Option<Call>) -> Option<Rc<T>>
where
    T: DeserializeOwned + 'static,
{
    let Fetched { data, problem, retry, .. } = use_fetch(call);
    use_effect_with(problem.is_some_and(|problem| problem.may_pass()), move |&has_failed| {
        let timer = has_failed.then(|| Timeout::new(RETRY_MS, move || retry.emit(())));
        move || drop(timer)
    });
    data
}

/// `early` stands in for the call, if that has been made already.
#[hook]
pub fn use_answer(call: Option<Call>, parser: Parser, early: Option<SharedAnswer>) -> Fetched<dyn Any> {
    let (held, redraw) = (use_mut_ref(|| None::<(Call, Answer)>), use_force_update());
    let arrived = early.as_ref().and_then(SharedAnswer::peek).cloned();
    let has_arrived = arrived.is_some();
    if has_arrived {
        held.replace(call.clone().zip(arrived));
    }
    let attempt = use_state(|| 0_u32);
    let retry = {
        let (held, attempt) = (held.clone(), attempt.clone());
        Callback::from(move |()| {
            held.take();
            attempt.set(*attempt + 1);
        })
    };
    // An old failure says nothing of a call that is made anew.
    held.borrow_mut().take_if(|(answered, answer)| answer.is_err() && Some(&*answered) != call.as_ref());
    let receiver = held.clone();
    use_effect_with((call.clone(), *attempt), move |(call, _)| {
        let task = call.clone().filter(|_| !has_arrived).map(|call| {
            Task::start(async move {
                let answer = match early {
                    Some(early) => early.await,
                    None => parser(call.text().await),
                };
                receiver.replace(Some((call, answer)));
                redraw.force_update();
            })
        });
        move || drop(task)
    });
    let held = held.borrow();
    let current = held.as_ref().is_some_and(|(answered, _)| Some(answered) == call.as_ref());
    let result = held.as_ref().filter(|_| call.is_some()).map(|(_, result)| result);
    Fetched {
        data: result.and_then(|result| result.as_ref().ok().cloned()),
        problem: result.filter(|_| current).and_then(|result| result.as_ref().err().cloned()),
        loading: call.is_some() && !current,
        retry,
    }
}

impl Fetched<dyn Any> {
    pub fn downcast<T: 'static>(self) -> Fetched<T> {
        let Fetched { data, problem, loading, retry } = self;
        Fetched { data: data.and_then(|data| data.downcast().ok()), problem, loading, retry }
    }
}

impl Call {
    pub fn get(url: impl Into<String>) -> Self {
        Self { method: Method::GET, url: url.into(), body: None }
    }

    pub fn post(url: impl Into<String>, body: &impl Serialize) -> Self {
        Self { method: Method::POST, body: serde_json::to_string(body).ok(), ..Self::get(url) }
    }

    pub fn delete(url: impl Into<String>) -> Self {
        Self { method: Method::DELETE, ..Self::get(url) }
    }

    /// A question about the whole trace in view.
    pub fn overview(state: &State, query: &Query) -> Option<Self> {
        state.route("overview").map(|url| Self::post(url, query))
    }

    pub fn is_overview(&self) -> bool {
        self.url.ends_with("/overview")
    }

    /// Several questions about one trace as one call, whose answer has a line for each.
    pub fn overviews(calls: &[Call]) -> Option<Self> {
        let [first, _, ..] = calls else { return None };
        let bodies: Vec<&str> = calls.iter().filter_map(|call| call.body.as_deref()).collect();
        Some(Self {
            method: Method::POST,
            url: format!("{}s", first.url),
            body: Some(format!("[{}]", bodies.join(","))),
        })
    }

    pub async fn json<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        parse(self.text().await)
    }

    pub async fn text(&self) -> Result<String, Problem> {
        self.send(None).await
    }

    /// Posts a file's bytes.
    pub async fn upload<T: DeserializeOwned>(url: &str, file: &web_sys::Blob) -> Result<T, Problem> {
        parse(Self { method: Method::POST, ..Self::get(url) }.send(Some(file)).await)
    }

    /// Dropping the future aborts the request.
    async fn send(&self, file: Option<&JsValue>) -> Result<String, Problem> {
        let (_busy, mut abort) = (Busy::start(), Abort(AbortController::new().ok()));
        let signal = abort.0.as_ref().map(AbortController::signal);
        let builder = RequestBuilder::new(&self.url).method(self.method.clone()).abort_signal(signal.as_ref());
        // The answer to a POST is never cached, and saying so spares the browser a look.
        let builder =
            builder.cache(if self.method == Method::POST { RequestCache::NoStore } else { RequestCache::Default });
        let request = match (file, &self.body) {
            (Some(file), _) => builder.header("Content-Type", "application/octet-stream").body(file),
            (None, Some(body)) => builder.header("Content-Type", "application/json").body(JsValue::from_str(body)),
            (None, None) => builder.build(),
        };
        let silent = |_| problem("The server did not answer. Check that it is running, and try again.");
        let response = request.map_err(silent)?.send().await.map_err(silent)?;
        // Bytes reach wasm in one copy, whereas a text is decoded and then encoded again.
        let text = String::from_utf8_lossy(&response.binary().await.map_err(silent)?).into_owned();
        // Nothing is left to abort.
        abort.0 = None;
        if response.ok() {
            return Ok(text);
        }
        let status = response.status();
        let stated = serde_json::from_str(&text).ok().filter(|stated: &Problem| !stated.detail.is_empty());
        Err(Problem {
            status,
            ..stated.unwrap_or_else(|| problem(format!("The server answered with status {status}.")))
        })
    }
}

/// A problem that the page itself found.
pub fn problem(detail: impl Into<String>) -> Problem {
    Problem { detail: detail.into(), ..Problem::default() }
}

/// Work that runs until it ends, or this is dropped.
pub struct Task(AbortHandle);

impl Task {
    pub fn start(work: impl Future<Output = ()> + 'static) -> Self {
        let (work, handle) = abortable(work.boxed_local());
        spawn_local(work.map(drop));
        Task(handle)
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Aborts a request when it is dropped.
struct Abort(Option<AbortController>);

impl Drop for Abort {
    fn drop(&mut self) {
        self.0.as_ref().inspect(|request| request.abort());
    }
}

pub fn parse_any<T: DeserializeOwned + 'static>(text: Result<String, Problem>) -> Answer {
    Ok(Rc::new(parse::<T>(text)?))
}

fn parse<T: DeserializeOwned>(text: Result<String, Problem>) -> Result<T, Problem> {
    serde_json::from_str(&text?).map_err(unreadable)
}

fn unreadable(error: serde_json::Error) -> Problem {
    problem(format!("The page could not read the server's answer ({error}). Reloading may help."))
}
