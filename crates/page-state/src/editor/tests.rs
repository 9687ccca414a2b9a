use api::Problem;
use model::Language;

use super::*;
use crate::Action;
use crate::drafts::least_needed;
use crate::tests::{finish_run, head, request};

const OWN: &str = "void own(int *a) {\n  a[0] = 1;\n}\n";
const OTHER: &str = "define void @other() {\n  ret void\n}\n";

/// The editor and the explorer together, with the history that the browser would hold.
#[derive(Default)]
struct Page {
    editor: Editor,
    state: State,
    history: Vec<SavedDraft>,
    traces: u32,
}

impl Page {
    fn with_own_text() -> Self {
        let mut page = Page::default();
        page.act(|editor| editor.edit_text(OWN.into()));
        page.submit();
        page.finish();
        page
    }

    fn act(&mut self, act: impl FnOnce(&mut Editor)) {
        act(&mut self.editor);
        if let Some(draft) = self.editor.to_save(0) {
            self.history.retain(|old| old.id != draft.id);
            self.history.insert(0, draft);
        }
    }

    fn submit(&mut self) {
        let request = self.editor.submit(true).unwrap();
        self.state.apply(Action::Run(request));
    }

    /// The run in flight succeeds.
    fn finish(&mut self) {
        let mut head = head("");
        head.run.request = self.state.job.as_ref().unwrap().request.clone();
        self.traces += 1;
        finish_run(&mut self.state, &self.traces.to_string(), head);
        let state = self.state.clone();
        self.act(|editor| editor.follow(&state));
    }

    fn show(&mut self, example: TraceRequest) {
        self.act(Editor::abandon);
        self.state.apply(Action::Run(example));
        self.finish();
    }

    fn texts(&self) -> Vec<&str> {
        self.history.iter().map(|draft| draft.request.source.as_str()).collect()
    }
}

fn example() -> TraceRequest {
    TraceRequest { passes: Some("licm".into()), language: Some(Language::Ir), ..request(OTHER) }
}

#[test]
fn nothing_that_replaces_a_text_overwrites_its_draft() {
    let ways: [fn(&mut Page); 5] = [
        |page| page.act(|editor| editor.replace(request(OTHER))),
        |page| page.act(|editor| editor.replace(request(""))),
        |page| page.act(|editor| editor.edit_text(String::new())),
        |page| page.act(|editor| editor.edit_text(OTHER.into())),
        |page| page.show(example()),
    ];
    for way in ways {
        let mut page = Page::default();
        page.act(|editor| editor.edit_text(OWN.into()));
        way(&mut page);
        page.act(|editor| editor.edit_text(format!("{}x", editor.request.source)));
        assert_eq!(page.texts().last(), Some(&OWN));
        assert_eq!(page.history.len(), 2);
    }
}

#[test]
fn each_version_that_was_run_is_kept_with_its_trace() {
    let mut page = Page::with_own_text();
    for ending in ["/", "//", "// a"] {
        page.act(|editor| editor.edit_text(format!("{OWN}{ending}")));
    }
    assert_eq!(page.texts(), [&format!("{OWN}// a"), OWN]);
    assert_eq!(page.history[1].traces, ["1"]);

    // An old version goes before another text does.
    page.history.push(SavedDraft { family: "older".into(), ..SavedDraft::default() });
    assert_eq!(least_needed(&page.history), Some(1));
}

#[test]
fn an_examples_settings_go_with_its_text_and_the_users_stay() {
    let mut page = Page::default();
    page.show(example());
    page.act(|editor| editor.edit_typed(|typed| typed.flags = "-ffast-math".into()));
    page.act(|editor| editor.edit_text(OWN.into()));
    assert_eq!(*page.editor.request, TraceRequest { flags: vec!["-ffast-math".into()], ..request(OWN) });
    assert_eq!(page.editor.dropped_settings.describe(), "language `ir`, pipeline `licm`");
    assert_eq!(page.editor.carried_settings.describe(), "flags `-ffast-math`");

    page.act(Editor::use_dropped_settings);
    page.act(Editor::reset_carried_settings);
    assert_eq!(*page.editor.request, TraceRequest { source: OWN.into(), ..example() });
    assert_eq!(page.editor.typed.flags, "");
}

