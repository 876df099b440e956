; RUN: pyopt -passes=globaldce %s | filecheck %s
; An alias stays with the comdat of what it names, however many aliases lie between.

$kept = comdat any
$dropped = comdat any
@kept = global [2 x i8] zeroinitializer, comdat
@dropped = internal global i8 0, comdat

; CHECK:      @kept = global
; CHECK-NOT:  dropped
; CHECK:      @far = internal alias
; CHECK-NEXT: @near = internal alias
; CHECK-NEXT: @farther = internal alias
; CHECK-NOT:  alias
@far = internal alias i8, ptr getelementptr (i8, ptr @near, i64 1)
@near = internal alias i8, ptr @kept
@farther = internal alias i8, ptr @far
@dead_far = internal alias i8, ptr @dead_near
@dead_near = internal alias i8, ptr @dropped
