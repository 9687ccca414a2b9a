//! What the page shows of one function between two steps.
//!
//! The server does the diffing, lineage and layout. All views but the graph are made of [`Line`]s, so
//! that the page needs little code to draw them. Fields at their defaults are left out of the JSON.

mod graph;

use std::ops::Range;

pub use graph::*;
use serde::{Deserialize, Serialize};

use crate::is_default;
use crate::place::Selection;
use model::{BlockId, Fate, GlobalId, LoopId, StepId};

const USUAL_ROWS: u32 = 240;
const MOST_ROWS: u32 = 2000;

/// The body of `POST /page/traces/{id}/step`, which gives an [`Answer`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Query {
    /// `None` in a module without functions.
    pub function: Option<GlobalId>,
    pub step: StepId,
    /// Defaults to the step before. If it is the later of the two, they change places.
    pub base: Option<StepId>,
    pub selection: Option<Selection>,
    /// Leave out what became of annotations and loops.
    pub concealed: bool,
    pub view: View,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum View {
    Cfg(CfgOptions),
    Loops,
    Metadata {
        unchanged: bool,
        limit: u32,
        /// What fits in the view. Entries below that, and below the selection, then have only their titles.
        screen: Option<Screen>,
    },
    Ir(IrOptions),
    Remarks {
        all_steps: bool,
    },
    /// `whole` shows every directive and comment.
    Assembly(IrOptions),
}

/// The size of a view, in lines and characters of code.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Screen {
    pub rows: u32,
    pub columns: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CfgOptions {
    pub detail: Detail,
    pub overlay: bool,
    pub collapsed: Vec<LoopId>,
    /// Fold nothing.
    pub whole: bool,
    /// The block whose change, or else whose neighbourhood, is shown. Defaults to the most telling change.
    pub around: Option<BlockId>,
    /// Further blocks to show, from [`Shape::unfolds`].
    pub unfolded: Vec<BlockId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct IrOptions {
    /// Two columns.
    pub split: bool,
    /// The characters that fit in a column. Longer lines are wrapped.
    pub columns: u32,
    /// Fold nothing.
    pub whole: bool,
    /// The [`Line::fold`]s to open.
    pub unfolded: Vec<u32>,
    /// The row to send rows around. Defaults to [`Ir::focus`].
    pub around: Option<u32>,
    /// How many rows to send. With this and no `around`, the numbers of the rows below those are only estimates.
    pub rows: Option<u32>,
}

impl IrOptions {
    /// Which of `count` rows to send.
    pub fn window(&self, focus: u32, count: usize) -> Range<usize> {
        let size = self.rows.map_or(USUAL_ROWS, |rows| rows.min(MOST_ROWS)) as usize;
        let centre = self.around.unwrap_or(focus) as usize;
        let first = centre.saturating_sub(size / 2).min(count.saturating_sub(size));
        first..count.min(first + size)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub function: Option<GlobalId>,
    pub base: StepId,
    pub step: StepId,
    /// As in the query.
    pub selection: Option<Selection>,
    /// What to know before looking, such as that the step left this function alone.
    pub notice: Option<Line>,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Body {
    Cfg(Cfg),
    Loops(Loops),
    Metadata(Metadata),
    Ir(Ir),
    Remarks(Vec<Line>),
    /// With no rows, its summary says why.
    Assembly(Ir),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ir {
    /// Rows in all, of which `rows` start at `first`.
    pub count: u32,
    pub first: u32,
    /// One line each, or two if split.
    pub rows: Vec<Vec<Line>>,
    /// The row of the selection, or else of the first change.
    pub focus: u32,
    /// The first row of each run of changes.
    pub changes: Vec<u32>,
    /// `3 added, 1 changed`.
    pub summary: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Loops {
    /// The nest before, unless the function is unchanged, and after.
    pub nests: Vec<Vec<Line>>,
    /// The loop that `family` and `facts` are about.
    pub subject: Option<Line>,
    pub family: Vec<Line>,
    pub facts: Vec<Section>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metadata {
    /// One for each annotation: the selected one, then those that changed, worst first.
    pub entries: Vec<Section>,
    /// The titles of the entries that follow those, below the view.
    pub far: Vec<Line>,
    pub changed: u32,
    pub unchanged: u32,
    /// Entries beyond the limit.
    pub more: u32,
}

/// One thing, as it is on each side.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub title: Line,
    pub about: Vec<Line>,
    /// The address of LLVM's documentation.
    pub docs: Option<String>,
    /// Before and after, or one for both.
    pub sides: Vec<Vec<Line>>,
    /// What would end both sides alike.
    pub shared: Vec<Line>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Line {
    pub tokens: Vec<Token>,
    #[serde(skip_serializing_if = "is_default")]
    pub mark: Mark,
    #[serde(skip_serializing_if = "is_default")]
    pub depth: u32,
    /// What a click selects.
    #[serde(skip_serializing_if = "is_default")]
    pub target: Option<Selection>,
    /// It is the selection, or its ancestor or descendant.
    #[serde(skip_serializing_if = "is_default")]
    pub lit: bool,
    /// It stands for unchanged lines, which this key opens.
    #[serde(skip_serializing_if = "is_default")]
    pub fold: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Token {
    pub text: String,
    #[serde(skip_serializing_if = "is_default")]
    pub style: Style,
    #[serde(skip_serializing_if = "is_default")]
    pub changed: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub lit: bool,
    /// Shown on hovering.
    #[serde(skip_serializing_if = "is_default")]
    pub title: String,
    #[serde(skip_serializing_if = "is_default")]
    pub fate: Option<Fate>,
    /// A click selects this, goes to this step and shows this function, as far as they are given.
    #[serde(skip_serializing_if = "is_default")]
    pub target: Option<Selection>,
    #[serde(skip_serializing_if = "is_default")]
    pub step: Option<StepId>,
    #[serde(skip_serializing_if = "is_default")]
    pub function: Option<GlobalId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mark {
    #[default]
    Same,
    Added,
    Removed,
    Changed,
    Cloned,
    Moved,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Style {
    #[default]
    Code,
    Keyword,
    Type,
    Local,
    Label,
    Global,
    Metadata,
    Literal,
    Comment,
    /// Words, in which backticks enclose code.
    Prose,
    /// Quiet words.
    Note,
    Chip,
    Good,
    Warning,
}

impl Token {
    pub fn new(style: Style, text: impl Into<String>) -> Self {
        Token { text: text.into(), style, ..Token::default() }
    }

    pub fn selecting(self, target: Selection) -> Self {
        Token { target: Some(target), ..self }
    }

    pub fn titled(self, title: impl Into<String>) -> Self {
        Token { title: title.into(), ..self }
    }
}

impl Line {
    pub fn new(tokens: Vec<Token>) -> Self {
        Line { tokens, ..Line::default() }
    }

    pub fn of(style: Style, text: impl Into<String>) -> Self {
        Line::new(vec![Token::new(style, text)])
    }

    pub fn text(&self) -> String {
        self.tokens.iter().map(|token| token.text.as_str()).collect()
    }
}
