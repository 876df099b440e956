; Each flag that watches passes sees LLVM's one by one, among pyopt's.

; RUN: %pyopt %s -passes=instcombine,gvn,sort-commutative -print-changed=diff -disable-output 2>&1 \
; RUN:   | filecheck %s --check-prefix=DIFF
; DIFF:      *** IR Dump After instcombine on twice ***
; DIFF:      -  %r = add i8 %x, %x
; DIFF-NEXT: +  %r = shl i8 %x, 1
; DIFF-NOT:  on untouched
; DIFF:      *** IR Dump After gvn on [module] omitted because no change ***

; RUN: %pyopt %s -passes=dce,instcombine,sccp -opt-bisect-limit=2 2>&1 | filecheck %s --check-prefix=BISECT
; BISECT:      BISECT: running pass (2) dce on twice
; BISECT-NEXT: BISECT: NOT running pass (3) instcombine on untouched
; BISECT-NEXT: BISECT: NOT running pass (4) instcombine on twice
; BISECT-NEXT: BISECT: NOT running pass (5) sccp on untouched
; BISECT:      add i8 %x, %x

; RUN: %pyopt %s -passes=instcombine,gvn -time-passes -debug-pass-manager -disable-output 2>&1 \
; RUN:   | filecheck %s --check-prefix=TIME
; TIME:     Running pass: gvn on twice
; TIME-DAG: 2  instcombine
; TIME-DAG: 2  gvn

; LLVM's reader adds the alignment. That is no pass's doing, so there is one verdict.
; RUN: %pyopt %s -passes=gvn,instcombine -prove -Werror -disable-output 2>&1 | filecheck %s --check-prefix=PROVE
; PROVE-NOT: untouched
; PROVE:     proved: @twice after instcombine
; PROVE-NOT: untouched

; A pass inside a level can be named too.
; RUN: %pyopt %s -passes='function-simplification<O1>' -print-after=adce -filter-print-funcs=twice \
; RUN:   -disable-output -Werror 2>&1 | filecheck %s --check-prefix=INSIDE
; INSIDE:      IR Dump After adce on [module]
; INSIDE-NEXT: define {{.*}} @twice

define i8 @untouched(ptr %p) {
  %x = load i8, ptr %p
  ret i8 %x
}

define i8 @twice(i8 noundef %x) {
  %r = add i8 %x, %x
  ret i8 %r
}
