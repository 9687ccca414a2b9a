//! What the server tells the page of a whole trace.

use api::overview::{Chart, Grouping, Head, Inspection, Motion, Page, Query, StepsQuery, TrailQuery, TrailView};
use api::place::{Place, Selection};
use gallery::Claim;
use model::{AnnotationId, BlockId, Fate, GlobalId, InstId, LoopId, StepId};
use serde::de::DeserializeOwned;
use testkit::server::Server;

use crate::*;

const ALL: Page = Page { from: 0, count: 100 };

fn ask<T: DeserializeOwned>(server: &Server, id: &str, query: Query) -> T {
    serde_json::from_value(server.post_json(&format!("/page/traces/{id}/overview"), &json!(query))).unwrap()
}

fn trail(server: &Server, id: &str, query: TrailQuery) -> TrailView {
    ask(server, id, Query::Trail(TrailQuery { width: 800, page: ALL, ..query }))
}

#[test]
fn each_example_shows_what_it_claims() {
    let server = Server::start();
    let examples: Vec<_> = gallery::SECTIONS.iter().flat_map(|(_, examples)| *examples).collect();
    for example in &examples {
        let report = server.post_json("/api/v1/traces", &json!(example.request()));
        let (section, field) = match example.claim {
            Claim::Fate(_) | Claim::Tracked(..) => ("events", "fate"),
            Claim::Finding(_) => ("findings", "kind"),
            Claim::Verdict(_) => ("verdicts", "outcome"),
        };
        let is_claimed = |row: &&Value| {
            row[field] == example.claim.as_str() && (example.pass.is_empty() || row["pass"] == example.pass)
        };
        let claimed: Vec<_> = report[section].as_array().unwrap().iter().filter(is_claimed).collect();

        // The page opens the example at the first headline with that tag.
        let head: Head = ask(&server, report["id"].as_str().unwrap(), Query::Head);
        let opening = head.headlines.iter().find(|line| line.tag == example.claim.as_str()).map(|line| line.place);
        let opening = opening.or(head
            .tally
            .iter()
            .find(|tally| tally.fate.as_str() == example.claim.as_str())
            .map(|tally| tally.place));
        let is_shown =
            |place: Place| claimed.iter().any(|row| row["step"].as_u64().unwrap_or(0) == u64::from(place.step.0));
        assert!(opening.is_some_and(is_shown), "{}: {:#}", example.title, report[section]);
    }
    for fate in Fate::ALL {
        assert!(examples.iter().any(|example| example.claim.as_str() == fate.as_str()), "no example of {fate}");
    }
}

#[test]
fn lines_fork_join_and_end() {
    let server = Server::start();
    // How many lines there are, and how many of them reach the right edge.
    let lines = |name: &str, passes: &str, key: &str| {
        let id = server.trace(&request(name, passes));
        let view = trail(&server, &id, TrailQuery { text: key.into(), ..TrailQuery::default() });
        let strands = || view.rows.rows.iter().flat_map(|row| row.path.split('M')).filter(|part| part.contains('H'));
        (strands().count(), strands().filter(|strand| strand.ends_with(&format!("H{}", view.width))).count())
    };
    // Two latches are one loop before the pass, and two loops after it.
    assert_eq!(lines("fates/two-latches-split-into-nest", "instnamer", "unroll.count"), (1, 1));
    assert_eq!(lines("fates/two-latches-split-into-nest", "loop-simplify", "unroll.count"), (2, 2));
    assert_eq!(lines("fates/inline-clones-loop", "cgscc(inline)", "unroll.disable"), (3, 3));
    assert_eq!(lines("fates/sunk-store-loses-tags", "mldst-motion", "nontemporal"), (2, 1));
    let merged =
        trail(&server, &server.trace(&request("fates/sunk-store-loses-tags", "mldst-motion")), TrailQuery::default());
    assert_eq!(
        merged.rows.rows.iter().filter(|row| row.path.contains(" -")).count(),
        2,
        "each pair is joined across rows"
    );
    assert_eq!(lines("fates/switch-latch-drops-loop-hint", "simplifycfg", "unroll.disable"), (1, 0));
}

