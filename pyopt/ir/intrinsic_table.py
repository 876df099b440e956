"""One row for each of LLVM's target-independent intrinsics, and for each family of target ones.

A row has names without `llvm.` and without type suffixes, a signature in the notation of
`signatures.py`, and traits. `older` lists the signatures of earlier releases, which LLVM still
reads. A name that ends in a dot stands for all the intrinsics that begin with it.

Passes ask through `intrinsics.py`. An intrinsic without traits behaves as any other call with the
attributes that it is declared with.
"""

from typing import Literal, NamedTuple

Trait = Literal[
    # The result depends on the arguments alone. It touches no memory and cannot trap, whatever
    # the declaration says.
    "arithmetic",
    # The first two arguments may be exchanged.
    "commutative",
    # Lane `i` of the result depends only on lane `i` of each vector argument.
    "lane-wise",
    # The arguments are the destination, the source, the length in bytes and `isvolatile`.
    "copies memory",
    # The arguments are the destination, the byte, the length and `isvolatile`.
    "sets memory",
    # It starts or ends the life of a stack slot, which is its last argument.
    "lifetime",
    # It only informs the optimizer, and becomes no code. Where it is declared to write memory,
    # that is only to keep it in place.
    "assume-like",
    # It may be erased when its result is unused, though it is declared to write memory.
    "removable",
    # LLVM reads constants out of its arguments, though none is an `immarg`.
    "constant operands",
    # It may throw, so a call of it may have to become an `invoke`.
    "may unwind",
    # It speaks of its own function's frame, exceptions or threads, so that function may not be
    # inlined.
    "no inline",
    # Its function may be neither inlined nor cloned.
    "no clone",
    # Two equal calls are not one value.
    "no merge",
    # Its place at the start of a block has a meaning, so that block may not join another.
    "starts block",
]


class Row(NamedTuple):
    """The intrinsics that share a signature and traits. `names` are separated by spaces."""

    names: str
    # None if the signature is not checked.
    signature: str | None
    traits: tuple[Trait, ...] = ()
    older: tuple[str, ...] = ()
    # The signatures of releases after LLVM 22.
    newer: tuple[str, ...] = ()


_PURE: tuple[Trait, ...] = ("arithmetic",)
_LANES: tuple[Trait, ...] = ("arithmetic", "lane-wise")
_SYMMETRIC: tuple[Trait, ...] = ("arithmetic", "lane-wise", "commutative")
_HINT: tuple[Trait, ...] = ("assume-like",)
_CONSTANTS: tuple[Trait, ...] = ("constant operands",)
_FRAME: tuple[Trait, ...] = ("no inline",)
_UNIQUE: tuple[Trait, ...] = ("no clone", "no merge")


def _each(prefix: str, names: str) -> str:
    return " ".join(prefix + name for name in names.split())


def _constrained(names: str, signature: str) -> Row:
    return Row(_each("experimental.constrained.", names), signature)


def _predicated(names: str, signature: str) -> Row:
    return Row(_each("vp.", names), signature)


def _parts(count: int) -> str:
    return ", ".join([f"part{count}(V)"] * count)


_INTEGERS = [
    Row("abs", "I (I, imm i1)", _LANES),
    Row("ctlz cttz", "I (I, imm i1)", _LANES, older=("I (I)",)),
    Row("bitreverse bswap ctpop", "I (I)", _LANES),
    Row("smax smin umax umin sadd.sat uadd.sat", "I (I, I)", _SYMMETRIC),
    Row("ssub.sat usub.sat sshl.sat ushl.sat clmul", "I (I, I)", _LANES),
    Row("fshl fshr", "I (I, I, I)", _LANES),
    Row("scmp ucmp", "I (J, J)", _LANES),
    Row("sadd.with.overflow uadd.with.overflow", "{I, mask(I)} (I, I)", _SYMMETRIC),
    Row("smul.with.overflow umul.with.overflow", "{I, mask(I)} (I, I)", _SYMMETRIC),
    Row("ssub.with.overflow usub.with.overflow", "{I, mask(I)} (I, I)", _LANES),
    Row("smul.fix smul.fix.sat", "I (I, I, imm i32)", ("arithmetic", "commutative")),
    Row("umul.fix umul.fix.sat", "I (I, I, imm i32)", ("arithmetic", "commutative")),
    Row("sdiv.fix sdiv.fix.sat udiv.fix udiv.fix.sat", "I (I, I, imm i32)"),
    Row("ptrmask", "T (T, I)", _LANES),
]

