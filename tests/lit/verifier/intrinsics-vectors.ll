; The intrinsics for vectors and matrices.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output %s

; An integer reduction needs integers.
define void @f(<2 x float> %v) {
  ; expected-error @+1 {{llvm.vector.reduce.add needs a vector of integers}}
  %r = call float @llvm.vector.reduce.add.v2f32(<2 x float> %v)
  ret void
}

; -----
; A floating-point reduction needs floats.
define void @f(<2 x i32> %v) {
  ; expected-error @+1 {{llvm.vector.reduce.fmax needs a vector of floats}}
  %r = call i32 @llvm.vector.reduce.fmax.v2i32(<2 x i32> %v)
  ret void
}

; -----
; Each accumulator takes the same number of lanes.
define void @f(<2 x i32> %sums, <3 x i32> %v) {
  ; expected-error @+1 {{llvm.vector.partial.reduce.add needs a multiple of its result's lanes}}
  %r = call <2 x i32> @llvm.vector.partial.reduce.add(<2 x i32> %sums, <3 x i32> %v)
  ret void
}

; -----
; A part has the lanes of the whole.
define void @f(<4 x i32> %v) {
  ; expected-error @+1 {{llvm.vector.extract needs two vectors of one element type}}
  %r = call <2 x i16> @llvm.vector.extract(<4 x i32> %v, i64 0)
  ret void
}

; -----
; Parts do not overlap.
define void @f(<4 x i32> %v) {
  ; expected-error @+1 {{llvm.vector.extract needs an index that is a multiple of the part's}}
  %r = call <2 x i32> @llvm.vector.extract(<4 x i32> %v, i64 1)
  ret void
}

; -----
; A part lies inside the whole.
define void @f(<4 x i32> %v, <2 x i32> %part) {
  ; expected-error @+1 {{llvm.vector.insert needs a part that lies within the whole vector}}
  %r = call <4 x i32> @llvm.vector.insert(<4 x i32> %v, <2 x i32> %part, i64 4)
  ret void
}

; -----
; A splice starts in the first vector.
declare <2 x i8> @llvm.vector.splice.v2i8(<2 x i8>, <2 x i8>, i32)
define void @f(<2 x i8> %v) {
  ; expected-error @+1 {{llvm.vector.splice needs an index from -2 to 1}}
  %r = call <2 x i8> @llvm.vector.splice.v2i8(<2 x i8> %v, <2 x i8> %v, i32 2)
  ret void
}

; -----
; `vscale_range` makes a scalable vector longer.
declare <vscale x 2 x i8> @llvm.vector.splice.nxv2i8(<vscale x 2 x i8>, <vscale x 2 x i8>, i32)
define void @f(<vscale x 2 x i8> %v) vscale_range(2,2) {
  %r = call <vscale x 2 x i8> @llvm.vector.splice.nxv2i8(<vscale x 2 x i8> %v, <vscale x 2 x i8> %v, i32 3)
  ret void
}

; -----
; The lanes of a step vector must be able to count.
define void @f() {
  ; expected-error @+1 {{llvm.stepvector needs lanes that are integers of at least eight bits}}
  %r = call <4 x i1> @llvm.stepvector.v4i1()
  ret void
}

; -----
; A mask has one bit for each lane.
define void @f() {
  ; expected-error @+1 {{llvm.get.active.lane.mask needs a result of 'i1' lanes}}
  %r = call <4 x i8> @llvm.get.active.lane.mask.v4i8.i32(i32 0, i32 4)
  ret void
}

; -----
; A vector has at least one lane.
define void @f() {
  ; expected-error @+1 {{llvm.experimental.get.vector.length needs a positive vectorization}}
  %r = call i32 @llvm.experimental.get.vector.length.i32(i32 8, i32 0, i1 true)
  ret void
}

; -----
; The lanes that are compared have one type.
define void @f(<2 x i8> %v, <2 x i16> %w, <2 x i1> %mask) {
  ; expected-error @+1 {{llvm.experimental.vector.match needs lanes of one integer type}}
  %r = call <2 x i1> @llvm.experimental.vector.match(<2 x i8> %v, <2 x i16> %w, <2 x i1> %mask)
  ret void
}

; -----
; The number of values to look for is fixed.
define void @f(<2 x i8> %v, <vscale x 2 x i8> %w, <2 x i1> %mask) {
  ; expected-error @+1 {{llvm.experimental.vector.match needs a second vector of fixed length}}
  %r = call <2 x i1> @llvm.experimental.vector.match(<2 x i8> %v, <vscale x 2 x i8> %w, <2 x i1> %mask)
  ret void
}

; -----
; The older masked accesses have an alignment among their arguments.
declare void @llvm.masked.store.v2i8.p0(<2 x i8>, ptr, i32, <2 x i1>)
define void @f(<2 x i8> %v, ptr %p, <2 x i1> %mask) {
  ; expected-error @+1 {{llvm.masked.store needs an alignment that is a power of two}}
  call void @llvm.masked.store.v2i8.p0(<2 x i8> %v, ptr %p, i32 3, <2 x i1> %mask)
  ret void
}

; -----
; A predicated cast follows the rules of the plain one.
define void @f(<2 x i8> %v, <2 x i1> %mask) {
  ; expected-error @+1 {{llvm.vp.trunc needs types that 'trunc' could convert}}
  %r = call <2 x i16> @llvm.vp.trunc(<2 x i8> %v, <2 x i1> %mask, i32 2)
  ret void
}

; -----
; So does a predicated comparison.
define void @f(<2 x i8> %v, <2 x i1> %mask) {
  ; expected-error @+1 {{llvm.vp.icmp needs a predicate of 'icmp'}}
  %r = call <2 x i1> @llvm.vp.icmp(<2 x i8> %v, <2 x i8> %v, metadata !"olt", <2 x i1> %mask, i32 2)
  ret void
}

; -----
; A vector holds exactly the elements of its matrix.
define void @f(<4 x float> %m) {
  ; expected-error @+1 {{llvm.matrix.transpose needs a vector of 2 by 3 elements}}
  %r = call <4 x float> @llvm.matrix.transpose(<4 x float> %m, i32 2, i32 3)
  ret void
}

; -----
; A matrix holds numbers.
define void @f(<4 x ptr> %m) {
  ; expected-error @+1 {{llvm.matrix.transpose needs integer or float elements}}
  %r = call <4 x ptr> @llvm.matrix.transpose(<4 x ptr> %m, i32 2, i32 2)
  ret void
}

; -----
; A product does not convert.
define void @f(<4 x float> %m) {
  ; expected-error @+1 {{llvm.matrix.multiply needs matrices of one element type}}
  %r = call <4 x double> @llvm.matrix.multiply(<4 x float> %m, <4 x float> %m, i32 2, i32 2, i32 2)
  ret void
}

; -----
; Columns do not overlap in memory.
define void @f(ptr %p) {
  ; expected-error @+1 {{llvm.matrix.column.major.load needs a stride of at least the number of}}
  %r = call <4 x float> @llvm.matrix.column.major.load(ptr %p, i64 1, i1 false, i32 2, i32 2)
  ret void
}
