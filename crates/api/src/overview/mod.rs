//! What the page shows of a whole trace: summary, steps, trail and histories.
//!
//! The server words, sorts, pages and lays out all of it, so that the page stays small and a large trace opens as
//! quickly as a small one. In every sentence, backticks enclose code.

pub mod syntax;

use serde::{Deserialize, Serialize};

use crate::is_default;
use crate::place::{Place, Selection};
use model::ledger::Event;
use model::run::Run;
use model::{Fate, GlobalId, StepId, StepState};

/// The height of a row of the trail, in pixels.
pub const TRAIL_ROW_HEIGHT: u32 = 26;

/// The body of `POST /page/traces/{id}/overview`. A `scope` is one function, or else the whole module.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Query {
    /// Gives a [`Head`].
    Head,
    /// Gives the [`Place`] that a motion leads to. It passes over the steps that `filter` would not list.
    Seek { place: Place, motion: Motion, scope: Option<GlobalId>, filter: String },
    /// Gives a [`StepList`].
    Steps(StepsQuery),
    /// Gives a [`TrailView`].
    Trail(TrailQuery),
    /// Gives a [`Chart`].
    Chart { scope: Option<GlobalId> },
    /// Gives an [`Inspection`].
    Inspect(Place),
    /// Gives a list of [`Line`]s: the functions and passes whose names hold the text.
    Search { text: String, place: Place },
    /// Gives a [`SourceView`].
    Source { place: Place, page: Page },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Page {
    pub from: usize,
    pub count: usize,
}

/// Some rows of a longer list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rows<T> {
    pub total: usize,
    pub from: usize,
    pub rows: Vec<T>,
    /// The row to scroll to, which need not be among `rows`.
    pub focus: Option<usize>,
}

/// A `bool` is true for forwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Motion {
    /// Only mends a place that the trace does not have, and gives it a function.
    Stay,
    To(StepId),
    Step(bool),
    Change(bool),
    /// To the selection's next event, or with no selection to the next warning.
    Event(bool),
    End(bool),
}

/// What the page needs of a trace before it can draw anything else.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Head {
    /// Its request has no source if that is too large to edit in a browser. Notes that a verdict repeats are left out.
    pub run: Run,
    /// With the input, which is step 0.
    pub steps: u32,
    pub changed_steps: u32,
    pub functions: u32,
    pub annotations: u32,
    pub has_assembly: bool,
    /// Where the worst news is.
    pub start: Place,
    /// The trace is small enough to show all of its functions together.
    pub whole_module: bool,
    /// Worst first.
    pub headlines: Vec<Line>,
    /// How many headlines were left out.
    pub more: u32,
    pub tally: Vec<Tally>,
    /// What an all-clear does not cover, as a sentence.
    pub unwatched: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub fate: Fate,
    /// Annotations that met this fate at least once.
    pub annotations: u32,
    /// The most telling event.
    pub place: Place,
}

/// One piece of news, and where to see it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// A fate, finding, verdict or change to a loop.
    pub tag: String,
    pub fate: Option<Fate>,
    pub tone: Tone,
    pub title: String,
    pub text: String,
    /// Such as its function and line.
    pub aside: String,
    /// In the user's text.
    pub source_line: Option<u32>,
    /// How many more like it a headline stands for.
    pub repeats: u32,
    /// It rests on matching.
    pub is_inferred: bool,
    pub place: Place,
    /// A flag for clang that would change the outcome.
    pub cure: Option<String>,
    /// Set where what-if actions are offered.
    pub event: Option<Event>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tone {
    Error,
    Warning,
    /// A rule's doing.
    Altered,
    Ok,
    #[default]
    Plain,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StepsQuery {
    pub scope: Option<GlobalId>,
    /// With the steps that changed nothing.
    pub all: bool,
    pub text: String,
    /// Always listed.
    pub current: StepId,
    /// Marks the steps that concern it.
    pub selection: Option<Selection>,
    pub page: Page,
}

pub type StepList = Rows<StepRow>;

/// Fields at their defaults are left out of the JSON, since every move sends a page of these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepRow {
    pub step: StepId,
    pub pass: String,
    /// What it ran on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unit: String,
    pub state: StepState,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tone: Tone,
    /// The most telling first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fates: Vec<Fate>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub lit: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrailQuery {
    pub scope: Option<GlobalId>,
    pub grouping: Grouping,
    /// Words that an annotation's key, parameters, function or loop must hold.
    pub text: String,
    pub fate: Option<Fate>,
    /// The groups that the user has opened or shut.
    pub toggled: Vec<String>,
    pub selection: Option<Selection>,
    /// The pixels that the columns should fill.
    pub width: u32,
    pub page: Page,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grouping {
    #[default]
    Key,
    Function,
    Loop,
    Fate,
}

/// Lengths are in pixels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrailView {
    pub width: u32,
    pub columns: Vec<Column>,
    pub rows: Rows<TrailRow>,
}

