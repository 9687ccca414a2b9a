//! What is too long to show whole must not hide a change.

use super::*;

/// A loop with `count` exits, each to a block of its own. `instcombine` changes only the tests from `odd` on.
fn many_exits(count: usize, odd: usize) -> String {
    let test = |index| {
        let predicate = if index < odd { "ugt" } else { "uge" };
        format!(
            "t{index}:
              %v{index} = load volatile i32, ptr %p
              %c{index} = icmp {predicate} i32 %v{index}, 7
              br i1 %c{index}, label %out{index}, label %t{}
            out{index}:
              ret i32 {index}\n",
            (index + 1) % count
        )
    };
    format!("define i32 @f(ptr %p) {{\nentry:\n br label %t0\n{}}}", (0..count).map(test).collect::<String>())
}

#[test]
fn a_long_fact_is_compared_whole_and_shows_what_changed() {
    let mut traced = trace((many_exits(20, 19), "instcombine"));
    let tests = traced.fact("Exit test");
    assert_eq!(tests.len(), 2, "{tests:?}");
    assert!(tests[0].ends_with("%c19 = icmp uge i32 %v19, 7 [in %t19]\n [and 14 more]"), "{}", tests[0]);
    assert!(tests[1].ends_with("%c19 = icmp ugt i32 %v19, 6 [in %t19]\n [and 14 more]"), "{}", tests[1]);

    let first_nine = (0..9).map(|index| format!("%out{index}, ")).collect::<String>();
    assert_eq!(traced.fact("Exits"), [format!("{first_nine}%out9 [and 10 more]")]);
    let state = traced.trail.global_at(traced.function(), traced.query.step).unwrap();
    traced.query.selection = Some(Selection::Block(state.blocks.last().unwrap().id));
    assert_eq!(traced.fact("Exits"), [format!("{first_nine}%out19 [and 10 more]")]);

    let tests = trace((many_exits(20, 10), "instcombine")).fact("Exit test");
    assert!(tests[1].ends_with("[in %t15]\n [and 12 more, 4 of them changed]"), "{}", tests[1]);
}

#[test]
fn content_that_both_sides_share_is_shown_once_with_each_node_once() {
    let fields: String = (0..60).map(|index| format!(", !{}, i64 {}", 2 + index % 2, 4 * index)).collect();
    let source = format!(
        r#"define i32 @f(ptr %p, i32 %n) {{
        entry:
          br label %loop
        loop:
          %sum = phi i32 [0, %entry], [%next, %loop]
          %step = load i32, ptr %p, !tbaa !0
          %next = add i32 %sum, %step
          %more = icmp ult i32 %next, %n
          br i1 %more, label %loop, label %exit
        exit:
          ret i32 %next
        }}
        !0 = !{{!1, !2, i64 0}}
        !1 = !{{!"wide"{fields}}}
        !2 = !{{!"int", !4, i64 0}}
        !3 = !{{!"float", !4, i64 0}}
        !4 = !{{!"char", !5, i64 0}}
        !5 = !{{!"root"}}"#
    );
    let entry = trace((source, "loop-mssa(licm)")).at("licm").metadata().entries.remove(0);
    assert!(entry.sides.len() == 2 && entry.sides.iter().all(|side| !all_words(side).contains("!{")));
    let lines: Vec<_> = entry.shared.iter().map(words).collect();
    let names: Vec<_> = lines.iter().filter_map(|line| line.split('"').nth(1)).collect();
    assert_eq!(names, ["wide", "int", "char", "root", "float"]);
    assert!(lines[1].ends_with('…'), "a line that is cut says so: {}", lines[1]);
}

#[test]
fn a_change_in_the_tenth_placement_is_shown() {
    let source = r#"define i32 @f(ptr %p) {
        entry:
          br label %loop
        loop:
          %i = phi i64 [0, %entry], [%next, %loop]
          %sum = phi i32 [0, %entry], [%total, %loop]
          %at = getelementptr i32, ptr %p, i64 %i
          %value = load i32, ptr %at, !range !0
          %total = add i32 %sum, %value
          %next = add i64 %i, 1
          %more = icmp ult i64 %next, 10
          br i1 %more, label %loop, label %exit
        exit:
          %end = getelementptr i32, ptr %p, i64 9
          %again = load i32, ptr %end, !range !1
          %product = mul i32 %total, %again
          ret i32 %product
        }
        !0 = !{i32 0, i32 4}
        !1 = !{i32 0, i32 8}"#;
    let entries = trace((source, "loop-unroll,gvn")).at("gvn").metadata().entries;
    let entry = entries.iter().find(|entry| all_words(&entry.sides[0]).starts_with("%value = ")).unwrap();
    let [before, after] = [0, 1].map(|side| all_words(&entry.sides[side]));
    assert!(
        before.contains("%value.9 = ") && before.contains("[and 2 more]") && !before.contains("i32 8}"),
        "{before}"
    );
    assert!(after.contains("%value.9 = ") && after.contains("!{i32 0, i32 8}"), "{after}");
}

