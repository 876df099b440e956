"""One pass over a body that finds what some bindings would make constant. Nothing is edited.

Each fact carries a mask with one bit for each binding that it depends on, so that only the
bindings that gain something need be made.
"""

from __future__ import annotations

from collections.abc import Generator
from typing import NamedTuple

from pyopt.analysis.cfg import control_flow
from pyopt.analysis.dominators import dominator_tree
from pyopt.analysis.executable import target_for
from pyopt.ir import (
    Block,
    Constant,
    ConstantFloat,
    ConstantInt,
    Function,
    GlobalAlias,
    GlobalVariable,
    Instruction,
    StructType,
    Value,
)
from pyopt.ir.constant_memory import base_and_offset
from pyopt.ir.data_layout import data_layout
from pyopt.ir.fold import fold
from pyopt.ir.fold.aggregates import MOVES, move
from pyopt.passes.specialize.arrays import array_bytes
from pyopt.passes.specialize.constants import (
    MOST_FIELDS,
    Binding,
    Path,
    complete_parts,
    is_complete,
)
from pyopt.passes.specialize.legality import is_bindable, why_not_redirectable
from pyopt.passes.specialize.store_forwarding import spilled_values

DIRECT_CALL, ARRAY_SIZE = "makes a call direct", "fixes an array's size"
BRANCH, TABLE_INDEX = "decides a branch", "decides a table index"
_FIELD_MOVES = ("insertvalue", "extractvalue")


class Fact(NamedTuple):
    constant: Constant
    mask: int


# What is known of a value: all of it under the empty path, or else some of its fields.
Facts = dict[Path, Fact]


class Outcome:
    """What binding some parameters of a function would give."""

    def __init__(self) -> None:
        # For each kind of gain, the bindings that it needs.
        self.gains: dict[str, int] = {}
        self.result: Facts = {}
        # The bytes of the function's own arrays that get a fixed size, and the bindings that do it.
        self.array_bytes = self.array_mask = 0


class Question(NamedTuple):
    function: Function
    bindings: tuple[Binding, ...]


