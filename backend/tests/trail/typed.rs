//! What the probe says of instructions and globals as data, against IR that spells it out.

use ir::{AtomicOrdering, Flag, Opcode, Operand, Predicate, Type, TypeKind};
use model::StepId;

use crate::trace;

const INPUT: &str = r#"target datalayout = "e-i64:64"
%pair = type { i32, i64 }
declare void @llvm.assume(i1)
declare void @llvm.masked.scatter.v4f32.v4p0(<4 x float>, <4 x ptr>, i32, <4 x i1>)
define void @f(ptr %p, i64 %i, float %x, <4 x ptr> %ps, <4 x i1> %on) !dbg !3 {
  %whole = load volatile %pair, ptr %p, align 16, !dbg !5
  %back = getelementptr inbounds %pair, ptr %p, i64 -2, i32 1
  %field = getelementptr %pair, ptr %p, i64 %i, i32 1
  %sum = add nuw nsw i64 %i, -7
  %test = fcmp nnan arcp olt float %x, 1.0
  store atomic i16 1, ptr %p release, align 2
  call void @llvm.assume(i1 true) ["align"(ptr %p, i64 8), "nonnull"(ptr %back)]
  call void @llvm.masked.scatter.v4f32.v4p0(<4 x float> zeroinitializer, <4 x ptr> %ps, i32 4, <4 x i1> %on)
  ret void
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
!1 = !DIFile(filename: "a \22b\22, line: 9.c", directory: "/src")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 3, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 4, scope: !3)
"#;

#[test]
fn the_probe_sends_types_flags_offsets_and_lines() {
    let input = tempfile::NamedTempFile::with_suffix(".ll").unwrap();
    std::fs::write(&input, INPUT).unwrap();
    for llvm in [22, 19, 16] {
        let trail = trace(input.path(), llvm, "verify", &[]);
        let printer = trail.printer(StepId(0)).unwrap();
        let tables = printer.tables;
        let function = trail.global_at(printer.module.definitions().next().unwrap(), StepId(0)).unwrap();
        let body: Vec<_> = function.instructions_in_order().collect();
        let [whole, back, field, sum, test, store, assume, scatter, _] = body[..] else { panic!("{body:?}") };
        let shape = |instruction: &ir::Instruction| tables.shape(instruction.shape).unwrap();
        let flags = |instruction| shape(instruction).flags.iter().map(Flag::as_str).collect::<Vec<_>>().join(" ");
        let sized = |kind, bits, lanes| Some(Type { kind, bits, lanes, scalable: false });

        assert_eq!([whole, back, field, sum, test].map(flags), ["volatile", "inbounds", "", "nuw nsw", "nnan arcp"]);
        assert_eq!((shape(whole).opcode, shape(whole).align), (Opcode::Load, Some(16)));
        assert_eq!(shape(whole).accessed_type, sized(TypeKind::Aggregate, 128, 0));
        assert_eq!(shape(store).accessed_type, sized(TypeKind::Integer, 16, 0));
        assert_eq!(shape(scatter).accessed_type, sized(TypeKind::Vector, 128, 4));
        assert_eq!(shape(store).ordering, Some(AtomicOrdering::Release));
        assert_eq!(shape(test).predicate, Some(Predicate::Olt));
        assert!(shape(store).writes_memory && !shape(sum).has_side_effects && !shape(sum).reads_memory);

        assert_eq!(tables.constant_offset(back), Some((Operand::Argument(0), -24)));
        assert_eq!((tables.constant_offset(field), field.offset), (None, Some(8)));
        assert_eq!(tables.integer_operand(sum.operands[1]), Some(-7));
        let bundles: Vec<_> = tables.bundles(assume).map(|(tag, operands)| (tag, operands.len())).collect();
        assert_eq!((tables.arguments(assume).len(), bundles), (1, vec![("align", 2), ("nonnull", 1)]));
        assert_eq!(printer.intrinsic(scatter), Some("llvm.masked.scatter"));

        let header = function.header.as_ref().unwrap();
        assert!(header.returns_void && header.intrinsic.is_none());
        let line = |node| tables.source_line(node).map(|at| (at.directory, at.file, at.line));
        assert_eq!(line(header.metadata[0].node), Some(("/src", "a \"b\", line: 9.c", 3)));
        assert_eq!(line(whole.location.unwrap()), Some(("/src", "a \"b\", line: 9.c", 4)));
    }
}
