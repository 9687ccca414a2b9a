//! Reads a lab file: TOML front matter, then Markdown in which some fenced blocks are inputs, tasks
//! and claims. `docs/labs.md` describes the format.

mod fences;
mod input;
mod task;

use api::place::Tab;
use pulldown_cmark::{CodeBlockKind, Event, Tag};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::lab::{Claim, Kind, Link, Part, Prose};
use crate::markdown::{self, Links, Text};
use crate::{Fault, Lab, glossary};

/// The version of the format that this build writes, and the newest that it reads.
pub const FORMAT: u32 = 1;
pub const MAX_BYTES: usize = 256 * 1024;
/// With these, verifying an upload takes a bounded number of runs.
const MAX_TASKS: usize = 30;
const MAX_INPUTS: usize = 12;
const MAX_CHECKS: usize = 200;

#[derive(Deserialize)]
struct Version {
    format: Spanned<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Front {
    #[serde(rename = "format")]
    _format: u32,
    id: Spanned<String>,
    title: Spanned<String>,
    #[serde(default)]
    summary: String,
    minutes: Option<u32>,
    llvm: u32,
    passes: Option<String>,
}

/// A lab, part read.
struct Builder {
    lab: Lab,
    passes: String,
    /// The input that links and claims mean unless they name one.
    current: Option<usize>,
    /// For each input, the first line that needs its real run. No prediction on it can follow.
    revealed: Vec<Option<u32>>,
}

/// For a file that an author hands in.
impl std::str::FromStr for Lab {
    type Err = Fault;

    fn from_str(file: &str) -> Result<Lab, Fault> {
        Lab::read(file, fences::check)
    }
}

impl Lab {
    /// For a class's own copy, which may have been accepted before fences were checked.
    pub fn from_stored(file: &str) -> Result<Lab, Fault> {
        Lab::read(file, |_| Ok(()))
    }

    fn read(file: &str, check_body: fn(&Text) -> Result<(), Fault>) -> Result<Lab, Fault> {
        if file.len() > MAX_BYTES {
            return Err(Fault::new(1, format!("a lab may have at most {} KiB", MAX_BYTES / 1024)));
        }
        let file = file.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\0', "\u{fffd}");
        let (front, body) = split_front(&file)?;
        let mut builder = Builder::new(&front)?;
        check_body(&body)?;
        builder.read_body(&body)?;
        if builder.lab.tasks.is_empty() {
            return Err(Fault::new(body.line_at(body.source.trim_end().len()), "the lab has no task"));
        }
        Ok(builder.lab)
    }
}

fn split_front(file: &str) -> Result<(Text<'_>, Text<'_>), Fault> {
    let opened = file.trim_start().split_once('\n').filter(|(first, _)| first.trim_end() == "+++");
    let parts = opened.and_then(|(_, rest)| rest.split_once("\n+++"));
    let (front, body) = parts.ok_or_else(|| Fault::new(1, "a lab starts with its settings between two `+++` lines"))?;
    let blank_lines = file.lines().take_while(|line| line.trim().is_empty()).count() as u32;
    let front = Text::new(front, blank_lines + 2);
    let body = Text::new(body, front.line_at(front.source.len()) + 1);
    Ok((front, body))
}

fn read_toml<T: DeserializeOwned>(text: &Text) -> Result<T, Fault> {
    let fault = |error: toml::de::Error| {
        let line = text.line_at(error.span().map_or(0, |span| span.start));
        let written = text.source.lines().nth((line - text.line_at(0)) as usize).unwrap_or_default();
        Fault::new(line, unquoted_word(written).unwrap_or_else(|| error.message().trim().to_owned()))
    };
    toml::from_str(text.source).map_err(fault)
}

/// TOML takes `input = idle` for a misspelt `inf`.
fn unquoted_word(line: &str) -> Option<String> {
    let (key, value) = line.split_once('=').map(|(key, value)| (key.trim(), value.trim()))?;
    let is_word = value.starts_with(char::is_alphabetic) && !matches!(value, "true" | "false");
    is_word.then(|| format!("text goes in quotes: `{key} = \"{value}\"`"))
}

/// Ids go into URLs, tables and charts.
fn check_id(id: &str, line: u32) -> Result<(), Fault> {
    let fits = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    if id.len() <= 40 && id.starts_with(|c: char| c.is_ascii_lowercase()) && id.chars().all(fits) {
        return Ok(());
    }
    Err(Fault::new(line, format!("`{id}` must start with a letter and have at most 40 of a-z, 0-9 and `-`")))
}

impl Builder {
    fn new(text: &Text) -> Result<Self, Fault> {
        let Version { format } = read_toml(text)?;
        if *format.get_ref() != FORMAT {
            let message = format!("the lab has format {}, and this Passtrail reads format {FORMAT}", format.get_ref());
            return Err(Fault::new(text.line_at(format.span().start), message));
        }
        let front: Front = read_toml(text)?;
        check_id(front.id.get_ref(), text.line_at(front.id.span().start))?;
        if !(1..=120).contains(&front.title.get_ref().trim().chars().count()) {
            return Err(Fault::new(text.line_at(front.title.span().start), "the title needs 1 to 120 characters"));
        }
        let lab = Lab {
            id: front.id.into_inner(),
            title: front.title.into_inner(),
            summary: front.summary,
            minutes: front.minutes,
            llvm: front.llvm,
            tasks: Vec::new(),
            parts: Vec::new(),
            inputs: Vec::new(),
            links: Vec::new(),
            claims: Vec::new(),
            slips: Vec::new(),
        };
        let passes = front.passes.unwrap_or_else(|| "default<O2>".to_owned());
        Ok(Builder { lab, passes, current: None, revealed: Vec::new() })
    }

