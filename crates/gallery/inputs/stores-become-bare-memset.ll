; Reduced from a loss in LZ4's LZ4F_createCompressionContext at -O2.
define void @clear(ptr %pair) {
entry:
  store ptr null, ptr %pair, !tbaa !0
  %second = getelementptr i8, ptr %pair, i64 8
  store ptr null, ptr %second, !tbaa !0
  ret void
}

!0 = !{!1, !1, i64 0}
!1 = !{!"any pointer", !2, i64 0}
!2 = !{!"Simple C/C++ TBAA"}
