//! Each view opens on what happened to the annotation that is followed.

use super::*;

/// A nest whose inner loop has a property, a load to hoist, and a body that is longer than a screen.
fn nest() -> String {
    let body: String = (0..60).map(|index| format!("%x{} = xor i32 %x{index}, {}\n", index + 1, index + 7)).collect();
    let padding: String = (0..12).map(|index| format!("pad{index}:\n br label %pad{}\n", index + 1)).collect();
    format!(
        r#"target datalayout = "e-i64:64-n32:64"
        define void @f(ptr noalias %out, ptr noalias %in, i64 %n) {{
        {padding}
        pad12:
          br label %outer
        outer:
          %row = phi i64 [0, %pad12], [%next_row, %latch]
          %from = getelementptr i32, ptr %in, i64 %row
          br label %inner
        inner:
          %i = phi i64 [0, %outer], [%next, %inner]
          %step = load i32, ptr %from, !range !2
          %at = getelementptr inbounds i32, ptr %out, i64 %i
          %old = load i32, ptr %at
          %x0 = add i32 %old, %step
          {body}
          store i32 %x60, ptr %at
          %next = add nuw i64 %i, 1
          %more = icmp ult i64 %next, %n
          br i1 %more, label %inner, label %latch, !llvm.loop !0
        latch:
          %next_row = add i64 %row, 1
          %more_rows = icmp ult i64 %next_row, %n
          br i1 %more_rows, label %outer, label %exit
        exit:
          ret void
        }}
        !0 = distinct !{{!0, !1, !3, !4}}
        !1 = !{{!"llvm.loop.mustprogress"}}
        !2 = !{{i32 0, i32 9}}
        !3 = !{{!"llvm.loop.vectorize.width", i32 4}}
        !4 = !{{!"llvm.loop.vectorize.enable", i1 true}}"#
    )
}

fn select(traced: &mut Traced, key: &str) {
    let index = traced.trail.ledger().unwrap().annotations.iter().position(|annotation| annotation.key == key);
    traced.query.selection = Some(Selection::Annotation(model::AnnotationId(index.unwrap() as u32)));
}

#[test]
fn loops_is_about_the_loop_that_a_load_left() {
    let mut traced = trace((nest(), "loop-mssa(licm)")).at("licm");
    assert_eq!(traced.loops().subject.unwrap().tokens[0].text, "%inner");
    select(&mut traced, "range");
    assert_eq!(traced.loops().subject.unwrap().tokens[0].text, "%inner");
}

#[test]
fn a_cloned_loop_property_is_in_view_in_the_ir_and_in_the_graph() {
    let mut traced = trace((nest(), "loop-mssa(licm),loop-vectorize")).at("loop-vectorize");
    select(&mut traced, "llvm.loop.mustprogress");
    let Body::Ir(ir) = traced.body(View::Ir(IrOptions { columns: 10_000, ..IrOptions::default() })) else { panic!() };
    let focus = words(&ir.rows[(ir.focus - ir.first) as usize][0]);
    assert!(focus.starts_with("br i1 ") && focus.contains("mustprogress"), "{focus}");

    let cfg = traced.cfg_with(CfgOptions::default());
    let lit = cfg.panes[1].shapes.iter().filter(|shape| shape.lit).map(|shape| shape.kind);
    assert!(cfg.is_large && lit.clone().all(|kind| kind != ShapeKind::Folded));
    assert_eq!(lit.filter(|&kind| kind == ShapeKind::Badge).count(), 2);
}