_FLOATS = [
    Row("fabs sqrt canonicalize floor ceil trunc rint nearbyint round roundeven", "F (F)", _LANES),
    Row("sin cos tan asin acos atan sinh cosh tanh", "F (F)", _LANES),
    Row("exp exp2 exp10 log log2 log10", "F (F)", _LANES),
    Row("atan2 copysign pow", "F (F, F)", _LANES),
    Row("minnum maxnum minimum maximum minimumnum maximumnum", "F (F, F)", _SYMMETRIC),
    Row("fma fmuladd", "F (F, F, F)", _SYMMETRIC),
    Row("ldexp powi", "F (F, I)", _LANES),
    Row("frexp", "{F, I} (F)", _LANES),
    Row("modf sincos sincospi", "{F, F} (F)", _LANES),
    Row("fptosi.sat fptoui.sat lround llround lrint llrint", "I (F)", _LANES),
    Row("is.fpclass", "mask(F) (F, imm i32)", _LANES),
    Row("arithmetic.fence", "F (F)"),
    Row("fptrunc.round", "F (G, metadata)"),
    Row("convert.from.fp16", "F (i16)"),
    Row("convert.to.fp16", "i16 (F)"),
    Row("get.rounding flt.rounds", "i32 ()"),
    Row("set.rounding", "void (i32)"),
    Row("get.fpenv get.fpmode", "I ()"),
    Row("set.fpenv set.fpmode", "void (I)"),
    Row("reset.fpenv reset.fpmode", "void ()"),
    _constrained("sin cos tan asin acos atan sinh cosh tanh", "F (F, metadata, metadata)"),
    _constrained("exp exp2 log log2 log10 sqrt rint nearbyint", "F (F, metadata, metadata)"),
    _constrained("fadd fsub fmul fdiv frem atan2 pow", "F (F, F, metadata, metadata)"),
    _constrained("ceil floor round roundeven trunc", "F (F, metadata)"),
    _constrained("minnum maxnum minimum maximum", "F (F, F, metadata)"),
    _constrained("fcmp fcmps", "mask(F) (F, F, metadata, metadata)"),
    _constrained("fma fmuladd", "F (F, F, F, metadata, metadata)"),
    _constrained("fpext", "F (G, metadata)"),
    _constrained("fptrunc", "F (G, metadata, metadata)"),
    _constrained("fptosi fptoui lround llround", "I (F, metadata)"),
    _constrained("lrint llrint", "I (F, metadata, metadata)"),
    _constrained("sitofp uitofp", "F (I, metadata, metadata)"),
    _constrained("ldexp", "F (F, I, metadata, metadata)"),
    _constrained("powi", "F (F, i32, metadata, metadata)"),
]

