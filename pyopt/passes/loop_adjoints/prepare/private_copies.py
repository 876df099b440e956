"""Private copies of the code to differentiate: inlined, promoted and tidied, as Enzyme's input is.

The user's own functions are only read.
"""

from __future__ import annotations

from collections.abc import Callable

from pyopt.analysis.direct_calls import CallGraph
from pyopt.ir import (
    NO_ATTRIBUTES,
    VOID,
    AttributeSet,
    Builder,
    Function,
    FunctionType,
    GlobalAlias,
    Instruction,
    Module,
)
from pyopt.ir.clone import clone_function
from pyopt.pass_api import report
from pyopt.pass_api.quiet import quietly
from pyopt.passes.dce import dce
from pyopt.passes.early_cse import early_cse
from pyopt.passes.loop_adjoints.analysis.points_to import PointsTo
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime
from pyopt.passes.loop_adjoints.prepare.canonical import check_types
from pyopt.passes.loop_adjoints.prepare.fragments import Fragments
from pyopt.passes.loop_adjoints.prepare.local_copies import expand_local_copies
from pyopt.passes.loop_adjoints.prepare.lowering import (
    copy_byval_parameters,
    lower,
    lower_variable_lanes,
)
from pyopt.passes.loop_adjoints.program import Goal, Program, ReturningBody
from pyopt.passes.loop_adjoints.routines.definition import is_slow_path, use_plain_routines
from pyopt.passes.loop_adjoints.rules.library import Role, library_role
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout
from pyopt.passes.loop_adjoints.type_analysis.type_inference import TypeInference
from pyopt.passes.simplifycfg import simplifycfg
from pyopt.passes.sroa import sroa
from pyopt.transforms.inlining.splice import inline_call
from pyopt.transforms.splitting import split_predecessors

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
_CUSTOM_RULES = ("enzyme_augment", "enzyme_gradient", "enzyme_derivative")


def why_opaque(function: Function) -> str | None:
    """Why a definition cannot be differentiated, to follow its name in a message."""
    return function.cached(_why_opaque)


def _why_opaque(function: Function) -> str | None:
    if function.function_type.is_vararg:
        return "takes a variable number of arguments"
    if any(block.has_address_taken for block in function.blocks) or function.find(
        "callbr", "indirectbr"
    ):
        return "has a computed 'goto'"
    if function.find("catchswitch", "cleanuppad"):
        return "handles exceptions with funclets"
    for attribute in ("naked", "presplitcoroutine"):
        if attribute in function.attributes:
            return f"is '{attribute}'"
    if any(call.has_attribute("returns_twice") for call in function.find("call", "invoke")):
        return "calls 'setjmp'"
    return None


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
    """`on_visit` is told of each function before it is copied."""

    def __init__(
        self, module: Module, on_visit: Callable[[Function], None], runtime: Runtime
    ) -> None:
        self._module, self._on_visit, self._runtime = module, on_visit, runtime
        self._graph = CallGraph(module)
        # A tidy copy of each function, from which it is inlined or cloned.
        self._templates: dict[Function, Function] = {}
        self.layout = ByteLayout(module)

    def template(self, function: Function) -> Function:
        if function not in self._templates:
            for kind in _CUSTOM_RULES:
                if kind in function.metadata:
                    message = (
                        f"'!{kind}' on '{function.name}' is not supported; add a rule with a plugin"
                    )
                    raise report.error(message, report.in_source(function))
            self._on_visit(function)
            copy = self._templates[function] = clone_function(function, f"{function.name}.copy")
            copy_byval_parameters(copy)
            kept = (each for each in copy.attributes if each.name.startswith(_KEPT_ATTRIBUTES))
            copy.attributes, copy.return_attributes = AttributeSet(kept), NO_ATTRIBUTES
            copy.calling_convention, copy.section = "", None
            for argument in copy.arguments:
                argument.attributes = NO_ATTRIBUTES
            use_plain_routines(copy, self._runtime)
            lower(copy)
            _clean(copy, self.layout, rounds=1)
        return self._templates[function]

    def is_recursive(self, function: Function) -> bool:
        if function not in self._graph.callees:
            self._graph = CallGraph(self._module)
        return self._graph.is_recursive(function)


