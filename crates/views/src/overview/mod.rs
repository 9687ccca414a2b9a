//! Answers the page's questions about a whole trace. Each answer is one screenful, however large the trace.

mod bounds_checks;
mod chart;
mod code_lines;
mod columns;
mod copy_counts;
mod index;
mod inspect;
mod instructions;
mod lines;
mod search;
mod seek;
pub mod snapshot;
mod source;
mod steps;
mod subject;
mod summary;
mod tracks;
mod trail_rows;
mod variables;

use std::ops::Range;
use std::sync::Arc;

use api::overview::{Page, Query, Rows};
use index::{Cache, View};
use serde_json::{Value, to_value};

use trail::{Result, Trail};

const MAX_PAGE_ROWS: usize = 500;

/// A trail, with the indexes that are built from it on the first question.
pub struct Overview {
    trail: Arc<Trail>,
    cache: Cache,
}

impl Overview {
    pub fn new(trail: Arc<Trail>) -> Self {
        Overview { trail, cache: Cache::default() }
    }

    pub fn trail(&self) -> &Arc<Trail> {
        &self.trail
    }

    pub fn answer(&self, query: &Query) -> Result<Value> {
        let view = &View::new(&self.trail, &self.cache)?;
        Ok(match query {
            Query::Head => to_value(summary::head(view)?),
            Query::Seek { place, motion, scope, filter } => {
                to_value(seek::seek(view, *place, *motion, *scope, filter)?)
            }
            Query::Steps(query) => to_value(steps::list(view, query)),
            Query::Trail(query) => to_value(trail_rows::trail(view, query)?),
            Query::Chart { scope } => to_value(chart::chart(view, *scope)?),
            Query::Inspect(place) => to_value(inspect::inspect(view, *place)?),
            Query::Search { text, place } => to_value(search::search(view, text, *place)?),
            Query::Source { place, page } => to_value(source::source(view, *place, *page)?),
        }?)
    }
}

/// The part of a list that a page asks for. A page past the end is the last one, since lists shrink under filters.
fn page_range(page: Page, total: usize) -> Range<usize> {
    let count = page.count.min(MAX_PAGE_ROWS);
    let from = page.from.min(total.saturating_sub(count));
    from..total.min(from + count)
}

fn paged<T>(page: Page, total: usize, focus: Option<usize>, row: impl FnMut(usize) -> Result<T>) -> Result<Rows<T>> {
    let range = page_range(page, total);
    Ok(Rows { total, from: range.start, rows: range.map(row).collect::<Result<_>>()?, focus })
}

/// Words that must all occur, in any case.
struct Words(Vec<String>);

impl Words {
    fn new(text: &str) -> Self {
        Self(text.split_whitespace().take(8).map(|word| word.trim_start_matches(['@', '!']).to_lowercase()).collect())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn found_in(&self, texts: &[&str]) -> bool {
        let holds = |text: &str, word: &str| {
            word.is_empty()
                || text.as_bytes().windows(word.len()).any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
        };
        self.0.iter().all(|word| texts.iter().any(|text| holds(text, word)))
    }
}