_MEMORY = [
    Row(
        "memcpy memmove",
        "void (P, Q, I, imm i1)",
        ("copies memory",),
        older=("void (P, Q, I, i32, i1)",),
    ),
    Row("memcpy.inline", "void (P, Q, I, imm i1)", ("copies memory",)),
    Row("memset", "void (P, i8, I, imm i1)", ("sets memory",), older=("void (P, i8, I, i32, i1)",)),
    Row("memset.inline", "void (P, i8, I, imm i1)", ("sets memory",)),
    Row("memcpy.element.unordered.atomic", "void (P, Q, I, imm i32)"),
    Row("memmove.element.unordered.atomic", "void (P, Q, I, imm i32)"),
    Row("memset.element.unordered.atomic", "void (P, i8, I, imm i32)"),
    Row("experimental.memset.pattern", "void (P, T, I, imm i1)"),
    Row("lifetime.start lifetime.end", "void (P)", ("lifetime",), older=("void (i64, P)",)),
    Row("invariant.start", "ptr (imm i64, P)"),
    Row("invariant.end", "void (ptr, imm i64, P)"),
    Row("launder.invariant.group invariant.group.barrier", "P (P)", ("removable",)),
    Row("strip.invariant.group threadlocal.address", "P (P)"),
    Row("objectsize", "I (P, imm i1, imm i1, imm i1)", older=("I (P, i1)", "I (P, i1, i1)")),
    Row("prefetch", "void (P, imm i32, imm i32, imm i32)", older=("void (P, i32, i32)",)),
    Row("load.relative", "ptr (ptr, I)"),
    Row("protected.field.ptr", "P (P, i64, imm i1)"),
    Row("clear_cache", "void (ptr, ptr)", newer=("void (P, P)",)),
    Row("masked.load", "V (P, mask(V), V)", older=("V (P, imm i32, mask(V), V)",)),
    Row("masked.store", "void (V, P, mask(V))", older=("void (V, P, imm i32, mask(V))",)),
    Row(
        "masked.gather",
        "V (pointers(V), mask(V), V)",
        older=("V (pointers(V), imm i32, mask(V), V)",),
    ),
    Row(
        "masked.scatter",
        "void (V, pointers(V), mask(V))",
        older=("void (V, pointers(V), imm i32, mask(V))",),
    ),
    Row("masked.expandload", "V (ptr, mask(V), V)", newer=("V (P, mask(V), V)",)),
    Row("masked.compressstore", "void (V, ptr, mask(V))", newer=("void (V, P, mask(V))",)),
]

