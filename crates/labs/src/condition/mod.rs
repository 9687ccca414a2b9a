//! The language in which a lab asks about a trace.
//!
//! A query picks rows from one source, such as `events(key=llvm.loop.*, fate=dropped)`. No field holds a
//! step's number or a value's name, so a lab cannot come to depend on one.

mod function;
mod rows;
mod schema;
mod syntax;

use std::collections::BTreeSet;

use model::rule::glob_matches;
use model::{StepId, StepState};
use trail::Trail;

pub(crate) use function::FunctionAt;
pub(crate) use rows::{Row, Value};
pub(crate) use schema::Source;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Condition {
    Count(Query, Relation, Amount),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Amount {
    Number(u32),
    Count(Query),
}

/// What a student is asked to say.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Question {
    Count(Query),
    /// One field of the rows, such as `pass`.
    Field(&'static str, Query),
    Whether(Condition),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Query {
    pub source: Source,
    /// Set for the sources that read the IR.
    pub at: Option<Moment>,
    pub filters: Vec<Filter>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Moment {
    Input,
    End,
    Before(Anchor),
    After(Anchor),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Anchor {
    /// The first run of the pass that changed anything, or else its first run.
    Pass(String),
    /// The step of the query's first row.
    Row(Box<Query>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Filter {
    pub field: &'static str,
    pub test: Test,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Test {
    Number(Relation, u32),
    Words { globs: Vec<String>, wanted: bool },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Relation {
    Equal,
    Unequal,
    Less,
    AtMost,
    More,
    AtLeast,
}

impl Condition {
    pub fn holds(&self, trail: &Trail) -> Result<bool, trail::Error> {
        Ok(match self {
            Condition::Count(query, relation, Amount::Number(number)) => relation.holds(query.count(trail)?, *number),
            Condition::Count(query, relation, Amount::Count(other)) => {
                relation.holds(query.count(trail)?, other.count(trail)?)
            }
            Condition::Not(inner) => !inner.holds(trail)?,
            Condition::All(parts) => parts.iter().try_fold(true, |all, part| part.holds(trail).map(|it| all && it))?,
            Condition::Any(parts) => parts.iter().try_fold(false, |any, part| part.holds(trail).map(|it| any || it))?,
        })
    }

    /// In the order in which they are written.
    pub fn queries(&self) -> Vec<&Query> {
        match self {
            Condition::Count(query, _, Amount::Number(_)) => vec![query],
            Condition::Count(query, _, Amount::Count(other)) => vec![query, other],
            Condition::Not(inner) => inner.queries(),
            Condition::All(parts) | Condition::Any(parts) => parts.iter().flat_map(Condition::queries).collect(),
        }
    }

    pub fn first_query(&self) -> Option<&Query> {
        self.queries().first().copied()
    }
}

impl Question {
    /// Every right answer.
    pub fn answers(&self, trail: &Trail) -> Result<BTreeSet<String>, trail::Error> {
        Ok(match self {
            Question::Count(query) => [query.count(trail)?.to_string()].into(),
            Question::Whether(condition) => [if condition.holds(trail)? { "yes" } else { "no" }.to_owned()].into(),
            Question::Field(field, query) => query.rows(trail)?.iter().flat_map(|row| row.words(field)).collect(),
        })
    }

    pub fn queries(&self) -> Vec<&Query> {
        match self {
            Question::Count(query) | Question::Field(_, query) => vec![query],
            Question::Whether(condition) => condition.queries(),
        }
    }

    pub fn reads_only_input(&self) -> bool {
        self.queries().iter().all(|query| query.reads_only_input())
    }

    /// The rows that it is about.
    pub fn subject(&self) -> Option<&Query> {
        self.queries().first().copied()
    }

    pub fn is_numeric(&self) -> bool {
        match self {
            Question::Count(_) => true,
            Question::Field(field, query) => query.source.is_numeric(field),
            Question::Whether(_) => false,
        }
    }

    /// All possible answers, if they are few.
    pub fn vocabulary(&self) -> Vec<&'static str> {
        match self {
            Question::Count(_) => Vec::new(),
            Question::Field(field, query) => query.source.vocabulary(field),
            Question::Whether(_) => vec!["yes", "no"],
        }
    }
}

impl Query {
    pub fn rows(&self, trail: &Trail) -> Result<Vec<Row>, trail::Error> {
        let mut rows = rows::all(self.source, self.at.as_ref(), trail)?;
        rows.retain(|row| self.admits(row));
        Ok(rows)
    }

    pub fn admits(&self, row: &Row) -> bool {
        self.filters.iter().all(|filter| match (&filter.test, row.field(filter.field)) {
            (Test::Number(relation, number), Some(Value::Number(value))) => relation.holds(*value, *number),
            (Test::Words { globs, wanted }, Some(Value::Words(words))) => {
                words.iter().any(|word| globs.iter().any(|glob| glob_matches(glob, word))) == *wanted
            }
            _ => false,
        })
    }

    /// The same source at the same moment, whole.
    pub fn unfiltered(&self) -> Query {
        Query { filters: Vec::new(), ..self.clone() }
    }

    pub fn reads_only_input(&self) -> bool {
        self.at == Some(Moment::Input)
    }

    fn count(&self, trail: &Trail) -> Result<u32, trail::Error> {
        Ok(u32::try_from(self.rows(trail)?.len()).unwrap_or(u32::MAX))
    }
}

impl Moment {
    /// `None` if there is no such step.
    pub fn step(&self, trail: &Trail) -> Result<Option<StepId>, trail::Error> {
        Ok(match self {
            Moment::Input => Some(StepId(0)),
            // The IR is the same from here on, and this step has something to show.
            Moment::End => {
                let last = trail.outline()?.steps.iter().rposition(|step| step.state == StepState::Changed);
                Some(StepId::after(last.unwrap_or(0)))
            }
            Moment::Before(anchor) => anchor.step(trail)?.map(|step| StepId(step.0.saturating_sub(1))),
            Moment::After(anchor) => anchor.step(trail)?,
        })
    }
}

impl Anchor {
    fn step(&self, trail: &Trail) -> Result<Option<StepId>, trail::Error> {
        let pass = match self {
            Anchor::Pass(pass) => pass,
            Anchor::Row(query) => return Ok(query.rows(trail)?.first().map(|row| row.place.step)),
        };
        let outline = trail.outline()?;
        let runs = || (0..).map(StepId).zip(&outline.steps).filter(|(id, _)| outline.pass_name(*id) == pass);
        Ok(runs().find(|(_, step)| step.state == StepState::Changed).or_else(|| runs().next()).map(|(id, _)| id))
    }
}

impl Relation {
    fn holds(self, left: u32, right: u32) -> bool {
        match self {
            Relation::Equal => left == right,
            Relation::Unequal => left != right,
            Relation::Less => left < right,
            Relation::AtMost => left <= right,
            Relation::More => left > right,
            Relation::AtLeast => left >= right,
        }
    }
}

impl std::fmt::Display for Moment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Moment::Input => f.write_str("in the input"),
            Moment::End => f.write_str("at the end of the pipeline"),
            Moment::Before(Anchor::Pass(pass)) => write!(f, "just before `{pass}`"),
            Moment::After(Anchor::Pass(pass)) => write!(f, "just after `{pass}`"),
            Moment::Before(Anchor::Row(_)) => f.write_str("just before the step that the task is about"),
            Moment::After(Anchor::Row(_)) => f.write_str("just after the step that the task is about"),
        }
    }
}