#[test]
fn nodes_that_differ_beyond_what_is_shown_are_not_called_the_same() {
    let list = |count| (0..count).map(|index| format!("!{}", 3 + index)).collect::<Vec<_>>().join(", ");
    let scopes: String = (3..103).map(|id| format!("!{id} = distinct !{{!{id}, !2, !\"s{id}\"}}\n")).collect();
    let source = format!(
        r#"define i32 @f(ptr %p, i1 %c) {{
        entry:
          br i1 %c, label %then, label %else
        then:
          %a = load i32, ptr %p, !noalias !0
          ret i32 %a
        else:
          %b = load i32, ptr %p, !noalias !1
          %more = add i32 %b, 1
          ret i32 %more
        }}
        !0 = !{{{}}}
        !1 = !{{{}}}
        !2 = distinct !{{!2, !"domain"}}
        {scopes}"#,
        list(100),
        list(95)
    );
    let entries = trace((source, "simplifycfg<hoist-common-insts>")).metadata().entries;
    let narrowed = entries.iter().find(|entry| all_words(&entry.sides[0]).starts_with("%a = ")).unwrap();
    assert!(narrowed.shared.is_empty());
    let after = all_words(&narrowed.sides[1]);
    assert!(after.contains("[and more nodes]") && after.contains("Not the same metadata as before"), "{after}");
}

#[test]
fn a_change_in_the_last_latches_of_a_machine_loop_is_shown() {
    let test = |index| {
        format!(
            "t{index}:
              %v{index} = load volatile i1, ptr %p
              br i1 %v{index}, label %t0, label %t{}\n",
            index + 1
        )
    };
    let tests: String = (0..12).map(test).collect();
    // Branch folding merges the tails of the last two latches.
    let source = format!(
        "declare void @g()
        define void @f(ptr %p) {{
        entry:
          br label %t0
        {tests}
        t12:
          %last = load volatile i1, ptr %p
          br i1 %last, label %left, label %right
        left:
          store volatile i32 1, ptr %p
          call void @g()
          call void @g()
          call void @g()
          br label %t0
        right:
          store volatile i32 2, ptr %p
          call void @g()
          call void @g()
          call void @g()
          br label %t0
        }}"
    );
    let mut traced = trace_with(&source, &["--passes", "verify", "--codegen", "--target", "x86_64-unknown-linux-gnu"]);
    let outline = traced.trail.outline().unwrap();
    let mut steps = (0..outline.steps.len()).map(StepId::after);
    traced.query.step = steps.find(|&step| outline.pass_name(step) == "branch-folder").unwrap();
    let first = (1..=8).map(|index| format!("%bb.{index}, ")).collect::<String>();
    let expected = [format!("{first}%bb.15, %bb.14 [and 4 more]"), format!("{first}%bb.15 [and 4 more]")];
    assert_eq!(traced.fact("Latches"), expected);

    // The merged tail is a new block, though it has the number of an old latch.
    let latches = traced.loops().facts.into_iter().find(|fact| fact.title.text() == "Latches").unwrap();
    let marked = latches.sides.iter().flatten().flat_map(|line| &line.tokens).filter(|token| token.changed);
    assert_eq!(marked.map(|token| &*token.text).collect::<Vec<_>>(), ["%bb.15", "%bb.14", "%bb.15"]);
    assert_eq!((traced.fact("Header").len(), traced.fact("Size").len()), (1, 2));
}

#[test]
fn a_latch_without_a_name_is_left_out_of_a_message() {
    let source = "define void @f(ptr %p) {
          br label %1
        1:
          %2 = load volatile i1, ptr %p
          br i1 %2, label %3, label %4
        3:
          store volatile i8 0, ptr %p
          br label %1, !llvm.loop !0
        4:
          ret void
        }
        !0 = distinct !{!0, !1}
        !1 = !{!\"llvm.loop.mustprogress\"}";
    let traced = trace((source, "loop-rotate"));
    let messages: Vec<_> = traced.trail.ledger().unwrap().events.iter().map(|event| &*event.message).collect();
    assert_eq!(messages, ["It is now on the loop's new latch."]);
}