_REDUCTIONS = "add mul and or xor smax smin umax umin fmax fmin fmaximum fminimum"
_VECTORS = [
    Row(_each("vector.reduce.", _REDUCTIONS), "element(V) (V)", _PURE),
    Row("vector.reduce.fadd vector.reduce.fmul", "element(V) (element(V), V)", _PURE),
    Row("vector.partial.reduce.add", "V (V, W)"),
    Row("vector.partial.reduce.fadd", "F (F, G)"),
    Row("vector.reverse experimental.vector.reverse", "V (V)", _PURE),
    Row("vector.extract experimental.vector.extract", "V (W, imm i64)"),
    Row("vector.insert experimental.vector.insert", "V (V, W, imm i64)"),
    Row("vector.splice experimental.vector.splice", "V (V, V, imm i32)"),
    Row("vector.splice.left vector.splice.right", "V (V, V, imm i32)", newer=("V (V, V, i32)",)),
    *(Row(f"vector.interleave{n}", f"V ({_parts(n)})") for n in range(2, 9)),
    *(Row(f"vector.deinterleave{n}", f"{{{_parts(n)}}} (V)") for n in range(2, 9)),
    Row("stepvector experimental.stepvector", "V ()"),
    Row("vscale", "I ()"),
    Row("get.active.lane.mask", "V (I, I)"),
    Row(
        "loop.dependence.raw.mask loop.dependence.war.mask",
        "V (ptr, ptr, imm i64)",
        newer=("V (I, I, I)",),
    ),
    Row("experimental.cttz.elts", "I (V, imm i1)"),
    Row("experimental.get.vector.length", "i32 (I, imm i32, imm i1)"),
    Row("experimental.vector.compress", "V (V, mask(V), V)"),
    Row("experimental.vector.extract.last.active", "element(V) (V, mask(V), element(V))"),
    Row("experimental.vector.match", "mask(V) (V, W, mask(V))"),
    Row(_each("experimental.vector.histogram.", "add uadd.sat umax umin"), "void (V, I, mask(V))"),
    Row("experimental.vector.reduce. experimental.vector.partial.", None),
    Row("experimental.vector.interleave2 experimental.vector.deinterleave2", None),
    Row("matrix.transpose", "V (V, imm i32, imm i32)"),
    Row("matrix.multiply", "V (W, X, imm i32, imm i32, imm i32)"),
    Row("matrix.column.major.load", "V (ptr, I, imm i1, imm i32, imm i32)"),
    Row("matrix.column.major.store", "void (V, ptr, I, imm i1, imm i32, imm i32)"),
    _predicated("add sub mul sdiv udiv srem urem and or xor", "V (V, V, mask(V), i32)"),
    _predicated("shl lshr ashr smax smin umax umin", "V (V, V, mask(V), i32)"),
    _predicated("sadd.sat uadd.sat ssub.sat usub.sat", "V (V, V, mask(V), i32)"),
    _predicated("fadd fsub fmul fdiv frem copysign", "V (V, V, mask(V), i32)"),
    _predicated("minnum maxnum minimum maximum", "V (V, V, mask(V), i32)"),
    _predicated("bitreverse bswap ctpop fneg fabs sqrt ceil floor", "V (V, mask(V), i32)"),
    _predicated("rint nearbyint round roundeven roundtozero", "V (V, mask(V), i32)"),
    _predicated("fma fmuladd fshl fshr", "V (V, V, V, mask(V), i32)"),
    _predicated("abs", "V (V, i1, mask(V), i32)"),
    _predicated("ctlz cttz", "V (V, imm i1, mask(V), i32)"),
    _predicated("cttz.elts", "I (V, imm i1, mask(V), i32)"),
    _predicated("icmp fcmp", "mask(V) (V, V, metadata, mask(V), i32)"),
    _predicated("is.fpclass", "mask(V) (V, imm i32, mask(V), i32)"),
    _predicated("trunc zext sext fptrunc fpext inttoptr ptrtoint", "V (W, mask(V), i32)"),
    _predicated("fptosi fptoui sitofp uitofp lrint llrint", "V (W, mask(V), i32)"),
    _predicated("select merge", "V (mask(V), V, V, i32)"),
    _predicated("load", "V (P, mask(V), i32)"),
    _predicated("load.ff", "{V, i32} (P, mask(V), i32)"),
    _predicated("store", "void (V, P, mask(V), i32)"),
    _predicated("gather", "V (pointers(V), mask(V), i32)"),
    _predicated("scatter", "void (V, pointers(V), mask(V), i32)"),
    _predicated(
        _each("reduce.", f"{_REDUCTIONS} fadd fmul"), "element(V) (element(V), V, mask(V), i32)"
    ),
    Row("experimental.vp.reverse", "V (V, mask(V), i32)"),
    Row("experimental.vp.splice", "V (V, V, imm i32, mask(V), i32, i32)"),
    Row("experimental.vp.strided.load", "V (P, I, mask(V), i32)"),
    Row("experimental.vp.strided.store", "void (V, P, I, mask(V), i32)"),
]

