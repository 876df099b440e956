; -prove-against compares two files function by function. Here the earlier file is this one, and
; the later one is what a pipeline or an edit makes of it.

; RUN: pyopt -passes=mem2reg,simplifycfg %s -o %t.good.ll
; RUN: pyopt -prove-against=%s -Werror %t.good.ll 2>&1 | filecheck %s
; CHECK: proved: @count against {{.*}}against.ll
; CHECK-NEXT: proved: @same against
; CHECK-NEXT: prover: 2 proved, 0 refuted, 0 unknown
; CHECK-NOT: define

; The verdicts keep their order when several proofs run at a time.
; RUN: sed 's/icmp slt/icmp sle/' %t.good.ll > %t.bad.ll
; RUN: not pyopt -prove-against=%s -j 2 %t.bad.ll 2>&1 | filecheck %s --check-prefix=BAD
; BAD: refuted: @count against {{.*}}: inputs: %n = i32 {{[0-9]}}; source: returns i32
; BAD-NEXT: proved: @same against

; RUN: pyopt -prove-against=%s -prove-functions=same %t.bad.ll 2>&1 | filecheck %s --check-prefix=ONE
; ONE-NOT: @count
; ONE: proved: @same against

; A function that is in one file only is not passed over in silence.
; RUN: sed 's/@same/@other/' %t.good.ll | pyopt -prove-against=%s 2>&1 | filecheck %s --check-prefix=GONE
; GONE: unknown: the module against {{.*}}: '@same' and 1 more changed

; RUN: not pyopt -prove-against=%t.missing.ll %s 2>&1 | filecheck %s --check-prefix=MISSING
; MISSING: missing.ll: error: cannot read this file

define i32 @count(i32 noundef %n) {
entry:
  %slot = alloca i32
  store i32 0, ptr %slot
  br label %test
test:
  %i = load i32, ptr %slot
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %next = add nsw i32 %i, 1
  store i32 %next, ptr %slot
  br label %test
done:
  ret i32 %i
}

define i32 @same(i32 %x) {
  ret i32 %x
}
