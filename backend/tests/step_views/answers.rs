//! The server's answers, on real traces.

mod following;
mod shortened;

use std::collections::BTreeSet;

use api::place::Selection;
use api::step_view::{Body, Cfg, CfgOptions, IrOptions, Line, Loops, Mark, Metadata, Query, ShapeKind, Style, View};
use model::{Fate, GlobalId, StepId, StepState};
use trail::Trail;

use crate::case;

pub struct Traced {
    pub trail: Trail,
    /// Starts at the last change, in the first function that has a body.
    pub query: Query,
}

pub fn trace((source, passes): (impl AsRef<str>, impl AsRef<str>)) -> Traced {
    trace_with(source.as_ref(), &["--passes", passes.as_ref(), "--track", "trip-counts"])
}

fn trace_with(source: &str, flags: &[&str]) -> Traced {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("input.ll"), folder.path().join("out.trail"));
    std::fs::write(&input, source).unwrap();
    let mut command = testkit::passtrail();
    command.arg("trace").arg(input).args(flags).arg("--output");
    testkit::stdout_of(command.arg(&output));
    let trail = Trail::open(std::fs::read(output).unwrap()).unwrap();
    let function = trail.module_at(StepId(0)).unwrap().definitions().next();
    let step = StepId::after(trail.outline().unwrap().steps.iter().rposition(|step| !step.changed.is_empty()).unwrap());
    Traced { trail, query: Query { function, step, base: None, selection: None, concealed: false, view: View::Loops } }
}

impl Traced {
    /// Goes to the first step at which `pass` changed the function.
    fn at(mut self, pass: &str) -> Self {
        let (outline, revisions) = (self.trail.outline().unwrap(), self.trail.revisions(self.function()).unwrap());
        self.query.step =
            revisions.iter().map(|revision| revision.step).find(|&step| outline.pass_name(step) == pass).unwrap();
        self
    }

    fn function(&self) -> GlobalId {
        self.query.function.unwrap()
    }

    fn body(&self, view: View) -> Body {
        views::step_view::answer(&self.trail, &Query { view, ..self.query.clone() }).unwrap().body
    }

    fn cfg(&self, overlay: bool) -> Cfg {
        self.cfg_with(CfgOptions { overlay, whole: true, ..CfgOptions::default() })
    }

    fn cfg_with(&self, options: CfgOptions) -> Cfg {
        let Body::Cfg(cfg) = self.body(View::Cfg(options)) else { panic!("another view") };
        cfg
    }

    fn rows(&self, split: bool) -> Vec<Vec<Line>> {
        let mut rows = Vec::new();
        loop {
            let around = Some(rows.len() as u32 + 100);
            let options = IrOptions { split, columns: 10_000, whole: true, around, ..IrOptions::default() };
            let Body::Ir(ir) = self.body(View::Ir(options)) else { panic!("another view") };
            rows.extend(ir.rows.into_iter().skip(rows.len() - ir.first as usize));
            if rows.len() == ir.count as usize {
                return rows;
            }
        }
    }

    /// The unified diff's marked lines.
    fn diff(&self) -> Vec<String> {
        let marked = self.rows(false).into_iter().flatten().filter(|line| line.mark != Mark::Same);
        marked.map(|line| format!("{:?} {}", line.mark, words(&line))).collect()
    }

    fn loops(&self) -> Loops {
        let Body::Loops(loops) = self.body(View::Loops) else { panic!("another view") };
        loops
    }

    /// A fact's value on each side, or once if it did not change.
    fn fact(&self, name: &str) -> Vec<String> {
        let fact = self.loops().facts.into_iter().find(|fact| fact.title.text() == name).unwrap();
        fact.sides.iter().map(|lines| all_words(lines)).collect()
    }

    fn metadata(&self) -> Metadata {
        let Body::Metadata(metadata) = self.body(View::Metadata { unchanged: true, limit: 40, screen: None }) else {
            panic!()
        };
        metadata
    }

    fn instruction(&self, step: StepId, name: &str) -> Selection {
        let state = self.trail.global_at(self.function(), step).unwrap();
        Selection::Instruction(state.instructions_in_order().find(|found| found.name == name).unwrap().id)
    }
}

/// A line's text, with its notes and chips in brackets.
fn words(line: &Line) -> String {
    let word = |token: &api::step_view::Token| match token.style {
        Style::Note | Style::Chip | Style::Good | Style::Warning => format!(" [{}]", token.text),
        _ => token.text.clone(),
    };
    line.tokens.iter().map(word).collect()
}