#[test]
fn thousands_of_tags_do_not_bury_a_pragma() {
    let stores: String = (0..3000).map(|index| format!("  p[{index}] = q[{index}];\n")).collect();
    let source =
        format!("void copy(volatile int *p, volatile int *q) {{\n{stores}}}\n{}", case("source/unroll-pragma/input.c"));
    let server = Server::start();
    let id = server.trace(&json!({"source": source, "passes": "sroa"}));

    let by_key = trail(&server, &id, TrailQuery::default()).rows;
    assert_eq!(by_key.rows[0].label, "unroll.count 4");
    assert!(by_key.total < 5, "{by_key:?}");
    let tags = by_key.rows.iter().find_map(|row| row.group.clone()).unwrap().0;
    let opened = trail(&server, &id, TrailQuery { toggled: vec![tags], ..TrailQuery::default() }).rows;
    assert!(opened.total > 6000 && opened.rows.len() == ALL.count);
    for grouping in [Grouping::Function, Grouping::Loop, Grouping::Fate] {
        let rows = trail(&server, &id, TrailQuery { grouping, ..TrailQuery::default() }).rows.rows;
        assert_eq!(rows[1].label, "unroll.count 4", "by {grouping:?}");
    }

    let chart: Chart = ask(&server, &id, Query::Chart { scope: None });
    let series = |name: &str| &chart.series.iter().find(|(found, _)| found == name).unwrap().1;
    assert!(chart.logarithmic && series("unroll.count").iter().all(|&count| count == 1));
    assert!(series("!tbaa")[0] > 12_000 && (6000..6010).contains(series("!tbaa").last().unwrap()));
}

#[test]
fn ids_that_name_nothing_find_nothing() {
    let server = Server::start();
    let id = server.trace(&request("fates/unswitch-clones-loop", "default<O2>"));
    let page = Page { from: usize::MAX, count: usize::MAX };
    for number in [1, u32::MAX] {
        let selections = [
            Selection::Annotation(AnnotationId(number)),
            Selection::Loop(LoopId(number)),
            Selection::Block(BlockId(number)),
            Selection::Instruction(InstId(number)),
            Selection::Line(number),
        ];
        for selection in selections.map(Some) {
            let (step, scope) = (StepId(number), Some(GlobalId(number)));
            let place = Place { step, function: scope, selection, ..Place::default() };
            let mended: Place =
                ask(&server, &id, Query::Seek { place, motion: Motion::Event(false), scope, filter: String::new() });
            ask::<Inspection>(&server, &id, Query::Inspect(mended));
            for query in [
                Query::Steps(StepsQuery { scope, current: step, selection, page, ..StepsQuery::default() }),
                Query::Trail(TrailQuery { scope, selection, width: number, page, ..TrailQuery::default() }),
                Query::Source { place, page },
                Query::Search { text: "@".into(), place },
                Query::Chart { scope },
            ] {
                ask::<Value>(&server, &id, query);
            }
        }
    }
}

#[test]
fn the_next_event_is_never_in_a_deleted_function() {
    let source = "define internal i32 @callee(ptr %p) {\n  %v = load i32, ptr %p, !note !{}\n  ret i32 %v\n}
        define i32 @caller(ptr %p) {\n  %v = call i32 @callee(ptr %p)\n  ret i32 %v\n}
        define internal i32 @unused(ptr %p) {\n  %v = load i32, ptr %p, !note !{}\n  ret i32 %v\n}";
    let server = Server::start();
    let id = server.trace(&json!({"source": source, "passes": "inline,globaldce"}));
    let mut ends = Vec::new();
    for annotation in [0, 1] {
        let mut place = Place { selection: Some(Selection::Annotation(AnnotationId(annotation))), ..Place::default() };
        for motion in [Motion::Stay, Motion::Event(true), Motion::Event(true), Motion::Event(true)] {
            place = ask(&server, &id, Query::Seek { place, motion, scope: None, filter: String::new() });
        }
        ends.push((ask::<Inspection>(&server, &id, Query::Inspect(place)).function, place.step > StepId(0)));
    }
    assert_eq!(ends, [("caller".to_owned(), true), ("unused".to_owned(), false)]);
}