#[test]
fn the_chosen_run_line_outlasts_edits_that_leave_the_run_lines() {
    let test = format!("; RUN: opt -passes=verify\n; RUN: opt -passes=licm\n{OTHER}");
    let mut page = Page::default();
    page.show(TraceRequest { run_line: Some(2), ..request(&test) });
    page.act(|editor| editor.edit_text(test.replace("other", "renamed")));
    assert_eq!(page.editor.request.run_line, Some(2));
    page.act(|editor| editor.edit_text(format!("; RUN: opt -passes=gvn\n{test}")));
    assert_eq!(page.editor.request.run_line, None);
    assert_eq!(page.editor.dropped_settings.describe(), "RUN line `2`");
}

#[test]
fn what_is_typed_during_a_run_stays() {
    let mut page = Page::with_own_text();
    page.act(|editor| editor.is_open = true);
    page.submit();
    page.act(|editor| editor.edit(|request| request.cpu = Some("znver4".into())));
    page.finish();
    assert_eq!(page.editor.request.cpu.as_deref(), Some("znver4"));
    assert!(page.editor.is_open && page.editor.is_edited);
}

#[test]
fn a_cure_joins_the_flags_of_an_edited_draft() {
    let mut page = Page::with_own_text();
    page.act(|editor| editor.edit_text(format!("{OWN}// later")));
    page.act(|editor| editor.edit_typed(|typed| typed.flags = "-g".into()));
    page.state.apply(Action::Run(TraceRequest { flags: vec!["-fopenmp-simd".into()], ..request(OWN) }));
    page.finish();
    assert_eq!(page.editor.typed.flags, "-g -fopenmp-simd");
    assert_eq!(page.history[0].request.flags, ["-g", "-fopenmp-simd"]);
    assert!(page.editor.request.source.ends_with("later"));
}

#[test]
fn a_field_that_cannot_be_read_stops_the_run() {
    let mut editor = Page::with_own_text().editor;
    editor.edit_typed(|typed| typed.flags = "-DN=\"1 + 2".into());
    assert_eq!(editor.submit(false), None);
    editor.edit_typed(|typed| (typed.flags, typed.rule) = ("-DN=\"1 + 2\" -g".into(), "tbaa:droped=restore".into()));
    assert_eq!(editor.submit(false), None);
    assert!(editor.fault.as_ref().unwrap().contains("`droped` is not"));

    editor.edit_typed(|typed| typed.rule = "tbaa:dropped=restore".into());
    let request = editor.submit(false).unwrap();
    assert_eq!((words::join(&request.flags).as_str(), request.rules.len()), ("'-DN=1 + 2' -g", 1));
}

#[test]
fn only_the_editors_own_run_is_its_fault() {
    let mut page = Page::with_own_text();
    page.submit();
    page.state.apply(Action::RunFailed(Problem::default()));
    assert!(page.editor.is_at_fault(&page.state));
    page.state.apply(Action::Run(example()));
    page.state.apply(Action::RunFailed(Problem::default()));
    assert!(!page.editor.is_at_fault(&page.state));
}

#[test]
fn typing_during_a_run_leaves_the_version_that_was_run() {
    let mut page = Page::default();
    page.act(|editor| editor.edit_text(OWN.into()));
    page.submit();
    page.act(|editor| editor.edit_text(format!("{OWN}//")));
    assert_eq!(page.texts(), [&format!("{OWN}//"), OWN]);
}

#[test]
fn a_restored_drafts_settings_go_with_its_text() {
    let mut editor = Editor::default();
    editor.restore(SavedDraft { request: example(), ..SavedDraft::default() });
    editor.edit_text(OWN.into());
    assert_eq!(*editor.request, request(OWN));
}
