//! The request that the user is editing. It follows the trace in view until they change it.
//!
//! It is kept apart from the explorer's state, so that typing redraws no graph. No change here overwrites a text that
//! was run or left: edits then go to a new entry of the history of drafts.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::rc::Rc;

use model::rule::Rule;
use model::run::{Run, TraceRequest};

use crate::drafts::SavedDraft;
use crate::settings::Settings;
use crate::{State, words};

/// How many of a draft's traces are remembered.
const MAX_TRACES: usize = 30;

#[derive(Clone, Default)]
pub struct Editor {
    pub request: Rc<TraceRequest>,
    pub is_open: bool,
    /// It differs from the trace in view by the user's own edits.
    pub is_edited: bool,
    /// Where in the history the text is kept. An example or a snapshot has no place there until it is edited.
    pub entry: Option<Entry>,
    /// The id of the draft that the text took the place of.
    pub displaced: Option<String>,
    /// The last text's settings that this one was not given, and those that it was.
    pub dropped_settings: Settings,
    pub carried_settings: Settings,
    /// The text's RUN lines, as its last run found them.
    pub run_lines: Vec<String>,
    pub typed: Typed,
    /// Why the request was not run.
    pub fault: Option<String>,
    /// The settings that came with the text, and were not the user's choice.
    inherited: Settings,
    /// The request of the trace in view, if the text descends from it.
    followed: Option<Rc<TraceRequest>>,
    submitted: Option<Rc<TraceRequest>>,
    /// The editor is to close when the submitted request has been traced.
    gives_way: bool,
    /// With the count of entries, this makes ids that no other tab of the browser has.
    tab: u64,
    entries: u32,
}

#[derive(Clone, PartialEq)]
pub struct Entry {
    pub id: String,
    pub family: String,
    pub traces: Vec<String>,
    /// Its text is not to change any more, since it was run or taken from the history.
    is_final: bool,
}

/// Fields whose text may not mean anything yet.
#[derive(Clone, Default, PartialEq)]
pub struct Typed {
    pub flags: String,
    pub options: String,
    pub rule: String,
}

impl Editor {
    pub fn new(tab: u64) -> Self {
        Editor { request: Rc::new(gallery::blank_request()), tab, ..Editor::default() }
    }

    /// Changes the settings.
    pub fn edit(&mut self, change: impl FnOnce(&mut TraceRequest)) {
        let request = Rc::make_mut(&mut self.request);
        change(request);
        // These count the steps of one particular run.
        request.skip.clear();
        (self.is_edited, self.fault) = (true, None);
        self.show_words();
    }

    pub fn edit_typed(&mut self, change: impl FnOnce(&mut Typed)) {
        let mut typed = self.typed.clone();
        change(&mut typed);
        let (flags, options) = (words::split(&typed.flags), words::split(&typed.options));
        self.edit(|request| {
            request.flags = flags.unwrap_or(std::mem::take(&mut request.flags));
            request.options = options.unwrap_or(std::mem::take(&mut request.options));
        });
        self.typed = typed;
    }

    /// Takes the text as it is after a keystroke or a paste in the editor.
    pub fn edit_text(&mut self, source: String) {
        let count_run_lines = |text: &str| text.matches("RUN:").count();
        if is_another_text(&self.request.source, &source) {
            self.leave_text();
            self.part_with_settings();
        } else if self.request.run_line.is_some() && count_run_lines(&self.request.source) != count_run_lines(&source) {
            // The number may now mean another line.
            self.dropped_settings = Settings::bound_to_text(&self.request).filter(|name, _| name == "run_line");
            self.run_lines.clear();
            self.edit(|request| request.run_line = None);
        }
        if self.entry.as_ref().is_none_or(|entry| entry.is_final) {
            self.begin_entry();
        }
        self.edit(|request| request.source = source);
    }

    /// Puts a whole new request in the editor, and opens it. Its settings belong to its text.
    pub fn replace(&mut self, request: TraceRequest) {
        self.is_open = true;
        if request.source != self.request.source {
            self.leave_text();
            self.begin_entry();
            self.inherited = Settings::bound_to_text(&request);
        }
        self.is_edited |= request != *self.request;
        self.set_request(request);
    }

