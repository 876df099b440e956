; Getter calls that cannot be lowered. Each is refused at the call, with the reason.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output -passes=lower-spec-constants %s

@name = constant [1 x i8] c"n"
@default = constant { i32 } { i32 1 }
declare i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{a spec constant in '@f': its symbol is not a global initialized with a string}}
  call i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr %p, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { i32 } { i32 1 }
declare i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{a spec constant in '@f': its symbol is not a global initialized with a string}}
  call i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @default, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { i32 } { i32 1 }
declare i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  %symbol = load ptr, ptr %p
  ; expected-error @+1 {{a spec constant in '@f': its symbol is loaded from memory that is not an alloca}}
  call i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr %symbol, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { i32 } { i32 1 }
declare i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  %slot = alloca ptr
  %symbol = load ptr, ptr %slot
  ; expected-error @+1 {{a spec constant in '@f': its symbol is loaded from an alloca that nothing stores to}}
  call i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr %symbol, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { i32 } { i32 1 }
declare i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  %slot = alloca ptr
  store ptr @name, ptr %slot
  store ptr @name, ptr %slot
  %symbol = load ptr, ptr %slot
  ; expected-error @+1 {{spec constant 'n' in '@f': its symbol is loaded from an alloca with 2 stores}}
  call i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr %symbol, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { i32 } { i32 1 }
declare i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  %slot = alloca ptr
  store ptr @name, ptr %slot
  br label %next
next:
  %symbol = load ptr, ptr %slot
  ; expected-error @+1 {{spec constant 'n' in '@f': its symbol is stored in one block and loaded in another}}
  call i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr %symbol, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { i32 } { i32 1 }
declare i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  %slot = alloca ptr
  %symbol = load ptr, ptr %slot
  store ptr @name, ptr %slot
  ; expected-error @+1 {{spec constant 'n' in '@f': its symbol is loaded before it is stored}}
  call i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr %symbol, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { i32 } { i32 1 }
declare i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  %slot = alloca ptr
  store ptr @name, ptr %slot
  store i8 0, ptr %p
  %symbol = load ptr, ptr %slot
  ; expected-error @+1 {{spec constant 'n' in '@f': a side effect lies between}}
  call i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr %symbol, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { i32 } { i32 1 }
declare i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': its default is not a global with an aggregate initializer}}
  call i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr null, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant i32 1
declare i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': its default is not a global with an aggregate initializer}}
  call i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr @default, ptr null)
  ret void
}

; -----

@outside = external constant { i32 }
@name = constant [1 x i8] c"n"
@default = constant { i32 } { i32 1 }
declare i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': its default is not a global with an aggregate initializer}}
  call i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr @outside, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { i32, i8 } { i32 undef, i8 0 }
declare i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': its default is 'i32 undef'}}
  call i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { ptr } { ptr zeroinitializer }
declare ptr @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': native mode cannot express the type 'ptr'}}
  call ptr @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { i128 } { i128 zeroinitializer }
declare i128 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': native mode cannot express the type 'i128'}}
  call i128 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { [2 x bfloat] } { [2 x bfloat] zeroinitializer }
declare [2 x bfloat] @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': native mode cannot express the type 'bfloat'}}
  call [2 x bfloat] @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { <4 x i1> } { <4 x i1> zeroinitializer }
declare <4 x i1> @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': the lanes of '<4 x i1>' have no byte offsets}}
  call <4 x i1> @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { [1000000000000 x i8] } { [1000000000000 x i8] zeroinitializer }
declare [1000000000000 x i8] @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': its type has more than 262144 members}}
  call [1000000000000 x i8] @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { i32 } { i32 1 }
declare <vscale x 2 x i8> @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': the type '<vscale x 2 x i8>' has no fixed size}}
  call <vscale x 2 x i8> @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { ptr } { ptr @name }
declare i64 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': its default cannot be read as 'i64' at byte 0}}
  call i64 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr @default, ptr null)
  ret void
}

; -----

%U = type { i8, i16 }
@name = constant [1 x i8] c"n"
@default = constant { i32 } { i32 -1 }
declare %U @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': its default has data at byte 1, which is a gap in '%U'}}
  call %U @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr @default, ptr null)
  ret void
}

; -----

declare i8 @_Z37__sycl_getScalar2020SpecConstantValueIa(ptr, ptr, ptr)
@name = constant [1 x i8] c"n"
@default = constant { i32 } { i32 1 }
declare i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': its type is 'i32' here, but 'i8' in '@f'}}
  call i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr @default, ptr null)
  call i8 @_Z37__sycl_getScalar2020SpecConstantValueIa(ptr @name, ptr @default, ptr null)
  ret void
}

; -----

declare void @_Z20__spirv_SpecConstantii()
@name = constant [1 x i8] c"n"
@default = constant { i32 } { i32 1 }
declare i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': '@_Z20__spirv_SpecConstantii' already has the type}}
  call i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr @default, ptr null)
  ret void
}

; -----

!sycl.specialization-constants = !{!0}
!0 = !{!"n", i32 0, i32 0, i32 4}
@name = constant [1 x i8] c"n"
@default = constant { i32 } { i32 1 }
declare i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': it is already lowered}}
  call i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { i32 } { i32 1 }
declare i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{a spec constant in '@f': the call has 1 arguments, not 3}}
  call i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { float } { float 1.0 }
declare ptr @llvm.sycl.alloca.p0(ptr, ptr, ptr, i8, i64)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': the size of an array must be an integer}}
  call ptr @llvm.sycl.alloca.p0(ptr @name, ptr @default, ptr null, i8 0, i64 4)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { i32 } { i32 1 }
declare ptr @llvm.sycl.alloca.p0(ptr, ptr, ptr, i8, i64)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': the alignment of an array must be a constant power of two}}
  call ptr @llvm.sycl.alloca.p0(ptr @name, ptr @default, ptr null, i8 0, i64 3)
  ret void
}
