"""Private copies of the code to differentiate: inlined, promoted and tidied, as Enzyme's input is.

Each function that is reached gets one template, a lowered and simplified copy. A derivative's root
is a clone of a template, into which the other templates are inlined as far as a budget allows. The
calls that remain go to further clones. The user's own functions are only read.
"""

from __future__ import annotations

from collections.abc import Callable

from pyopt.analysis.copying import body_summary
from pyopt.analysis.direct_calls import CallGraph
from pyopt.ir import (
    NO_ATTRIBUTES,
    AttributeSet,
    Function,
    GlobalAlias,
    Instruction,
    Module,
)
from pyopt.ir.clone import clone_function
from pyopt.pass_api.quiet import quietly
from pyopt.passes.dce import dce
from pyopt.passes.early_cse import early_cse
from pyopt.passes.loop_adjoints.checkpoints.cleanups import inline_cleanups
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime
from pyopt.passes.loop_adjoints.enzyme.registrations import advance_iterations, is_deallocator
from pyopt.passes.loop_adjoints.openmp.lowering import lower_openmp
from pyopt.passes.loop_adjoints.prepare.bit_tricks import model_bit_tricks
from pyopt.passes.loop_adjoints.prepare.complex_libm import model_complex_libm
from pyopt.passes.loop_adjoints.prepare.exceptions import ReturnedExceptions
from pyopt.passes.loop_adjoints.prepare.fragments import Fragments
from pyopt.passes.loop_adjoints.prepare.inactive import (
    freeze_inactive_globals,
    leave_alone,
    make_inputs_constant,
    may_store_numbers,
    only_prints,
)
from pyopt.passes.loop_adjoints.prepare.indirect_calls import IndirectCalls
from pyopt.passes.loop_adjoints.prepare.large_frames import move_large_arrays
from pyopt.passes.loop_adjoints.prepare.local_copies import expand_local_copies
from pyopt.passes.loop_adjoints.prepare.lowering import (
    copy_byval_parameters,
    drop_extra_arguments,
    lower,
    lower_variable_lanes,
    use_parameter_for,
    without_varargs,
)
from pyopt.passes.loop_adjoints.prepare.vector_intrinsics import model_vector_intrinsics
from pyopt.passes.loop_adjoints.program import Goal, ReturningBody
from pyopt.passes.loop_adjoints.routines.definition import is_slow_path, use_plain_routines
from pyopt.passes.loop_adjoints.rules.custom import (
    calling_stub,
    choose_custom_rule,
    custom_rule,
    forget_custom_rules,
)
from pyopt.passes.loop_adjoints.rules.library import Role, library_role
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout
from pyopt.passes.simplifycfg import simplifycfg
from pyopt.passes.sroa import sroa
from pyopt.transforms.inlining.splice import inline_call

# The instructions that inlining may add for one derivative. Calls beyond that stay calls.
_BUDGET = 20_000
_DEEPEST_INLINING = 32
_MOST_CLEANINGS = 4
# Recursion through a function pointer must not be unrolled for ever.
_MOST_INLINED_RESOLUTIONS = 4
_KEPT_ATTRIBUTES = (
    *("nounwind", "uwtable", "target-", "tune-cpu", "frame-pointer", "probe-stack", "denormal"),
    *("sanitize_", "strictfp", "null_pointer_is_valid", "min-legal-vector-width", "convergent"),
)


def why_opaque(function: Function) -> str | None:
    """Why a definition cannot be differentiated, to follow its name in a message."""
    if _reads_varargs(function):
        return "takes a variable number of arguments"
    return function.cached(_why_not_copyable)


def _reads_varargs(function: Function) -> bool:
    if not function.function_type.is_vararg:
        return False
    calls = function.find("call")
    return any(call.intrinsic == "llvm.va_start" or call.tail == "musttail" for call in calls)