fn all_words(lines: &[Line]) -> String {
    lines.iter().map(words).collect::<Vec<_>>().join("\n")
}

#[test]
fn renumbering_is_no_change() {
    let source = "define i32 @f(ptr %0, i32 %1) {
        %3 = load i32, ptr %0, !range !0
        %4 = load i32, ptr %0, !range !1
        br label %5
      5:
        %6 = add i32 %4, %1
        ret i32 %6
      }
      !0 = !{i32 0, i32 2}
      !1 = !{i32 0, i32 9}";
    assert_eq!(trace((source, "dce")).diff(), ["Removed %3′ = load i32, ptr %0, align 4, !range {i32 0, i32 2}"]);
}

#[test]
fn a_hoisted_load_is_moved_and_shows_what_it_lost() {
    let traced = trace(case("fates/licm-hoist-keeps-or-strips")).at("licm");
    let expected = [
        "Moved %gain = load i32, ptr %gainp, align 4, !range {i32 1, i32 9} [moved from %head]",
        "Moved %bias = load i32, ptr %biasp, align 4 [moved from %adjust] [tbaa dropped]",
        "Moved %gain = load i32, ptr %gainp, align 4, !range {i32 1, i32 9} [moved to %entry]",
        "Moved %bias = load i32, ptr %biasp, align 4, !tbaa {counter} [moved to %entry]",
    ];
    assert_eq!(traced.diff(), expected);
    for overlay in [false, true] {
        let fates: BTreeSet<Fate> = traced.cfg(overlay).arrows.iter().map(|arrow| arrow.fate).collect();
        assert_eq!(fates, [Fate::Moved, Fate::Dropped].into());
    }
    let tbaa = traced.metadata().entries.into_iter().find(|entry| entry.title.text().starts_with("!tbaa")).unwrap();
    assert!(all_words(&tbaa.sides[0]).contains("[an access to `counter`]"));
    assert!(all_words(&tbaa.sides[1]).contains("lives on without"));
}

#[test]
fn a_concealed_answer_holds_no_fate() {
    let mut traced = trace(case("fates/licm-hoist-keeps-or-strips")).at("licm");
    traced.query.concealed = true;
    let all = format!("{:?}", (traced.cfg(false), traced.cfg(true), traced.rows(false), traced.metadata()));
    assert!(!all.contains("fate: Some") && !all.contains("dropped") && !all.contains("Arrow"));
}

#[test]
fn a_selection_lights_its_copies_and_its_origin() {
    let mut traced = trace(case("fates/unswitch-clones-loop")).at("simple-loop-unswitch");
    let lit = |traced: &Traced| -> Vec<Vec<String>> {
        let names = |pane: api::step_view::Pane| {
            pane.shapes.into_iter().filter(|shape| shape.lit).map(|shape| shape.text).collect()
        };
        traced.cfg(false).panes.into_iter().map(names).collect()
    };
    traced.query.selection = Some(traced.instruction(StepId(0), "go"));
    assert_eq!(lit(&traced), [vec!["%go = icmp"], vec!["%go.us = icmp", "%go = icmp"]]);
    traced.query.selection = Some(traced.instruction(traced.query.step, "go.us"));
    assert_eq!(lit(&traced), [["%go = icmp"], ["%go.us = icmp"]]);
    let latch = traced.cfg(false).panes[0].shapes.iter().find(|shape| shape.text == "%latch").unwrap().target;
    traced.query.selection = latch;
    assert_eq!(lit(&traced), [vec!["%latch"], vec!["%latch.us", "%latch"]]);
}

#[test]
fn the_guard_names_the_exit_test_that_it_was_cloned_from() {
    let traced = trace(case("findings/guard-rewrite-worsens-count")).at("loop-rotate");
    assert_eq!(traced.fact("Form"), ["simplified, not rotated", "simplified, rotated"]);
    assert!(all_words(&traced.loops().family).contains("[rotated · loop-rotate"));

    let traced = traced.at("instcombine");
    let guard = traced.fact("Guard");
    assert!(guard[0].contains("icmp slt i32 1, %words") && guard[1].contains("icmp sgt i32 %bytes, 7"), "{guard:?}");
    assert!(guard[1].contains("Cloned from the exit test `%go = icmp slt i32 %k, %words`"), "{guard:?}");
    let count = traced.fact("Backedge count");
    assert!(!count[0].contains("smax") && count[1].contains("smax"), "{count:?}");
}

