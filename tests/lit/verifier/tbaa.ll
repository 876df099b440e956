; The access tags of type-based alias analysis.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output %s

; A tag leads through the fields of its base type to the accessed type. The oldest tags are the
; scalar type itself, and equal nodes are one type.
define void @f(ptr %p) {
  store i8 0, ptr %p, !tbaa !{!3, !2, i64 4}
  store i8 0, ptr %p, !tbaa !{!"int", !0}
  store i8 0, ptr %p, !tbaa !{!3, !{!"int", !0, i64 0}, i64 0}
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!"pair", !1, i64 0, !2, i64 4}

; -----
; Only an access has a type.
define void @f(ptr %p) {
  ; expected-error @+1 {{'!tbaa' cannot be attached to 'fence'}}
  fence seq_cst, !tbaa !{!1, !1, i64 0}
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!"pair", !1, i64 0, !2, i64 4}

; -----
; The root is no type.
define void @f(ptr %p) {
  ; expected-error @+1 {{'!tbaa' must be an access tag or a scalar type}}
  store i8 0, ptr %p, !tbaa !{!"root"}
  ret void
}

; -----
; The third item is an offset.
define void @f(ptr %p) {
  ; expected-error @+1 {{a '!tbaa' tag must hold a base type, an accessed type and an offset}}
  store i8 0, ptr %p, !tbaa !{!1, !1, !1}
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!"pair", !1, i64 0, !2, i64 4}

; -----
; One flag may follow it.
define void @f(ptr %p) {
  ; expected-error @+1 {{this '!tbaa' tag must have 3 items, and perhaps a flag}}
  store i8 0, ptr %p, !tbaa !{!1, !1, i64 0, i64 0, i64 0}
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!"pair", !1, i64 0, !2, i64 4}

; -----
; The flag says whether the memory is constant.
define void @f(ptr %p) {
  ; expected-error @+1 {{the flag of a '!tbaa' tag must be 0 or 1}}
  store i8 0, ptr %p, !tbaa !{!1, !1, i64 0, i64 2}
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!"pair", !1, i64 0, !2, i64 4}

; -----
; A whole struct is not accessed under one tag.
define void @f(ptr %p) {
  ; expected-error @+1 {{the accessed type of '!tbaa' must be a scalar}}
  store i8 0, ptr %p, !tbaa !{!3, !3, i64 0}
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!"pair", !1, i64 0, !2, i64 4}

; -----
; An access starts where its field does.
define void @f(ptr %p) {
  ; expected-error @+1 {{the offset of a '!tbaa' tag falls inside a scalar}}
  store i8 0, ptr %p, !tbaa !{!3, !1, i64 2}
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!"pair", !1, i64 0, !2, i64 4}

; -----
; A scalar of the older format has no fields that an offset could select.
define void @f(ptr %p) {
  ; expected-error @+1 {{the offset of a '!tbaa' tag falls inside a scalar}}
  store i8 0, ptr %p, !tbaa !{!{!"short", !1}, !1, i64 2}
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!"pair", !1, i64 0, !2, i64 4}

; -----
; The field at offset 4 is a float.
define void @f(ptr %p) {
  ; expected-error @+1 {{the base type of this '!tbaa' tag does not have the accessed type there}}
  store i8 0, ptr %p, !tbaa !{!3, !1, i64 4}
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!"pair", !1, i64 0, !2, i64 4}

; -----
; The tag's offset is compared with those of the fields.
define void @f(ptr %p) {
  ; expected-error @+1 {{the offsets of '!tbaa' must have one type}}
  store i8 0, ptr %p, !tbaa !{!3, !1, i32 0}
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!"pair", !1, i64 0, !2, i64 4}

; -----
; Each field has an offset.
define void @f(ptr %p) {
  ; expected-error @+1 {{a type of '!tbaa' is malformed}}
  store i8 0, ptr %p, !tbaa !{!{!"odd", !1, i64 0, !1}, !1, i64 0}
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!"pair", !1, i64 0, !2, i64 4}

; -----
; The type of a field comes first.
define void @f(ptr %p) {
  ; expected-error @+1 {{a field in a type of '!tbaa' must be a type and an offset}}
  store i8 0, ptr %p, !tbaa !{!{!"reversed", i64 0, !1}, !1, i64 0}
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!"pair", !1, i64 0, !2, i64 4}

; -----
; Fields are sorted.
define void @f(ptr %p) {
  ; expected-error @+1 {{the offsets in a type of '!tbaa' must rise, and have one type}}
  store i8 0, ptr %p, !tbaa !{!{!"unsorted", !1, i64 4, !1, i64 0}, !1, i64 0}
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!"pair", !1, i64 0, !2, i64 4}

; -----
; In the newer format, each field also has a size.
define void @f(ptr %p) {
  ; expected-error @+1 {{a field in a type of '!tbaa' needs a size}}
  store i8 0, ptr %p, !tbaa !{!{!0, i64 4, !"box", !1, i64 0, !"four"}, !1, i64 0, i64 4}
  ret void
}
!0 = !{!"root"}
!1 = !{!0, i64 4, !"int"}
