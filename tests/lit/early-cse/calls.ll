; NOTE: pyopt-update-checks wrote the assertions in this file.
; A call that writes no memory is reused like any other expression.
; RUN: pyopt -prove -passes=early-cse %s | filecheck %s

declare i32 @pure(i32) memory(none)
declare i32 @reader() memory(read)
declare i32 @ballot(i32) convergent memory(none)
declare i32 @copies(ptr byval(i32)) memory(none)
declare void @use(i32, i32)

; A store cannot change what a call that reads nothing gives.
; CHECK-LABEL: define void @pure_calls(
; CHECK-SAME: i32 [[X:%.*]], ptr [[P:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = call i32 @pure(i32 [[X]]){{$}}
; CHECK-NEXT:    store i32 0, ptr [[P]]{{$}}
; CHECK-NEXT:    call void @use(i32 [[A]], i32 [[A]]){{$}}
; CHECK-NEXT:    ret void{{$}}
; CHECK-NEXT:  }
define void @pure_calls(i32 %x, ptr %p) {
  %a = call i32 @pure(i32 %x)
  store i32 0, ptr %p
  %b = call i32 @pure(i32 %x)
  call void @use(i32 %a, i32 %b)
  ret void
}

; A call that reads memory is reused only until the next write.
; CHECK-LABEL: define void @readers(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = call i32 @reader(){{$}}
; CHECK-NEXT:    store i32 0, ptr [[P]]{{$}}
; CHECK-NEXT:    [[C:%.*]] = call i32 @reader(){{$}}
; CHECK-NEXT:    call void @use(i32 [[A]], i32 [[C]]){{$}}
; CHECK-NEXT:    ret void{{$}}
; CHECK-NEXT:  }
define void @readers(ptr %p) {
  %a = call i32 @reader()
  %b = call i32 @reader()
  store i32 0, ptr %p
  %c = call i32 @reader()
  call void @use(i32 %b, i32 %c)
  ret void
}

; The result may depend on which threads take part, so both calls stay.
; CHECK-LABEL: define void @convergent_calls(
; CHECK-SAME: i32 [[X:%.*]]) convergent {
; CHECK-NEXT:    [[A:%.*]] = call i32 @ballot(i32 [[X]]){{$}}
; CHECK-NEXT:    [[B:%.*]] = call i32 @ballot(i32 [[X]]){{$}}
; CHECK-NEXT:    call void @use(i32 [[A]], i32 [[B]]){{$}}
; CHECK-NEXT:    ret void{{$}}
; CHECK-NEXT:  }
define void @convergent_calls(i32 %x) convergent {
  %a = call i32 @ballot(i32 %x)
  %b = call i32 @ballot(i32 %x)
  call void @use(i32 %a, i32 %b)
  ret void
}

; The copy for `byval` reads memory, whatever the callee says.
; CHECK-LABEL: define void @byval_reads(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = call i32 @copies(ptr byval(i32) [[P]]){{$}}
; CHECK-NEXT:    store i32 0, ptr [[P]]{{$}}
; CHECK-NEXT:    [[B:%.*]] = call i32 @copies(ptr byval(i32) [[P]]){{$}}
; CHECK-NEXT:    call void @use(i32 [[A]], i32 [[B]]){{$}}
; CHECK-NEXT:    ret void{{$}}
; CHECK-NEXT:  }
define void @byval_reads(ptr %p) {
  %a = call i32 @copies(ptr byval(i32) %p)
  store i32 0, ptr %p
  %b = call i32 @copies(ptr byval(i32) %p)
  call void @use(i32 %a, i32 %b)
  ret void
}
