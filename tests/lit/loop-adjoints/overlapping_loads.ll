; Three vectors of a stencil overlap. Their adjoints are shifted to one grid, so the shadow gets two
; updates that do not overlap.
; RUN: pyopt -passes='loop-adjoints<func=f>' %s | filecheck %s

; CHECK-LABEL: define void @f.grad(ptr %u, ptr %0, ptr %out, ptr %1)
; CHECK: [[HIGH:%[0-9]+]] = getelementptr i8, ptr %0, i64 16
; CHECK: store <2 x double> {{.*}}, ptr [[HIGH]]
; CHECK-NEXT: load <2 x double>, ptr %0
; CHECK-NEXT: fadd
; CHECK-NEXT: store <2 x double> {{.*}}, ptr %0
; CHECK-NEXT: ret void
define void @f(ptr %u, ptr %out) {
  %second = getelementptr i8, ptr %u, i64 8
  %third = getelementptr i8, ptr %u, i64 16
  %left = load <2 x double>, ptr %u, align 8
  %middle = load <2 x double>, ptr %second, align 8
  %right = load <2 x double>, ptr %third, align 8
  %sides = fadd <2 x double> %left, %right
  %result = fsub <2 x double> %sides, %middle
  store <2 x double> %result, ptr %out, align 8
  ret void
}
