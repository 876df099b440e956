"""Checks the attributes that LLVM infers against a body, without running it.

An attribute such as `nounwind` or `memory(argmem: read)` makes some behaviour undefined. If no
instruction of the body could behave that way, the attribute changes nothing, and the prover can
take it off before it compares two functions.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from pyopt.ir import Attribute, AttributeSet, GlobalVariable
from pyopt.ir.details import attributes_at
from pyopt.prove.provenance import Provenance, Root, is_alloca
from pyopt.prove.semantics import attributes, calls, promises
from pyopt.prove.semantics.attributes import AccessKind, names
from pyopt.prove.semantics.operations import is_computation
from pyopt.prove.snapshot import Node, Operand, Snapshot

_KINDS: tuple[AccessKind, ...] = ("read", "write")
_PLAIN = ("phi", "alloca", "load", "store", "br", "switch", "ret", "unreachable")


def without_obeyed(body: Snapshot, other: Snapshot | None = None) -> Snapshot:
    """The function without the attributes that it plainly obeys, but for those that `other` has."""
    check, details = _Check(body, other), body.details
    shared = other.details if other else type(details)()
    kept = [
        each for each in details.attributes if each in {*shared.attributes} or not check.obeys(each)
    ]
    parameters = []
    for index, written in enumerate(details.parameter_attributes):
        alike = {*attributes_at(shared.parameter_attributes, index)}
        argument = body.arguments[index]
        parameters.append(
            AttributeSet(e for e in written if e in alike or not check.obeys_for(argument, e))
        )
    changed = details._replace(
        attributes=AttributeSet(kept), parameter_attributes=tuple(parameters)
    )
    return body.replacing(details=changed)


def allows(written: AttributeSet | list[Attribute], kind: AccessKind, root: Root) -> bool:
    """Whether a function's memory attributes allow an access through a pointer with this root."""
    if is_alloca(root) or (isinstance(root, GlobalVariable) and root.is_constant):
        return True
    if isinstance(root, Node):
        return attributes.may_access(written, kind, "argmem")
    # `errno` is never one of the module's own variables.
    is_own = isinstance(root, GlobalVariable) and not root.is_declaration
    return attributes.may_access(written, kind, "") and (
        is_own or attributes.may_access(written, kind, "errnomem")
    )


def may_capture(provenance: Provenance, argument: Node, written: AttributeSet) -> bool:
    """Whether the function may keep more of an argument than its attributes allow."""
    if "nocapture" not in written and "captures" not in written:
        return False
    anywhere, _, by_returning = str(written.get("captures")).partition("ret:")
    if argument in provenance.captured:
        return True
    if argument in provenance.compared and "address" not in anywhere.replace(",", " ").split():
        return True
    return argument in provenance.returned and by_returning.strip() != "address, provenance"


class _Check:
    def __init__(self, body: Snapshot, other: Snapshot | None) -> None:
        self._body = body
        self._must_progress = other is not None and "mustprogress" in other.details.attributes

    @cached_property
    def _provenance(self) -> Provenance:
        return Provenance(self._body)

    @cached_property
    def _effects(self) -> list[Node]:
        return [node for node in self._body.nodes if not is_computation(node)]

    @cached_property
    def _calls(self) -> list[Node]:
        return [node for node in self._effects if node.is_call]

    @cached_property
    def _is_plain(self) -> bool:
        """Whether there is nothing atomic or volatile, and no exception handling."""
        for node in self._effects:
            if node.is_call:
                if node.opcode != "call" or node.details.bundles:
                    return False
            elif node.opcode not in _PLAIN or (node.opcode != "phi" and node.details.flags):
                return False
        return True

    def obeys(self, attribute: Attribute) -> bool:
        name = attribute.name
        if attribute.is_string or name not in attributes.ON_FUNCTIONS or not self._is_plain:
            return False
        if name in ("nounwind", "nofree", "nosync"):
            return self._all_calls_have(name)
        if name == "norecurse":
            return self._all_calls_have("nocallback")
        if name in ("willreturn", "mustprogress"):
            return self._always_ends()
        if name == "noreturn":
            return all(node.opcode != "ret" for node in self._effects)
        return name in attributes.ABOUT_MEMORY and self._keeps_to([attribute])

    def obeys_for(self, argument: Node, attribute: Attribute) -> bool:
        name = attribute.name
        if attribute.is_string or name not in attributes.ON_ARGUMENTS or not self._is_plain:
            return False
        if name in ("captures", "nocapture"):
            return not may_capture(self._provenance, argument, AttributeSet([attribute]))
        if name == "nofree":
            return self._all_calls_have(name)
        if name not in attributes.ABOUT_MEMORY or argument in self._provenance.captured:
            return False
        return not any(
            attributes.forbids([attribute], kind) and argument in self._provenance.roots(pointer)
            for kind, pointer in self._accesses()
        )

    def _all_calls_have(self, name: str) -> bool:
        # A call to the function itself has the attribute that is in question.
        return all(
            name in names(calls.function_attributes(call))
            and not (call.callee and call.callee.name == self._body.name)
            for call in self._calls
        )

    def _always_ends(self) -> bool:
        if not self._all_calls_have("willreturn"):
            return False
        if not self._body.has_loops:
            return True
        # A function that must make progress may not loop for ever without effects.
        only_reads = self._keeps_to([Attribute("readonly")])
        return self._must_progress and only_reads and self._all_calls_have("nosync")

    def _keeps_to(self, written: list[Attribute]) -> bool:
        for call in self._calls:
            own = calls.function_attributes(call)
            for place in attributes.memory_places([*own, *written]) - {"argmem"}:
                for kind in _KINDS:
                    if attributes.may_access(own, kind, place) and not self._may(
                        written, kind, place
                    ):
                        return False
        for kind, pointer in self._accesses():
            if not all(allows(written, kind, root) for root in self._possible_roots(pointer)):
                return False
        return True

    def _may(self, written: list[Attribute], kind: AccessKind, place: str) -> bool:
        # What a callee reaches by itself may be an argument that has escaped.
        is_argument = place == "" and self._provenance.captured & {*self._body.arguments}
        if is_argument and not attributes.may_access(written, kind, "argmem"):
            return False
        return attributes.may_access(written, kind, place)

    def _possible_roots(self, pointer: Operand) -> list[Root]:
        roots = self._provenance.roots(pointer)
        if None in roots:
            roots += [each for each in self._body.arguments if each in self._provenance.escaping]
        return roots

    def _accesses(self) -> Iterator[tuple[AccessKind, Operand]]:
        """Each pointer that the function, or a callee that is given it, may read or write."""
        for node in self._effects:
            if node.opcode == "load":
                yield "read", node.operands[0]
            elif node.opcode == "store":
                yield "write", node.operands[1]
            elif node.intrinsic in (*calls.TRANSFERS, *calls.FILLS):
                yield "write", node.operands[0]
                if node.intrinsic in calls.TRANSFERS:
                    yield "read", node.operands[1]
            elif node.is_call:
                yield from _accesses_of_callee(node)


def _accesses_of_callee(call: Node) -> Iterator[tuple[AccessKind, Operand]]:
    own = calls.function_attributes(call)
    for index, argument in enumerate(call.arguments):
        if not argument.type.scalar.is_pointer:
            continue
        written = promises.argument_attributes(call, index)
        if names(written) & attributes.COPIED:
            yield "read", argument
        for kind in _KINDS:
            if attributes.may_access(own, kind, "argmem") and not attributes.forbids(written, kind):
                yield kind, argument
