//! A task: a fenced block of TOML, whose fields depend on its `kind`.

use std::collections::BTreeMap;
use std::str::FromStr;

use api::lab::Edit;
use serde::Deserialize;
use toml::Spanned;

use super::{Builder, check_id, read_toml};
use crate::Fault;
use crate::condition::{Query, Question, Source};
use crate::lab::{Ask, Change, Goal, Keep, Kind, Point, Prose, Task, Wrong, parse_rules, rules_text};
use crate::markdown::Text;
use crate::run::{Number, Replies, Samples};

const MAX_LIST: usize = 12;

#[derive(Deserialize)]
struct Head {
    kind: KindName,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum KindName {
    Predict,
    Question,
    Point,
    Edit,
}

/// `S` is the type of the solution, and `W` that of a foreseen mistake.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields<S, W> {
    id: Spanned<String>,
    kind: KindName,
    input: Option<Spanned<String>>,
    ask: Spanned<String>,
    #[serde(default)]
    hints: Vec<Spanned<String>>,
    explain: Option<Spanned<String>>,
    answer: Option<Spanned<String>>,
    choices: Option<Spanned<Vec<Word>>>,
    change: Option<Spanned<Vec<Part>>>,
    keep: Option<Spanned<Keep>>,
    run: Option<Spanned<RunFields>>,
    goal: Option<Spanned<Vec<GoalFields>>>,
    solution: Option<Spanned<S>>,
    #[serde(default = "Vec::new")]
    wrong: Vec<Spanned<W>>,
}

