; A C++ pointer to a method is an integer, whose low bit says whether the method is virtual.
; RUN: pyopt -passes=specialize %s | filecheck %s

target triple = "x86_64-unknown-linux-gnu"

declare void @method() align 2
declare void @anywhere()
declare void @virtual_call(i64)

define internal void @call_member(i64 %member) {
entry:
  %bit = and i64 %member, 1
  %is_plain = icmp eq i64 %bit, 0
  br i1 %is_plain, label %plain, label %virtual
plain:
  %function = inttoptr i64 %member to ptr
  call void %function()
  ret void
virtual:
  call void @virtual_call(i64 %member)
  ret void
}

define void @main() {
  call void @call_member(i64 ptrtoint (ptr @method to i64))
  call void @call_member(i64 ptrtoint (ptr @anywhere to i64))
  ret void
}

; CHECK-LABEL: define internal void @call_member.specialized.1(
; CHECK-NOT:     br
; CHECK:         call void @method()
; CHECK-NEXT:    ret void

; A function without an alignment may be at an odd address.
; CHECK-LABEL: define internal void @call_member.specialized.2(
; CHECK:         br i1
; CHECK:         call void @anywhere()
