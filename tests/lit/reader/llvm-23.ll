; The syntax that LLVM 23 and its main branch have added, other than floating-point literals.
; It is all written here as LLVM prints it, so it must come back unchanged from the objects.
; RUN: grep -v '^;' %s | grep . > %t.expected
; RUN: pyopt -reprint %s | grep . | diff %t.expected -

target datalayout = "e-pz1:64:64-po3:32:32-ve"

module asm "one statement, one line"
module asm
    "a block"
    "of two lines"
module asm(target_features: "+sse2", target_cpu: "x86-64")
    "with properties; and no comment"

@text = constant [2 x b8] c"ab"
@bytes = global { b1, b16, <2 x b8> } { b1 -1, b16 300, <2 x b8> splat (b8 3) }
@address = global b64 bitcast (ptr @text to b64)

define b64 @bytes_are_not_integers(ptr %p, i8 %field) {
  %raw = load b64, ptr %p, align 8
  %pointer = bitcast b64 %raw to ptr
  %lanes = bitcast ptr %pointer to <2 x b32>
  %low = bitextract i16, b64 %raw, i32 0
  %changed = bitinsert b64 %raw, i8 %field, i32 8
  ret b64 %changed
}

define void @flags(ptr dead_on_return(4) %p, i32 %n, <2 x i32> %v) #0 section "s" align 4 prefalign(16) gc "g" {
  %a = sitofp nnan nsz i32 %n to float
  %b = uitofp fast nneg i32 %n to float
  %c = addrspacecast nonnull ptr %p to ptr addrspace(1)
  %d = atomicrmw fmaximumnum ptr %p, float %a monotonic, align 4
  %e = atomicrmw volatile elementwise add ptr %p, <2 x i32> %v monotonic, align 8
  %f = load atomic elementwise <2 x i32>, ptr %p monotonic, align 4
  store atomic volatile elementwise <2 x i32> %f, ptr %p monotonic, align 4
  ret void
}

attributes #0 = { flatten noipa nooutline denormal_fpenv(preservesign|ieee, float: dynamic) memory(readwrite, target_mem: read) }
