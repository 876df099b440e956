; Unnamed structs, as libstdc++'s std::complex holds, are lowered natively. Each is spelled by its
; members, so two of them in one constant get a function each.
; RUN: pyopt -passes=lower-spec-constants %s | filecheck %s

%both = type { { float, float }, { i32, i32 } }

@name = constant [1 x i8] c"n"
@default = constant { %both } { %both { { float, float } { float 0.5, float 4.0 }, { i32, i32 } { i32 7, i32 8 } } }
declare %both @_Z40__sycl_getComposite2020SpecConstantValueIT(ptr, ptr, ptr)

; CHECK: call float @_Z20__spirv_SpecConstantif(i32 0, float 5.000000e-01)
; CHECK: call float @_Z20__spirv_SpecConstantif(i32 1, float 4.000000e+00)
; CHECK: call { float, float } @_Z29__spirv_SpecConstantCompositeff_RSffE(
; CHECK: call { i32, i32 } @_Z29__spirv_SpecConstantCompositeii_RSiiE(
; CHECK: call %both @_Z29__spirv_SpecConstantCompositeSffESiiE_Rboth(
define %both @read() {
  %value = call %both @_Z40__sycl_getComposite2020SpecConstantValueIT(ptr @name, ptr @default, ptr null)
  ret %both %value
}
