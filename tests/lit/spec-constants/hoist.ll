; Equal expressions of spec constants become one in the entry block. A second run changes nothing.
; RUN: pyopt -passes=hoist-spec-constants %s | filecheck %s
; RUN: pyopt -passes=hoist-spec-constants,hoist-spec-constants %s | filecheck %s

declare i32 @_Z20__spirv_SpecConstantii(i32, i32)
declare <2 x i32> @_Z29__spirv_SpecConstantCompositeii_RDv2_i(i32, i32)
declare i32 @llvm.smax.i32(i32, i32)
declare i32 @opaque(i32)
declare void @use(...)

; CHECK-LABEL: @two_arrays(
; CHECK-NEXT: entry:
; CHECK-NEXT: %fixed = alloca i32
; CHECK-NEXT: %[[N:.*]] = call i32 @_Z20__spirv_SpecConstantii(i32 0, i32 4)
; CHECK-NEXT: %[[SIZE:.*]] = mul i32
; CHECK-NEXT: br i1
; CHECK: left:
; CHECK-NEXT: %a = alloca float, i32 %[[SIZE]]
; CHECK: right:
; CHECK-NEXT: %b = alloca float, i32 %[[SIZE]]
define void @two_arrays(i1 %which) {
entry:
  %fixed = alloca i32
  br i1 %which, label %left, label %right
left:
  %n = call i32 @_Z20__spirv_SpecConstantii(i32 0, i32 4)
  %x = mul i32 %n, 2
  %a = alloca float, i32 %x
  ret void
right:
  %m = tail call i32 @_Z20__spirv_SpecConstantii(i32 0, i32 4)
  %y = mul i32 2, %m
  %b = alloca float, i32 %y
  ret void
}

; CHECK-LABEL: @what_moves(
; CHECK-NEXT: entry:
; CHECK-NEXT: %n = call
; CHECK-NEXT: %k = call
; CHECK-NEXT: %both = call
; CHECK-NEXT: %half = udiv i32 %n, 2
; CHECK-NEXT: %most = call
; CHECK-NEXT: %forth = sub i32 %n, %k
; CHECK-NEXT: %back = sub i32 %k, %n
; CHECK-NEXT: %strict = sub nsw i32 %n, %k
; CHECK-NEXT: br i1
; CHECK: guarded:
; CHECK-NEXT: %ratio = udiv i32 100, %n
; CHECK-NEXT: %after = add i32 %ratio, 1
; CHECK-NEXT: %negated = sdiv i32 %n, -1
; CHECK-NEXT: %varying = add i32 %n, %x
; CHECK-NEXT: %called = call i32 @opaque(i32 %n)
; CHECK-NEXT: %unrelated = add i32 1, 2
define void @what_moves(i1 %go, i32 %x) {
entry:
  br i1 %go, label %guarded, label %done
guarded:
  %n = call i32 @_Z20__spirv_SpecConstantii(i32 0, i32 4)
  %k = call i32 @_Z20__spirv_SpecConstantii(i32 1, i32 4)
  %both = call <2 x i32> @_Z29__spirv_SpecConstantCompositeii_RDv2_i(i32 %n, i32 %k)
  %ratio = udiv i32 100, %n
  %after = add i32 %ratio, 1
  %negated = sdiv i32 %n, -1
  %half = udiv i32 %n, 2
  %most = call i32 @llvm.smax.i32(i32 %half, i32 %k)
  %forth = sub i32 %n, %k
  %back = sub i32 %k, %n
  %strict = sub nsw i32 %n, %k
  %varying = add i32 %n, %x
  %called = call i32 @opaque(i32 %n)
  %unrelated = add i32 1, 2
  br label %done
done:
  ret void
}
