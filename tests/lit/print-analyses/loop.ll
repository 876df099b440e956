; What each print pass says of one loop with a branch in it.
; RUN: pyopt -disable-output %s 2>&1 -passes='print<postdomtree>,print<domfrontier>' | filecheck %s --check-prefix=TREES
; RUN: pyopt -disable-output %s 2>&1 -passes='print<control-dependence>,print<liveness>' | filecheck %s --check-prefix=FLOW
; RUN: pyopt -disable-output %s 2>&1 -passes='print<scalar-evolution>,print<known-bits>,aa-eval' | filecheck %s --check-prefix=VALUES

; TREES:      PostDominatorTree for function: f
; TREES-NEXT:   [1] <<exit node>>
; TREES-NEXT:     [2] %end
; TREES-NEXT:       [3] %latch
; TREES-NEXT:         [4] %loop
; TREES-NEXT:           [5] %entry
; TREES-NEXT:         [4] %then
; TREES:      DomFrontier for BB %then is: %latch
; TREES-NEXT: DomFrontier for BB %latch is: %loop

; FLOW:      %loop depends on: %latch
; FLOW-NEXT: %then depends on: %loop
; FLOW:      %then live-in: %a %c %i
; FLOW:      %latch live-out: %a %c %next

; VALUES:      --> {0,+,2}<%loop>
; VALUES:      Loop %loop: backedge-taken count is i64 4
; VALUES:      %low: 0000000000000000000000000000000000000000000000000000000000000??0 U: [0, 6] S: [0, 6]
; VALUES:      NoAlias: i32* %first, i32* %second
; VALUES-NEXT: Just Mod: Ptr: i32* %first <-> call void @fill(ptr %first)

declare void @fill(ptr writeonly) memory(argmem: readwrite)

define void @f(ptr %a, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %low = and i64 %i, 6
  %first = getelementptr { i32, i32 }, ptr %a, i64 %low, i32 0
  %second = getelementptr { i32, i32 }, ptr %a, i64 %low, i32 1
  call void @fill(ptr %first)
  %v = load i32, ptr %first
  store i32 %v, ptr %second
  br label %latch
latch:
  %next = add i64 %i, 2
  %more = icmp ult i64 %next, 10
  br i1 %more, label %loop, label %end
end:
  ret void
}
