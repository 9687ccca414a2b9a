//! A control-flow graph that is ready to draw. Lengths are in pixels at full size.

use serde::{Deserialize, Serialize};

use super::Mark;
use crate::is_default;
use crate::place::Selection;
use model::{BlockId, Fate};

/// The strip at the top of a block that holds its name.
pub const TITLE_HEIGHT: i32 = 22;
/// Between a box's side and its text.
pub const TEXT_INSET: i32 = 7;
/// What an icon takes from the text beside it.
pub const ICON_WIDTH: i32 = 13;

/// x, y, width and height.
pub type Rect = [i32; 4];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cfg {
    /// Before and after, or one: an overlay, or a function that did not change.
    pub panes: Vec<Pane>,
    pub arrows: Vec<Arrow>,
    /// `2 blocks added, 1 changed`.
    pub summary: String,
    /// A block of each change, in the program's order. A change is a few changed blocks that lie together.
    pub changes: Vec<BlockId>,
    /// The index of the change that is shown.
    pub visited: Option<usize>,
    /// Asking for this block again shows the same part of the function.
    pub around: Option<BlockId>,
    /// The function is large enough to be folded.
    pub is_large: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pane {
    pub title: String,
    /// Why there is no graph.
    pub absent: Option<String>,
    pub width: i32,
    pub height: i32,
    /// Back to front: loops, and then each block with what it holds.
    pub shapes: Vec<Shape>,
    pub wires: Vec<Wire>,
    /// The index of the shape to look at. Within the visited change, that is the selection, or else the worst news.
    pub focus: Option<usize>,
    /// The bounds of the visited change, and of that with its neighbours.
    pub change: Option<Rect>,
    pub neighbourhood: Option<Rect>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Shape {
    pub kind: ShapeKind,
    pub rect: Rect,
    pub text: String,
    /// Quieter text after it.
    #[serde(skip_serializing_if = "is_default")]
    pub note: String,
    /// Shown on hovering.
    #[serde(skip_serializing_if = "is_default")]
    pub title: String,
    /// How far a loop's label is from its left side.
    #[serde(skip_serializing_if = "is_default")]
    pub indent: i32,
    /// On a badge, `Removed` shows where an annotation no longer is.
    #[serde(skip_serializing_if = "is_default")]
    pub mark: Mark,
    #[serde(skip_serializing_if = "is_default")]
    pub fate: Option<Fate>,
    #[serde(skip_serializing_if = "is_default")]
    pub lit: bool,
    /// It is a block of the visited change, which is one of several.
    #[serde(skip_serializing_if = "is_default")]
    pub visited: bool,
    /// For a folded box, the blocks that opening it shows.
    #[serde(skip_serializing_if = "is_default")]
    pub unfolds: Vec<BlockId>,
    pub target: Option<Selection>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Wire {
    /// The first point's x and y, and then the new y or x, in turn, at each corner and at the end.
    pub path: Vec<i32>,
    /// `T`, `F` or a switch's cases.
    #[serde(skip_serializing_if = "is_default")]
    pub label: String,
    #[serde(skip_serializing_if = "is_default")]
    pub mark: Mark,
    #[serde(skip_serializing_if = "is_default")]
    pub back: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub lit: bool,
}

/// From the first pane to the last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arrow {
    pub from: Rect,
    pub to: Rect,
    pub fate: Fate,
    pub lit: bool,
}

/// How much a block shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Detail {
    Names,
    #[default]
    Annotations,
    Code,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ShapeKind {
    Loop,
    Collapsed,
    /// Stands for blocks that are away from the visited change.
    Folded,
    #[default]
    Block,
    Row,
    Badge,
    /// A badge where LLVM will not read the annotation.
    Inert,
}

impl Shape {
    /// A block, or what stands among blocks.
    pub fn is_box(&self) -> bool {
        matches!(self.kind, ShapeKind::Block | ShapeKind::Collapsed | ShapeKind::Folded)
    }
}

impl Wire {
    pub fn points(&self) -> impl Iterator<Item = [i32; 2]> {
        let mut point = [0, 0];
        let visit = move |(index, &value): (usize, &i32)| {
            point[if index < 2 { index } else { (index + 1) % 2 }] = value;
            (index > 0).then_some(point)
        };
        self.path.iter().enumerate().filter_map(visit)
    }
}
