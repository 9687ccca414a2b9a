//! Takes things out of the page: the IR at a step, the stock command and the trace.

use yew::prelude::*;

use crate::fetch::Call;
use crate::state::Store;
use crate::ui::{CopyButton, Dialog, Icon, icon};

pub fn dialog(store: &Store, on_close: Callback<()>) -> Html {
    let Some(run) = store.run() else { return html! {} };
    let step = store.place.step.0;
    let ir = |label: String, step: u32| {
        let url = store.route(&format!("ir/{step}")).unwrap_or_default();
        html! {
            <div class="row">
                <span class="spacer">{label}</span>
                <CopyButton label="Copy" call={Call::get(url.clone())} />
                <a class="button" href={url} download={format!("step-{step}.ll")}>{icon(Icon::Download)}{"Download"}</a>
            </div>
        }
    };
    let last = store.head.as_ref().map_or(0, |head| head.steps.saturating_sub(1));
    let command = page_state::words::join(&run.command);
    html! {
        <Dialog title="Export" class="export" {on_close}>
            <div class="stack">
                <h3 class="caption">{"The whole module, as opt reads it"}</h3>
                {ir(if step == 0 { "The input".into() } else { format!("After step {step}") }, step)}
                {(step > 0).then(|| ir(format!("Before step {step}"), step - 1))}
                {(step < last).then(|| ir("After the last step".into(), last))}
                if let Some(url) = store.route("assembly").filter(|_| store.head.as_ref().is_some_and(|head| head.has_assembly)) {
                    <h3 class="caption">{"The assembly"}</h3>
                    <div class="row">
                        <span class="spacer">{"The whole file, as the code generator wrote it"}</span>
                        <CopyButton label="Copy" call={Call::get(url.clone())} />
                        <a class="button" href={url} download="output.s">{icon(Icon::Download)}{"Download"}</a>
                    </div>
                }
                <h3 class="caption">{format!("The same run in stock LLVM {}", run.llvm)}</h3>
                <div class="row"><pre class="command spacer">{&command}</pre><CopyButton label="Copy" text={command.clone()} /></div>
                if run.request.is_altered() {
                    <div class="notice altered">{icon(Icon::Flask)}{"This run was altered. The command runs without the alterations."}</div>
                }
                <h3 class="caption">{"The trace"}</h3>
                <div class="row">
                    <span class="spacer">{"Drop the file on this page to open it again. That needs no LLVM."}</span>
                    <a class="button" href={store.route("trail")} download="">{icon(Icon::Download)}{".trail"}</a>
                </div>
            </div>
        </Dialog>
    }
}
