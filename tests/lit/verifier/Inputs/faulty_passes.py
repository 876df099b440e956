"""Each pass makes one mistake that is easy to make. edits.ll says what each is to be told."""

from pyopt import Builder, function_pass, module_pass, parse
from pyopt.ir import I1, I32, PTR, ArrayType, FunctionType, MDNode, StructType, zero


@function_pass("fault")
def fault(function):
    """The function's name says which mistake to make in it."""
    mistake = globals().get(function.name)
    if mistake is not None:
        mistake(function)


def misspell_attribute(function):
    function.attributes = function.attributes.adding("nounwnd")


def copy_foreign_attribute(function):
    function.attributes = function.module.get_function("source").attributes


def attribute_for_missing_argument(function):
    function.find("call")[0].set_argument_attributes(3, ["nonnull"])


def pass_variable_as_immarg(function):
    ctlz = function.module.declare_function("llvm.ctlz.i32", FunctionType(I32, [I32, I1]))
    Builder(function.entry.terminator).call(ctlz, function.arguments)


def store_intrinsic(function):
    trap = function.module.get_function("llvm.trap")
    Builder(function.entry.terminator).store(trap, function.arguments[0])


def list_intrinsic(function):
    module = function.module
    module.get_global("handler").initializer = module.get_function("llvm.trap")


def scope_plain_load(function):
    function.find("load")[0].sync_scope = "singlethread"


def index_by_variable(function):
    function.find("getelementptr")[1].set_operand(2, function.arguments[1])


def catch_variable(function):
    for pad in function.find("landingpad"):
        pad.set_operand(0, function)
    pad.set_operand(0, function.arguments[0])


def empty_alias(function):
    function.module.get_global("alias").drop_definition()


def use_other_module(function):
    other = parse("@elsewhere = global i8 0")
    function.module.get_global("pointer").initializer = other.get_global("elsewhere")


def copy_with_other_types(function):
    wide = function.arguments[1]
    function.find("add")[0].copy([wide, wide]).insert_before(function.entry.terminator)


def copy_without_operands(function):
    function.find("getelementptr")[0].copy([]).insert_before(function.entry.terminator)


def insert_after_musttail(function):
    Builder(function.entry.terminator).freeze(function.arguments[0])


def move_sret(function):
    function.find("call")[0].reorder_arguments([2, 1, 0])


def drop_aliased_body(function):
    function.drop_definition()


def take_swifterror(function):
    function.arguments[0].attributes = ["swifterror"]


def narrow_range_in_place(function):
    node = function.find("load")[0].metadata["range"]
    node.elements = node.elements[:1]


def make_global_shared(function):
    function.module.get_global("counter").thread_local = ""


def borrow_location(function):
    other = function.module.get_function("other").subprogram
    function.entry.terminator.debug_loc = MDNode(kind="DILocation", fields={"scope": other})


def share_subprogram(function):
    function.metadata["dbg"] = function.module.get_function("other").subprogram


def inline_at_itself(function):
    location = MDNode(kind="DILocation", fields={"scope": function.subprogram}, distinct=True)
    location.set_field("inlinedAt", location)
    function.entry.terminator.debug_loc = location


def forget_unit(function):
    del function.module.named_metadata["llvm.dbg.cu"]


def forget_version(function):
    del function.module.named_metadata["llvm.module.flags"]


@module_pass("add-constructors")
def add_constructors(module):
    if module.get_global("llvm.global_ctors") is not None:
        entries = ArrayType(StructType([I32, PTR, PTR]), 1)
        module.add_variable("llvm.global_ctors", entries, zero(entries), linkage="appending")
