"""What the source tells Enzyme outside of requests: globals with special names, and annotations.

    void *__enzyme_inactivefn_log = log_progress;
    void *__enzyme_register_gradient_root[] = {root, root_forward, root_reverse};

Each becomes an attribute or metadata on the function or global that it names, in the form that
Enzyme also takes directly. The later stages look only at those.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from pyopt.diagnostics import PyoptError
from pyopt.ir import (
    Attribute,
    Builder,
    Constant,
    ConstantExpr,
    ConstantInt,
    ConstantString,
    Function,
    GlobalAlias,
    GlobalVariable,
    Instruction,
    MDNode,
    Module,
    Value,
)
from pyopt.pass_api import report
from pyopt.passes.loop_adjoints.rules.barriers import INACTIVE
from pyopt.passes.loop_adjoints.rules.custom import AUGMENTED, REVERSE, TANGENT
from pyopt.passes.loop_adjoints.rules.library import CUSTOM_ALLOCATOR, ITERATIONS
from pyopt.passes.loop_adjoints.rules.table import ACTS_LIKE, BUILT_IN
from pyopt.transforms.calls import change_to_call

T = TypeVar("T")
PREFIX = "__enzyme_"
_VIRTUAL_REVERSE = "__enzyme_virtualreverse"
# The string attribute of a user's deallocator. Its value is the index of the pointer parameter.
_DEALLOCATOR = "pyopt-deallocator"


class _Registration:
    """One registering global, whose initializer is a list of functions and other constants."""

    def __init__(self, variable: GlobalVariable) -> None:
        self._variable, whole = variable, variable.initializer
        assert whole is not None
        elements = [whole.element(index) for index in range(whole.type.element_count)]
        self._items = [_without_casts(each) for each in elements or [whole] if each is not None]

    def error(self, problem: str) -> PyoptError:
        return report.error(f"'{self._variable.name}' {problem}", self._variable)

    def item(self, index: int, kind: type[T], what: str) -> T:
        item = self._items[index] if index < len(self._items) else None
        if not isinstance(item, kind):
            raise self.error(f"needs {what} as its item {index}")
        return item

    def function(self, index: int) -> Function:
        return self.item(index, Function, "a function")

    def text(self, index: int) -> str:
        text = _text_of(self.item(index, GlobalVariable, "a string"))
        if text is None:
            raise self.error(f"needs a string as its item {index}")
        return text

    def number(self, index: int) -> int:
        item = self.item(index, Constant, "a number")
        return 0 if item.is_zero else self.item(index, ConstantInt, "a number").value


def _without_casts(value: Value) -> Value:
    while True:
        if isinstance(value, GlobalAlias):
            value = value.aliasee
        elif isinstance(value, ConstantExpr) and value.opcode.is_cast:
            value = value.operands[0]
        else:
            return value


def _text_of(value: Value | None) -> str | None:
    text = value.initializer if isinstance(value, GlobalVariable) else None
    if not isinstance(text, ConstantString):
        return None
    return text.data.rstrip(b"\0").decode(errors="replace")


def _set_attribute(function: Function, name: str, value: str | None = None) -> None:
    function.attributes = function.attributes.adding(Attribute(name, value, is_string=True))
    _warn_if_inlined(function)


def _warn_if_inlined(function: Function) -> None:
    """Without optimization clang marks every function `noinline`, so this is quiet there."""
    if not function.is_declaration and "noinline" not in function.attributes:
        report.warning(
            f"'{function.name}' is not 'noinline', so calls that were already inlined are "
            "differentiated as ordinary code",
            report.in_source(function),
        )


def _register_rule(registration: _Registration, *kinds: str) -> None:
    function = registration.function(0)
    for index, kind in enumerate(kinds, 1):
        function.metadata[kind] = MDNode([registration.function(index)])
    _warn_if_inlined(function)


def _register_inactive_global(registration: _Registration) -> None:
    registration.item(0, GlobalVariable, "a global variable").metadata[INACTIVE] = MDNode()


def _register_likeness(registration: _Registration) -> None:
    name = registration.text(1)
    if name not in BUILT_IN:
        raise registration.error(f"names '{name}', which has no derivative rule")
    _set_attribute(registration.function(0), ACTS_LIKE, name)


def _register_allocator(registration: _Registration) -> None:
    """The items are the allocator, its size parameter, a list such as "2,-1", and a deallocator.

    The list says what the deallocator takes: parameters of the allocator, and -1 for the memory.
    """
    allocator, size = registration.function(0), registration.number(1)
    parameters = allocator.function_type.parameters
    if not allocator.return_type.is_pointer or size >= len(parameters):
        raise registration.error("needs a function that returns a pointer, and its size parameter")
    if not parameters[size].is_integer:
        raise registration.error(f"gives parameter {size} as the size, which is not an integer")
    _set_attribute(allocator, CUSTOM_ALLOCATOR, str(size))
    deallocator = registration.function(3)
    listed = [each.strip() for each in registration.text(2).split(",")]
    taken = dict(zip(listed, deallocator.arguments, strict=False))
    if "-1" not in taken or not taken["-1"].type.is_pointer:
        raise registration.error("must list -1 for the deallocator's pointer parameter")
    marked = Attribute(_DEALLOCATOR, str(taken["-1"].index), is_string=True)
    deallocator.attributes = deallocator.attributes.adding(marked)


_REGISTRARS: dict[str, Callable[[_Registration], None]] = {
    "__enzyme_register_gradient": lambda each: _register_rule(each, AUGMENTED, REVERSE),
    "__enzyme_register_derivative": lambda each: _register_rule(each, TANGENT),
    "__enzyme_inactivefn": lambda each: _set_attribute(each.function(0), INACTIVE),
    "__enzyme_inactive_global": _register_inactive_global,
    "__enzyme_function_like": _register_likeness,
    "__enzyme_allocation_like": _register_allocator,
    # This promises that a function frees nothing, which only lets Enzyme save less.
    "__enzyme_nofree": lambda each: None,
}


def apply_registrations(module: Module) -> None:
    for variable in module.variables:
        if variable.initializer is None:
            continue
        if variable.name == "llvm.global.annotations":
            _apply_annotations(variable.initializer)
        elif PREFIX in variable.name and not variable.name.startswith("__const."):
            registrar = next((_REGISTRARS[n] for n in _REGISTRARS if n in variable.name), None)
            if registrar is None:
                raise report.error(f"'{variable.name}' is not supported", variable)
            registrar(_Registration(variable))
    # A derivative finds the target of an indirect call from the pointer itself, and never reads
    # the shadow of a function pointer or vtable. So that shadow may as well be the pointer.
    _replace_by_first_argument(module, _VIRTUAL_REVERSE)


def _apply_annotations(entries: Constant) -> None:
    for index in range(entries.type.element_count):
        entry = entries.element(index)
        target = entry and entry.element(0)
        if entry is None or target is None or _text_of(entry.element(1)) != INACTIVE:
            continue
        annotated = _without_casts(target)
        if isinstance(annotated, Function):
            _set_attribute(annotated, INACTIVE)
        elif isinstance(annotated, GlobalVariable):
            annotated.metadata[INACTIVE] = MDNode()


def is_deallocator(function: Function) -> bool:
    return function.attributes.get_string(_DEALLOCATOR) is not None


def freed_pointer(call: Instruction) -> Value | None:
    """What a call of a registered deallocator frees."""
    callee = call.called_function
    index = callee.attributes.get_string(_DEALLOCATOR) if callee is not None else None
    return None if index is None else call.operand(int(index))


def advance_iterations(copy: Function) -> None:
    """`__enzyme_iter(n, step)` is `n` in the program, and `step` more in each derivative."""
    for call in copy.find("call", "invoke"):
        if ITERATIONS in call.callee.name:
            if len(call.arguments) != 2 or not all(e.type is call.type for e in call.arguments):
                message = f"'{ITERATIONS}' takes two integers of the type that it returns"
                raise report.error(message, report.in_source(call))
            call.set_operand(0, Builder(call).add(*call.arguments))


def finish_iterations(module: Module) -> None:
    _replace_by_first_argument(module, ITERATIONS)


def _replace_by_first_argument(module: Module, name: str) -> None:
    for function in module.functions:
        if name not in function.name or not function.is_declaration:
            continue
        for call in function.instruction_users:
            is_call = call.parent is not None and call.opcode.is_call and call.callee is function
            if not is_call or not call.arguments or call.operand(0).type is not call.type:
                message = f"'{name}' must be called, and return the type of its first argument"
                raise report.error(message, report.in_source(call))
            if call.opcode == "invoke":
                call = change_to_call(call)
            call.replace_with(call.operand(0))
