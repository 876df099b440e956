; The basic rules: returns, dominance, phis, exception pads and linkage.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output %s

; A function returns its own type.
define void @f() {
  ; expected-error @+1 {{returns 'void', not 'i32'}}
  ret i32 0
}

; -----
; A value is not available in its own definition.
define void @f() {
  ; expected-error @+1 {{only a phi may use its own result}}
  %x = add i32 %x, 1
  ret void
}

; -----
; A use comes before its definition in one block.
define void @f() {
  ; expected-error @+1 {{does not dominate}}
  %x = add i32 %y, 1
  ; expected-note @+1 {{it is defined here}}
  %y = add i32 1, 1
  ret void
}

; -----
; One path to the use avoids the definition.
define void @f(i1 %c) {
  br i1 %c, label %b, label %j
b:
  ; expected-note @+1 {{it is defined here}}
  %x = add i8 1, 1
  br label %j
j:
  ; expected-error @+1 {{does not dominate}}
  %y = add i8 %x, 1
  ret void
}

; -----
; A phi uses a value at the end of the incoming block, and %e does not have it.
define void @f(i1 %c) {
e:
  br i1 %c, label %b, label %j
b:
  ; expected-note @+1 {{it is defined here}}
  %x = add i8 1, 1
  br label %j
j:
  ; expected-error @+1 {{does not dominate}}
  %y = phi i8 [ %x, %e ], [ %x, %b ]
  ret void
}

; -----
; The entry block has no predecessors.
define void @f() {
e:
  ; expected-error @+1 {{entry block cannot be branched to}}
  br label %e
}

; -----
; A phi has an entry for each edge.
define void @f() {
e:
  br label %b
b:
  ; expected-error @+1 {{lacks an entry}}
  %x = phi i8 [ 0, %e ]
  br label %b
}

; -----
; It has no entry for a block that does not branch to it.
define void @f() {
e:
  br label %b
b:
  ; expected-error @+1 {{too many}}
  %x = phi i8 [ 0, %e ], [ 0, %b ]
  ret void
}

; -----
; Two edges from one block bring the same value.
define void @f(i1 %c) {
e:
  br i1 %c, label %b, label %b
b:
  ; expected-error @+1 {{two values for '%e'}}
  %x = phi i8 [ 0, %e ], [ 1, %e ]
  ret void
}

; -----
; Phis lead their block.
define void @f() {
e:
  br label %b
b:
  fence seq_cst
  ; expected-error @+1 {{a phi must come before}}
  %x = phi i8 [ 0, %e ]
  ret void
}

; -----
; Exception handling needs a personality function.
define void @f() {
  ; expected-error @+1 {{personality}}
  resume i8 0
}

; -----
; An invoke unwinds to a pad.
define void @f() personality ptr @f {
  ; expected-error @+1 {{must start with a pad}}
  invoke void @f() to label %b unwind label %b
b:
  ret void
}

; -----
; An ordinary branch cannot reach a pad.
define void @f() personality ptr @f {
  ; expected-error @+1 {{can only be unwound to}}
  br label %b
b:
  landingpad i8 cleanup
  ret void
}

; -----
; The result of an invoke does not exist on its unwind edge.
define void @f() personality ptr @f {
  ; expected-note @+1 {{it is defined here}}
  %x = invoke i8 @f() to label %a unwind label %b
a:
  ret void
b:
  landingpad i8 cleanup
  ; expected-error @+1 {{does not dominate}}
  resume i8 %x
}

; -----
; Nothing else could define an internal function.
; expected-error @+1 {{cannot have 'internal' linkage}}
declare internal void @f()

; -----
; A private symbol has no visibility.
; expected-error @+1 {{local linkage}}
@g = private hidden global i8 0

; -----
; Only arrays can be appended to each other.
; expected-error @+1 {{not an array}}
@g = appending global i8 0

; -----
; An alias must lead to a definition.
; expected-error @+1 {{cycle of aliases}}
@a = alias i8, ptr @b
@b = alias i8, ptr @a

; -----
; Names that start with 'llvm.' are intrinsics.
; expected-error @+1 {{cannot have a body}}
define void @llvm.mine() {
  ret void
}