class Sweep:
    def __init__(self, question: Question, outcome: Outcome) -> None:
        self._function, self._bindings, self.outcome = *question, outcome
        # Constants may have undef or poison members, as the steps of an `insertvalue` chain do.
        self.known: dict[Value, Fact] = {}
        # What each reachable call of a definition passes.
        self.calls: dict[Instruction, Question] = {}
        self._fields: dict[Value, Facts] = {}
        self._spilled = question.function.cached(spilled_values)
        self._taken: dict[Block, Block] = {}
        self._reached: set[Block] = set()
        self._done: set[Block] = set()
        # The bindings that have decided a branch, and so which value a phi or the result has.
        self._control = 0

    def run(self) -> Generator[Question, Outcome, None]:
        """Yields a question about each callee, and is sent the answer."""
        function = self._function
        bound: dict[int, Facts] = {}
        for bit, (parameter, path, constant) in enumerate(self._bindings):
            bound.setdefault(parameter, {})[path] = Fact(constant, 1 << bit)
        for parameter, facts in bound.items():
            self._learn(function.arguments[parameter], facts)
        order = control_flow(function).reverse_postorder
        self._reached.update(function.cached(_entered_from_behind, flow_only=True))
        results = []
        for block in order:
            if block in self._reached:
                for instruction in block.instructions:
                    if instruction.opcode.is_call and not instruction.intrinsic:
                        yield from self._call(instruction)
                    elif not instruction.opcode.is_terminator:
                        self._compute(instruction)
                last = block.terminator
                if last.opcode == "ret" and last.operands:
                    results.append(self._facts(last.operand(0)))
                self._leave(block, last)
            self._done.add(block)
        self.outcome.result = self._merge(results)

    def _fact(self, value: Value) -> Fact | None:
        return Fact(value, 0) if isinstance(value, Constant) else self.known.get(value)

    def _facts(self, value: Value, split: bool = False) -> Facts:
        fact = self._fact(value)
        if fact is None:
            return self._fields.get(value, {})
        parts = complete_parts(fact.constant, split)
        return {path: Fact(part, fact.mask) for path, part in parts.items()}

    def _learn(self, value: Value, facts: Facts) -> None:
        if () in facts:
            self.known[value] = facts[()]
        elif facts:
            self._fields[value] = facts

    def _gain(self, kind: str, mask: int) -> None:
        if mask:
            self.outcome.gains[kind] = self.outcome.gains.get(kind, 0) | mask

    def _compute(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        if opcode == "phi":
            self._phi(instruction)
            return
        operands = instruction.operands
        if opcode == "store":
            return
        if opcode == "load" and instruction in self._spilled:
            self._learn(instruction, self._facts(self._spilled[instruction]))
        elif opcode == "alloca":
            if operands and operands[0] in self.known:
                self._fix_array(instruction, self.known[operands[0]])
        elif opcode == "select" and (condition := self._decided(operands[0])) is not None:
            self._gain(BRANCH, condition.mask)
            chosen = self._facts(operands[2 if condition.constant.is_zero else 1])
            self._learn(instruction, _depending(chosen, condition.mask))
        else:
            if opcode == "getelementptr":
                self._index(operands)
            if not self._fold(instruction, operands) and opcode in _FIELD_MOVES:
                self._move_fields(instruction)

    def _fix_array(self, alloca: Instruction, count: Fact) -> None:
        self._gain(ARRAY_SIZE, count.mask)
        self.outcome.array_bytes += array_bytes(alloca, count.constant) or 0
        self.outcome.array_mask |= count.mask

    def _fold(self, instruction: Instruction, operands: tuple[Value, ...]) -> bool:
        constants, mask = [], 0
        for operand in operands:
            if operand in self.known:
                operand, own = self.known[operand]
                mask |= own
            if not isinstance(operand, Constant):
                return False
            constants.append(operand)
        if instruction.opcode in MOVES:
            # Unlike `fold`, this carries the undef members that later steps overwrite.
            result = move(instruction.opcode, instruction.type, instruction.indices, constants)
        elif instruction.intrinsic == "llvm.is.constant":
            # It is true in a clone, but may be false in the body that is called if none is made.
            return False
        else:
            result = fold(instruction, constants) if all(map(is_complete, constants)) else None
        # The machine may pick another NaN than the folder does, and only some uses get ours.
        if result is None or (instruction.opcode.is_float and _is_nan(result)):
            return False
        self.known[instruction] = Fact(result, mask)
        return True

    def _move_fields(self, step: Instruction) -> None:
        path, depth = step.indices, len(step.indices)
        fields = self._facts(step.operand(0), split=True)
        if step.opcode == "extractvalue":
            inside = {at[depth:]: fact for at, fact in fields.items() if at[:depth] == path}
            for at, fact in fields.items():
                if len(at) < depth and path[: len(at)] == at:
                    inside = _member(fact, path[len(at) :])
            self._learn(step, inside)
            return
        fields = {at: f for at, f in fields.items() if at[:depth] != path[: len(at)]}
        type = step.type
        for index in path:
            if not isinstance(type, StructType) or type.element_count > MOST_FIELDS:
                break
            type = type.element_type(index)
        else:
            fields.update({path + at: f for at, f in self._facts(step.operand(1)).items()})
        self._learn(step, fields)

    def _index(self, operands: tuple[Value, ...]) -> None:
        mask = 0
        for index in operands[1:]:
            if index in self.known:
                mask |= self.known[index].mask
        table = self._fact(operands[0]) if mask else None
        if table is not None:
            base, _ = base_and_offset(table.constant, data_layout(self._function.module))
            if isinstance(base, GlobalVariable) and base.is_constant and base.has_final_initializer:
                self._gain(TABLE_INDEX, mask | table.mask)

    def _phi(self, phi: Instruction) -> None:
        inputs = []
        for value, source in phi.incoming:
            # Nothing is known yet of an edge that comes from further on.
            is_live = source not in self._done or (
                source in self._reached and self._taken.get(source, phi.block) is phi.block
            )
            if is_live and value is not phi:
                inputs.append(self._facts(value))
                if not inputs[-1]:
                    return
        self._learn(phi, self._merge(inputs))

    def _merge(self, inputs: list[Facts]) -> Facts:
        merged = _depending(inputs[0], self._control) if inputs else {}
        for facts in inputs[1:]:
            merged = {
                path: Fact(fact.constant, fact.mask | facts[path].mask)
                for path, fact in merged.items()
                if path in facts and facts[path].constant is fact.constant
            }
        return merged

    def _decided(self, condition: Value) -> Fact | None:
        fact = self._fact(condition)
        return fact if fact is not None and isinstance(fact.constant, ConstantInt) else None

    def _leave(self, block: Block, last: Instruction) -> None:
        successors = control_flow(self._function).successors[block]
        is_choice = last.opcode in ("br", "switch") and len(successors) > 1
        condition = self._decided(last.operand(0)) if is_choice else None
        if condition is None:
            self._reached.update(successors)
            return
        assert isinstance(condition.constant, ConstantInt)
        target = self._taken[block] = target_for(last, condition.constant)
        self._reached.add(target)
        self._control |= condition.mask
        self._gain(BRANCH, condition.mask)

    def _call(self, call: Instruction) -> Generator[Question, Outcome, None]:
        target = self._fact(call.callee)
        if target is None or not isinstance(target.constant, Function | GlobalAlias):
            return
        self._gain(DIRECT_CALL, target.mask)
        callee = target.constant
        if not isinstance(callee, Function) or callee.is_declaration:
            return
        bindings, masks = [], []
        if call.function_type is callee.function_type:
            for index, argument in enumerate(call.arguments[: len(callee.arguments)]):
                facts = self._facts(argument)
                if facts and is_bindable(call, callee, index):
                    for path, (constant, mask) in sorted(facts.items()):
                        bindings.append(Binding(index, path, constant))
                        masks.append(mask | target.mask)
        self.calls[call] = question = Question(callee, tuple(bindings))
        if why_not_redirectable(call, callee) or not (any(masks) or call.is_used):
            return
        answer = yield question
        for kind, needed in list(answer.gains.items()):
            self._gain(kind, _select(masks, needed))
        if call.has_attribute("returns_twice"):
            # Its second result comes from elsewhere.
            return
        result = {
            path: Fact(constant, target.mask | _select(masks, needed))
            for path, (constant, needed) in answer.result.items()
        }
        self._learn(call, result)


def _select(masks: list[int], needed: int) -> int:
    """Translate a callee's mask into the caller's."""
    joined = 0
    for bit, mask in enumerate(masks):
        if needed >> bit & 1:
            joined |= mask
    return joined


def _depending(facts: Facts, mask: int) -> Facts:
    return {path: Fact(fact.constant, fact.mask | mask) for path, fact in facts.items()}


def _member(fact: Fact, path: Path) -> Facts:
    member: Constant | None = fact.constant
    for index in path:
        member = member and member.element(index)
    return {(): Fact(member, fact.mask)} if member else {}


def _is_nan(constant: Constant) -> bool:
    """Vectors and wide formats count as NaNs, unseen."""
    if not constant.type.scalar.is_float:
        return False
    is_double = isinstance(constant, ConstantFloat) and constant.type.width <= 64
    return not is_double or constant.value != constant.value  # type: ignore[attr-defined]


def _entered_from_behind(function: Function) -> list[Block]:
    """The entry, and the blocks of irreducible loops that a later block may be first to reach."""
    flow = control_flow(function)
    position = {block: index for index, block in enumerate(flow.reverse_postorder)}
    backward = [
        (source, target)
        for source in flow.reverse_postorder
        for target in flow.successors[source]
        if position[target] <= position[source]
    ]
    side_doors = [
        to for source, to in backward if not dominator_tree(function).dominates(to, source)
    ]
    return [function.entry, *side_doors]
