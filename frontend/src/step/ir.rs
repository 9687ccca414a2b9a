//! The diff of IR or machine code, and the assembly. Only the rows in view are drawn, and only those near them are fetched.

use std::ops::Range;

use api::step_view::{Body, Ir};
use yew::prelude::*;

use super::{Options, ViewProps, lines, toolbar};
use crate::ui::{Icon, LIST_MARGIN, VirtualList, icon_button, number, prose, use_shortcuts};

const ROW_HEIGHT: usize = 19;
/// Stands for the last row. A long diff's first answer only estimates where that is, so the view must follow it.
const END: u32 = u32::MAX;

/// The characters that fit in a column of this width, beside its signs and the scroll bar.
pub fn columns(width: f64) -> u32 {
    // Rounding spares a request at every pixel of a resize.
    ((width - 40.0) / 7.3) as u32 / 2 * 2
}

/// At least as many rows as show in a panel of this height.
pub fn rows_in(height: f64) -> u32 {
    (height as usize / ROW_HEIGHT).next_multiple_of(4) as u32
}

/// A step opens on a row that is anywhere in the view, so a screenful on either side covers all that is drawn.
/// Someone who scrolls is sent more.
pub fn rows_to_fetch(in_view: u32, is_browsing: bool) -> u32 {
    2 * (in_view + LIST_MARGIN as u32 * 2) * if is_browsing { 3 } else { 1 }
}

#[component]
pub(super) fn IrView(ViewProps { answer, controls, is_stale }: &ViewProps) -> Html {
    let place = controls.options.browsing.place;
    let visited = use_state(|| None);
    let empty = Ir::default();
    let ir = if let Body::Ir(ir) | Body::Assembly(ir) = &answer.body { ir } else { &empty };
    let is_assembly = matches!(answer.body, Body::Assembly(_));
    let current = visited.filter(|(at, _)| *at == place).map(|(_, index): (_, usize)| index);

    let in_view = ir.changes.partition_point(|&row| row <= ir.focus).saturating_sub(1);
    let visit = {
        let (count, visited) = (ir.changes.len(), visited.setter());
        Callback::from(move |forwards: bool| {
            let next = current.unwrap_or(in_view) + if forwards { 1 } else { count.saturating_sub(1) };
            visited.set(next.checked_rem(count).map(|index| (place, index)));
        })
    };
    let on_key = visit.clone();
    use_shortcuts(Callback::from(move |event: KeyboardEvent| {
        let key = event.key();
        matches!(&*key, "c" | "C").then(|| on_key.emit(key == "c")).is_some()
    }));

    // The old answer must not decide where the view stands in the new one.
    let awaits_focus = *is_stale && controls.options.browsing.around.is_none();
    let on_range = {
        let (controls, first, count) = (controls.clone(), ir.first as usize, ir.count as usize);
        let end = first + ir.rows.len();
        Callback::from(move |range: Range<usize>| {
            if !awaits_focus && (range.start < first || range.end.min(count) > end) {
                // The range can change again while the real end is on its way.
                let is_at_estimated_end =
                    range.end >= count && matches!(controls.options.browsing.around, None | Some(END));
                let around = if is_at_estimated_end { END } else { range.start.midpoint(range.end) as u32 };
                controls.change(|options| options.browsing.around = Some(around));
            }
        })
    };
    let target = current.and_then(|index| ir.changes.get(index).copied());
    let reveal = target.or(match controls.options.browsing.around {
        None => (!awaits_focus).then_some(ir.focus),
        Some(END) => ir.count.checked_sub(1),
        Some(_) => None,
    });
    let row = {
        let answer = answer.clone();
        Callback::from(move |index: usize| {
            let (Body::Ir(ir) | Body::Assembly(ir)) = &answer.body else { return Html::default() };
            let cells = index.checked_sub(ir.first as usize).and_then(|index| ir.rows.get(index));
            let class = if target == Some(index as u32) { "ir-row visited" } else { "ir-row" };
            html! { <div {class} data-row={index.to_string()}>{lines::lines(cells.map_or(&[], Vec::as_slice))}</div> }
        })
    };

    fn restart(options: &mut Options) -> &mut Options {
        options.browsing.around = None;
        options
    }
    let Options { split, whole, directives, .. } = controls.options;
    let start = html! { if is_assembly {
        {controls.segmented("Lines", &["Code", "With directives"], directives.into(), |options, index| restart(options).directives = index == 1)}
    } else {
        {controls.segmented("Columns", &["Unified", "Split"], split.into(), |options, index| restart(options).split = index == 1)}
        {controls.segmented("Lines", &["Changes", "All"], whole.into(), |options, index| restart(options).whole = index == 1)}
    } };
    let end = html! {
        if ir.changes.len() > 1 {
            <span class="change-count" role="status">{format!("{} of {}", number(current.unwrap_or(in_view) + 1), number(ir.changes.len()))}</span>
            {icon_button(Icon::Up, "Previous change (C)", visit.reform(|_| false))}
            {icon_button(Icon::Down, "Next change (c)", visit.reform(|_| true))}
        }
    };
    if is_assembly && ir.count == 0 {
        return html! { <p class="empty"><span>{prose(&ir.summary)}</span></p> };
    }
    html! { <>
        {toolbar(answer, &ir.summary, start, end)}
        if ir.count == 0 {
            <p class="empty">{"There is no IR to show at this step."}</p>
        } else {
            <VirtualList class="ir-diff" label={if is_assembly { "Assembly" } else { "IR" }} count={ir.count as usize} row_height={ROW_HEIGHT} {row}
                reveal={reveal.map(|row| row as usize)} {on_range} defers_margins=true />
        }
    </> }
}
