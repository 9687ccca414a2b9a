target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define void @blend(ptr noalias %o, ptr noalias %a, ptr noalias %b) {
  %a1p = getelementptr inbounds double, ptr %a, i64 1
  %b1p = getelementptr inbounds double, ptr %b, i64 1
  %o1p = getelementptr inbounds double, ptr %o, i64 1
  %a0 = load double, ptr %a
  %a1 = load double, ptr %a1p
  %b0 = load double, ptr %b
  %b1 = load double, ptr %b1p
  %c0 = fcmp ogt double %a0, 1.0
  %c1 = fcmp ogt double %a1, 1.0
  %s0 = select fast i1 %c0, double %a0, double %b0
  %s1 = select fast i1 %c1, double %a1, double %b1
  store double %s0, ptr %o
  store double %s1, ptr %o1p
  ret void
}
