"""A stand-in for `opt` that runs the passes which llvmlite exposes.

This is run as a script, in a process of its own, since LLVM aborts on some input. It takes the
part of `opt`'s command line that `toolchain.py` uses, reads stdin and writes stdout.
"""

from __future__ import annotations

import argparse
import re
import sys
from typing import Any

import llvmlite.binding as llvm

# For each pass, the NAME of the pass manager's method `add_NAME_pass`.
_MODULE_PASSES = {
    "always-inline": "always_inliner",
    "constmerge": "constant_merge",
    "deadargelim": "dead_arg_elimination",
    "globaldce": "global_dead_code_eliminate",
    "globalopt": "global_opt",
    "internalize": "internalize",
    "ipsccp": "ipsccp",
    "loop-extract": "loop_extract",
    "mergefunc": "merge_functions",
    "partial-inliner": "partial_inliner",
    "rpo-function-attrs": "rpo_function_attrs",
    "strip": "strip_symbols",
    "strip-dead-debug-info": "strip_dead_debug_info",
    "strip-dead-prototypes": "strip_dead_prototype",
    "strip-debug-declare": "strip_debug_declare",
    "strip-nondebug": "strip_non_debug_symbols",
}
_CGSCC_PASSES = {
    "argpromotion": "argument_promotion",
    "function-attrs": "post_order_function_attributes",
}
_FUNCTION_PASSES = {
    "aa-eval": "aa_eval",
    "adce": "aggressive_dce",
    "aggressive-instcombine": "aggressive_instcombine",
    "break-crit-edges": "break_critical_edges",
    "dce": "dead_code_elimination",
    "dse": "dead_store_elimination",
    "instcombine": "instruction_combine",
    "instnamer": "instruction_namer",
    "jump-threading": "jump_threading",
    "lcssa": "lcssa",
    "loop-simplify": "loop_simplify",
    "loop-unroll": "loop_unroll",
    "lower-atomic": "lower_atomic",
    "lower-invoke": "lower_invoke",
    "lower-switch": "lower_switch",
    "memcpyopt": "mem_copy_opt",
    "mergereturn": "unify_function_exit_nodes",
    "newgvn": "new_gvn",
    "reassociate": "reassociate",
    "reg2mem": "register_to_memory",
    "sccp": "sccp",
    "simplifycfg": "simplify_cfg",
    "sink": "sinking",
    "sroa": "sroa",
    "tailcallelim": "tail_call_elimination",
}
_LOOP_PASSES = {
    "loop-deletion": "loop_deletion",
    "loop-reduce": "loop_strength_reduce",
    "loop-rotate": "loop_rotate",
    "loop-unroll-and-jam": "loop_unroll_and_jam",
}
_METHODS = _MODULE_PASSES | _CGSCC_PASSES | _FUNCTION_PASSES | _LOOP_PASSES
_LEVELS = {f"default<O{level}>": level for level in range(4)}
_LISTING = {
    "Module passes": [*_MODULE_PASSES, "verify", *_LEVELS],
    "CGSCC passes": list(_CGSCC_PASSES),
    "Function passes": list(_FUNCTION_PASSES),
    "Loop passes": list(_LOOP_PASSES),
}
# A pass with its options. The groups are passed over, since llvmlite adds adaptors by itself.
_PASS = re.compile(r"(?<![^(,])[^(),<]+(?:<[^<>]*>)?(?![^),])")
_ADVICE = "install LLVM so that 'opt' is on PATH"