#[test]
fn an_assume_bears_on_a_loop_only_if_it_is_about_the_loops_values() {
    let (source, passes) = case("findings/assume-keeps-count-exact");
    let unrelated = "pre:\n  call void @llvm.assume(i1 %flag)\n";
    let mut traced = trace((source.replace("%bytes) {", "%bytes, i1 %flag) {").replace("pre:\n", unrelated), passes));
    traced.query.step = StepId(0);
    assert_eq!(traced.fact("Assumes"), ["%fact = icmp sgt i32 %words, 1 [in %pre]"]);
}

#[test]
fn a_hint_left_on_a_former_latch_is_marked_inert() {
    let traced = trace(case("fates/split-back-edge-strands-hint"));
    assert!(traced.cfg(false).panes[1].shapes.iter().any(|shape| shape.kind == ShapeKind::Inert));
    assert!(all_words(&traced.metadata().entries[0].sides[1]).contains("[inert]"));
    assert_eq!(traced.fact("Properties"), ["unroll.count 2"]);
}

#[test]
fn a_function_can_vanish_and_a_module_can_have_none() {
    let traced = trace(case("fates/unchanged-renumbered-metadata"));
    assert_eq!(traced.cfg(false).panes[1].absent.as_deref(), Some("It has been deleted."));
    assert!(traced.diff().iter().all(|line| line.starts_with("Removed")));

    let traced = trace(("@unused = internal global i32 7\ndeclare void @g()", "globaldce"));
    assert_eq!(traced.query.function, None);
    assert_eq!(traced.diff(), ["Removed @unused = internal global i32 7", "Removed declare void @g()"]);
}

#[test]
fn every_view_accounts_for_all_of_real_code_at_every_step() {
    let source = testkit::corpus::unoptimized_ir(&testkit::corpus::zlib_file("uncompr.c"), 22, "O2");
    let mut traced = trace((source, "default<O2>"));
    let steps = traced.trail.outline().unwrap().steps.clone();
    let changes = (0..).zip(&steps).filter(|(_, step)| step.state == StepState::Changed);
    let changes = changes.flat_map(|(id, step)| step.changed.iter().map(move |&global| (global, StepId(id))));
    for (index, (global, step)) in changes.enumerate() {
        // Some diffs span many steps.
        let base = StepId(if index % 4 == 0 { step.0 / 2 } else { step.0.saturating_sub(1) });
        traced.query = Query { function: Some(global), step, base: Some(base), ..traced.query };
        let states = [base, step].map(|step| traced.trail.global_at(global, step).unwrap());
        let (rows, cfg) = (traced.rows(true), traced.cfg(false));
        for (side, state) in states.iter().enumerate().skip(usize::from(base == step)) {
            let mut listed: Vec<_> = rows.iter().filter_map(|row| row.get(side).or(row.last())?.target).collect();
            listed.dedup();
            let expected = state.blocks.iter().flat_map(|block| {
                [Selection::Block(block.id)]
                    .into_iter()
                    .chain(block.instructions.iter().copied().map(Selection::Instruction))
            });
            assert_eq!(listed, expected.collect::<Vec<_>>(), "the IR of {global} at step {step}");

            let pane = &cfg.panes[side.min(cfg.panes.len() - 1)];
            let count = |kind| pane.shapes.iter().filter(|shape| shape.kind == kind).count();
            assert_eq!((count(ShapeKind::Block), count(ShapeKind::Loop)), (state.blocks.len(), state.loops.len()));
            let edges = state.blocks.iter().map(|block| block.successors.iter().collect::<BTreeSet<_>>().len());
            assert_eq!(pane.wires.len(), edges.sum::<usize>());
        }
        let overlay = traced.cfg(true).panes.remove(0);
        let blocks: BTreeSet<_> = states.iter().flat_map(|state| &state.blocks).map(|block| block.id).collect();
        let boxes: Vec<_> = overlay.shapes.iter().filter(|shape| shape.is_box()).map(|shape| shape.rect).collect();
        assert_eq!(boxes.len(), blocks.len());
        for [x, y] in overlay.wires.iter().map(|wire| wire.points().last().unwrap()) {
            assert!(boxes.iter().any(|rect| rect[1] == y && (rect[0]..rect[0] + rect[2]).contains(&x)));
        }
        assert_eq!(traced.loops().nests.last().unwrap().len(), states[1].loops.len());
        let placed = states.iter().flat_map(|state| state.placements.values().flatten());
        let metadata = traced.metadata();
        let annotations = placed.map(|placement| placement.annotation).collect::<BTreeSet<_>>();
        assert!((metadata.changed + metadata.unchanged) as usize >= annotations.len());
    }
}

