; Constants that the property file cannot hold.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output -passes='spec-constants<mode=emulation;props=%t>' %s

@name = constant [1 x i8] c"n"
@default = constant { ptr } { ptr @name }
declare ptr @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': the property file cannot hold 'ptr @name'}}
  call ptr @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { i64 } { i64 ptrtoint (ptr @name to i64) }
declare i64 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': the property file cannot hold 'i64 ptrtoint}}
  call i64 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { fp128 } { fp128 0xL00000000000000003FFF000000000000 }
declare fp128 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': the property file cannot hold 'fp128}}
  call fp128 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { [100000000 x i8] } { [100000000 x i8] zeroinitializer }
declare [100000000 x i8] @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': the property file cannot hold more than 64 MiB}}
  call [100000000 x i8] @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr @default, ptr null)
  ret void
}

; -----

@name = constant [1 x i8] c"n"
@default = constant { [1000000000000 x i8] } { [1000000000000 x i8] zeroinitializer }
declare [1000000000000 x i8] @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{spec constant 'n' in '@f': the constants take more than 2 GiB}}
  call [1000000000000 x i8] @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @name, ptr @default, ptr null)
  ret void
}

; -----

@odd = constant [3 x i8] c"a=b"
@name = constant [1 x i8] c"n"
@default = constant { i32 } { i32 1 }
declare i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr, ptr, ptr)
define void @f(ptr %p) {
  ; expected-error @+1 {{its symbol cannot be a key}}
  call i32 @_Z37__sycl_getScalar2020SpecConstantValueIT(ptr @odd, ptr @default, ptr null)
  ret void
}
