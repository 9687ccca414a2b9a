//! A code editor: a real text area with clear text, over the coloured lines that are in view.

use api::overview::syntax;
use model::Language;
use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use crate::browser;
use crate::ui::{highlighted, use_resize};

/// As in the style sheet.
const LINE_HEIGHT: i32 = 19;
/// A longer line is shown without colours.
const MAX_COLOURED_BYTES: usize = 2000;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub value: AttrValue,
    pub on_change: Callback<String>,
    pub label: AttrValue,
    #[prop_or_default]
    pub language: Option<Language>,
    /// Marked, and scrolled into view.
    #[prop_or_default]
    pub error_line: Option<u32>,
    #[prop_or_default]
    pub placeholder: AttrValue,
}

/// Fills its parent, which must have a height.
#[component]
pub fn CodeEditor(props: &Props) -> Html {
    let node = use_node_ref();
    let viewport = use_state_eq(|| (0, 0, 800));
    let measure = {
        let (node, viewport) = (node.clone(), viewport.setter());
        Callback::from(move |()| {
            let area = node.cast::<HtmlTextAreaElement>();
            area.inspect(|area| viewport.set((area.scroll_left(), area.scroll_top(), area.client_height())));
        })
    };
    use_resize(node.clone(), measure.clone());
    // Setting the text leaves the caret at its end, where the focus would then scroll to.
    use_effect_with(node.clone(), |node| {
        drop(node.cast::<HtmlTextAreaElement>().map(|area| area.set_selection_range(0, 0)))
    });
    use_effect_with((props.error_line, node.clone()), |(line, node)| {
        if let Some((line, area)) = line.zip(node.cast::<HtmlTextAreaElement>()) {
            area.set_scroll_top(line as i32 * LINE_HEIGHT - area.client_height() / 2);
        }
    });

    let (left, top, height) = *viewport;
    let first = (top / LINE_HEIGHT - 1).max(0) as usize;
    let text = props.value.as_str();
    let syntax = props.language.map_or_else(|| syntax::guess(text), Language::syntax);
    let mut start = text.split_inclusive('\n').take(first).map(str::len).sum::<usize>();
    let lines = text[start..].split('\n').take((height / LINE_HEIGHT) as usize + 4).zip(first + 1..);
    let line = |(line, number): (&str, usize)| {
        let in_comment = syntax::ends_in_comment(&text[..start], syntax);
        start += line.len() + 1;
        let coloured =
            if line.len() > MAX_COLOURED_BYTES { line.into() } else { highlighted(line, syntax, in_comment) };
        html! {
            <div class={classes!((props.error_line == Some(number as u32)).then_some("faulty"))}>
                <span class="number">{number}</span><span class="text">{coloured}</span>
            </div>
        }
    };
    let digits = (first + 100).ilog10() + 1;
    html! {
        <div class="code-editor code" style={format!("--digits:{digits};--left:{left}px;--top:{}px", first as i32 * LINE_HEIGHT - top)}>
            <div class="backdrop" aria-hidden="true">{for lines.map(line)}</div>
            <textarea ref={node} aria-label={&props.label} aria-invalid={props.error_line.map(|_| "true")} value={&props.value}
                placeholder={&props.placeholder} wrap="off" spellcheck="false" autocapitalize="off" autocomplete="off"
                oninput={props.on_change.reform(|event: InputEvent| browser::value_of(&event))} onscroll={measure.reform(drop)} />
        </div>
    }
}
