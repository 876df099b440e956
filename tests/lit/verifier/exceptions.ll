; Landing pads, and the funclets of Windows-style exceptions.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output %s

; The unwinder lands on the first instruction of the block.
define void @f() personality ptr @f {
  ; expected-error @+1 {{'%pad' is unwound to, so it must start with a pad}}
  invoke void @f() to label %done unwind label %pad
pad:
  fence seq_cst
  %e = landingpad i8 cleanup
  ret void
done:
  ret void
}

; -----
; Nothing unwinds into the entry block.
define void @f() personality ptr @f {
  ; expected-error @+1 {{'landingpad' cannot be in the entry block}}
  %e = landingpad i8 cleanup
  ret void
}

; -----
; A pad that nothing reaches is still a pad.
define void @f() personality ptr @f {
  ret void
pad:
  fence seq_cst
  ; expected-error @+1 {{only phis may come before 'landingpad' in its block}}
  %e = landingpad i8 cleanup
  ret void
}

; -----
; One personality gives one type of exception.
define void @f() personality ptr @f {
  ret void
pad:
  %e = landingpad i8 cleanup
  ; expected-error @+1 {{this function's exceptions are 'i8', not 'i32'}}
  resume i32 0
}

; -----
; A catch clause names a type's description.
define void @f() personality ptr @f {
  ret void
pad:
  ; expected-error @+1 {{a 'catch' clause takes a pointer}}
  %e = landingpad i8 catch i32 0
  ret void
}

; -----
; A filter lists such descriptions.
define void @f() personality ptr @f {
  ret void
pad:
  ; expected-error @+1 {{a 'filter' clause takes an array}}
  %e = landingpad i8 filter ptr null
  ret void
}

; -----
; A catchpad is one case of a catchswitch.
define void @f() personality ptr @f {
  ret void
outer:
  %o = cleanuppad within none []
  unreachable
handler:
  ; expected-error @+1 {{'catchpad' must name 'catchswitch'}}
  %c = catchpad within %o []
  unreachable
}

; -----
; Each kind of funclet has its own way to return.
define void @f() personality ptr @f {
  ret void
pad:
  %c = cleanuppad within none []
  ; expected-error @+1 {{'catchret' must name 'catchpad'}}
  catchret from %c to label %done
done:
  ret void
}

; -----
; The handlers of a catchswitch are catchpads.
define void @f() personality ptr @f {
  ret void
dispatch:
  ; expected-error @+1 {{a catchswitch needs handlers that start with 'catchpad'}}
  %s = catchswitch within none [label %done] unwind to caller
done:
  ret void
}

; -----
; Only its own catchswitch goes to a catchpad.
define void @f() personality ptr @f {
  ret void
stray:
  ; expected-error @+1 {{a block that starts with 'catchpad' can only be unwound to}}
  br label %handler
dispatch:
  %s = catchswitch within none [label %handler] unwind to caller
handler:
  %c = catchpad within %s []
  unreachable
}

; -----
; A pad's token is not an ordinary value.
define void @f() personality ptr @f {
  ret void
pad:
  %c = cleanuppad within none []
  ; expected-error @+1 {{'freeze' cannot use the token of a pad}}
  %copy = freeze token %c
  unreachable
}

; -----
; The pads form a tree.
define void @f() personality ptr @f {
  ret void
first:
  ; expected-error @+1 {{a pad cannot be nested within itself}}
  %a = cleanuppad within %b []
  unreachable
second:
  %b = cleanuppad within %a []
  unreachable
}

; -----
; An exception in a funclet goes to a pad outside it, or to one nested in it.
define void @f() personality ptr @f {
  ret void
pad:
  %c = cleanuppad within none []
  ; expected-error @+1 {{a pad cannot handle its own exceptions}}
  cleanupret from %c unwind label %pad
}

; -----
; To return from a cleanup is to leave it.
define void @f() personality ptr @f {
  ret void
outer:
  %o = cleanuppad within none []
  ; expected-error @+1 {{a cleanupret must leave its cleanuppad}}
  cleanupret from %o unwind label %inner
inner:
  %i = cleanuppad within %o []
  unreachable
}

; -----
; This invoke lacks the bundle that puts it inside %o, so its edge would enter two pads.
define void @f() personality ptr @f {
  ret void
outer:
  %o = cleanuppad within none []
  ; expected-error @+1 {{an unwind edge can enter only one pad}}
  invoke void @f() to label %dead unwind label %inner
inner:
  %i = cleanuppad within %o []
  unreachable
dead:
  unreachable
}

; -----
; The invoke leaves the cleanup for %other, and the cleanupret leaves it for the caller.
define void @f() personality ptr @f {
  ret void
pad:
  %c = cleanuppad within none []
  invoke void @f() [ "funclet"(token %c) ] to label %exit unwind label %other
exit:
  ; expected-error @+1 {{all the unwind edges out of a funclet must go to the same pad}}
  cleanupret from %c unwind to caller
other:
  %o = cleanuppad within none []
  unreachable
}

; -----
; A catch and its catchswitch are one entry in the unwinder's table.
define void @f() personality ptr @f {
  ret void
dispatch:
  %s = catchswitch within none [label %handler] unwind to caller
handler:
  ; expected-error @+1 {{an edge out of a catchpad must unwind to where its catchswitch does}}
  %c = catchpad within %s []
  invoke void @f() [ "funclet"(token %c) ] to label %dead unwind label %other
other:
  %o = cleanuppad within none []
  unreachable
dead:
  unreachable
}

; -----
; Unwinding must come to an end.
define void @f() personality ptr @f {
  ret void
first:
  ; expected-error @+1 {{these pads unwind to each other in a cycle}}
  %a = cleanuppad within none []
  cleanupret from %a unwind label %second
second:
  %b = cleanuppad within none []
  cleanupret from %b unwind label %first
}

; -----
; The back end would take this call for dead code, since it names no funclet.
declare i32 @__CxxFrameHandler3(...)
define void @f(ptr %p) personality ptr @__CxxFrameHandler3 {
  invoke void %p() to label %done unwind label %pad
pad:
  %c = cleanuppad within none []
  ; expected-error @+1 {{inside a funclet, this intrinsic needs a "funclet" bundle}}
  call void @llvm.objc.release(ptr %p)
  cleanupret from %c unwind to caller
done:
  ret void
}

; -----
; A cleanup nested in a catch unwinds to where the catch does.
define void @f() personality ptr @f {
  invoke void @f() to label %done unwind label %dispatch
dispatch:
  %s = catchswitch within none [label %handler] unwind label %last
handler:
  %c = catchpad within %s []
  invoke void @f() [ "funclet"(token %c) ] to label %leave unwind label %nested
leave:
  catchret from %c to label %done
nested:
  %n = cleanuppad within %c []
  cleanupret from %n unwind label %last
last:
  %l = cleanuppad within none []
  cleanupret from %l unwind to caller
done:
  ret void
}
