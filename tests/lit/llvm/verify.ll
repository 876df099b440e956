; What LLVM's verifier or reader refuses is placed at the user's line. pyopt's own verifier is off,
; so that LLVM is the one to object.
; RUN: %pyopt %s -disable-verify '-passes=llvm(verify)' -split-input-file -verify-diagnostics -disable-output

define i8 @quoted_instruction() {
  ; expected-error @+1 {{LLVM's verifier rejects the module: Only PHI nodes may reference their own}}
  %x = add i8 %x, 1
  ret i8 %x
}

; -----

declare void @other()

; expected-error @+1 {{Attribute 'nonnull' applied to incompatible type}}
declare void @named_function(i8 nonnull)

; -----

define void @unreadable() {
  ; Comments make this another line than the one that LLVM sees.
  ; expected-error @+1 {{cannot read the module}}
  call no_such_attribute void @unreadable()
  ret void
}

; -----

; LLVM quotes only the node, so the error goes to the instruction that has it.
define i8 @quoted_metadata(ptr %p) {
  ; expected-error @+1 {{Unfinished range}}
  %x = load i8, ptr %p, !range !7
  ret i8 %x
}

!7 = !{i8 0}
