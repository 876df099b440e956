; Variables, aliases, ifuncs, function headers, and the special `llvm.*` variables.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output %s

; A weak reference is to a symbol that may not exist.
; expected-error @+1 {{a definition cannot have 'extern_weak' linkage}}
define extern_weak void @f() {
  ret void
}

; -----
; The linker merges common symbols as data.
; expected-error @+1 {{only a variable can have 'common' linkage}}
define common void @f() {
  ret void
}

; -----
; An exported symbol is visible.
; expected-error @+1 {{a 'dllexport' global cannot be 'hidden'}}
@g = hidden dllexport global i8 0

; -----
; So is an imported one.
; expected-error @+1 {{a 'dllimport' global cannot be 'protected'}}
@g = external protected dllimport global i8

; -----
; An imported symbol is in another library.
; expected-error @+1 {{a 'dllimport' global cannot be 'dso_local'}}
declare dso_local dllimport void @f()

; -----
; It has no definition here.
; expected-error @+1 {{a 'dllimport' global cannot be defined here}}
@g = dllimport global i8 0

; -----
; A comdat groups the sections of this object file.
$g = comdat any
; expected-error @+1 {{a global that is defined elsewhere cannot be in a comdat}}
@g = available_externally global i8 0, comdat

; -----
; On COFF a comdat is known by its symbol, and a private global has none.
target triple = "x86_64-pc-windows-msvc"
$g = comdat any
; expected-error @+1 {{on COFF, the global that names a comdat cannot be 'private'}}
@g = private global i8 0, comdat

; -----
; The size of a variable is known when it is linked.
; expected-error @+1 {{a variable cannot have the type '<vscale x 2 x i32>', which has no}}
@g = external global <vscale x 2 x i32>

; -----
; A common symbol has no contents in the object file.
; expected-error @+1 {{a 'common' variable must start as zero}}
@g = common global i8 1

; -----
; It goes in a writable section.
; expected-error @+1 {{a 'common' variable cannot be constant}}
@g = common constant i8 0

; -----
; It has no section that a comdat could hold.
$g = comdat any
; expected-error @+1 {{a 'common' variable cannot be in a comdat}}
@g = common global i8 0, comdat

; -----
; The lists of all modules are joined.
; expected-error @+1 {{'@llvm.global_ctors' must have 'appending' linkage}}
@llvm.global_ctors = global [0 x { i32, ptr, ptr }] zeroinitializer

; -----
; An entry is a priority, a function and the data that it belongs to.
; expected-error @+1 {{'@llvm.global_dtors' must be an array of}}
@llvm.global_dtors = appending global [0 x { i32, ptr }] zeroinitializer

; -----
; The list of used symbols holds addresses.
; expected-error @+1 {{'@llvm.used' must be an array of pointers}}
@llvm.used = appending global [1 x i32] [i32 0]

; -----
; Each must be a symbol.
; expected-error @+1 {{'@llvm.compiler.used' can only list named functions, variables and}}
@llvm.compiler.used = appending global [1 x ptr] [ptr null]

; -----
; That holds however the list is written.
; expected-error @+1 {{'@llvm.used' can only list named functions, variables and aliases}}
@llvm.used = appending global [1 x ptr] zeroinitializer

; -----
; The list itself does not reach the object file.
@g = global i8 0
@llvm.used = appending global [1 x ptr] [ptr @g]
; expected-error @+1 {{'@llvm.used' is for LLVM alone, and cannot be used}}
@list = global ptr @llvm.used

; -----
; An alias is another name for a place in the object file.
; expected-error @+1 {{an alias must stand for a global or a constant expression}}
@a = alias i8, ptr null

; -----
; That place must be in this object file.
@g = external global i8
; expected-error @+1 {{an alias needs a definition, and '@g' is not one}}
@a = alias i8, ptr getelementptr (i8, ptr @g, i32 1)

; -----
; It must be known before linking.
@g = global i8 0
@weak = weak alias i8, ptr @g
; expected-error @+1 {{an alias cannot stand for '@weak', which may be replaced}}
@a = alias i8, ptr @weak

; -----
; An alias that is dropped at the end stands for something that is dropped too.
@g = global i8 0
; expected-error @+1 {{an 'available_externally' alias must stand for such a global}}
@a = available_externally alias i8, ptr @g

; -----
; The loader calls the resolver.
declare ptr @resolve()
; expected-error @+1 {{the resolver of an ifunc must be a function that is defined here}}
@i = ifunc void (), ptr @resolve

; -----
; The resolver gives the address of a function.
define void @f() {
  ret void
}
; expected-error @+1 {{the resolver of an ifunc must return a pointer}}
@i = ifunc void (), ptr @f

; -----
; An ifunc is always emitted.
define ptr @resolve() {
  ret ptr null
}
; expected-error @+1 {{an ifunc cannot be 'available_externally'}}
@i = available_externally ifunc void (), ptr @resolve

; -----
; It has no body that could have a profile.
define ptr @resolve() {
  ret ptr null
}
; expected-error @+1 {{an ifunc cannot have '!prof'}}
@i = ifunc void (), ptr @resolve, !prof !{}

; -----
; A personality is for the pads of a body.
; expected-error @+1 {{a declaration cannot have a personality}}
declare void @f() personality ptr @f

; -----
; Tokens cannot cross between functions.
; expected-error @+1 {{only an intrinsic can return 'token'}}
declare token @f()

; -----
; Nor can metadata.
; expected-error @+1 {{only an intrinsic can take 'metadata'}}
declare void @f(metadata)

; -----
; The entry block cannot be jumped to, even indirectly.
@address = global ptr blockaddress(@f, %entry)
; expected-error @+1 {{the address of the entry block cannot be taken}}
define void @f() {
entry:
  ret void
}

; -----
; The fast convention has no fixed place for variable arguments.
; expected-error @+1 {{a function with the convention 'fastcc' cannot take variable arguments}}
declare fastcc void @f(...)

; -----
; Nothing receives the result of a kernel.
; expected-error @+1 {{a function with the convention 'spir_kernel' must return 'void'}}
declare spir_kernel i32 @f()

; -----
; The processor pushes the interrupt's frame.
; expected-error @+1 {{a function with the convention 'x86_intrcc' must take its first}}
declare x86_intrcc void @f(ptr)

; -----
; The first parameter says which lanes are active.
; expected-error @+1 {{a function with the convention 'amdgpu_gfx_whole_wave' must first take}}
declare amdgpu_gfx_whole_wave void @f(i32)

; -----
; A kernel has no caller whose stack could hold a copy.
; expected-error @+1 {{a function with the convention 'amdgpu_kernel' cannot have a 'byval'}}
declare amdgpu_kernel void @f(ptr byval(i32))

; -----
; Nor can it refer to such a stack.
; expected-error @+1 {{a function with the convention 'amdgpu_kernel' cannot take '%p' 'byref'}}
declare amdgpu_kernel void @f(ptr byref(i32) %p)