_HINTS = [
    Row("assume", "void (i1)", _HINT),
    Row("sideeffect donothing", "void ()", _HINT),
    Row("experimental.noalias.scope.decl", "void (metadata)", _HINT),
    Row("pseudoprobe", "void (i64, i64, i32, i64)", _HINT),
    Row("expect", "I (I, I)", _PURE),
    Row("expect.with.probability", "I (I, I, imm double)", _PURE),
    Row("is.constant", "i1 (T)", _CONSTANTS),
    Row("ssa.copy", "T (T)"),
    Row("fake.use", "void (...)"),
    Row("annotation", "I (I, P, P, i32)", _CONSTANTS),
    Row("ptr.annotation", "P (P, Q, Q, i32, Q)", _CONSTANTS, older=("P (P, Q, Q, i32)",)),
    Row("var.annotation", "void (P, Q, Q, i32, Q)", _CONSTANTS, older=("void (P, Q, Q, i32)",)),
    Row("codeview.annotation reloc.none", "void (metadata)"),
    Row("dbg.", None, _HINT),
    Row("experimental.widenable.condition", "i1 ()"),
    Row("type.test public.type.test", "i1 (ptr, metadata)"),
    Row("type.checked.load type.checked.load.relative", "{ptr, i1} (ptr, i32, metadata)"),
    Row("preserve.array.access.index preserve.struct.access.index", "P (Q, imm i32, imm i32)"),
    Row("preserve.union.access.index", "P (Q, imm i32)"),
    Row("preserve.static.offset", "ptr (ptr)"),
    Row("set.loop.iterations", "void (I)"),
    Row("start.loop.iterations", "I (I)"),
    Row("test.set.loop.iterations loop.decrement", "i1 (I)"),
    Row("test.start.loop.iterations", "{I, i1} (I)"),
    Row("loop.decrement.reg", "I (I, I)"),
    Row("experimental.convergence.anchor", "token ()", _FRAME),
    Row("experimental.convergence.entry", "token ()", ("no inline", "starts block")),
    Row("experimental.convergence.loop", "token ()", ("no inline", "starts block")),
]

_FRAMES = [
    Row("stacksave", "P ()", ("removable",)),
    Row("stackrestore va_end", "void (P)"),
    Row("va_start", "void (P)", _FRAME),
    Row("va_copy", "void (P, P)"),
    Row("returnaddress", "ptr (imm i32)", _FRAME, newer=("P (imm i32)",)),
    Row("frameaddress", "P (imm i32)", _FRAME),
    Row("addressofreturnaddress sponentry stackaddress", "P ()", _FRAME),
    Row("get.dynamic.area.offset", "I ()", _FRAME),
    Row("localaddress swift.async.context.addr", "ptr ()", _FRAME),
    Row("localescape icall.branch.funnel", "void (...)", _UNIQUE),
    Row("localrecover", "ptr (ptr, ptr, imm i32)", _CONSTANTS),
    Row("stackprotector", "void (ptr, ptr)", _FRAME),
    Row("stackguard", "ptr ()"),
    Row("stackprotectorcheck", None, _FRAME),
    Row("call.preallocated.setup", "token (imm i32)", _FRAME),
    Row("call.preallocated.arg", "ptr (token, imm i32)", _FRAME),
    Row("call.preallocated.teardown", "void (token)", _FRAME),
    Row("init.trampoline", "void (ptr, ptr, ptr)", _CONSTANTS),
    Row("adjust.trampoline", "ptr (ptr)"),
    Row("callbr.landingpad", "T (T)", ("no merge", "starts block")),
]

_EXCEPTIONS = [
    Row("eh.typeid.for", "i32 (P)", _CONSTANTS),
    Row("eh.exceptioncode", "i32 (token)", _FRAME),
    Row("eh.exceptionpointer", "P (token)", _FRAME),
    Row("eh.recoverfp", "ptr (ptr, ptr)", _FRAME),
    Row("eh.dwarf.cfa", "ptr (i32)", _FRAME),
    # Its two forms differ in a suffix, but it is not overloaded.
    Row("eh.return", None, _FRAME),
    Row("eh.unwind.init eh.sjlj.setup.dispatch", "void ()", _FRAME),
    Row("eh.sjlj.lsda", "ptr ()", _FRAME),
    Row("eh.sjlj.callsite", "void (imm i32)", _FRAME),
    Row("eh.sjlj.setjmp", "i32 (ptr)", _FRAME),
    Row("eh.sjlj.longjmp eh.sjlj.functioncontext", "void (ptr)", _FRAME),
    Row("seh.scope.begin seh.scope.end seh.try.begin seh.try.end", "void ()", _FRAME),
    Row("trap debugtrap", "void ()"),
    Row("ubsantrap", "void (imm i8)"),
]

