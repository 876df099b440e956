%pair = type { i32, [2 x float] }

declare i32 @personality(...)
declare i32 @variadic(ptr, ...)
declare void @plain()
declare float @real(float)

define i32 @arithmetic(i32 %a, i32 %"b c", float %x, <2 x i64> %v, ptr %p) {
  %1 = add nsw nuw i32 %a, 1
  %2 = sub i32 %1, %"b c"
  mul nuw i32 %2, -3
  %4 = udiv exact i32 %3, %a
  %7 = sdiv i32 %4, 2
  %8 = urem i32 %7, 3
  %9 = srem i32 %8, 4
  %shl = shl nsw <2 x i64> %v, <i64 1, i64 2>
  %lshr = lshr exact i32 %9, 1
  %ashr = ashr i32 %lshr, 1
  %and = and i32 %ashr, 15
  %or = or disjoint i32 %and, 16
  %xor = xor i32 %or, -1
  %fneg = fneg nnan float %x
  %fadd = fadd fast float %fneg, 1.0
  %fsub = fsub ninf nsz float %fadd, %x
  %fmul = fmul arcp contract float %fsub, %x
  %fdiv = fdiv afn reassoc float %fmul, %x
  %frem = frem float %fdiv, %x
  %icmp = icmp samesign ult i32 %xor, %a
  %null = icmp eq ptr %p, null
  %fcmp = fcmp nnan true float %frem, %x
  %select = select nsz i1 %icmp, float %x, float %frem
  %freeze = freeze i32 %xor
  ret i32 %freeze
}

define void @casts(i32 %a, double %d, ptr %p) {
  %1 = trunc nuw nsw i32 %a to i8
  %2 = zext nneg i8 %1 to i64
  %3 = sext i8 %1 to i16
  %4 = fptrunc fast double %d to half
  %5 = fpext half %4 to x86_fp80
  %6 = fptoui double %d to i1
  %7 = fptosi double %d to i7
  %8 = uitofp nneg i32 %a to bfloat
  %9 = sitofp i32 %a to fp128
  %10 = ptrtoint ptr %p to i64
  %11 = inttoptr i64 %10 to ptr addrspace(3)
  %12 = bitcast i32 %a to <2 x i16>
  %13 = addrspacecast ptr addrspace(3) %11 to ptr
  %14 = ptrtoaddr ptr %p to i64
  ret void
}

define %pair @aggregates(<4 x i32> %v, <vscale x 2 x i8> %s, %pair %pair, i8 %index) {
  %lane = extractelement <4 x i32> %v, i8 %index
  %with = insertelement <4 x i32> poison, i32 %lane, i64 0
  %mixed = shufflevector <4 x i32> %v, <4 x i32> %with, <3 x i32> <i32 7, i32 undef, i32 poison>
  %splat = shufflevector <vscale x 2 x i8> %s, <vscale x 2 x i8> poison, <vscale x 2 x i32> zeroinitializer
  %field = extractvalue %pair %pair, 1, 0, !note !0
  %result = insertvalue %pair %pair, float %field, 1, 1
  ret %pair %result
}

define void @memory(ptr %p, <2 x ptr> %ps, i64 %n) {
  %one = alloca i32
  %many = alloca inalloca %pair, i64 %n, align 16, addrspace(5), !note !0
  %error = alloca swifterror ptr, align 8
  %a = load volatile i32, ptr %p, align 1, !range !1, !noundef !{}
  %b = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4
  store i32 %a, ptr %one
  store atomic i32 %b, ptr %p unordered, align 4
  fence syncscope("singlethread") seq_cst
  %c = cmpxchg weak volatile ptr %p, i32 %a, i32 %b acq_rel monotonic, align 4
  %d = atomicrmw volatile add ptr %p, i32 1 release
  %e = atomicrmw fmaximum ptr %p, float 1.0 syncscope("") monotonic, align 8
  %f = atomicrmw usub_sat ptr %p, i8 1 seq_cst
  %g = getelementptr nusw nuw %pair, ptr %p, i64 %n, i32 1, i1 true
  %h = getelementptr inbounds %pair, <2 x ptr> %ps, i64 0, <2 x i32> <i32 1, i32 1>
  %i = getelementptr i8, ptr %p
  %j = va_arg ptr %p, double
  ret void
}

define i32 @calls(ptr %f, ...) {
  %1 = tail call i32 (ptr, ...) @variadic(ptr nonnull %f, double 1.0, i8 signext 2) nounwind "k"="v"
  notail call coldcc void %f() [ "deopt"(i32 %1, ptr null), "empty"() ]
  %2 = call nnan noundef float (float) @real(float 2.0), !fpmath !{float 2.5}
  %3 = call i32 asm sideeffect alignstack inteldialect "mov %eax, $0; \22x\22", "=r,*m"(ptr elementtype(i32) %f)
  %4 = call i32 @llvm.smax.i32(i32 %1, i32 %3)
  %5 = call i32 @llvm.read_register.i32(metadata !2)
  %6 = call float @llvm.experimental.constrained.fadd.f32(float %2, float %2, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %7 = musttail call i32 (ptr, ...) @variadic(ptr %f, ...)
  ret i32 %7
}

define i32 @branches(i32 %a, i1 %c) {
"entry block":
  switch i32 %a, label %-1 [
    i32 0, label %twice
    i32 1, label %twice
  ], !prof !3

-1:
  switch i1 %c, label %0 []

0:
  %jumped = callbr i32 asm "", "=r,!i"() to label %twice [label %dead]

twice:
  %phi = phi i32 [ 1, %"entry block" ], [ %jumped, %0 ], [ 1, %"entry block" ], [ %self, %never ]
  br i1 %c, label %dead, label %1, !llvm.loop !4
  ret i32 %phi

never:
  %nothing = phi i8
  %self = add i32 %self, 1
  br label %twice

dead:
  unreachable
}

define i32 @landing(ptr %f) personality ptr @personality {
  %value = invoke fastcc i32 %f(i8 1) cold [ "deopt"() ]
          to label %fine unwind label %pad

fine:
  ret i32 %value

pad:
  %caught = landingpad { ptr, i32 }
          cleanup
          catch ptr null
          filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught
}

define void @funclets() personality ptr @personality {
  invoke void @plain() to label %done unwind label %dispatch

dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup

handler:
  %catch = catchpad within %switch [ptr null, i32 64]
  call void @plain() [ "funclet"(token %catch) ]
  catchret from %catch to label %done

cleanup:
  %clean = cleanuppad within none []
  cleanupret from %clean unwind label %last

last:
  %outer = catchswitch within none [label %final] unwind to caller

final:
  %all = catchpad within %outer []
  unreachable

done:
  ret void
}

!0 = !{}
!1 = !{i32 0, i32 9}
!2 = !{!"sp"}
!3 = !{!"branch_weights", i32 1, i32 2, i32 3}
!4 = distinct !{!4}