    fn read_body(&mut self, body: &Text) -> Result<(), Fault> {
        let mut events = body.events();
        let mut prose = Vec::new();
        let mut depth = 0;
        while let Some((event, span)) = events.next() {
            match &event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) if depth == 0 && is_directive(info) => {
                    self.add_text(body, std::mem::take(&mut prose))?;
                    let text = |(event, _)| if let Event::Text(text) = event { Some(text.into_string()) } else { None };
                    let content: String = events.by_ref().map_while(text).collect();
                    self.add_directive(info, &content, body.line_at(span.start))?;
                    continue;
                }
                Event::Start(_) => depth += 1,
                Event::End(_) => depth -= 1,
                _ => {}
            }
            prose.push((event, span));
        }
        self.add_text(body, prose)
    }

    fn add_text<'a>(&mut self, body: &Text<'a>, events: Vec<markdown::Spanned<'a>>) -> Result<(), Fault> {
        let prose = self.prose(body, events)?;
        for link in self.lab.links[prose.links.clone()].iter().filter(|link| !link.query.reads_only_input()) {
            self.revealed[link.input].get_or_insert(link.line);
        }
        if !prose.html.is_empty() {
            self.lab.parts.push(Part::Text(prose));
        }
        Ok(())
    }

    fn add_directive(&mut self, info: &str, content: &str, line: u32) -> Result<(), Fault> {
        let text = Text::new(content, line + 1);
        match info.trim() {
            "task" => self.add_task(&text, line),
            "assert" => self.add_claims(&text),
            _ => {
                if self.lab.inputs.len() == MAX_INPUTS {
                    return Err(Fault::new(line, format!("a lab may have at most {MAX_INPUTS} inputs")));
                }
                let input = input::read(self, info, content, line)?;
                self.current = Some(self.lab.inputs.len());
                self.lab.parts.push(Part::Input(self.lab.inputs.len()));
                self.lab.inputs.push(input);
                self.revealed.push(None);
                Ok(())
            }
        }
    }

    fn add_task(&mut self, text: &Text, line: u32) -> Result<(), Fault> {
        if self.lab.tasks.len() == MAX_TASKS {
            return Err(Fault::new(line, format!("a lab may have at most {MAX_TASKS} tasks")));
        }
        let outer = self.current;
        let task = task::read(self, text, line)?;
        self.current = outer;
        let revealed = &mut self.revealed[task.input];
        match (&task.kind, *revealed) {
            (_, Some(earlier)) if task.is_prediction() => {
                let message = format!(
                    "this prediction hides the run that line {earlier} shows; put it first, or use kind = \"question\""
                );
                return Err(Fault::new(line, message));
            }
            _ if task.is_prediction() => {}
            (Kind::Point(point), _) if point.answer.reads_only_input() => {}
            (Kind::Ask(ask), _) if ask.question.reads_only_input() => {}
            _ => _ = revealed.get_or_insert(line),
        }
        self.lab.parts.push(Part::Task(self.lab.tasks.len()));
        self.lab.tasks.push(task);
        Ok(())
    }

    fn add_claims(&mut self, text: &Text) -> Result<(), Fault> {
        for (line, claim) in (text.line_at(0)..).zip(text.source.lines().map(str::trim)) {
            if claim.is_empty() || claim.starts_with('#') {
                continue;
            }
            let at_line = |cause: String| Fault::new(line, cause);
            let input = self.input_named(None).map_err(at_line)?;
            self.check_room().map_err(at_line)?;
            self.lab.claims.push(Claim { line, input, condition: claim.parse().map_err(at_line)? });
        }
        Ok(())
    }

    fn prose<'a>(
        &mut self,
        text: &Text<'a>,
        events: impl IntoIterator<Item = markdown::Spanned<'a>>,
    ) -> Result<Prose, Fault> {
        let first = self.lab.links.len();
        let events = Vec::from_iter(events);
        let raw = "students would see this link as raw text; write its target without spaces, and close its brackets";
        self.lab.slips.extend(text.raw_links(&events).into_iter().map(|line| Fault::new(line, raw)));
        let html = text.render(events, self)?;
        Ok(Prose { html, links: first..self.lab.links.len() })
    }

    fn input_named(&self, name: Option<&str>) -> Result<usize, String> {
        match name {
            None => self.current.ok_or_else(|| "no input comes before this".to_owned()),
            Some(name) => (self.lab.inputs.iter().position(|input| input.name == name))
                .ok_or_else(|| format!("no input named `{name}` comes before this")),
        }
    }

    fn check_room(&self) -> Result<(), String> {
        if self.lab.links.len() + self.lab.claims.len() < MAX_CHECKS {
            return Ok(());
        }
        Err(format!("a lab may have at most {MAX_CHECKS} `show:` links and claims"))
    }
}

impl Links for Builder {
    fn has_term(&self, id: &str) -> bool {
        glossary::has(id)
    }

    /// `[INPUT/]QUERY[#TAB]`
    fn show(&mut self, target: &str, line: u32) -> Result<usize, String> {
        self.check_room()?;
        let (name, rest) = match target.split_once('/').filter(|(name, _)| !name.contains('(')) {
            Some((name, rest)) => (Some(name), rest),
            None => (None, target),
        };
        let (query, tab) = match rest.rsplit_once('#').filter(|(_, tab)| !tab.contains(')')) {
            Some((query, tab)) => (query, Some(tab_named(tab)?)),
            None => (rest, None),
        };
        self.lab.links.push(Link { line, input: self.input_named(name)?, query: query.parse()?, tab });
        Ok(self.lab.links.len() - 1)
    }
}

fn tab_named(name: &str) -> Result<Tab, String> {
    serde_json::from_value(name.into())
        .map_err(|_| format!("`{name}` is no tab; use cfg, loops, metadata, ir, remarks, scalars or source"))
}

fn is_directive(info: &str) -> bool {
    matches!(info.trim(), "task" | "assert") || info.contains("input=")
}
