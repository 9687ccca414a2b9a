//! A teacher's view of a class, which follows the results as they come in.

use api::lab::Dashboard;
use gloo_timers::callback::Interval;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::{back, button, set, sheet, trouble};
use crate::browser;
use crate::fetch::{Call, Problem, use_fetch};
use crate::ui::{CopyButton, Dialog, Icon, counted, icon};

const REFRESH_MILLISECONDS: u32 = 3000;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub secret: String,
}

#[component]
pub fn ClassPage(props: &Props) -> Html {
    let url = format!("/page/labs/classes/{}", props.secret);
    let (tick, confirming) = (use_state(|| 0u32), use_state(|| false));
    let deleted = use_state(|| None::<Result<(), Problem>>);
    let is_gone = matches!(*deleted, Some(Ok(())));
    let fetched = use_fetch::<Dashboard>((!is_gone).then(|| Call::get(format!("{url}?refresh={}", *tick))));
    // The last results stay in view through a break in the connection.
    let latest = use_mut_ref(|| None);
    if fetched.data.is_some() || fetched.problem.as_ref().is_some_and(|problem| problem.status == 404) {
        latest.replace(fetched.data.clone());
    }
    let (advance, next) = (set(&tick), *tick + 1);
    use_effect_with((*tick, fetched.loading), move |(_, loading)| {
        let timer = (!loading).then(|| {
            Interval::new(REFRESH_MILLISECONDS, move || _ = (!browser::document().hidden()).then(|| advance.emit(next)))
        });
        move || drop(timer)
    });
    if is_gone {
        return sheet(
            "The class is deleted",
            html! { <p>{"Its labs, names and results are gone from this server."}</p> },
        );
    }
    let Some(class) = latest.borrow().clone() else { return sheet("", trouble(fetched.problem.as_ref())) };

    let (call, report) = (Call::delete(url.clone()), set(&deleted));
    let delete = Callback::from(move |_| {
        let (call, report) = (call.clone(), report.clone());
        spawn_local(async move { report.emit(Some(call.text().await.map(drop))) });
    });
    let join = browser::absolute(&format!("/labs/join/{}", class.join));
    html! {
        <div class="lab-sheet wide">
            {back(super::seat::shelf_url(&None), "Labs")}
            <div class="row wrap">
                <h1>{&class.title}</h1>
                <span class="chip lab-count">{counted(class.students as usize, "student")}</span><span class="spacer" />
                <a class="button" href={format!("{url}/results.csv")} download="results.csv">{icon(Icon::Download)}{"Export CSV"}</a>
                {button("danger", "Delete the class", set(&confirming).reform(|_| true))}
            </div>
            <div class="lab-boxes">
                <section>
                    <h2>{"The link for your students"}</h2>
                    <div class="row"><code class="lab-code lab-join">{&join}</code><CopyButton label="Copy" text={join} /></div>
                </section>
                <section>
                    <h2>{"Your secret link is this page's address"}</h2>
                    <div class="row">
                        <p class="spacer">{"Save it now, and keep it off the projector. Whoever has it can read the results and \
                            delete the class. The class is kept for a year after its last use."}</p>
                        <CopyButton label="Copy" text={browser::absolute(&format!("/labs/class/{}", props.secret))} />
                    </div>
                </section>
            </div>
            {trouble(fetched.problem.as_ref())}
            <div class="lab-results">{Html::from_html_unchecked(class.html.clone().into())}</div>
            if *confirming {
                <Dialog title="Delete this class?" on_close={set(&confirming).reform(|()| false)}>
                    <div class="stack">
                        <p>{"All names and results go, for good, and both links stop working. Export the CSV first if you need it."}</p>
                        {trouble(deleted.as_ref().and_then(|outcome| outcome.as_ref().err()))}
                        <div class="row">
                            {button("", "Keep it", set(&confirming).reform(|_| false))}{button("danger", "Delete for good", delete)}
                        </div>
                    </div>
                </Dialog>
            }
        </div>
    }
}