#[test]
fn going_through_the_changes_shows_every_changed_block_in_a_small_graph() {
    let source = testkit::corpus::unoptimized_ir(&testkit::corpus::zlib_file("inffast.c"), 22, "O2");
    let mut traced = trace((source, "sroa,simplifycfg,loop-rotate"));
    for pass in ["simplifycfg", "loop-rotate"] {
        traced = traced.at(pass);
        let changed = |cfg: &Cfg| -> BTreeSet<_> {
            let shapes = cfg.panes.iter().flat_map(|pane| &pane.shapes).filter(|shape| shape.mark != Mark::Same);
            shapes
                .filter_map(|shape| if let Some(Selection::Block(id)) = shape.target { Some(id) } else { None })
                .collect()
        };
        let (whole, mut seen) = (traced.cfg(false), BTreeSet::new());
        for (index, &block) in whole.changes.iter().enumerate() {
            let part = traced.cfg_with(CfgOptions { around: Some(block), ..CfgOptions::default() });
            assert_eq!(part.visited, Some(index));
            for (pane, whole) in part.panes.iter().zip(&whole.panes) {
                // A box that holds one block has its name, and any other their number.
                let size = |shape: &api::step_view::Shape| shape.text.split(' ').next().unwrap().parse().unwrap_or(1);
                let sizes: Vec<usize> = pane.shapes.iter().filter(|shape| shape.is_box()).map(size).collect();
                assert_eq!(sizes.iter().sum::<usize>(), whole.shapes.iter().filter(|shape| shape.is_box()).count());
                assert!(sizes.len() <= 30, "{} boxes in change {index} of {pass}", sizes.len());
            }
            seen.extend(changed(&part));
        }
        assert!(!seen.is_empty() && seen == changed(&whole), "at {pass}");
    }
}

#[test]
fn both_panes_open_on_the_loop_that_was_unrolled() {
    let source = std::fs::read_to_string(testkit::in_checkout("fixtures/page/tall.c")).unwrap();
    let cfg = trace((source, "default<O2>")).at("loop-unroll").cfg_with(CfgOptions::default());
    for pane in &cfg.panes {
        let focus = pane.focus.unwrap();
        let block = pane.shapes[..=focus].iter().rfind(|shape| shape.kind == ShapeKind::Block).unwrap();
        assert_eq!((block.text.as_str(), block.visited), ("%for.body", true), "{}", pane.title);
    }
}

#[test]
fn a_long_diff_opens_on_the_same_rows_and_changes_as_when_it_is_printed_whole() {
    let source = testkit::corpus::unoptimized_ir(&testkit::corpus::zlib_file("inffast.c"), 22, "O2");
    let mut traced = trace((source, "sroa,instcombine,simplifycfg"));
    for (pass, split) in [("sroa", false), ("instcombine", true), ("simplifycfg", false)] {
        traced = traced.at(pass);
        let ir = |around| {
            let options = IrOptions { split, columns: 40, rows: Some(30), around, ..IrOptions::default() };
            let Body::Ir(ir) = traced.body(View::Ir(options)) else { panic!("another view") };
            ir
        };
        let opening = ir(None);
        let whole = ir(Some(opening.focus));
        assert!(opening.count < whole.count, "{pass}: the long lines far below were not wrapped");
        assert_eq!(opening.changes.len(), whole.changes.len(), "{pass}");
        assert_eq!((opening.first, opening.focus, opening.rows), (whole.first, whole.focus, whole.rows), "{pass}");
    }
}

#[test]
fn the_summary_counts_the_lines_that_the_diff_marks_as_changed() {
    let source = testkit::corpus::unoptimized_ir(&testkit::corpus::zlib_file("inffast.c"), 22, "O2");
    let mut traced = trace((source, "sroa,early-cse,instcombine,simplifycfg,loop(loop-rotate),gvn"));
    let mut total = 0;
    for revision in traced.trail.revisions(traced.function()).unwrap().iter().skip(1) {
        traced.query.step = revision.step;
        let rows = traced.rows(true);
        let changed = rows.iter().filter(|row| row.iter().any(|line| line.mark == Mark::Changed));
        let count = changed.filter_map(|row| row.last()?.target).count();
        let Body::Ir(ir) = traced.body(View::Ir(IrOptions::default())) else { panic!("another view") };
        let stated = ir.summary.split(", ").find(|part| part.ends_with("changed"));
        let stated = stated.map_or(0, |part| part.split(' ').next().unwrap().parse().unwrap());
        assert_eq!(stated, count, "step {}: {}", revision.step, ir.summary);
        total += count;
    }
    assert!(total > 500, "only {total} lines changed");
}
