; Reduced from a loss in LZ4's LZ4HC_compress_hashChain at -O2.
declare i1 @find_match()

define void @compress() !dbg !3 {
entry:
  call void @search(), !dbg !5
  ret void
}

define internal void @search() alwaysinline {
entry:
  br label %head

head:
  %found = call i1 @find_match()
  br i1 %found, label %emit, label %head, !llvm.loop !6

emit:
  br label %head, !llvm.loop !6
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "input.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "compress", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 9, scope: !3)
!6 = distinct !{!6, !7, !9}
!7 = !DILocation(line: 2, scope: !8)
!8 = distinct !DISubprogram(name: "search", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!9 = !{!"llvm.loop.mustprogress"}
