; Reduced from a loss in zlib's inflate at -O2.
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define void @write_le16(ptr %out, i64 %bits) {
entry:
  %low = trunc i64 %bits to i8
  store i8 %low, ptr %out, !tbaa !0
  %shifted = lshr i64 %bits, 8
  %high = trunc i64 %shifted to i8
  %second = getelementptr i8, ptr %out, i64 1
  store i8 %high, ptr %second, !tbaa !0
  ret void
}

!0 = !{!1, !1, i64 0}
!1 = !{!"omnipotent char", !2, i64 0}
!2 = !{!"Simple C/C++ TBAA"}
