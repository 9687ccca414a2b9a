//! The chart of live annotations, which the server draws.

use api::overview::{Chart, Query};
use web_sys::Element;
use yew::prelude::*;

use crate::fetch::{Call, use_needed};
use crate::state::{Action, use_store};
use crate::ui::number;

#[component]
pub fn LiveChart() -> Html {
    let store = use_store();
    let chart = use_needed::<Chart>(Call::overview(&store, &Query::Chart { scope: store.scope() }));
    let (node, hovered) = (use_node_ref(), use_state_eq(|| None));
    let Some(chart) = chart else { return html! { <figure class="chart" /> } };
    if chart.series.is_empty() {
        return html! { <figure class="chart"><figcaption class="bar caption">{"No annotations"}</figcaption></figure> };
    }
    let samples = chart.steps.len();
    let current = chart.steps.partition_point(|&step| step <= store.place.step).saturating_sub(1);
    let shown = hovered.unwrap_or(current).min(samples - 1);
    let sample_at = {
        let node = node.clone();
        move |event: &MouseEvent| {
            let plot = node.cast::<Element>()?.get_bounding_client_rect();
            Some(
                (((f64::from(event.client_x()) - plot.left()) / plot.width() * samples as f64) as usize)
                    .min(samples - 1),
            )
        }
    };
    let onclick = {
        let (sample_at, chart) = (sample_at.clone(), chart.clone());
        move |event| {
            sample_at(&event).inspect(|&sample| store.dispatch(Action::GoToStep(chart.steps[sample])));
        }
    };
    let (enter, leave) = (hovered.setter(), hovered.setter());
    let legend = |(index, (name, counts)): (usize, &(String, Vec<u32>))| {
        html! {
            <li class={format!("series-{index}")} title={name.clone()}>
                <svg viewBox="0 0 16 2" aria-hidden="true"><path d="M0 1H16" /></svg>
                <span class="ellipsis">{name}</span><b>{counts.get(shown).map(|&count| number(count as usize))}</b>
            </li>
        }
    };
    html! {
        <figure class="chart">
            <figcaption class="bar">
                <span class="caption spacer">{"Live annotations"}</span>
                <span class="aside">{format!("{}step {}", if chart.logarithmic { "log scale · " } else { "" }, chart.steps[shown])}</span>
            </figcaption>
            <div ref={node} class="plot" role="img" aria-label="Live annotations by key across the pipeline" {onclick}
                onmousemove={move |event| enter.set(sample_at(&event))} onmouseleave={move |_| leave.set(None)}>
                <div class="cursor" style={format!("--at:{shown};--samples:{samples}")} />
                {Html::from_html_unchecked(chart.svg.clone().into())}
            </div>
            <ul class="series">{for chart.series.iter().enumerate().map(legend)}</ul>
        </figure>
    }
}
