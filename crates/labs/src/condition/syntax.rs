//! Reads conditions, questions and queries, by recursive descent.

use std::str::FromStr;

use model::rule::glob_matches;

use super::{Amount, Anchor, Condition, Filter, Moment, Query, Question, Relation, Source, Test};

/// Bounds both the recursion and the work that an uploaded lab can ask for.
const MAX_LENGTH: usize = 600;
const MAX_NESTING: u32 = 16;

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        whole(text, Reader::condition)
    }
}

impl FromStr for Question {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        whole(text, Reader::question)
    }
}

impl FromStr for Query {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        whole(text, Reader::query)
    }
}

fn whole<'a, T>(text: &'a str, read: fn(&mut Reader<'a>) -> Result<T, String>) -> Result<T, String> {
    if text.len() > MAX_LENGTH {
        return Err(format!("a condition may have at most {MAX_LENGTH} characters"));
    }
    let mut reader = Reader { rest: text.trim(), nesting: 0 };
    let value = read(&mut reader)?;
    if reader.rest.is_empty() { Ok(value) } else { Err(reader.expected("the end of the condition")) }
}

/// `rest` never starts with white space.
#[derive(Clone)]
struct Reader<'a> {
    rest: &'a str,
    nesting: u32,
}

impl<'a> Reader<'a> {
    fn question(&mut self) -> Result<Question, String> {
        let mut ahead = self.clone();
        let name = ahead.word();
        let is_field = Source::ALL.iter().any(|source| source.fields().contains(&name) && source_named(name).is_none());
        if (name == "count" || is_field) && ahead.eat("(") {
            let query = ahead.query()?;
            ahead.expect(")")?;
            if is_field || ahead.rest.is_empty() {
                *self = ahead;
                return Ok(match is_field {
                    true => Question::Field(field_named(query.source, name)?, query),
                    false => Question::Count(query),
                });
            }
        }
        self.condition().map(Question::Whether)
    }

    fn condition(&mut self) -> Result<Condition, String> {
        let mut any = Vec::new();
        loop {
            let mut all = vec![self.unary()?];
            while self.keyword("and") {
                all.push(self.unary()?);
            }
            any.push(Condition::All(all));
            if !self.keyword("or") {
                return Ok(Condition::Any(any));
            }
        }
    }

    fn unary(&mut self) -> Result<Condition, String> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err("the condition is nested too deeply".to_owned());
        }
        let condition = if self.keyword("not") {
            Condition::Not(Box::new(self.unary()?))
        } else if self.eat("(") {
            let inner = self.condition()?;
            self.expect(")")?;
            inner
        } else if self.keyword("count") {
            let query = self.counted()?;
            let relation = self.relation()?;
            let amount =
                if self.keyword("count") { Amount::Count(self.counted()?) } else { Amount::Number(self.number()?) };
            Condition::Count(query, relation, amount)
        } else {
            Condition::Count(self.query()?, Relation::More, Amount::Number(0))
        };
        self.nesting -= 1;
        Ok(condition)
    }

    fn counted(&mut self) -> Result<Query, String> {
        self.expect("(")?;
        let query = self.query()?;
        self.expect(")")?;
        Ok(query)
    }

    fn query(&mut self) -> Result<Query, String> {
        let Some(source) = source_named(self.clone().word()) else {
            return Err(self.expected(&format!("one of {}", Source::ALL.map(Source::name).join(", "))));
        };
        self.word();
        self.expect("(")?;
        let mut query = Query { source, at: None, filters: Vec::new() };
        while !self.eat(")") {
            if query.at.is_some() || !query.filters.is_empty() {
                self.expect(",").map_err(|_| self.expected("`,` or `)`"))?;
            }
            if source.needs_moment() && self.keyword("at") {
                self.expect("=")?;
                query.at = Some(self.moment()?);
            } else {
                query.filters.push(self.filter(source)?);
            }
        }
        if source.needs_moment() && query.at.is_none() {
            return Err(format!("`{}` needs at=input, at=end, at=before:PASS or at=after:PASS", source.name()));
        }
        Ok(query)
    }

    fn moment(&mut self) -> Result<Moment, String> {
        match self.word() {
            "input" => Ok(Moment::Input),
            "end" => Ok(Moment::End),
            "before" if self.eat(":") => self.anchor().map(Moment::Before),
            "after" if self.eat(":") => self.anchor().map(Moment::After),
            other => Err(format!("`{other}` is not a moment; use input, end, before:PASS or after:PASS")),
        }
    }

    fn anchor(&mut self) -> Result<Anchor, String> {
        // Only the history, which has no moments of its own, so this cannot nest.
        if source_named(self.clone().word()).is_some_and(|source| !source.needs_moment()) {
            return Ok(Anchor::Row(Box::new(self.query()?)));
        }
        Ok(Anchor::Pass(self.value()?.to_owned()))
    }

    fn filter(&mut self, source: Source) -> Result<Filter, String> {
        if self.clone().word().is_empty() {
            return Err(self.expected("a field"));
        }
        let field = field_named(source, self.word())?;
        let relation = self.relation()?;
        if source.is_numeric(field) {
            return Ok(Filter { field, test: Test::Number(relation, self.number()?) });
        }
        if !matches!(relation, Relation::Equal | Relation::Unequal) {
            return Err(format!("`{field}` is no number, so it takes `=` or `!=`"));
        }
        let globs: Vec<String> = self.value()?.split('|').map(str::to_owned).collect();
        let known = source.vocabulary(field);
        let fits = |glob: &&String| known.is_empty() || known.iter().any(|word| glob_matches(glob, word));
        if let Some(unknown) = globs.iter().find(|glob| !fits(glob)) {
            return Err(format!("`{field}` is never `{unknown}`; use one of: {}", known.join(", ")));
        }
        Ok(Filter { field, test: Test::Words { globs, wanted: relation == Relation::Equal } })
    }

    fn relation(&mut self) -> Result<Relation, String> {
        use Relation::*;
        let signs =
            [("==", Equal), ("!=", Unequal), ("<=", AtMost), (">=", AtLeast), ("=", Equal), ("<", Less), (">", More)];
        let found = signs.into_iter().find(|(sign, _)| self.eat(sign));
        found.map(|(_, relation)| relation).ok_or_else(|| self.expected("a comparison such as `=` or `>=`"))
    }

    fn number(&mut self) -> Result<u32, String> {
        let number = self.clone().word().parse().map_err(|_| self.expected("a number"))?;
        self.word();
        Ok(number)
    }

    fn value(&mut self) -> Result<&'a str, String> {
        if let Some(quote) = self.rest.chars().next().filter(|c| matches!(c, '"' | '\'')) {
            let (text, rest) = self.rest[1..].split_once(quote).ok_or("a quote is never closed")?;
            self.rest = rest.trim_start();
            return Ok(text);
        }
        let text = self.take(|c| !c.is_whitespace() && !matches!(c, ',' | '(' | ')'));
        if text.is_empty() { Err(self.expected("a value")) } else { Ok(text) }
    }

    fn word(&mut self) -> &'a str {
        self.take(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
    }

    fn take(&mut self, fits: impl Fn(char) -> bool) -> &'a str {
        let (text, rest) = self.rest.split_at(self.rest.find(|c| !fits(c)).unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        text
    }

    fn keyword(&mut self, word: &str) -> bool {
        self.clone().word() == word && self.eat(word)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expect(&mut self, text: &str) -> Result<(), String> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.chars().take(24).collect::<String>() {
            found if found.is_empty() => format!("the condition ends where {what} should follow"),
            found => format!("expected {what} at `{found}`"),
        }
    }
}

