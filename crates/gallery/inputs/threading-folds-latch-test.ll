; Reduced from a loss in LZ4's LZ4HC_searchExtDict at -O2.
define i32 @count_back(i1 %same) {
entry:
  br label %head

head:
  br i1 %same, label %latch, label %early

early:
  ret i32 1

latch:
  br i1 %same, label %head, label %done, !llvm.loop !0

done:
  ret i32 0
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