/// One step, or in a long trace a run of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub first: StepId,
    pub last: StepId,
    /// The most telling of them, whose pass names the column.
    pub step: StepId,
    pub name: String,
    pub left: u32,
    pub width: u32,
    /// The line of the header, 0 or 1, on which its name fits.
    pub tier: Option<u32>,
    pub tone: Tone,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrailRow {
    pub label: String,
    pub detail: String,
    /// For a group: its name in [`TrailQuery::toggled`], and whether it is open.
    pub group: Option<(String, bool)>,
    pub indented: bool,
    /// Where a click on the label leads.
    pub place: Option<Place>,
    pub lit: bool,
    /// The lines, as SVG path data.
    pub path: String,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub x: u32,
    pub y: u32,
    /// Absent for a finding.
    pub fate: Option<Fate>,
    pub tone: Tone,
    /// Shown beside it: how many copies there now are, or how many of a group it stands for.
    pub count: String,
    pub title: String,
    pub place: Place,
}

/// Live annotations by key across the pipeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chart {
    /// It holds no text. Series `n` has the class `series-n`.
    pub svg: String,
    /// The samples, which share the width equally.
    pub steps: Vec<StepId>,
    /// Each series' name, and its count at each sample.
    pub series: Vec<(String, Vec<u32>)>,
    pub logarithmic: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    /// The demangled name of the place's function.
    pub function: String,
    /// Its lines are what happened at this step.
    pub step: Card,
    /// The step is the code generator's, so it cannot be turned off, resumed from or reduced.
    pub in_codegen: bool,
    /// Its lines are the selection's history.
    pub selection: Option<Card>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Card {
    /// What sort of thing it is.
    pub kind: String,
    pub title: String,
    pub tone: Tone,
    pub text: String,
    /// LLVM's documentation of it.
    pub docs: Option<String>,
    pub facts: Vec<(String, String)>,
    /// An annotation of the input, which a second run could do without.
    pub hint: Option<model::AnnotationId>,
    pub lines: Vec<Line>,
    /// How many lines were left out.
    pub more: u32,
}

pub type SourceView = Rows<SourceRow>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceRow {
    /// 0 for a row that a verdict or a loop's account takes up, or whose `text` names the header that follows.
    pub number: u32,
    pub text: String,
    pub in_comment: bool,
    pub lit: bool,
    /// The loops, annotations and remarks of this line. In a verdict's first row, the verdict.
    pub links: Vec<Line>,
    /// In a verdict's first row, how many rows it takes up.
    pub span: u32,
}

impl<T> Rows<T> {
    pub fn get(&self, index: usize) -> Option<&T> {
        self.rows.get(index.checked_sub(self.from)?)
    }
}

impl Tone {
    pub fn as_str(self) -> &'static str {
        match self {
            Tone::Error => "error",
            Tone::Warning => "warning",
            Tone::Altered => "altered",
            Tone::Ok => "ok",
            Tone::Plain => "plain",
        }
    }

    pub fn is_alarming(self) -> bool {
        self <= Tone::Warning
    }
}