    pub fn restore(&mut self, draft: SavedDraft) {
        self.leave_text();
        self.entry = Some(Entry { id: draft.id, family: draft.family, traces: draft.traces, is_final: true });
        (self.is_open, self.is_edited, self.displaced, self.inherited) =
            (true, true, None, Settings::bound_to_text(&draft.request));
        self.set_request(draft.request);
    }

    pub fn use_dropped_settings(&mut self) {
        let settings = std::mem::take(&mut self.dropped_settings);
        self.edit(|request| settings.apply_to(request));
    }

    pub fn reset_carried_settings(&mut self) {
        let settings = std::mem::take(&mut self.carried_settings);
        self.edit(|request| settings.reset_in(request));
    }

    /// The request to run, unless a field cannot be read. `gives_way` closes the editor once it has been traced.
    pub fn submit(&mut self, gives_way: bool) -> Option<TraceRequest> {
        self.fault = self.take_typed().err();
        if self.fault.is_some() || self.request.source.trim().is_empty() {
            self.is_open = true;
            return None;
        }
        self.entry.iter_mut().for_each(|entry| entry.is_final = true);
        (self.submitted, self.gives_way, self.displaced) = (Some(self.request.clone()), gives_way, None);
        (self.dropped_settings, self.carried_settings) = Default::default();
        Some(TraceRequest::clone(&self.request))
    }

    /// Lets the next trace replace the text, which stays in the history.
    pub fn abandon(&mut self) {
        (self.is_edited, self.submitted) = (false, None);
    }

    /// Whether the explorer's problem is about what was submitted here.
    pub fn is_at_fault(&self, state: &State) -> bool {
        state.failed_job().is_some_and(|job| self.submitted.as_deref() == Some(&job.request))
    }

    /// A run has ended, or another trace has come into view.
    pub fn follow(&mut self, state: &State) {
        if state.job.is_some() {
            return;
        }
        if self.is_at_fault(state) {
            (self.is_open, self.is_edited) = (true, true);
            return;
        }
        let Some((run, trace)) = state.run().zip(state.trace.as_deref()) else { return };
        let is_submitted =
            |request: &mut Rc<TraceRequest>| state.ran.as_ref().is_some_and(|job| job.request == **request);
        if let Some(submitted) = self.submitted.take_if(is_submitted) {
            self.is_open &= !(self.gives_way && submitted == self.request);
            self.merge(&submitted, run, trace);
        } else if let Some(earlier) = self.followed.clone().filter(|earlier| earlier.source == run.request.source) {
            self.merge(&earlier, run, trace);
        } else if !self.is_edited {
            self.leave_text();
            (self.displaced, self.inherited) = (None, Settings::bound_to_text(&run.request));
            (self.followed, self.run_lines) = (Some(Rc::new(run.request.clone())), run.run_lines.clone());
            self.set_request(run.request.clone());
        } else {
            self.followed = None;
        }
    }

    /// What the history is to hold of the editor.
    pub fn to_save(&self, saved_at: u64) -> Option<SavedDraft> {
        let Entry { id, family, traces, .. } = self.entry.clone().filter(|_| !self.request.source.trim().is_empty())?;
        Some(SavedDraft { id, family, saved_at, traces, request: TraceRequest::clone(&self.request) })
    }

    /// `run` was made from `origin`. What it changed is taken, and what the user has changed since is kept.
    fn merge(&mut self, origin: &TraceRequest, run: &Run, trace: &str) {
        let (mut request, before) = (TraceRequest::clone(&self.request), Settings::of(origin));
        let edited = Settings::of(&request).differing_from(&before);
        let mut changed = Settings::of(&run.request).differing_from(&before).filter(|name, _| !edited.has(name));
        if edited.has("flags") {
            // A cure's flag joins those that were typed meanwhile.
            let is_new = |flag: &&String| !origin.flags.contains(flag) && !self.request.flags.contains(flag);
            request.flags.extend(run.request.flags.iter().filter(is_new).cloned());
        }
        if request.source != origin.source || !edited.is_empty() {
            changed = changed.filter(|name, _| name != "skip");
        }
        changed.apply_to(&mut request);
        if request.source == origin.source {
            // A text that is too large to edit is not sent back.
            if !run.request.source.is_empty() {
                request.source.clone_from(&run.request.source);
            }
            self.run_lines.clone_from(&run.run_lines);
            if let Some(entry) = &mut self.entry {
                entry.is_final = true;
                entry.traces.retain(|known| known != trace);
                entry.traces.insert(0, trace.to_owned());
                entry.traces.truncate(MAX_TRACES);
            }
        }
        self.is_edited = !edited.is_empty() && request != run.request || self.request.source != origin.source;
        (self.request, self.followed) = (Rc::new(request), Some(Rc::new(run.request.clone())));
        self.show_words();
    }

