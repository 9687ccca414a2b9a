; Reduced from a loss in zlib's gz_write at -O2.
define void @write_all(i1 %ok, i1 %finished) {
entry:
  br label %body

body:
  %unused = icmp eq i64 0, 0
  br i1 %ok, label %latch, label %done

latch:
  br i1 %finished, label %done, label %body, !llvm.loop !0

done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
