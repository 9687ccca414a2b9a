; Reduced from a loss in LZ4's LZ4F_readLE32 at -O2.
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @read_le16(ptr %src) {
entry:
  %second = getelementptr i8, ptr %src, i64 1
  %low = load i8, ptr %src, !tbaa !0
  %high = load i8, ptr %second, !tbaa !0
  %low.wide = zext i8 %low to i32
  %high.wide = zext i8 %high to i32
  %shifted = shl i32 %high.wide, 8
  %value = or i32 %shifted, %low.wide
  ret i32 %value
}

!0 = !{!1, !1, i64 0}
!1 = !{!"omnipotent char", !2, i64 0}
!2 = !{!"Simple C/C++ TBAA"}