    fn leave_text(&mut self) {
        let left = self.entry.take().filter(|_| !self.request.source.trim().is_empty());
        self.displaced = left.map(|entry| entry.id).or(self.displaced.take());
        (self.followed, self.submitted, self.run_lines) = (None, None, Vec::new());
        (self.dropped_settings, self.carried_settings) = Default::default();
    }

    /// What came with the last text, or only makes sense for it, goes with it. The user's own choices stay.
    fn part_with_settings(&mut self) {
        let all = Settings::bound_to_text(&self.request);
        let chosen = all.differing_from(&std::mem::take(&mut self.inherited));
        self.carried_settings = chosen.filter(|name, _| !matches!(name, "run_line" | "language" | "skip"));
        let dropped = all.differing_from(&self.carried_settings);
        self.edit(|request| dropped.reset_in(request));
        self.dropped_settings = dropped.filter(|name, _| name != "skip");
    }

    fn begin_entry(&mut self) {
        self.entries += 1;
        let id = format!("{}-{}", self.tab, self.entries);
        let family = self.entry.take().map_or_else(|| id.clone(), |earlier| earlier.family);
        self.entry = Some(Entry { id, family, traces: Vec::new(), is_final: false });
    }

    fn set_request(&mut self, request: TraceRequest) {
        (self.request, self.typed, self.fault) = (Rc::new(request), Typed::default(), None);
        self.typed.flags = words::join(&self.request.flags);
        self.typed.options = words::join(&self.request.options);
    }

    /// Rewrites a field only if it no longer says what the request does. One with an open quote is still being typed.
    fn show_words(&mut self) {
        let Typed { flags, options, .. } = &mut self.typed;
        for (text, wanted) in [(flags, &self.request.flags), (options, &self.request.options)] {
            if words::split(text).is_some_and(|typed| typed != *wanted) {
                *text = words::join(wanted);
            }
        }
    }

    fn take_typed(&mut self) -> Result<(), String> {
        for (name, text) in [("flags for clang", &self.typed.flags), ("options for LLVM", &self.typed.options)] {
            words::split(text)
                .ok_or_else(|| format!("Nothing was run: the {name} have a quote that is never closed."))?;
        }
        let rules = with_typed_rule(&self.request.rules, &self.typed.rule)?;
        if rules != self.request.rules {
            self.edit(|request| request.rules = rules);
        }
        self.typed.rule.clear();
        Ok(())
    }
}

/// A list of rules, and the one that is still in the field beside it. The error says why nothing is run.
pub fn with_typed_rule(rules: &[Rule], typed: &str) -> Result<Vec<Rule>, String> {
    if typed.trim().is_empty() {
        return Ok(rules.to_vec());
    }
    let rule: Rule = typed.parse().map_err(|cause| format!("Nothing was run: {cause}"))?;
    Ok(rules.iter().filter(|old| **old != rule).cloned().chain([rule.clone()]).collect())
}

/// Whether an edit left less than half of the text, as pasting over it or deleting it does.
fn is_another_text(old: &str, new: &str) -> bool {
    let is_same = |(old, new): &(u8, u8)| old == new;
    let start = old.bytes().zip(new.bytes()).take_while(is_same).count();
    let end = old.bytes().rev().zip(new.bytes().rev()).take_while(is_same).count();
    if old.trim().is_empty() || 2 * (start + end) >= old.len() {
        return false;
    }
    // A copy that was edited elsewhere can differ at both ends.
    let lines: BTreeSet<&str> = new.lines().map(str::trim).collect();
    let kept: usize = old.lines().filter(|line| lines.contains(line.trim())).map(|line| line.len() + 1).sum();
    2 * kept < old.len()
}
