"""What a release offered must stay. Add to these lists at a release; never take from them."""

import pkgutil
import re

import pytest
import support

import pyopt

NAMES = {
    "pyopt": """
        Builder Diagnostic IRError Location PyoptError add_derivative call_graph clone_function
        control_flow data_layout dominator_tree fold function_pass has_side_effects ir
        is_speculatable is_trivially_dead load load_plugin loops may_read_memory may_write_memory
        module_pass parse peephole report run_passes to_text verify_module
    """,
    "pyopt.ir": """
        DOUBLE FALSE FLOAT HALF I1 I8 I16 I32 I64 LABEL METADATA NO_ATTRIBUTES PTR TOKEN TRUE VOID
        Argument ArrayType Attribute AttributeSet Block Builder Comdat Constant ConstantAggregate
        ConstantExpr ConstantFloat ConstantInt ConstantSplat ConstantString ConstantZero
        DebugRecord Details FloatType Function FunctionType GlobalAlias GlobalIFunc GlobalValue
        GlobalVariable InlineAsm Instruction IntType MDNode MDString Module Opcode PointerType
        Poison StructType Symbol TargetType Type Undef User Value ValueAsMetadata VectorType
        erase_blocks splat zero
    """,
    "pyopt.ir.fold": "fold",
    "pyopt.passes.mem2reg": "is_promotable promote",
}
FLAGS = """
    O1 O2 S Werror debug-pass-manager diff disable-output disable-verify filter-print-funcs h help
    i in-place j jobs load-pass-plugin o opt-bisect-limit output p pass-remarks
    pass-remarks-analysis pass-remarks-filter pass-remarks-missed pass-remarks-output passes
    preserve-text print-after print-after-all print-before print-before-all print-changed
    print-module-scope print-passes print-pipeline-passes prove prove-pair prove-timeout report
    reprint split-input-file stats time-passes traceback verify-diagnostics verify-each version
"""
PASSES = """
    autodiff dce default<O1> default<O2> dot-cfg early-cse globaldce hoist-spec-constants inline
    instsimplify lint-undef loop-adjoints lower-spec-constants mem2reg print<domtree> print<loops>
    print<spec-constants> sccp set-spec-constants simplifycfg sort-commutative spec-constants
    specialize sroa undef-to-poison verify
"""


@pytest.mark.parametrize("module", NAMES)
def test_released_names_can_be_imported(module):
    found = pkgutil.resolve_name(f"{module}:")
    assert [name for name in NAMES[module].split() if not hasattr(found, name)] == []


def test_released_names_are_exported():
    assert set(NAMES["pyopt"].split()) <= set(pyopt.__all__)
    assert set(NAMES["pyopt.ir"].split()) <= set(pyopt.ir.__all__)


def test_the_modules_of_the_object_model_stay_listed():
    assert {"block", "builder", "constants", "types"} <= set(dir(pyopt.ir))


def test_released_flags_are_in_the_help():
    listed = re.findall(r"(?<![\w-])--?([\w-]+)", support.run_pyopt("-help").stdout)
    assert set(FLAGS.split()) <= set(listed)


def test_released_passes_are_listed():
    listing = support.run_pyopt("-print-passes").stdout
    assert [name for name in PASSES.split() if name not in listing] == []
