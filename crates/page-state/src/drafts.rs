//! The history of the user's own texts.

use model::run::TraceRequest;
use serde::{Deserialize, Serialize};

pub const MAX_DRAFTS: usize = 40;

/// One version of one text, as the browser stores it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SavedDraft {
    pub id: String,
    /// The id of the text's first version.
    pub family: String,
    /// In milliseconds since 1970.
    pub saved_at: u64,
    /// The traces that runs of this version gave.
    pub traces: Vec<String>,
    pub request: TraceRequest,
}

impl SavedDraft {
    /// A line to know it by: its first function, or else its first line.
    pub fn title(&self) -> String {
        let lines = || self.request.source.lines().map(str::trim).filter(|line| !line.is_empty());
        let is_function =
            |line: &&str| line.contains('(') && line.ends_with('{') && line.starts_with(char::is_alphabetic);
        lines().find(is_function).or(lines().next()).unwrap_or_default().chars().take(120).collect()
    }
}

/// Of drafts that are listed newest first, the one to give up for room: an older version before a text's last one.
pub fn least_needed(drafts: &[SavedDraft]) -> Option<usize> {
    let has_newer = |&index: &usize| drafts[..index].iter().any(|newer| newer.family == drafts[index].family);
    (0..drafts.len()).rfind(has_newer).or(drafts.len().checked_sub(1))
}
