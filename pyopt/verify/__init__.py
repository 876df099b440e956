"""The rules of valid IR. LLVM 22's verifier is the reference.

What is checked, and where:

    bodies          terminators, and that each operand belongs to the function or its module
    ssa             dominance, and the edges of phis
    instructions    the types of whatever a pass edited, returns, allocas and atomic accesses
    attributes/     where each attribute may stand, its type and value, and what it excludes
    calls/          operand bundles, `musttail`, inline assembly, convergence tokens, and the
                    arguments that are `swifterror`, `inalloca` or `preallocated`
    intrinsics/     signatures, `immarg` operands, lifetime markers, and each one's own rules
    exceptions/     landing pads, and the nesting and unwinding of funclets
    metadata/       where each kind may be attached, what it holds, TBAA, and module flags
    debug_info/     subprograms, locations, records, and the fields of debug nodes
    globals/        linkage, initializers, aliases, ifuncs, calling conventions, and the special
                    variables such as `llvm.used`

The reader has checked the names and types of the input already, with `ir/type_rules.py`.

What is not checked:

- The signatures and operands of a target's own intrinsics, and the type suffixes in the name of
  any intrinsic. LLVM corrects the suffixes as it reads.
- Attributes, intrinsics, metadata kinds and debug fields that the tables do not know, since a
  newer LLVM may have written them. A pass may not invent an attribute, though.
- The contents of the metadata that a long input came with, unless `thorough` is asked for.
- Whether a garbage collector's strategy manages a relocated pointer, the functions that
  string attributes such as "alloc-variant-zeroed" name, ThinLTO summaries, and `uselistorder`.
"""

from __future__ import annotations

from pyopt.diagnostics import Diagnostic, PyoptError
from pyopt.ir import Function, Module
from pyopt.verify.verifier import Verifier


def verify_module(module: Module, *, thorough: bool = False) -> list[Diagnostic]:
    """Raise PyoptError at the first broken rule. Unchanged functions are not checked twice.

    Returns the warnings about the input. Debug info that was broken when it was read gives one,
    while debug info that an edit broke is an error. With `thorough`, all metadata is checked,
    however long the input was.
    """
    verifier = Verifier.of(module)
    try:
        verifier.verify_module(thorough)
    except PyoptError as error:
        if module.revision == 0 and module._source is not None:
            error.diagnostic = module._source.with_version_note(error.diagnostic)
        raise
    return list(verifier.warnings)


def error_in_input(module: Module) -> PyoptError | None:
    """An error in the part of the input that was taken on trust, for which no pass is to blame."""
    verifier = Verifier.of(module)
    return verifier.of_input.error if verifier.trusts_input else None


def verify_function(function: Function) -> None:
    """As `verify_module`, for one function that is in a module."""
    Verifier.of(function.module).verify_function(function)
