; The table of constants is the same before and after native lowering.
; RUN: pyopt -disable-output -passes='print<spec-constants>' %s 2>&1 | filecheck %s
; RUN: pyopt -disable-output -passes='spec-constants,print<spec-constants>' %s 2>&1 | filecheck %s
; RUN: pyopt -disable-output -passes='spec-constants<mode=emulation>,print<spec-constants>' %s 2>&1 | filecheck %s --check-prefix=EMU
; RUN: pyopt -disable-output -passes='spec-constants<mode=default>,print<spec-constants>' %s 2>&1 | filecheck %s --check-prefix=NONE

; CHECK:      Symbol       Id  Offset  Size  Default
; CHECK-NEXT: on\x1b        0       0     1  i8 1
; CHECK-NEXT: config        1       0     1  i8 7
; CHECK-NEXT:               -       1     3  (padding)
; CHECK-NEXT:               2       4     4  float 1.500000e+00
; CHECK-NEXT:               3       8     2  i16 -2
; CHECK-NEXT:               -      10     2  (padding)
; CHECK-NEXT: (no symbol)  40       0     4  i32 9

; EMU:      on\x1b  0  0   1  i8 1
; EMU-NEXT:         -  1   3  (padding)
; EMU-NEXT: config  1  0  12  %Config { i8 7, float 1.500000e+00, i16 -2 }

; NONE: Symbol
; NONE-NEXT: (no symbol)

%Config = type { i8, float, i16 }
@on = private constant [3 x i8] c"on\1B"
@on.default = private constant { i8 } { i8 1 }
@config = private constant [6 x i8] c"config"
@config.default = private constant { %Config } { %Config { i8 7, float 1.5, i16 -2 } }

declare i1 @_Z37__sycl_getScalar2020SpecConstantValueIb(ptr, ptr, ptr)
declare %Config @_Z40__sycl_getComposite2020SpecConstantValueIC(ptr, ptr, ptr)
declare i32 @_Z20__spirv_SpecConstantii(i32, i32)

define void @kernel() {
  call i1 @_Z37__sycl_getScalar2020SpecConstantValueIb(ptr @on, ptr @on.default, ptr null)
  call %Config @_Z40__sycl_getComposite2020SpecConstantValueIC(ptr @config, ptr @config.default, ptr null)
  call i32 @_Z20__spirv_SpecConstantii(i32 40, i32 9)
  ret void
}
