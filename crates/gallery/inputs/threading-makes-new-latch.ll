; Reduced from a loss in zlib's compress2 at -O2.
define void @refill(ptr %left, i1 %more) {
entry:
  store i32 0, ptr %left
  br label %body

body:
  %n = load i32, ptr %left
  %empty = icmp eq i32 %n, 0
  br i1 %empty, label %fill, label %latch

fill:
  br label %latch

latch:
  br i1 %more, label %body, label %done, !llvm.loop !0

done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
