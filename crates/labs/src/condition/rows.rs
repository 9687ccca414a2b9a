//! A trace as rows of named fields. Each row knows the place at which the explorer shows it.

use api::place::{Place, Selection, Tab};
use ir::RemarkKind;
use model::{AnnotationId, GlobalId, StepId};
use trail::Trail;

use super::{FunctionAt, Moment, Source};

#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub place: Place,
    fields: Vec<(&'static str, Value)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Number(u32),
    /// A filter fits if it fits any of them.
    Words(Vec<String>),
}

pub(super) fn all(source: Source, at: Option<&Moment>, trail: &Trail) -> Result<Vec<Row>, trail::Error> {
    if let Some(moment) = at {
        return Ok(FunctionAt::all(trail, moment)?.iter().flat_map(|function| function.rows(source)).collect());
    }
    let (outline, ledger) = (trail.outline()?, trail.ledger()?);
    let row = |step: StepId, function: Option<GlobalId>, selection: Option<Selection>, tab: Tab| {
        Row::new(Place { step, base: None, function, selection, tab })
            .word("pass", outline.pass_name(step))
            .with("function", function.map(|id| outline.global_name(id)))
    };
    let key = |id: AnnotationId| ledger.annotations.get(id.index()).map(|annotation| &annotation.key);
    Ok(match source {
        Source::Events => (ledger.events.iter())
            .map(|event| {
                row(event.step, Some(event.function), Some(Selection::Annotation(event.annotation)), Tab::Cfg)
                    .with("key", key(event.annotation))
                    .word("fate", event.fate.as_str())
                    .word("severity", event.severity.as_str())
                    .word("evidence", event.evidence.as_str())
            })
            .collect(),
        Source::Findings => (ledger.findings.iter())
            .map(|finding| {
                let selection = (finding.annotation.map(Selection::Annotation))
                    .or(finding.block.map(Selection::Block))
                    .or(finding.loops.first().copied().map(Selection::Loop));
                row(finding.step, Some(finding.function), selection, Tab::Cfg)
                    .with("key", finding.annotation.and_then(key))
                    .word("kind", finding.kind.as_str())
                    .word("severity", finding.severity.as_str())
            })
            .collect(),
        Source::Changes => (ledger.loop_events.iter())
            .map(|event| {
                row(event.step, Some(event.function), Some(Selection::Loop(event.subject)), Tab::Loops)
                    .word("change", event.change.as_str())
            })
            .collect(),
        Source::Steps => ((0..).zip(&outline.steps).skip(1))
            .map(|(id, step)| row(StepId(id), step.unit.function(), None, Tab::Cfg).word("state", step.state.as_str()))
            .collect(),
        Source::Remarks => (trail.remarks()?.iter())
            .map(|(step, remark)| {
                row(*step, remark.function, None, Tab::Remarks)
                    .word("kind", remark_kind(remark.kind))
                    .word("message", &remark.message)
            })
            .collect(),
        // A lab's answer about its pragma must not change because its input also has a `restrict`.
        Source::Verdicts => (trail.verdicts().iter())
            .filter(|verdict| verdict.kind != Some(model::verdict::HintKind::Restrict))
            .map(|verdict| {
                let (step, selection) =
                    (verdict.step.unwrap_or_default(), verdict.annotation.map(Selection::Annotation));
                Row::new(Place { step, selection, tab: Tab::Source, ..Place::default() })
                    .with("pass", &verdict.pass)
                    .word("pragma", &verdict.text)
                    .word("outcome", verdict.outcome.as_str())
            })
            .collect(),
        Source::Annotations | Source::Loops | Source::Blocks | Source::Instructions => Vec::new(),
    })
}

fn remark_kind(kind: RemarkKind) -> &'static str {
    match kind {
        RemarkKind::Passed => "passed",
        RemarkKind::Missed => "missed",
        RemarkKind::Analysis => "analysis",
        RemarkKind::Failure => "failure",
    }
}

impl Row {
    pub fn field(&self, name: &str) -> Option<&Value> {
        self.fields.iter().find(|(field, _)| *field == name).map(|(_, value)| value)
    }

    pub fn words(&self, name: &str) -> Vec<String> {
        match self.field(name) {
            Some(Value::Words(words)) => words.clone(),
            Some(Value::Number(number)) => vec![number.to_string()],
            None => Vec::new(),
        }
    }

    pub(super) fn new(place: Place) -> Self {
        Row { place, fields: Vec::new() }
    }

    pub(super) fn with(mut self, name: &'static str, words: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.fields.push((name, Value::Words(words.into_iter().map(|word| word.as_ref().to_owned()).collect())));
        self
    }

    pub(super) fn word(self, name: &'static str, word: &str) -> Self {
        self.with(name, [word])
    }

    pub(super) fn flag(self, name: &'static str, set: bool) -> Self {
        self.word(name, if set { "yes" } else { "no" })
    }

    pub(super) fn number(mut self, name: &'static str, number: usize) -> Self {
        self.fields.push((name, Value::Number(u32::try_from(number).unwrap_or(u32::MAX))));
        self
    }
}
