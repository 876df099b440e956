"""The worklist driver, which applies peephole rules to a function until none applies.

Every reachable instruction starts on the worklist. A rewrite puts back whatever may now match: the
instructions that it made, the users of the value that changed, and the last user of an operand.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Mapping
from functools import partial

from pyopt.analysis.cfg import control_flow
from pyopt.analysis.effects import is_trivially_dead
from pyopt.diagnostics import IRError, shorten
from pyopt.ir import VOID, Block, Builder, Function, Instruction, Value
from pyopt.pass_api import report
from pyopt.pass_api.definition import option_names, takes_any_keyword
from pyopt.pass_api.peephole.patterns import Pattern, Patterns, Rule
from pyopt.pass_api.places import note_place
from pyopt.transforms.local import erase_if_dead

# How often one instruction, and what it is turned into, may be rewritten.
MOST_REWRITES = 1000
_LONGEST_WRAPPER = 32
_WIDE_PHI = 64


def rewrite(
    function: Function,
    patterns: Patterns,
    options: Mapping[str, object] | None = None,
    *,
    erase_dead: bool = False,
) -> None:
    """Apply rules until none applies.

    What a rewrite leaves unused is erased; with `erase_dead`, so is what was unused before.
    """
    _Driver(function, patterns, options or {}, erase_dead).run()


def _bind(rule: Rule, options: Mapping[str, object]) -> Rule:
    """The rule with those of the pass's options that it takes."""
    names, takes_any = option_names(rule), takes_any_keyword(rule)
    return partial(rule, **{k: v for k, v in options.items() if takes_any or k in names})