class Preparation:
    """The private copies for one goal. `functions` has the root first."""

    def __init__(self, preparer: Preparer, goal: Goal) -> None:
        self._preparer, self._goal, self._budget = preparer, goal, _BUDGET
        self._copies: dict[Function, Function] = {}
        # The targets that each indirect call has been compared with.
        self._resolved: dict[Instruction, list[Function]] = {}
        root = clone_function(preparer.template(goal.function), f"{goal.function.name}.root")
        for argument, parameter in zip(root.arguments, goal.parameters, strict=True):
            if parameter.function is not None:
                argument.replace_all_uses_with(parameter.function)
        # Each private copy, and the function that it is a copy of.
        self.functions = {root: goal.function}
        self.visited = {goal.function}
        self._pending = [root]
        rounds = 0
        while self._pending:
            while self._pending:
                self._flatten(self._pending.pop(), rounds <= _MOST_INLINED_RESOLUTIONS)
            self._resolve_indirect_calls()
            rounds += 1
        for call in self._resolved:
            if call.parent is not None and call.called_function is None:
                _trap_instead(call)
        for function in self.functions:
            lower_variable_lanes(function)
            if Fragments(function, preparer.layout).join():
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
            lower(function)
            _clean(function, self._preparer.layout)

    def _redirect_calls(self, function: Function, may_inline: bool) -> bool:
        """True if that brought in new code."""
        has_grown, preparer = False, self._preparer
        for call in reversed(ReturningBody(function).instructions):
            callee = self._definition(call) if call.opcode.is_call else None
            if callee is None:
                continue
            self.visited.add(callee)
            template = call.callee = preparer.template(callee)
            call.calling_convention = ""
            call.attributes = call.return_attributes = NO_ATTRIBUTES
            for index in range(len(call.arguments)):
                call.set_argument_attributes(index, NO_ATTRIBUTES)
            size = sum(len(block.instructions) for block in template.blocks)
            if (
                may_inline
                and size <= self._budget
                and not is_slow_path(callee)
                and not preparer.is_recursive(callee)
                and inline_call(call)
            ):
                self._budget -= size
                has_grown = True
                continue
            if callee not in self._copies:
                copy = self._copies[callee] = clone_function(template, f"{callee.name}.primal")
                self.functions[copy] = callee
                self._pending.append(copy)
            call.callee = self._copies[callee]
        return has_grown

    def _definition(self, call: Instruction) -> Function | None:
        """The body to differentiate for a call, if it has one."""
        while isinstance(call.callee, GlobalAlias) and call.callee.aliasee.type is call.callee.type:
            call.callee = call.callee.aliasee
        callee = call.called_function
        if callee is None or callee.is_declaration or callee in self.functions:
            return None
        if library_role(call) is not Role.UNKNOWN or why_opaque(callee):
            return None
        return callee

    def _resolve_indirect_calls(self) -> None:
        """Compare each function pointer with all that it can be, and call those directly."""
        calls = [
            c
            for f in self.functions
            for c in f.find("call", "invoke")
            if isinstance(c.callee, Instruction) or c.callee in f.arguments
        ]
        if not calls:
            return
        program = Program(self.functions, self._goal, self._preparer.layout)
        for body in program.bodies.values():
            check_types(body)
        points_to = PointsTo(program)
        # This also finds the pointers that come from the caller as bytes.
        TypeInference(program, points_to)
        for call in calls:
            if call not in program.roles:
                continue
            if points_to.is_opaque(call):
                self._resolved.pop(call, None)
                continue
            known = self._resolved.setdefault(call, [])
            for region in points_to.targets(call.callee):
                target = region.origin
                if isinstance(target, Function) and target not in known:
                    known.append(target)
                    if target.function_type is call.function_type:
                        _call_directly_if(call, target)
                        self._pending += [call.function] * (call.function not in self._pending)


def _call_directly_if(call: Instruction, target: Function) -> None:
    """Give `call` a direct counterpart, for when its pointer is `target`."""
    function, head = call.function, call.block
    if call.opcode == "invoke":
        after = split_predecessors(call.successors[0], [head])
    else:
        assert call.next is not None
        after = head.split_before(call.next)
    indirect = head.split_before(call)
    direct = function.add_block(after=head)
    head.terminator.erase()
    builder = Builder(head)
    builder.cond_br(builder.icmp("eq", call.callee, target), direct, indirect)
    direct_call = Builder(direct).insert(call.copy())
    direct_call.callee = target
    if call.opcode == "invoke":
        for phi in call.successors[1].phis:
            phi.add_incoming(phi.incoming_value(indirect), direct)
    else:
        Builder(direct).br(after)
    if call.is_used:
        phi = Builder(after.instructions[0]).phi(call.type)
        call.replace_all_uses_with(phi)
        phi.incoming = [(direct_call, direct), (call, indirect)]


def _trap_instead(call: Instruction) -> None:
    """For a call whose every possible target is called directly."""
    head = call.block
    head.split_before(call)
    head.terminator.erase()
    builder = Builder(head)
    builder.call(head.function.module.declare_function("llvm.trap", FunctionType(VOID, ())))
    builder.unreachable()