/// An answer, with or without quotes.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a word in quotes, or a number")]
enum Word {
    Text(String),
    Number(u32),
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Part {
    Source,
    Passes,
    Rules,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GoalFields {
    says: Spanned<String>,
    when: Spanned<String>,
    otherwise: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Mistake {
    answer: Spanned<Word>,
    says: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EditFields {
    source: Option<String>,
    #[serde(default)]
    replace: Vec<(Spanned<String>, String)>,
    passes: Option<String>,
    rules: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RunFields {
    calls: Vec<Spanned<String>>,
    #[serde(default)]
    watch: Vec<String>,
    #[serde(default)]
    returns: BTreeMap<String, Spanned<Vec<Number>>>,
}

struct Reader<'a> {
    builder: &'a mut Builder,
    text: &'a Text<'a>,
    line: u32,
}

pub(super) fn read(builder: &mut Builder, text: &Text, line: u32) -> Result<Task, Fault> {
    let mut reader = Reader { builder, text, line };
    match read_toml::<Head>(text)?.kind {
        KindName::Predict | KindName::Question => reader.task(Reader::ask),
        KindName::Point => reader.task(Reader::point),
        KindName::Edit => reader.task(Reader::edit),
    }
}

impl Reader<'_> {
    fn task<S: for<'de> Deserialize<'de>, W: for<'de> Deserialize<'de>>(
        &mut self,
        read_kind: impl FnOnce(&mut Self, &Fields<S, W>, usize) -> Result<Kind, Fault>,
    ) -> Result<Task, Fault> {
        let fields: Fields<S, W> = read_toml(self.text)?;
        let id = fields.id.get_ref().clone();
        check_id(&id, self.line_of(&fields.id))?;
        if self.builder.lab.task(&id).is_some() {
            return Err(self.fault(&fields.id, format!("there is already a task with the id `{id}`")));
        }
        let goals = fields.goal.as_ref().map_or(0, |goals| goals.get_ref().len());
        if fields.hints.len().max(fields.wrong.len()).max(goals) > MAX_LIST {
            return Err(Fault::new(self.line, format!("a task may have at most {MAX_LIST} hints, goals or mistakes")));
        }
        let named = self.builder.input_named(fields.input.as_ref().map(|name| name.get_ref().as_str()));
        let line = fields.input.as_ref().map_or(self.line, |name| self.line_of(name));
        let input = named.map_err(|cause| Fault::new(line, cause))?;
        self.builder.current = Some(input);
        Ok(Task {
            id,
            line: self.line,
            input,
            ask: self.needed_prose(&fields.ask, "ask")?,
            hints: fields.hints.iter().map(|hint| self.needed_prose(hint, "hints")).collect::<Result<_, _>>()?,
            explain: self.prose(fields.explain.as_ref())?,
            kind: read_kind(self, &fields, input)?,
        })
    }

    fn ask(&mut self, fields: &Fields<Word, Mistake>, _: usize) -> Result<Kind, Fault> {
        self.refuse_edit_fields(fields)?;
        let text = self.required(&fields.answer, "answer")?;
        let (question, question_line): (Question, _) = (self.parse(text)?, self.line_of(text));
        let stated = self.required(&fields.solution, "solution")?;
        let choices: Vec<String> = match &fields.choices {
            Some(choices) => choices.get_ref().iter().map(Word::text).collect(),
            None => question.vocabulary().into_iter().map(str::to_owned).collect(),
        };
        let offered = |reader: &Self, word: &Spanned<Word>| match word.get_ref().text() {
            text if choices.is_empty() || choices.contains(&text) => Ok(text),
            text => Err(reader.fault(word, format!("`{text}` is not among the choices"))),
        };
        let solution = offered(self, stated)?;
        let wrong = self.mistakes(&fields.wrong, offered)?;
        let predict = fields.kind == KindName::Predict;
        Ok(Kind::Ask(Ask { predict, question, question_line, choices, solution, wrong }))
    }

    fn point(&mut self, fields: &Fields<Word, Mistake>, _: usize) -> Result<Kind, Fault> {
        self.refuse_edit_fields(fields)?;
        self.refuse(&fields.choices, "choices")?;
        self.refuse(&fields.solution, "solution")?;
        let text = self.required(&fields.answer, "answer")?;
        let answer: Query = self.parse(text)?;
        if !matches!(answer.source, Source::Loops | Source::Blocks | Source::Instructions) {
            return Err(self.fault(text, "a student can point at loops, blocks or instructions"));
        }
        let wrong = self.mistakes(&fields.wrong, |reader, word| {
            let query: Query = word.get_ref().text().parse().map_err(|cause: String| reader.fault(word, cause))?;
            if query.unfiltered() != answer.unfiltered() {
                return Err(reader.fault(word, "a mistake must have the same source and `at` as the answer"));
            }
            Ok(query)
        })?;
        Ok(Kind::Point(Point { answer, answer_line: self.line_of(text), wrong }))
    }

    fn edit(&mut self, fields: &Fields<EditFields, EditFields>, input: usize) -> Result<Kind, Fault> {
        self.refuse(&fields.answer, "answer")?;
        self.refuse(&fields.choices, "choices")?;
        let parts = self.required(&fields.change, "change")?.get_ref();
        let request = &self.builder.lab.inputs[input].request;
        let start = Edit {
            source: parts.contains(&Part::Source).then(|| request.source.clone()),
            passes: request.passes.clone().filter(|_| parts.contains(&Part::Passes)),
            rules: parts.contains(&Part::Rules).then(|| rules_text(&request.rules)),
        };
        let mut goals = Vec::new();
        for goal in self.required(&fields.goal, "[[goal]]")?.get_ref() {
            goals.push(Goal {
                line: self.line_of(&goal.when),
                text: goal.says.get_ref().trim().to_owned(),
                says: self.needed_prose(&goal.says, "says")?,
                when: self.parse(&goal.when)?,
                otherwise: self.prose(goal.otherwise.as_ref())?,
            });
        }
        let solution = self.applied(self.required(&fields.solution, "[solution]")?, &start)?;
        let mistake =
            |edit| Ok(Wrong { line: self.line_of(edit), answer: self.applied(edit, &start)?, says: Prose::default() });
        let wrong = fields.wrong.iter().map(mistake).collect::<Result<_, Fault>>()?;
        let keep = fields.keep.as_ref().map(|keep| *keep.get_ref()).unwrap_or_default();
        let samples = fields.run.as_ref().map(|run| self.samples(run, &start)).transpose()?;
        Ok(Kind::Edit(Change { start, goals, keep, samples, solution, wrong }))
    }

    fn samples(&self, run: &Spanned<RunFields>, start: &Edit) -> Result<Samples, Fault> {
        let RunFields { calls, watch, returns } = run.get_ref();
        if start.source.is_none() {
            return Err(self.fault(run, "`[run]` tries an edit of the source, which `change` does not list"));
        }
        if calls.is_empty() || calls.len().max(watch.len()).max(returns.len()) > MAX_LIST {
            return Err(self.fault(run, format!("`[run]` needs 1 to {MAX_LIST} calls, and no list may be longer")));
        }
        let replies = |(key, values): (&String, &Spanned<Vec<Number>>)| {
            Replies::new(key, values.get_ref().clone()).map_err(|cause| self.fault(values, cause))
        };
        // In reverse, `gain(2)` comes before the `gain` that answers all other calls.
        let returns = returns.iter().rev().map(replies).collect::<Result<_, _>>()?;
        let calls = calls.iter().map(|call| self.parse(call)).collect::<Result<_, _>>()?;
        Ok(Samples { calls, watch: watch.clone(), returns })
    }

    fn applied(&self, spanned: &Spanned<EditFields>, start: &Edit) -> Result<Edit, Fault> {
        let fields = spanned.get_ref();
        let parts = [
            ("source", fields.source.is_some() || !fields.replace.is_empty(), &start.source),
            ("passes", fields.passes.is_some(), &start.passes),
            ("rules", fields.rules.is_some(), &start.rules),
        ];
        if let Some((part, ..)) = parts.iter().find(|(_, changed, open)| *changed && open.is_none()) {
            return Err(self.fault(spanned, format!("this changes the {part}, which `change` does not list")));
        }
        parse_rules(fields.rules.as_deref().unwrap_or_default()).map_err(|cause| self.fault(spanned, cause))?;
        let either = |new: &Option<String>, old: &Option<String>| new.clone().or_else(|| old.clone());
        let mut source = either(&fields.source, &start.source);
        for (old, new) in &fields.replace {
            let text = source.get_or_insert_default();
            match text.matches(old.get_ref().as_str()).count() {
                1 => *text = text.replacen(old.get_ref(), new, 1),
                times => return Err(self.fault(old, format!("the text to replace occurs {times} times, not once"))),
            }
        }
        Ok(Edit { source, passes: either(&fields.passes, &start.passes), rules: either(&fields.rules, &start.rules) })
    }

    fn mistakes<T>(
        &mut self,
        mistakes: &[Spanned<Mistake>],
        read: impl Fn(&Self, &Spanned<Word>) -> Result<T, Fault>,
    ) -> Result<Vec<Wrong<T>>, Fault> {
        let mut wrong = Vec::new();
        for Mistake { answer, says } in mistakes.iter().map(Spanned::get_ref) {
            wrong.push(Wrong {
                line: self.line_of(answer),
                answer: read(self, answer)?,
                says: self.prose(says.as_ref())?,
            });
        }
        Ok(wrong)
    }

    fn needed_prose(&mut self, field: &Spanned<String>, name: &str) -> Result<Prose, Fault> {
        let prose = self.prose(Some(field))?;
        if prose.html.is_empty() {
            let slip = self.fault(field, format!("`{name}` has no text for the student"));
            self.builder.lab.slips.push(slip);
        }
        Ok(prose)
    }

    fn prose(&mut self, field: Option<&Spanned<String>>) -> Result<Prose, Fault> {
        let Some(field) = field else { return Ok(Prose::default()) };
        // TOML drops the line break that follows opening triple quotes.
        let written = self.text.source.get(field.span()).unwrap_or_default();
        let skipped = written.starts_with("\"\"\"\n") || written.starts_with("'''\n");
        let text = Text::new(field.get_ref(), self.line_of(field) + u32::from(skipped));
        self.builder.prose(&text, text.events())
    }

    fn parse<T: FromStr<Err = String>>(&self, field: &Spanned<String>) -> Result<T, Fault> {
        field.get_ref().parse().map_err(|cause: String| self.fault(field, cause))
    }

    fn required<'f, T>(&self, field: &'f Option<T>, name: &str) -> Result<&'f T, Fault> {
        field.as_ref().ok_or_else(|| Fault::new(self.line, format!("this kind of task needs `{name}`")))
    }

    fn refuse<T>(&self, field: &Option<Spanned<T>>, name: &str) -> Result<(), Fault> {
        field.as_ref().map_or(Ok(()), |field| Err(self.fault(field, format!("this kind of task has no `{name}`"))))
    }

    fn refuse_edit_fields<S, W>(&self, fields: &Fields<S, W>) -> Result<(), Fault> {
        self.refuse(&fields.change, "change")?;
        self.refuse(&fields.keep, "keep")?;
        self.refuse(&fields.run, "run")?;
        self.refuse(&fields.goal, "goal")
    }

    fn line_of<T>(&self, field: &Spanned<T>) -> u32 {
        self.text.line_at(field.span().start)
    }

    fn fault<T>(&self, field: &Spanned<T>, message: impl Into<String>) -> Fault {
        Fault::new(self.line_of(field), message)
    }
}

impl Word {
    fn text(&self) -> String {
        match self {
            Word::Text(text) => text.clone(),
            Word::Number(number) => number.to_string(),
        }
    }
}