_COROUTINES = [
    # These four work on a handle, from any function.
    Row("coro.resume coro.destroy", "void (ptr)", ("may unwind",)),
    Row("coro.done", "i1 (ptr)"),
    Row("coro.promise", "ptr (ptr, i32, i1)", _CONSTANTS),
    Row("coro.noop", "ptr ()"),
    Row("coro.subfn.addr", "ptr (ptr, i8)", _CONSTANTS),
    Row("coro.id", "token (i32, ptr, ptr, ptr)", (*_UNIQUE, *_CONSTANTS)),
    Row("coro.id.async", "token (i32, i32, i32, ptr)", (*_UNIQUE, *_CONSTANTS)),
    Row(
        "coro.id.retcon coro.id.retcon.once",
        "token (i32, i32, ptr, ptr, ptr, ptr)",
        (*_UNIQUE, *_CONSTANTS),
    ),
    Row("coro.alloc", "i1 (token)", _UNIQUE),
    Row("coro.begin coro.free", "ptr (token, ptr)", _UNIQUE),
    Row("coro.begin.custom.abi", "ptr (token, ptr, i32)", _UNIQUE),
    Row("coro.size coro.align", "I ()", _UNIQUE),
    Row("coro.frame coro.async.resume", "ptr ()", _UNIQUE),
    Row("coro.is_in_ramp", "i1 ()", _UNIQUE),
    Row("coro.save", "token (ptr)", _UNIQUE),
    Row("coro.suspend", "i8 (token, i1)", (*_UNIQUE, *_CONSTANTS)),
    Row("coro.suspend.async", "T (i32, ptr, ptr, ...)", _UNIQUE),
    Row("coro.suspend.retcon", "T (...)", _UNIQUE),
    Row("coro.await.suspend.bool", "i1 (ptr, ptr, ptr)", (*_UNIQUE, "may unwind")),
    Row("coro.await.suspend.handle", "void (ptr, ptr, ptr)", (*_UNIQUE, "may unwind")),
    Row("coro.await.suspend.void", "void (ptr, ptr, ptr)", (*_UNIQUE, "may unwind")),
    Row(
        "coro.end",
        "void (ptr, i1, token)",
        (*_UNIQUE, *_CONSTANTS),
        older=("i1 (ptr, i1, token)", "i1 (ptr, i1)"),
    ),
    Row("coro.end.async", "void (ptr, i1, ...)", _UNIQUE, older=("i1 (ptr, i1, ...)",)),
    Row("coro.end.results", "token (...)", _UNIQUE),
    Row("coro.alloca.alloc", "token (I, i32)", _UNIQUE),
    Row("coro.alloca.get", "ptr (token)", _UNIQUE),
    Row("coro.alloca.free", "void (token)", _UNIQUE),
    Row("coro.async.context.alloc", "ptr (ptr, ptr)", _UNIQUE),
    Row("coro.async.context.dealloc", "void (ptr)", _UNIQUE),
    Row("coro.async.size.replace", "void (ptr, ptr)", _UNIQUE),
    Row("coro.prepare.async coro.prepare.retcon", "ptr (ptr)", _UNIQUE),
]

