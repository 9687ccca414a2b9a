//! Opens a file that was dropped or chosen: text, bitcode or a saved trace.

use api::Uploaded;
use model::Language;
use model::run::TraceRequest;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::File;

use super::Draft;
use crate::browser;
use crate::fetch::{Call, Problem, problem};
use crate::state::{Action, Store};

/// Far above what a server takes by default, and below what would hang the page.
const MAX_INPUT_BYTES: f64 = 64.0 * 1024.0 * 1024.0;

pub fn open_file(file: File, store: Store, draft: Draft) {
    spawn_local(async move {
        if let Err(problem) = open(&file, &store, &draft).await {
            store.dispatch(Action::Fail(problem));
        }
    });
}

async fn open(file: &File, store: &Store, draft: &Draft) -> Result<(), Problem> {
    let name = file.name();
    let extension = name.rsplit('.').next().unwrap_or_default();
    if extension == "trail" {
        let Uploaded { trace } = Call::upload("/page/traces", file).await?;
        draft.abandon();
        store.dispatch(Action::SetBaseline(None));
        store.dispatch(Action::Open { trace: trace.into(), place: None });
        return Ok(());
    }
    if file.size() > MAX_INPUT_BYTES {
        return Err(problem(format!(
            "`{name}` is too large for the page. Use `passtrail trace --output`, and drop the `.trail` here."
        )));
    }
    let unreadable = |_| problem(format!("The browser could not read `{name}`."));
    let bytes = js_sys::Uint8Array::new(&JsFuture::from(file.array_buffer()).await.map_err(unreadable)?).to_vec();
    let language = Language::of_extension(extension);

    let request = |source| TraceRequest { source, language, llvm: draft.request.llvm, ..gallery::blank_request() };
    match std::str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0')) {
        Some(text) => {
            draft.replace(request(text.to_owned()));
            draft.run();
        }
        None => {
            // The server decodes it, and the editor then gets the text.
            let latin: String = bytes.iter().copied().map(char::from).collect();
            let encoded = browser::window().btoa(&latin).map_err(unreadable)?;
            draft.abandon();
            store.dispatch(Action::Run(request(format!("data:application/octet-stream;base64,{encoded}"))));
        }
    }
    Ok(())
}
