; sort-commutative changes @f and @h, and dce changes @h.

; A function pass shows only its function.
; RUN: pyopt %s -passes=sort-commutative,dce -print-before=dce -print-after=dce -filter-print-funcs=h \
; RUN:   -disable-output 2>&1 | filecheck %s --check-prefix=AROUND
; AROUND-NOT:  define
; AROUND:      ; *** IR Dump Before dce on h ***
; AROUND-NEXT: define i32 @h(i32 %x) {
; AROUND-NEXT:   %dead = mul i32 %x, 2
; AROUND-NEXT:   ret i32 %x
; AROUND-NEXT: }
; AROUND-NEXT: ; *** IR Dump After dce on h ***
; AROUND-NEXT: define i32 @h(i32 %x) {
; AROUND-NEXT:   ret i32 %x
; AROUND-NOT:  define

; Both passes run on one function before the next.
; RUN: pyopt %s -passes=sort-commutative,dce -print-after-all -disable-output 2>&1 \
; RUN:   | filecheck %s --check-prefix=ALL
; ALL: After sort-commutative on f
; ALL: After dce on f
; ALL: After sort-commutative on g
; ALL: After dce on g

; The filter narrows the dump of a module pass too.
; RUN: pyopt %s -passes=globaldce -print-after-all -filter-print-funcs=g,h -disable-output 2>&1 \
; RUN:   | filecheck %s --check-prefix=NARROW
; NARROW:      After globaldce on [module]
; NARROW-NEXT: define void @g
; NARROW:      define i32 @h

; -print-module-scope shows everything, each time that a function passes the filter.
; RUN: pyopt %s -passes=dce -print-after-all -print-module-scope -filter-print-funcs=g \
; RUN:   -disable-output 2>&1 | filecheck %s --check-prefix=WIDE
; WIDE-NOT:  on f
; WIDE:      After dce on g
; WIDE-NEXT: define i32 @f
; WIDE:      define i32 @h
; WIDE-NOT:  After

; RUN: pyopt %s -passes=dce -print-after=dc -disable-output 2>&1 | filecheck %s --check-prefix=TYPO
; TYPO: warning: 'dc' is not in the pipeline; did you mean 'dce'?

define i32 @f(i32 %x) {
  %y = add i32 1, %x
  ret i32 %y
}

define void @g() {
  ret void
}

define i32 @h(i32 %x) {
  %dead = mul i32 2, %x
  ret i32 %x
}
