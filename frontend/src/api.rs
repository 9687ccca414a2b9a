//! Requests to the server. Only the JSON is generic, which keeps the page small.

use std::cell::Cell;
use std::rc::Rc;

use gloo_net::http::{Method, RequestBuilder};
pub use model::api::Problem;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;
use web_sys::{AbortController, AbortSignal};
use yew::prelude::*;

/// A request that can be compared, and so be a hook's dependency.
#[derive(Clone, PartialEq)]
pub struct Call {
    method: Method,
    url: String,
    body: Option<String>,
}

/// What [`use_fetch`] has so far.
pub struct Fetched<T> {
    /// The newest answer. While `loading`, it is the answer to an earlier call.
    pub data: Option<Rc<T>>,
    pub problem: Option<Problem>,
    pub loading: bool,
}

/// Makes `call` whenever it changes. An answer that a later call has overtaken is ignored.
#[hook]
pub fn use_fetch<T>(call: Option<Call>) -> Fetched<T>
where
    T: DeserializeOwned + 'static,
{
    let answer = use_state(|| None::<(Call, Result<Rc<T>, Problem>)>);
    let setter = answer.setter();
    use_call(call.clone(), Box::new(move |call, text| setter.set(Some((call, parse(text).map(Rc::new))))));
    let current = answer.as_ref().is_some_and(|(answered, _)| Some(answered) == call.as_ref());
    let result = answer.as_ref().filter(|_| call.is_some()).map(|(_, result)| result);
    Fetched {
        data: result.and_then(|result| result.as_ref().ok().cloned()),
        problem: result.filter(|_| current).and_then(|result| result.as_ref().err().cloned()),
        loading: call.is_some() && !current,
    }
}

type Receiver = Box<dyn FnOnce(Call, Result<String, Problem>)>;

#[hook]
fn use_call(call: Option<Call>, receive: Receiver) {
    use_effect_with(call, |call| {
        let wanted = Rc::new(Cell::new(true));
        let abort = AbortController::new().ok();
        if let Some(call) = call.clone() {
            let (wanted, signal) = (wanted.clone(), abort.as_ref().map(AbortController::signal));
            spawn_local(async move {
                let text = call.send(None, signal.as_ref()).await;
                if wanted.get() {
                    receive(call, text);
                }
            });
        }
        move || {
            wanted.set(false);
            abort.inspect(AbortController::abort);
        }
    });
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

    pub async fn json<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        parse(self.text().await)
    }

    pub async fn text(&self) -> Result<String, Problem> {
        self.send(None, None).await
    }

    /// Posts a file's bytes.
    pub async fn upload<T: DeserializeOwned>(url: &str, file: &web_sys::Blob) -> Result<T, Problem> {
        parse(Self { method: Method::POST, ..Self::get(url) }.send(Some(file), None).await)
    }

    async fn send(&self, file: Option<&JsValue>, signal: Option<&AbortSignal>) -> Result<String, Problem> {
        let _busy = Busy::start();
        let builder = RequestBuilder::new(&self.url).method(self.method.clone()).abort_signal(signal);
        let request = match (file, &self.body) {
            (Some(file), _) => builder.header("Content-Type", "application/octet-stream").body(file),
            (None, Some(body)) => builder.header("Content-Type", "application/json").body(JsValue::from_str(body)),
            (None, None) => builder.build(),
        };
        let silent = |_| problem("The server did not answer. Check that it is running, and try again.");
        let response = request.map_err(silent)?.send().await.map_err(silent)?;
        let text = response.text().await.map_err(silent)?;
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

/// Keeps `data-busy` on the root element while any request is out, for a style or a test to read.
struct Busy;

impl Busy {
    fn start() -> Self {
        Self::count(1);
        Self
    }

    fn count(change: i32) {
        thread_local!(static REQUESTS: Cell<i32> = const { Cell::new(0) });
        REQUESTS.set(REQUESTS.get() + change);
        if let Some(root) = crate::browser::document().document_element() {
            root.toggle_attribute_with_force("data-busy", REQUESTS.get() > 0).ok();
        }
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        Self::count(-1);
    }
}

fn parse<T: DeserializeOwned>(text: Result<String, Problem>) -> Result<T, Problem> {
    serde_json::from_str(&text?).map_err(unreadable)
}

fn unreadable(error: serde_json::Error) -> Problem {
    problem(format!("The page could not read the server's answer ({error}). Reloading may help."))
}