fn source_named(name: &str) -> Option<Source> {
    Source::ALL.into_iter().find(|source| source.name() == name)
}

fn field_named(source: Source, name: &str) -> Result<&'static str, String> {
    let found = source.fields().iter().find(|field| **field == name).copied();
    found.ok_or_else(|| format!("`{}` has no field `{name}`; it has: {}", source.name(), source.fields().join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_query() {
        let query: Query = "loops(at=after:licm, depth>=2, has!='a b|c*')".parse().unwrap();
        assert_eq!(query.at, Some(Moment::After(Anchor::Pass("licm".into()))));
        let words = Test::Words { globs: vec!["a b".into(), "c*".into()], wanted: false };
        let tests: Vec<_> = query.filters.into_iter().map(|filter| filter.test).collect();
        assert_eq!(tests, [Test::Number(Relation::AtLeast, 2), words]);
    }

    #[test]
    fn and_binds_tighter_than_or() {
        let Ok(Condition::Any(any)) = "events() or not steps() and changes()".parse() else { panic!() };
        assert!(matches!(&any[..], [Condition::All(a), Condition::All(b)] if a.len() == 1 && b.len() == 2));
    }

    #[test]
    fn tells_questions_apart() {
        assert!(matches!("count(events())".parse(), Ok(Question::Count(_))));
        assert!(matches!("pass(events())".parse(), Ok(Question::Field("pass", _))));
        assert!(matches!("count(events()) > 1".parse(), Ok(Question::Whether(_))));
        assert!(matches!("blocks(at=end)".parse(), Ok(Question::Whether(_))));
    }

    #[test]
    fn names_the_fault() {
        for (text, expected) in [
            ("event()", "expected one of events"),
            ("events(step=3)", "has no field `step`"),
            ("events(fate=lost)", "`fate` is never `lost`"),
            ("loops(depth=1)", "needs at=input"),
            ("loops(at=7)", "`7` is not a moment"),
            ("loops(at=end depth=1)", "expected `,` or `)` at `depth=1)`"),
            ("events(key>3)", "`key` is no number"),
            ("count(events()) == many", "expected a number at `many`"),
            ("events(key='x)", "never closed"),
            ("events(", "ends where a field"),
            (&"(".repeat(100), "nested too deeply"),
        ] {
            let error = text.parse::<Condition>().unwrap_err();
            assert!(error.contains(expected), "{text}: {error}");
        }
    }
}
