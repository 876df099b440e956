; Each instruction and constant is type-checked as it is read.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output %s

; Floating-point arithmetic on integers.
define void @f(i32 %a) {
  ; expected-error @+1 {{needs floating-point operands}}
  %x = fadd i32 %a, %a
  ret void
}

; -----
; A truncation must make its operand narrower.
define void @f(i32 %a) {
  ; expected-error @+1 {{cannot trunc 'i32' to 'i64'}}
  %x = trunc i32 %a to i64
  ret void
}

; -----
; Only ptrtoint turns a pointer into an integer.
define void @f(ptr %p) {
  ; expected-error @+1 {{cannot bitcast}}
  %x = bitcast ptr %p to i64
  ret void
}

; -----
; A misspelt flag gets a suggestion.
define void @f(i32 %a) {
  ; expected-error @+1 {{has no flag 'nsww'; did you mean 'nsw'?}}
  %x = add nsww i32 %a, 1
  ret void
}

; -----
; A predicate of fcmp on an icmp.
define void @f(i32 %a) {
  ; expected-error @+1 {{has no predicate 'olt'}}
  %x = icmp olt i32 %a, 1
  ret void
}

; -----
; A condition is an i1.
define void @f(i32 %a) {
  ; expected-error @+1 {{needs an i1 condition}}
  %x = select i32 %a, i8 0, i8 1
  ret void
}

; -----
; An index past the last field.
define void @f() {
  ; expected-error @+1 {{index 1 is outside}}
  %x = extractvalue { i8 } undef, 1
  ret void
}

; -----
; The field decides the type, so it cannot be chosen at run time.
define void @f(i32 %a, ptr %p) {
  ; expected-error @+1 {{i32 constant}}
  %x = getelementptr { i8 }, ptr %p, i32 0, i32 %a
  ret void
}

; -----
; An alignment.
define void @f(ptr %p) {
  ; expected-error @+1 {{power of two}}
  %x = load i8, ptr %p, align 3
  ret void
}

; -----
; An atomic access states its ordering.
define void @f(ptr %p) {
  ; expected-error @+1 {{memory ordering}}
  %x = load atomic i8, ptr %p, align 1
  ret void
}

; -----
; A store gives no value.
define void @f(ptr %p) {
  ; expected-error @+1 {{no result to name}}
  %x = store i8 0, ptr %p
  ret void
}

; -----
; A call must fit the signature that it states.
define void @f(ptr %p) {
  ; expected-error @+1 {{takes 1 arguments, not 0}}
  call void (i8) %p()
  ret void
}

; -----
; The cases of a switch are distinct.
define void @f(i32 %a) {
  ; expected-error @+1 {{two cases}}
  switch i32 %a, label %b [ i32 1, label %b i32 1, label %b ]
}

; -----
; An array constant lists every element.
; expected-error @+1 {{has 2 elements, not 1}}
@g = global [2 x i8] [i8 1]

; -----
; A struct may point to itself, but not hold itself.
; expected-error @+1 {{contains itself}}
%t = type { [1 x %t] }

; -----
; LLVM's limit on the width of an integer.
; expected-error @+1 {{from 1 to 8388608 bits}}
@g = global i99999999999 0

; -----
; A typed pointer may point to a function that returns void, but not to a token.
declare void @valid(void ()*)
; expected-error @+1 {{there is no pointer to 'token'; write 'ptr'}}
declare void @f(token*)