def main() -> None:
    settings, llvm_flags = _parser().parse_known_args()
    if settings.version:
        print(f"LLVM version {'.'.join(map(str, llvm.llvm_version_info))}")
    elif settings.print_passes:
        for heading, names in _LISTING.items():
            print(f"{heading}:", *names, sep="\n  ")
    elif settings.print_pipeline_passes or settings.strip_debug or settings.load_pass_plugin:
        sys.exit(f"llvmlite cannot strip debug info, load libraries or expand pipelines; {_ADVICE}")
    else:
        for flag in llvm_flags:
            llvm.set_option("opt", flag)
        _optimize(settings)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    switches = "S f -version print-passes print-pipeline-passes strip-debug time-passes"
    for (
        name
    ) in f"{switches} disable-output disable-verify verify-each preserve-ll-uselistorder".split():
        parser.add_argument(f"-{name}", action="store_true")
    valued = "passes mtriple mcpu mattr load-pass-plugin info-output-file"
    for name in f"{valued} debug-pass-manager pass-remarks-output".split():
        parser.add_argument(f"-{name}", default="")
    return parser


def _optimize(settings: argparse.Namespace) -> None:
    data = sys.stdin.buffer.read()
    is_bitcode = data.startswith((b"BC\xc0\xde", b"\xde\xc0\x17\x0b"))
    module = llvm.parse_bitcode(data) if is_bitcode else llvm.parse_assembly(_as_ascii(data))
    names = _PASS.findall(settings.passes)
    if not settings.disable_verify or "verify" in names:
        _verify(module)
    if settings.mtriple:
        module.triple = settings.mtriple
    if settings.mcpu or settings.mattr:
        print("warning: llvmlite does not write -mcpu or -mattr to the functions", file=sys.stderr)
    if names or settings.mtriple:
        machine = _target_machine(module, settings)
        reports = [_run(name, module, machine, settings.time_passes) for name in names]
        if settings.time_passes:
            with open(settings.info_output_file, "w") as file:
                file.writelines(reports)
    if not settings.disable_output:
        sys.stdout.buffer.write(str(module).encode() if settings.S else module.as_bitcode())


def _as_ascii(text: bytes) -> str:
    """llvmlite takes only Unicode. Other bytes can only be in quotes, where they have escapes."""
    return re.sub(rb"[\x80-\xff]", lambda byte: b"\\%02X" % byte[0][0], text).decode()


def _verify(module: Any) -> None:
    try:
        module.verify()
    except RuntimeError as error:
        sys.exit(f"{error}\nerror: input module is broken!")


def _target_machine(module: Any, settings: argparse.Namespace) -> Any:
    llvm.initialize_all_targets()
    features = settings.mcpu, settings.mattr
    if module.triple not in ("", "unknown-unknown-unknown"):
        try:
            machine = llvm.Target.from_triple(module.triple).create_target_machine(*features)
        except RuntimeError:
            if settings.mtriple and not module.data_layout:
                raise
            print(
                f"WARNING: failed to create target machine for '{module.triple}'", file=sys.stderr
            )
        else:
            module.data_layout = module.data_layout or str(machine.target_data)
            return machine
    # Unlike opt, llvmlite cannot do without a target.
    return llvm.Target.from_default_triple().create_target_machine(*features)


def _run(name: str, module: Any, machine: Any, is_timed: bool) -> str:
    """Run one pass or pipeline. Returns LLVM's report on the time that it took."""
    level = _LEVELS.get(name, 2)
    tuning = llvm.create_pipeline_tuning_options(level)
    tuning.loop_vectorization = tuning.slp_vectorization = level > 1
    builder = llvm.create_pass_builder(machine, tuning)
    if is_timed:
        builder.start_pass_timing()
    if name in _LEVELS:
        manager = builder.getModulePassManager()
    else:
        manager = llvm.create_new_module_pass_manager()
        if name in _METHODS:
            getattr(manager, f"add_{_METHODS[name]}_pass")()
        elif name != "verify":
            sys.exit(f"llvmlite does not expose '{name}'; {_ADVICE}")
    manager.run(module, builder)
    return builder.finish_pass_timing() if is_timed else ""


if __name__ == "__main__":
    try:
        main()
    except RuntimeError as failure:
        sys.exit(str(failure).removeprefix("LLVM IR parsing error\n"))