def _why_not_copyable(function: Function) -> str | None:
    summary = body_summary(function)
    has_labels = any(block.has_address_taken for block in function.blocks)
    if has_labels or function.find("callbr", "indirectbr"):
        return "has a computed 'goto'"
    if summary.has_funclets:
        return "handles exceptions with funclets"
    for attribute in ("naked", "presplitcoroutine"):
        if attribute in function.attributes:
            return f"is '{attribute}'"
    return "calls 'setjmp'" if summary.calls_setjmp else None


def _clean(function: Function, layout: ByteLayout, rounds: int = _MOST_CLEANINGS) -> None:
    with quietly():
        for _ in range(rounds):
            expand_local_copies(function, layout)
            sroa(function)
            early_cse(function)
            revision = function.revision
            simplifycfg(function)
            if function.revision == revision or not function.find("alloca", "phi"):
                break
        dce(function)


class Preparer:
    """Makes the templates of a module. `on_visit` is told of each function before it is copied."""

    def __init__(
        self, module: Module, on_visit: Callable[[Function], None], runtime: Runtime
    ) -> None:
        self._module, self._on_visit, self.runtime = module, on_visit, runtime
        self._graph = CallGraph(module)
        self._templates: dict[Function, Function] = {}
        self._inactive_templates: dict[Function, Function | None] = {}
        self.layout = ByteLayout(module)

    def template(self, function: Function) -> Function:
        """A tidy copy of a function, from which it is inlined or cloned."""
        if function not in self._templates:
            self._on_visit(function)
            copy = clone_function(function, f"{function.name}.copy")
            if copy.function_type.is_vararg and not _reads_varargs(copy):
                copy = without_varargs(copy)
            self._templates[function] = copy
            copy_byval_parameters(copy)
            kept = (each for each in copy.attributes if each.name.startswith(_KEPT_ATTRIBUTES))
            copy.attributes, copy.return_attributes = AttributeSet(kept), NO_ATTRIBUTES
            copy.calling_convention, copy.section = "", None
            for argument in copy.arguments:
                argument.attributes = NO_ATTRIBUTES
            forget_custom_rules(copy)
            advance_iterations(copy)
            freeze_inactive_globals(copy)
            use_plain_routines(copy, self.runtime)
            lower_openmp(copy, self.runtime)
            lower(copy, self.layout)
            _clean(copy, self.layout, rounds=1)
        return self._templates[function]

    def readable_body(self, function: Function) -> Function:
        """The template, or the function itself if it cannot be copied."""
        return function if function.cached(_why_not_copyable) else self.template(function)

    def inactive_template(self, function: Function) -> Function | None:
        """A template that computes only constants. None if a plain call does as well."""
        if function not in self._inactive_templates:
            copy = None
            if self.layout.has_pointers(function.return_type) or may_store_numbers(
                function, self.readable_body
            ):
                copy = clone_function(self.template(function), f"{function.name}.inactive")
                make_inputs_constant(copy, self.layout)
            self._inactive_templates[function] = copy
        return self._inactive_templates[function]

    def is_recursive(self, function: Function) -> bool:
        if function not in self._graph.callees:
            self._graph = CallGraph(self._module)
        return self._graph.is_recursive(function)


