; Reduced from a loss in zlib's gz_fetch at -O2.
define void @fetch(i1 %eof, ptr %avail) {
entry:
  br label %body

body:
  br i1 %eof, label %rhs, label %latch

rhs:
  %n = load i32, ptr %avail
  %some = icmp ne i32 %n, 0
  br label %latch

latch:
  %again = phi i1 [ true, %body ], [ %some, %rhs ]
  br i1 %again, label %body, label %done, !llvm.loop !0

done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
