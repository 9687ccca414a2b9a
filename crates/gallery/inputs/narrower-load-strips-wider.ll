; Reduced from a loss in LZ4's LZ4MID_searchExtDict at -O2.
define i64 @hash(ptr %at, ptr %out) {
entry:
  %wide = load i64, ptr %at, align 1, !tbaa !0
  %narrow = load i32, ptr %at, align 1
  store i32 %narrow, ptr %out
  ret i64 %wide
}

!0 = !{!1, !1, i64 0}
!1 = !{!"long", !2, i64 0}
!2 = !{!"Simple C/C++ TBAA"}