class Preparation:
    """The private copies for one goal. `functions` has the root first."""

    def __init__(self, preparer: Preparer, goal: Goal) -> None:
        self._preparer, self._goal, self._budget = preparer, goal, _BUDGET
        self._layout = preparer.layout
        # The copy that is made of each template.
        self._copies: dict[Function, Function] = {}
        source = goal.function
        if custom_rule(source, goal.is_forward) is not None:
            source = calling_stub(source)
        root = clone_function(preparer.template(source), f"{goal.function.name}.root")
        for argument, parameter in zip(root.arguments, goal.parameters, strict=True):
            if parameter.function is not None:
                argument.replace_all_uses_with(parameter.function)
        # Each private copy, and the function that it is a copy of.
        self.functions = {root: goal.function}
        self.visited = {goal.function}
        self._pending = [root]
        self._gather_copies()
        for argument, parameter in zip(root.arguments, goal.parameters, strict=True):
            if parameter.variable is not None:
                use_parameter_for(parameter.variable, argument, self._layout)
        for function in self.functions:
            self._finish(function)

    def _gather_copies(self) -> None:
        """Each call that is resolved, and each exception that is caught, reveals more code."""
        indirect_calls = IndirectCalls(self._goal, self._layout, self._preparer.runtime)
        exceptions = ReturnedExceptions()
        rounds = 0
        while self._pending:
            while self._pending:
                self._flatten(self._pending.pop(), rounds <= _MOST_INLINED_RESOLUTIONS)
            self._pending = exceptions.convert(self.functions)
            if not self._pending:
                self._pending = indirect_calls.promote(self.functions)
                rounds += 1
        indirect_calls.finish()

    def _finish(self, function: Function) -> None:
        """The rewrites that need tidy code, and that tidying must not undo."""
        revision = function.revision
        lower_variable_lanes(function)
        model_vector_intrinsics(function)
        model_complex_libm(function, self._layout)
        model_bit_tricks(function, self._layout)
        is_recursive = self._preparer.is_recursive(self.functions[function])
        move_large_arrays(function, self._layout, is_recursive=is_recursive)
        Fragments(function, self._layout).join()
        if function.revision != revision:
            with quietly():
                dce(function)

    def _flatten(self, function: Function, may_inline: bool) -> None:
        """Inline what can be, and make the other calls go to private copies."""
        depth = 0
        while True:
            is_tidy = True
            while self._redirect_calls(function, may_inline and depth < _DEEPEST_INLINING):
                depth, is_tidy = depth + 1, False
            if is_tidy and depth:
                return
            depth += 1
            if self._preparer.runtime.has_checkpoints:
                inline_cleanups(function, self._preparer.readable_body)
            lower(function, self._layout)
            _clean(function, self._layout)

    def _redirect_calls(self, function: Function, may_inline: bool) -> bool:
        """True if that brought in new code."""
        has_grown = False
        for call in reversed(ReturningBody(function).instructions):
            template = self._template_for(call) if call.opcode.is_call else None
            callee = call.called_function
            if template is None or callee is None:
                continue
            self.visited.add(callee)
            if template.function_type is not call.function_type:
                call = drop_extra_arguments(call, template)
            call.callee, call.calling_convention = template, ""
            call.attributes = call.return_attributes = NO_ATTRIBUTES
            for index in range(len(call.arguments)):
                call.set_argument_attributes(index, NO_ATTRIBUTES)
            size = sum(len(block.instructions) for block in template.blocks)
            fits = may_inline and size <= self._budget and not is_slow_path(callee)
            if fits and not self._preparer.is_recursive(callee) and inline_call(call):
                self._budget -= size
                has_grown = True
                continue
            if template not in self._copies:
                copy = self._copies[template] = clone_function(template, f"{callee.name}.primal")
                self.functions[copy] = callee
                self._pending.append(copy)
            call.callee = self._copies[template]
        return has_grown

    def _template_for(self, call: Instruction) -> Function | None:
        """The body to differentiate for a call. If there is none, the call may get a mark."""
        while isinstance(call.callee, GlobalAlias) and call.callee.aliasee.type is call.callee.type:
            call.callee = call.callee.aliasee
        callee, preparer = call.called_function, self._preparer
        if callee is None or callee in self.functions:
            return None
        choose_custom_rule(call, self._goal.is_forward)
        role = library_role(call)
        if callee.is_declaration or role not in (Role.UNKNOWN, Role.INACTIVE):
            return None
        if role is Role.UNKNOWN and not why_opaque(callee):
            return preparer.template(callee)
        if why_opaque(callee) or is_deallocator(callee):
            if only_prints(callee, preparer.readable_body):
                leave_alone(call)
            return None
        template = preparer.inactive_template(callee)
        if template is None:
            leave_alone(call)
        return template
