//! The sources that a query can read, and their fields. The parser checks a query against this.

use model::{Evidence, Fate, FindingKind, LoopChange, Severity, StepState};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Events,
    Findings,
    Changes,
    Steps,
    Remarks,
    Verdicts,
    Annotations,
    Loops,
    Blocks,
    Instructions,
}

const NUMERIC: &[&str] = &["depth", "latches", "blocks", "successors", "predecessors", "borrows"];

impl Source {
    pub const ALL: [Source; 10] = [
        Source::Events,
        Source::Findings,
        Source::Changes,
        Source::Steps,
        Source::Remarks,
        Source::Verdicts,
        Source::Annotations,
        Source::Loops,
        Source::Blocks,
        Source::Instructions,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Source::Events => "events",
            Source::Findings => "findings",
            Source::Changes => "changes",
            Source::Steps => "steps",
            Source::Remarks => "remarks",
            Source::Verdicts => "verdicts",
            Source::Annotations => "annotations",
            Source::Loops => "loops",
            Source::Blocks => "blocks",
            Source::Instructions => "instructions",
        }
    }

    pub fn singular(self) -> &'static str {
        self.name().trim_end_matches('s')
    }

    pub fn fields(self) -> &'static [&'static str] {
        match self {
            Source::Events => &["function", "pass", "key", "fate", "severity", "evidence"],
            Source::Findings => &["function", "pass", "key", "kind", "severity"],
            Source::Changes => &["function", "pass", "change"],
            Source::Steps => &["function", "pass", "state"],
            Source::Remarks => &["function", "pass", "kind", "message"],
            Source::Verdicts => &["pass", "pragma", "outcome"],
            Source::Annotations => &["function", "depth", "key", "value", "inert"],
            Source::Loops => {
                &["function", "depth", "has", "contains", "calls", "latches", "blocks", "rotated", "parallel", "trips"]
            }
            Source::Blocks => {
                &["function", "depth", "has", "contains", "calls", "role", "successors", "predecessors", "borrows"]
            }
            Source::Instructions => {
                &["function", "depth", "has", "opcode", "calls", "role", "type", "uses", "feeds", "stack"]
            }
        }
    }

    /// Whether it reads the IR at one moment, and not the history.
    pub fn needs_moment(self) -> bool {
        matches!(self, Source::Annotations | Source::Loops | Source::Blocks | Source::Instructions)
    }

    pub fn is_numeric(self, field: &str) -> bool {
        NUMERIC.contains(&field) && self.fields().contains(&field)
    }

    /// Every word that a field can hold; empty if it can hold any.
    pub fn vocabulary(self, field: &str) -> Vec<&'static str> {
        match (self, field) {
            (_, "fate") => Fate::ALL.iter().map(|word| word.as_str()).collect(),
            (_, "severity") => Severity::ALL.iter().map(|word| word.as_str()).collect(),
            (_, "evidence") => Evidence::ALL.iter().map(|word| word.as_str()).collect(),
            (_, "change") => LoopChange::ALL.iter().map(|word| word.as_str()).collect(),
            (_, "state") => StepState::ALL.iter().map(|word| word.as_str()).collect(),
            (Source::Findings, "kind") => FindingKind::ALL.iter().map(|word| word.as_str()).collect(),
            (Source::Remarks, "kind") => vec!["passed", "missed", "analysis", "failure"],
            (_, "outcome") => vec!["applied", "refused", "removed", "lost", "ignored", "undecided"],
            (_, "role") => vec!["entry", "header", "latch", "exiting", "exit", "preheader", "guard"],
            (_, "trips") => vec!["simple", "min-max", "unknown"],
            (_, "inert" | "rotated" | "parallel" | "stack") => vec!["yes", "no"],
            _ => Vec::new(),
        }
    }
}
