//! Which of the explorer's panes are shown, and how large.

use yew::prelude::*;

use crate::browser;
use crate::ui::{Icon, Pane, icon, icon_button, use_pane};

/// Beside a lesson, a shorter window starts with the trail folded, to leave room for the graph.
const HEIGHT_FOR_EMBEDDED_TRAIL: f64 = 850.0;
const MAXIMISED: &str = "pane.maximised";
/// In the order in which F6 visits them.
const SELECTORS: [&str; 5] = [".summary", ".trail", ".steps", ".stage", ".inspector"];

#[derive(Clone, PartialEq)]
pub struct Panes {
    pub summary: Pane,
    pub trail: Pane,
    pub steps: Pane,
    pub inspector: Pane,
    maximised: UseStateHandle<Option<Maximised>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Maximised {
    Stage,
    Trail,
}

/// A lesson's explorer has less room, and so remembers its own sizes. It never starts with one pane alone.
#[hook]
pub fn use_panes(embedded: bool) -> Panes {
    let name = |alone, beside_lesson| if embedded { beside_lesson } else { alone };
    let summary = use_pane(name("summary", "lesson.summary"), false);
    let trail = use_pane(name("trail", "lesson.trail"), embedded && browser::size().1 < HEIGHT_FOR_EMBEDDED_TRAIL);
    let steps = use_pane(name("steps", "lesson.steps"), false);
    let inspector = use_pane(name("inspector", "lesson.inspector"), false);
    let maximised = use_state_eq(|| {
        let name = browser::recall(MAXIMISED).filter(|_| !embedded)?;
        [Maximised::Stage, Maximised::Trail].into_iter().find(|pane| pane.name() == name)
    });
    Panes { summary, trail, steps, inspector, maximised }
}

impl Panes {
    /// Whether a pane that is beside the stage is drawn.
    pub fn shows(&self, pane: &Pane) -> bool {
        self.maximised.is_none() && !pane.is_folded()
    }

    pub fn maximised(&self) -> Option<Maximised> {
        *self.maximised
    }

    pub fn toggle_maximised(&self, pane: Maximised) {
        self.maximise(Some(pane).filter(|_| *self.maximised != Some(pane)));
    }

    /// A pane that a maximised one hides comes back with all the others.
    pub fn toggle(&self, pane: &Pane) {
        if self.maximised.is_none() || pane.is_folded() {
            pane.toggle();
        }
        self.maximise(None);
    }

    pub fn toggle_button(&self, pane: &Pane, glyph: Icon, label: &'static str) -> Html {
        let (panes, toggled) = (self.clone(), pane.clone());
        html! {
            <button type="button" class="quiet square" aria-label={label} title={label}
                aria-expanded={self.shows(pane).to_string()} onclick={move |_| panes.toggle(&toggled)}>{icon(glyph)}</button>
        }
    }

    pub fn maximise_button(&self, pane: Maximised) -> Html {
        let (glyph, label) = match (pane, *self.maximised == Some(pane)) {
            (Maximised::Stage, false) => (Icon::Maximise, "Maximise this view (F)"),
            (Maximised::Stage, true) => (Icon::Restore, "Show the other panes (F)"),
            (Maximised::Trail, false) => (Icon::Maximise, "Maximise the trail (T)"),
            (Maximised::Trail, true) => (Icon::Restore, "Show the other panes (T)"),
        };
        let panes = self.clone();
        icon_button(glyph, label, (move |_| panes.toggle_maximised(pane)).into())
    }

    fn maximise(&self, pane: Option<Maximised>) {
        browser::remember(MAXIMISED, pane.map(Maximised::name));
        self.maximised.set(pane);
    }
}

impl Maximised {
    fn name(self) -> &'static str {
        match self {
            Maximised::Stage => "stage",
            Maximised::Trail => "trail",
        }
    }
}

/// Tab visits every row of a list, so this is the way past a long one.
pub fn focus_next_pane(forwards: bool) {
    let shown: Vec<_> = SELECTORS.into_iter().filter(|pane| browser::find(pane).is_some()).collect();
    let current = shown.iter().position(|pane| browser::find(&format!("{pane}:focus-within")).is_some());
    let next = current.map_or(0, |current| current + if forwards { 1 } else { shown.len() - 1 });
    if let Some(pane) = next.checked_rem(shown.len()).map(|next| shown[next]) {
        browser::focus(&format!("{pane}[tabindex], {pane} :is(button:not([tabindex='-1']), input)"));
    }
}
