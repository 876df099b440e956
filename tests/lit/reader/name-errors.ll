; Every name must be defined exactly once, and used at its own type.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output %s

; A local.
define void @f(i32 %a) {
  ; expected-error @+1 {{use of undefined value '%nope'}}
  %x = add i32 %a, %nope
  ret void
}

; -----
; A function.
define void @f() {
  ; expected-error @+1 {{use of undefined value '@nope'}}
  call void @nope()
  ret void
}

; -----
; A label.
define void @f() {
  ; expected-error @+1 {{use of undefined label '%nope'}}
  br label %nope
}

; -----
; A named type.
define void @f() {
  ; expected-error @+1 {{use of undefined type '%T'}}
  %x = alloca %T
  ret void
}

; -----
; A node in an attachment.
define void @f() {
  ; expected-error @+1 {{use of undefined metadata '!7'}}
  fence seq_cst, !note !7
  ret void
}

; -----
; A node inside a node, although neither is ever built.
!0 = !{}
; expected-error @+1 {{use of undefined metadata '!2'}}
!1 = !{!0, !2}

; -----
; A bare 'comdat' means the one with the global's own name.
; expected-error @+1 {{use of undefined comdat '$g'}}
@g = global i8 0, comdat

; -----
; A block address is resolved once the function has been read.
; expected-error @+1 {{undefined label '%no'}}
@g = global ptr blockaddress(@f, %no)
define void @f() {
  ret void
}

; -----
; Each use states a type, which must be that of the definition.
define void @f(i32 %a) {
  ; expected-error @+1 {{'%a' has type 'i32', but is used as 'i16'}}
  %x = add i16 %a, 1
  ret void
}

; -----
; The address space is part of that type.
define void @f() {
  ; expected-error @+1 {{'@f' has type 'ptr'}}
  store i8 0, ptr addrspace(1) @f
  ret void
}

; -----
; A result may not reuse the name of a parameter.
define void @f(i32 %a) {
  ; expected-error @+1 {{'%a' is defined twice}}
  %a = add i32 1, 1
  ret void
}

; -----
; Two globals of one name.
@g = global i8 0
; expected-error @+1 {{'@g' is defined twice}}
@g = global i8 1

; -----
; Two nodes of one number.
!0 = !{}
; expected-error @+1 {{'!0' is defined twice}}
!0 = !{}

; -----
; Numbers may skip ahead, but not go back.
define void @f() {
  %2 = add i32 1, 1
  ; expected-error @+1 {{numbered '%3' or higher}}
  %1 = add i32 1, 1
}
