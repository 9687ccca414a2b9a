; Reduced from a loss in libstdc++'s hash table at -O2.
declare i64 @llvm.expect.i64(i64, i64)

define i64 @is_rare(i64 %flag) {
entry:
  %hinted = call i64 @llvm.expect.i64(i64 %flag, i64 0)
  ret i64 %hinted
}
