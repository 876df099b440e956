; Text that is not a well-formed module gets an error that says what was expected.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output %s

; A misspelt opcode gets a suggestion.
define void @f(ptr %p) {
  ; expected-error @+1 {{did you mean 'load'?}}
  %x = loadx i8, ptr %p
  ret void
}

; -----
; A missing comma.
define void @f(ptr %p) {
  ; expected-error @+1 {{expected ','}}
  store i8 0 ptr %p
  ret void
}

; -----
; Line ends mean nothing, so a missing operand is noticed on the next line.
define void @f(i32 %a) {
  %x = add i32 %a,
  ; expected-error @+1 {{expected a value, found 'ret'}}
  ret void
}

; -----
; A block cannot fall through into the next.
define void @f() {
  %x = add i32 1, 1
; expected-error @+1 {{without a terminator}}
next:
  ret void
}

; -----
; A body that never ends is reported where it starts.
; expected-error @+1 {{no closing}}
define void @f() {
  ret void

; -----
; An instruction at the top level.
; expected-error @+1 {{belongs inside a function}}
ret void

; -----
; A string that never ends is reported where it starts.
; expected-error @+1 {{no closing quote}}
@g = global [1 x i8] c"x

; -----
; A definition without a value.
; expected-error @+1 {{has an initializer unless}}
@g = global i8

; -----
; An unknown part in the data layout.
; expected-error @+1 {{layout}}
target datalayout = "q"
