; Reduced from a loss in LZ4's LZ4F_read at -O2.
declare i32 @read_some()

define void @read_all() {
entry:
  br label %head

head:
  %state = call i32 @read_some()
  %more = icmp eq i32 %state, 0
  br i1 %more, label %latch, label %done

latch:
  switch i32 %state, label %done [
    i32 0, label %head
  ], !llvm.loop !0

done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
