; An error in a file from a compiler that is newer than pyopt says so.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output %s

define void @f(ptr %p) {
  ; expected-error @+2 {{'load' has no flag 'novel'}}
  ; expected-note @+1 {{written by LLVM 99, so this may be the syntax of a newer LLVM; pyopt reads LLVM 15 to 23}}
  %x = load novel i8, ptr %p
  ret void
}
!0 = !{!"Debian clang version 99.0.0git"}

; -----
; The version of rustc does not tell that of its LLVM.
; expected-error @+2 {{expected a type}}
; expected-note @+1 {{written by a prerelease of rustc}}
@g = global f8 0
!0 = !{!"rustc version 1.150.0-nightly (0123abcde 2033-01-01)"}

; -----
; A newer LLVM may also allow what the verifier refuses, such as another signature for an intrinsic.
declare i8 @llvm.smax.i8(i8)
define i8 @f() {
  ; expected-error @+2 {{llvm.smax cannot have the type}}
  ; expected-note @+1 {{written by LLVM 99}}
  %x = call i8 @llvm.smax.i8(i8 0)
  ret i8 %x
}
!0 = !{!"clang version 99.0.0"}

; -----
; A known version gets no note.
; expected-error @+1 {{expected a type}}
@g = global f8 0
!0 = !{!"clang version 22.1.0"}
