//! Draws [`Line`]s. What a click does is written in `data-` attributes, and one handler on the panel reads them.

use std::fmt::{self, Display, Formatter};

use api::place::Selection;
use api::step_view::{Line, Mark, Style, Token};
use model::{AnnotationId, BlockId, Fate, InstId, LoopId};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use crate::browser::closest;
use crate::ui::{Escaped, FateIcon, Prose, fate_icon, markup};

const CLICKABLE: &str = "[data-pick], [data-go], [data-show], [data-fold]";

/// What a clicked element asks for.
pub struct Click {
    pub selection: Option<Selection>,
    pub step: Option<u32>,
    pub function: Option<u32>,
    pub fold: Option<u32>,
    /// In the IR view.
    pub row: Option<u32>,
}

struct Tokens<'a>(&'a [Token]);

pub fn lines(lines: &[Line]) -> Html {
    lines.iter().map(line).collect()
}

pub fn line(line: &Line) -> Html {
    frame(line, markup(format!(r#"<span class="words">{}</span>"#, Tokens(&line.tokens))))
}

/// For a line that starts with a block's name. Many steps renumber that, and leave the rest alone.
pub fn labelled_line(labelled: &Line) -> Html {
    let Some((label, rest)) = labelled.tokens.split_first() else { return line(labelled) };
    let rest = rest.chunks(1).map(|token| markup(Tokens(token).to_string()));
    frame(labelled, html! { <span class="words"><span class="t-label">{&label.text}</span>{for rest}</span> })
}

fn frame(line: &Line, words: Html) -> Html {
    let (mark, sign) = mark_words(line.mark);
    let class = format!("line {mark}{}", if line.lit { " lit" } else { "" });
    let is_clickable = line.target.is_some() || line.fold.is_some();
    let sign = match line.mark {
        _ if line.fold.is_some() => Some(html! { <span class="sign">{"⋮"}</span> }),
        Mark::Same => None,
        Mark::Cloned => Some(html! { <span class="sign" title={mark}>{fate_icon(Fate::Cloned)}</span> }),
        _ => Some(html! { <span class="sign" title={mark}>{sign}</span> }),
    };
    // The line itself is a virtual node, so that it keeps the focus when its content changes.
    html! {
        <div {class} style={(line.depth > 0).then(|| format!("--depth:{}", line.depth.min(24)))}
            data-pick={line.target.map(pick)} data-fold={line.fold.map(|fold| fold.to_string())}
            tabindex={is_clickable.then_some("0")} aria-current={line.lit.then_some("true")}>
            {sign}{words}
        </div>
    }
}

pub fn tokens(line: &Line) -> Html {
    markup(Tokens(&line.tokens).to_string())
}

/// A mark's name, and the sign that shows it without colour.
pub fn mark_words(mark: Mark) -> (&'static str, &'static str) {
    match mark {
        Mark::Same => ("same", ""),
        Mark::Added => ("added", "+"),
        Mark::Removed => ("removed", "−"),
        Mark::Changed => ("changed", "~"),
        Mark::Cloned => ("cloned", ""),
        Mark::Moved => ("moved", "→"),
    }
}

/// The value of `data-pick`.
pub fn pick(selection: Selection) -> String {
    let (letter, number) = match selection {
        Selection::Annotation(id) => ('a', id.0),
        Selection::Loop(id) => ('l', id.0),
        Selection::Block(id) => ('b', id.0),
        Selection::Instruction(id) => ('i', id.0),
        Selection::Line(line) => ('s', line),
    };
    format!("{letter}{number}")
}

/// Enter and Space click a line or a link, and Up and Down move between them.
pub fn on_key(event: KeyboardEvent) {
    let Some(here) = closest(&event, ".line[tabindex], [role=link]") else { return };
    match event.key().as_str() {
        "Enter" | " " => here.unchecked_ref::<HtmlElement>().click(),
        "ArrowDown" => drop(focus_neighbour(&here, 1)),
        "ArrowUp" => drop(focus_neighbour(&here, -1)),
        _ => return,
    }
    event.prevent_default();
}

fn focus_neighbour(here: &Element, direction: i32) -> Option<()> {
    let all = here.closest(".step-panel").ok()??.query_selector_all(".line[tabindex], [role=link]").ok()?;
    let index = (0..all.length()).find(|&index| here.is_same_node(all.get(index).as_ref()))?;
    all.get(index.checked_add_signed(direction)?)?.unchecked_into::<HtmlElement>().focus().ok()
}

impl Display for Tokens<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|token| write_token(f, token))
    }
}

fn write_token(f: &mut Formatter<'_>, token: &Token) -> fmt::Result {
    let style = match token.style {
        Style::Code if !token.changed && token.title.is_empty() => return Escaped(&token.text).fmt(f),
        Style::Code => "",
        Style::Keyword => "t-keyword",
        Style::Type => "t-type",
        Style::Local => "t-local",
        Style::Label => "t-label",
        Style::Global => "t-global",
        Style::Metadata => "t-metadata",
        Style::Literal => "t-literal",
        Style::Comment => "t-comment",
        Style::Prose => "t-prose",
        Style::Note => "t-note",
        Style::Chip => "chip",
        Style::Good => "chip ok",
        Style::Warning => "chip warning",
    };
    let (differs, lit) = (if token.changed { " differs" } else { "" }, if token.lit { " lit" } else { "" });
    write!(f, r#"<span class="{style}{differs}{lit}"#)?;
    if let Some(fate) = token.fate {
        write!(f, " fate-{fate}")?;
    }
    if !token.title.trim().is_empty() {
        write!(f, r#"" title="{}"#, Escaped(token.title.trim()))?;
    }
    if let Some(target) = token.target {
        write!(f, r#"" data-pick="{}"#, pick(target))?;
    }
    if let Some(step) = token.step {
        write!(f, r#"" data-go="{step}"#)?;
    }
    if let Some(function) = token.function {
        write!(f, r#"" data-show="{function}"#)?;
    }
    let is_link = token.step.is_some() || token.function.is_some();
    f.write_str(if is_link { r#"" role="link" tabindex="0">"# } else { r#"">"# })?;
    if let Some(fate) = token.fate {
        FateIcon(fate).fmt(f)?;
    }
    match token.style {
        Style::Prose | Style::Note => write!(f, "{}</span>", Prose(&token.text)),
        _ => write!(f, "{}</span>", Escaped(&token.text)),
    }
}

impl Click {
    pub fn of(event: &Event) -> Option<Click> {
        let element = closest(event, CLICKABLE)?;
        let number = |element: &Element, name| element.get_attribute(name)?.parse().ok();
        let selection = element.get_attribute("data-pick").and_then(|text| {
            let (letter, number) = text.split_at_checked(1)?;
            let number = number.parse().ok()?;
            Some(match letter {
                "a" => Selection::Annotation(AnnotationId(number)),
                "l" => Selection::Loop(LoopId(number)),
                "b" => Selection::Block(BlockId(number)),
                "s" => Selection::Line(number),
                _ => Selection::Instruction(InstId(number)),
            })
        });
        Some(Click {
            selection,
            step: number(&element, "data-go"),
            function: number(&element, "data-show"),
            fold: number(&element, "data-fold"),
            row: closest(event, "[data-row]").and_then(|row| number(&row, "data-row")),
        })
    }
}
