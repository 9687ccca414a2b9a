; Reduced from a loss in Rust's Vec::from_iter at -O2.
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define void @relay(ptr %from, ptr %via, ptr %to) {
entry:
  call void @llvm.memcpy.p0.p0.i64(ptr %via, ptr %from, i64 32, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %via, i64 32, i1 false), !noalias !0
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2, !"self"}
!2 = distinct !{!2, !"extend"}