class _Driver:
    """The worklist of one run on one function."""

    def __init__(
        self,
        function: Function,
        patterns: Patterns,
        options: Mapping[str, object],
        erase_dead: bool,
    ) -> None:
        self.function, self.patterns, self.erase_dead = function, patterns, erase_dead
        self.bound = {p.rule: _bind(p.rule, options) for p in patterns.all} if options else {}
        blocks = function.blocks[:]
        # Unreachable code may use its own results, which no rule should have to expect.
        self.unreachable: set[Block] = set()
        if len(blocks) > 1:
            order = control_flow(function).reverse_postorder
            self.unreachable, blocks = set(blocks).difference(order), order
        self.queue = deque([each for block in blocks for each in block.instructions[:]])
        self.queued = set(self.queue)
        # For each rule that applies once, the instructions that it may still rewrite.
        self.unspent = {each: set(self.queue) for each in patterns.all if each.once}
        # A phi is looked at again only once all else has settled, and a wide one after the others.
        self.waiting_phis: list[Instruction] = []
        self.wide_phis: list[Instruction] = []
        # How many rewrites led to each instruction, and the rules that made the last few.
        self.history: dict[Instruction, tuple[int, tuple[str, ...]]] = {}

    def run(self) -> None:
        queue, queued, matching = self.queue, self.queued, self.patterns.matching
        while queue:
            instruction = queue.popleft()
            queued.discard(instruction)
            if instruction.parent is not None:
                if self.erase_dead and is_trivially_dead(instruction):
                    erase_if_dead([instruction])
                elif patterns := matching(instruction):
                    self._visit(instruction, patterns)
            if not queue:
                waiting = self.waiting_phis or self.wide_phis
                queue += waiting
                waiting.clear()

    def _visit(self, instruction: Instruction, patterns: list[Pattern]) -> None:
        try:
            self._try(instruction, patterns)
        except Exception as error:
            note_place(error, instruction.location)
            raise

    def _try(self, instruction: Instruction, patterns: list[Pattern]) -> None:
        function, block = self.function, instruction.block
        previous, following = instruction.previous, instruction.next
        operands = instruction.operands
        for pattern in patterns:
            if pattern.once and instruction not in self.unspent[pattern]:
                continue
            revision = function.revision
            result = self.bound.get(pattern.rule, pattern.rule)(instruction)
            if function.revision == revision and (result is None or result is instruction):
                continue
            if pattern.once:
                self.unspent[pattern].remove(instruction)
            is_new = isinstance(result, Instruction) and not result.is_used
            if result is not None and result is not instruction:
                self._replace(instruction, result, pattern, is_new)
            made = _between(block, previous, following)
            if result is None and instruction.parent is not None:
                # The rule built something and then gave up, or edited without saying so.
                erase_if_dead(each for each in made if each is not instruction)
                if instruction.parent is not None and instruction.operands == operands:
                    continue
            elif is_new and isinstance(result, Instruction) and result not in made:
                made.append(result)
            self._follow_up(instruction, pattern, made, operands)
            return

    def _replace(
        self, instruction: Instruction, result: object, pattern: Pattern, is_new: bool
    ) -> None:
        if not isinstance(result, Value):
            given = shorten(repr(result))
            raise IRError(f"the rule '{pattern.name}' must return an IR value or None, not {given}")
        if result.type is not instruction.type:
            raise IRError(
                f"the rule '{pattern.name}' cannot replace a value of type"
                f" '{shorten(instruction.type)}' by one of '{shorten(result.type)}'"
            )
        if instruction.parent is None:
            return
        if isinstance(result, Instruction) and result.parent is None:
            is_displaced = instruction.opcode == "phi" and result.opcode != "phi"
            anchor = instruction.block.first_insertion_point if is_displaced else None
            if anchor is None and instruction in result.operands:
                anchor = instruction.next
            Builder(anchor or instruction).insert(result)
        for user in instruction.instruction_users:
            self._enqueue(user)
        if is_new and (wrappers := _made_from(result, instruction)):
            for user in instruction.instruction_users:
                if user not in wrappers:
                    user.replace_operand(instruction, result)
            return
        name = instruction.name
        instruction.replace_with(result)
        if is_new and isinstance(result, Instruction) and result.type is not VOID:
            result.name = result.name or name

    def _follow_up(
        self,
        instruction: Instruction,
        pattern: Pattern,
        made: list[Instruction],
        operands: Iterable[Value],
    ) -> None:
        report.count(f"rewrites by {pattern.name}")
        count, names = self.history.get(instruction, (0, ()))
        history = count + 1, (*names[-7:], pattern.name)
        if count >= MOST_REWRITES:
            culprits = " and ".join(f"'{name}'" for name in sorted(set(history[1])))
            raise report.error(
                f"{culprits} still fired after {MOST_REWRITES} rewrites of one instruction"
                f" in function '{self.function.name}'",
                next((each for each in made if each.parent is not None), self.function),
                [report.note("a rule must return None once there is nothing left to improve")],
            )
        for user in instruction.instruction_users:
            self._enqueue(user)
        # New code goes first, so that a rule that feeds itself meets the cap at once.
        for each in reversed(made):
            self.history[each] = history
            self.queued.add(each)
            self.queue.appendleft(each)
        for operand in erase_if_dead(operands):
            if isinstance(operand, Instruction) and operand.has_one_use:
                self._enqueue(operand.instruction_users[0])

    def _enqueue(self, instruction: Instruction) -> None:
        if instruction not in self.queued and instruction.parent not in self.unreachable:
            self.queued.add(instruction)
            if instruction.opcode != "phi":
                self.queue.append(instruction)
            elif len(instruction.operands) < _WIDE_PHI:
                self.waiting_phis.append(instruction)
            else:
                self.wide_phis.append(instruction)


def _made_from(result: Value, original: Instruction) -> set[Value]:
    """The instructions of a replacement that uses `original`, such as a `freeze` of it."""
    if not isinstance(result, Instruction) or result.parent is not original.parent:
        return set()
    parts: set[Value] = set()
    current = original.next
    while current is not None and len(parts) < _LONGEST_WRAPPER:
        parts.add(current)
        if current is result:
            return parts if any(user in parts for user in original.users) else set()
        current = current.next
    return set()


def _between(
    block: Block, previous: Instruction | None, following: Instruction | None
) -> list[Instruction]:
    """What now stands between two former neighbours, as far as they are still there."""
    if previous is None or previous.parent is block:
        current = block.instructions.first if previous is None else previous.next
        is_bounded = following is None or following.parent is block
        found: list[Instruction] = []
        while current is not None and current is not following and (is_bounded or not found):
            found.append(current)
            current = current.next
        return found
    is_there = following is not None and following.parent is not None
    return [following.previous] if following and is_there and following.previous else []
