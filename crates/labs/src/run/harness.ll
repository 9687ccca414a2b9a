
; What every run has. A record is two i64, a tag of `record.rs` and a value.

declare i64 @write(i32, ptr, i64)
declare void @_exit(i32)

@passtrail.branches = internal global i64 0

define internal void @passtrail.record(i64 %tag, i64 %value) {
  %record = alloca [2 x i64]
  %second = getelementptr i64, ptr %record, i64 1
  store i64 %tag, ptr %record
  store i64 %value, ptr %second
  call i64 @write(i32 1, ptr %record, i64 16)
  ret void
}

define internal void @passtrail.require(i64 %tag, i1 %holds) {
  br i1 %holds, label %done, label %stop
stop:
  call void @passtrail.record(i64 %tag, i64 0)
  call void @_exit(i32 0)
  unreachable
done:
  ret void
}

; Counting branches ends an endless loop at once, and at the same point on any machine.
define internal void @passtrail.branch(i64 %tag) {
  %left = load i64, ptr @passtrail.branches
  %fewer = sub i64 %left, 1
  store i64 %fewer, ptr @passtrail.branches
  %any = icmp sgt i64 %left, 0
  call void @passtrail.require(i64 %tag, i1 %any)
  ret void
}