_PATCHED: tuple[Trait, ...] = ("no inline", "may unwind")
_RUN_TIME_SYSTEMS = [
    Row("gcroot", "void (ptr, ptr)", (*_FRAME, *_CONSTANTS)),
    Row("gcread", "ptr (ptr, ptr)"),
    Row("gcwrite", "void (ptr, ptr, ptr)"),
    Row(
        "experimental.gc.statepoint", "token (imm i64, imm i32, P, imm i32, imm i32, ...)", _PATCHED
    ),
    Row("experimental.gc.result", "T (token)", _FRAME),
    Row("experimental.gc.relocate", "T (token, imm i32, imm i32)", _FRAME),
    Row("experimental.gc.get.pointer.base", "P (Q)", _FRAME),
    Row("experimental.gc.get.pointer.offset", "i64 (P)", _FRAME),
    Row("experimental.deoptimize", "T (...)", _PATCHED),
    Row("experimental.guard", "void (i1, ...)", _PATCHED),
    Row("experimental.stackmap", "void (imm i64, imm i32, ...)", _PATCHED),
    Row("experimental.patchpoint", "T (imm i64, imm i32, ptr, imm i32, ...)", _PATCHED),
    Row("experimental.patchpoint.void", "void (imm i64, imm i32, ptr, imm i32, ...)", _PATCHED),
    Row("objc.", None),
    Row("thread.pointer", "P ()"),
    Row("read_register read_volatile_register", "I (metadata)"),
    Row("write_register", "void (metadata, I)"),
    Row("readcyclecounter readsteadycounter", "i64 ()"),
    Row("ptrauth.sign ptrauth.auth", "i64 (i64, imm i32, i64)"),
    Row("ptrauth.resign", "i64 (i64, imm i32, i64, imm i32, i64)"),
    Row("ptrauth.strip", "i64 (i64, imm i32)"),
    Row("ptrauth.blend ptrauth.sign.generic", "i64 (i64, i64)"),
]

_INSTRUMENTATION = [
    Row("instrprof.increment instrprof.cover", "void (ptr, i64, i32, i32)", _CONSTANTS),
    Row("instrprof.timestamp", "void (ptr, i64, i32, i32)", _CONSTANTS),
    Row("instrprof.increment.step", "void (ptr, i64, i32, i32, i64)", _CONSTANTS),
    Row("instrprof.callsite", "void (ptr, i64, i32, i32, ptr)", _CONSTANTS),
    Row("instrprof.value.profile", "void (ptr, i64, i64, i32, i32)", _CONSTANTS),
    Row("instrprof.mcdc.", None, _CONSTANTS),
    Row("pcmarker", "void (i32)"),
    Row("xray.customevent", "void (ptr, i64)", older=("void (ptr, i32)",)),
    Row("xray.typedevent", "void (i64, ptr, i64)", older=("void (i16, ptr, i32)",)),
    Row("alloc.token.id", "I (metadata)"),
    Row("allow.runtime.check", "i1 (metadata)", ("removable",)),
    Row("allow.ubsan.check", "i1 (imm i8)", ("removable",)),
    Row(_each("allow.sanitize.", "address hwaddress memory thread"), "i1 ()"),
    Row("asan.check.memaccess", "void (ptr, imm i32)"),
    Row("hwasan.check.memaccess hwasan.check.memaccess.shortgranules", "void (ptr, ptr, imm i32)"),
    Row("hwasan.check.memaccess.fixedshadow", "void (ptr, imm i32, imm i64)"),
    Row("hwasan.check.memaccess.shortgranules.fixedshadow", "void (ptr, imm i32, imm i64)"),
]

# LLVM's own passes know a target's intrinsics only by their attributes, apart from these few.
_TARGETS = [
    Row("aarch64. amdgcn. arm. bpf. dx. hexagon. loongarch. mips. nvvm.", None),
    Row("ppc. r600. riscv. s390. spv. ve. wasm. x86. xcore.", None),
    Row("x86.seh.", None, _UNIQUE),
    Row("wasm.throw wasm.rethrow", None, _PATCHED),
    Row("wasm.catch wasm.lsda wasm.landingpad.index", None, _FRAME),
    Row("wasm.get.exception wasm.get.ehselector", None, _FRAME),
    Row("amdgcn.cs.chain amdgcn.kernarg.segment.ptr", None, _UNIQUE),
    Row("amdgcn.init.exec amdgcn.init.exec.from.input amdgcn.init.whole.wave", None, _UNIQUE),
    Row("spv.loop.merge spv.selection.merge", None, _UNIQUE),
]

ROWS = [
    *_INTEGERS,
    *_FLOATS,
    *_MEMORY,
    *_VECTORS,
    *_HINTS,
    *_FRAMES,
    *_EXCEPTIONS,
    *_COROUTINES,
    *_RUN_TIME_SYSTEMS,
    *_INSTRUMENTATION,
    *_TARGETS,
]
