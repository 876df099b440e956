; Each pair of pass and function gets a number, but the verifier gets none.
; RUN: pyopt %s -passes=sort-commutative,dce,verify -opt-bisect-limit=5 2>&1 \
; RUN:   | filecheck %s --check-prefix=LIMIT
; LIMIT:      BISECT: running pass (5) sort-commutative on h
; LIMIT-NEXT: BISECT: NOT running pass (6) dce on h
; LIMIT-NEXT: define i32 @f
; LIMIT:      %dead = mul i32 %x, 2

; A limit of -1 lists the runs and skips none.
; RUN: pyopt %s -passes=dce -opt-bisect-limit=-1 2>&1 | filecheck %s --check-prefix=NO-LIMIT
; NO-LIMIT:     BISECT: running pass (3) dce on h
; NO-LIMIT-NOT: %dead

; RUN: pyopt %s -passes=sort-commutative,dce -debug-pass-manager=verbose -opt-bisect-limit=1 \
; RUN:   -disable-output 2>&1 | filecheck %s --check-prefix=LOG
; LOG:      Running pass: sort-commutative on f (2 instructions)
; LOG-NEXT: Changed by pass: sort-commutative on f
; LOG:      Skipping pass: dce on f

; RUN: pyopt %s -passes=sort-commutative,dce -stats -disable-output 2>&1 \
; RUN:   | filecheck %s --check-prefix=STATS
; STATS:      1  dce               instructions erased
; STATS-NEXT: 2  sort-commutative  instructions reordered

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
