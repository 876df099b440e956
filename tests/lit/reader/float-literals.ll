; LLVM 23's floating-point literals. A module that uses one is printed in that notation throughout.
; The expected text is what opt 23 prints.
; RUN: pyopt -split-input-file -verify-diagnostics %s | filecheck %s

; Decimals are rounded once, to their own type.
; CHECK: @a = global float 1.000000e-01
@a = global float 0.1
; CHECK: @b = global half 9.997550e-02
@b = global half 0.1
; CHECK: @c = global x86_fp80 f0x3FFF9E06521644B258FB
@c = global x86_fp80 1.234567891
; CHECK: @d = global ppc_fp128 f0xBC59DF3A24CE72683FBF9ADD37A756DF
@d = global ppc_fp128 0.1234567891
; Rounding this to a double first would land on a tie, and then go down to 1.
; CHECK: @e = global float f0x3F800001
@e = global float 1.00000005960464477539063
; CHECK: @f = global float 1.401300e-45
@f = global float 1.0e-45

; C's hexadecimal notation, and the classic one.
; CHECK: @g = global <2 x float> <float 3.000000e+00, float -5.000000e-01>
@g = global <2 x float> <float 0x1.8p1, float -0x1.p-1>
; CHECK: @h = global fp128 1.000000e+00
@h = global fp128 0xL00000000000000003FFF000000000000

; Infinities and NaNs. The payload leaves out the quiet bit.
; CHECK: @i = global [4 x float] [float -inf, float +qnan, float -nan(0x1), float +snan(0x1)]
@i = global [4 x float] [float f0xFF800000, float f0x7FC00000, float f0xFFC00001, float f0x7F800001]
; CHECK: @j = global [2 x x86_fp80] [x86_fp80 +inf, x86_fp80 -snan(0x5)]
@j = global [2 x x86_fp80] [x86_fp80 +inf, x86_fp80 -snan(0x5)]

; CHECK: call void @k(double +nan(0x7), double -inf)
define void @k(double %x, double %y) {
  call void @k(double +nan(0x7), double -inf)
  ret void
}

; CHECK: !0 = !{float 1.000000e-01, half +inf}
!0 = !{float 0.1, half +inf}

; -----
; Without such a literal, the output stays readable by LLVM 15.
; CHECK: @classic = global [2 x float] [float 0x3FB99999A0000000, float 0x7FF0000000000000]
@classic = global [2 x float] [float 0x3FB99999A0000000, float 0x7FF0000000000000]

; -----
; expected-error @+1 {{too large for 'float'}}
@g = global float 1.0e39

; -----
; expected-error @+1 {{too close to zero for 'fp128'}}
@g = global fp128 1.0e-999999999999

; -----
; expected-error @+1 {{'f0x' takes 8 digits for 'float'}}
@g = global float f0x3C00

; -----
; The classic hexadecimal notation is never rounded.
; expected-error @+1 {{'float' cannot hold this number exactly}}
@g = global float 0x3FB999999999999A
