"""Walks two bodies in lock step, and shows that each step keeps the target a refinement.

The claim is that both are in the same block, have had the same effects, and that each paired phi
and result of an effect is refined by its partner. Each block is shown to keep the claim if it held
on entry, so it holds after any number of blocks, and hence for any trip count.

Once a value of the target is shown to refine one of the source, the source is taken to use the
target's. That only narrows what the source may do, and makes the expressions of both the same
again, so that z3 sees just the neighbourhood of each change.
"""

from __future__ import annotations

from collections import defaultdict

from pyopt.ir import Module, Poison, Undef
from pyopt.ir.data_layout import data_layout
from pyopt.prove.lockstep.expressions import Expression, Expressions
from pyopt.prove.lockstep.pairing import (
    Mismatch,
    Pairing,
    may_trap,
    memory_use,
    needs_defined,
    promises_live_memory,
)
from pyopt.prove.lockstep.queries import Fact, Oracle, Question
from pyopt.prove.lockstep.reads import Reads
from pyopt.prove.semantics.operations import is_computation
from pyopt.prove.semantics.promises import Promises
from pyopt.prove.snapshot import BasicBlock, Node, Operand, Snapshot
from pyopt.prove.verdict import Deadline, NotModelled

_MAX_FACTS = 8
_MAX_DOMINATORS = 32


def proves_in_lock_step(
    module: Module, source: Snapshot, target: Snapshot, deadline: Deadline
) -> bool:
    try:
        pairing, bad_guesses = Pairing(source, target), set[Node]()
        # The rest of the time is for the bounded check, which is complete on simple functions.
        is_simple = not source.has_loops and all(map(_is_simple, source.nodes))
        solving = deadline.share(0.15 if is_simple else 0.5)
        while True:
            walk = _Walk(module, source, target, pairing, (deadline, solving))
            if not (wrong := walk.run(bad_guesses)):
                return True
            bad_guesses |= wrong
    except (Mismatch, NotModelled):
        return False


def _is_simple(node: Node) -> bool:
    return is_computation(node) or node.opcode in ("phi", "br", "switch", "ret", "unreachable")


class _Walk:
    def __init__(
        self,
        module: Module,
        source: Snapshot,
        target: Snapshot,
        pairing: Pairing,
        deadlines: tuple[Deadline, Deadline],
    ) -> None:
        self._source, self._target, self._pairing = source, target, pairing
        self._deadline, self._solving = deadlines
        self._oracle, self._values = Oracle(module, target), Expressions(target)
        # The source's computations that could have trapped: by block, and the blocks of each.
        self._traps: dict[int, list[Expression]] = defaultdict(list)
        self._trap_blocks: dict[Expression, dict[int, None]] = defaultdict(dict)
        # Those since the last effect. Each block ends with one, its terminator.
        self._recent_traps: set[Expression] = set()
        self._reads = Reads(target, self._values, data_layout(module))
        # Phis without a partner, and the value that is guessed to refine each.
        self._guesses: dict[Node, Operand] = {}

    def run(self, bad_guesses: set[Node]) -> set[Node]:
        """Returns the guesses that were wrong; the proof stands if there are none."""
        values, wrong = self._values, set()
        values.add_target(self._pairing.live)
        for old, new in self._pairing.partners.items():
            values.of[old] = values.of[new]
        for old_block, new_block in zip(self._source.blocks, self._target.blocks, strict=True):
            for phi in old_block.phis:
                if phi not in self._pairing.partners:
                    self._guess(phi, phi not in bad_guesses)
            self._block(old_block, new_block)
        # The edges come last: a phi's guess is made after its predecessors have been walked.
        for old_block in self._source.blocks:
            for successor in dict.fromkeys(old_block.successors):
                wrong |= self._edge(old_block, self._source.blocks[successor])
        return wrong

    def _guess(self, phi: Node, may_guess: bool) -> None:
        earlier = [
            v
            for b, v in phi.incoming.items()
            if b < phi.block and not isinstance(v, Undef | Poison)
        ]
        for guess in (self._pairing.stand_ins.get(phi), *earlier[:1]) if may_guess else ():
            if guess is not None and self._is_fixed_during(guess, phi):
                self._guesses[phi] = guess
                self._values.of[phi] = self._values.get(guess)
                return
        self._values.atom(phi, Promises())

    def _is_fixed_during(self, value: Operand, phi: Node) -> bool:
        """Whether the value that the phi gets on an edge is still the same after the edge."""
        if not isinstance(value, Node) or value.opcode == "argument":
            return True
        if value.block == phi.block:
            return value.opcode == "phi" and not value.details.flags and value in self._pairing.live
        return self._source.dominates(value.block, phi.block)

    def _edge(self, block: BasicBlock, successor: BasicBlock) -> set[Node]:
        wrong = set()
        for phi in successor.phis:
            self._deadline.check()
            new = self._pairing.partners.get(phi) or self._guesses.get(phi)
            if new is None:
                continue
            if isinstance(new, Node) and new.opcode == "phi" and new.block == successor.index:
                new = new.incoming[block.index]
            question = Question(self._values.get(phi.incoming[block.index]), self._values.get(new))
            if not self._holds(question, block.index, successor.index):
                if phi not in self._guesses:
                    raise Mismatch
                wrong.add(phi)
        return wrong

    def _block(self, old: BasicBlock, new: BasicBlock) -> None:
        self._reads.enter(old)
        ahead = iter(new.nodes)
        for node in old.nodes:
            self._deadline.check()
            partner = self._pairing.partners.get(node)
            if is_computation(node):
                self._computation(node)
            elif partner is None:
                self._dropped_effect(node)
            else:
                while (other := next(ahead)) is not partner:
                    if may_trap(other):
                        self._require_safe(other)
                self._effect(node, partner)

    def _computation(self, node: Node) -> None:
        values, stand_in = self._values, self._pairing.stand_ins.get(node)
        own = values.computation(node)
        is_own = own.value is node
        if own.has_choice and is_own:
            own = values.of[node] = values.same_choice(node, stand_in) or own
        if may_trap(node):
            self._traps[node.block].append(own)
            self._trap_blocks[own][node.block] = None
            self._recent_traps.add(own)
        is_targets = isinstance(own.value, Node) and own.value in self._pairing.live
        if stand_in is None or is_targets or not own.operands:
            return
        if isinstance(stand_in, Node) and not self._source.dominates(stand_in.block, node.block):
            return
        if self._holds(Question(own, values.get(stand_in), is_running=is_own), node.block):
            values.of[node] = values.get(stand_in)

    def _require_safe(self, node: Node) -> None:
        """The source must already be undefined wherever this computation of the target is."""
        expression = self._values.of[node]
        if promises_live_memory(node) and expression not in self._recent_traps:
            raise Mismatch
        blocks = reversed(self._trap_blocks[expression])
        if any(self._source.dominates(block, node.block) for block in blocks):
            return
        if not self._holds(Question(None, expression), node.block):
            raise Mismatch

    def _effect(self, old: Node, new: Node) -> None:
        values = self._values
        for position, operands in enumerate(zip(old.operands, new.operands, strict=True)):
            before, after = map(values.get, operands)
            if before is not after:
                strict = needs_defined(self._source, old, position)
                if not self._holds(Question(before, after, needs_defined=strict), old.block):
                    raise Mismatch
        self._reads.record(new)
        self._recent_traps.clear()

    def _dropped_effect(self, node: Node) -> None:
        is_read = node.opcode != "alloca" and memory_use(node) != "write"
        known = self._reads.value_of(node) if is_read else None
        self._values.of[node] = known or self._values.atom(node, Promises())

    def _holds(self, question: Question, block: int, successor: int | None = None) -> bool:
        if question.old is question.new:
            return True
        if self._solving.remaining <= 0:
            return False
        return self._oracle.proves(
            question, self._facts(block, successor), self._solving.share(0.5)
        )

    def _facts(self, index: int, successor: int | None) -> list[Fact]:
        """The nearest of the things that the source must have got past to be here."""
        blocks, facts = self._source.blocks, []
        for _ in range(_MAX_DOMINATORS):
            block, terminator = blocks[index], blocks[index].nodes[-1]
            if (
                successor is not None
                and terminator.opcode in ("br", "switch")
                and terminator.operands
            ):
                facts.append(Fact(self._values.get(terminator.operands[0]), (block, successor)))
            facts += map(Fact, reversed(self._traps[index][-_MAX_FACTS:]))
            if index == 0 or len(facts) >= _MAX_FACTS:
                break
            is_only_way = all(each == block.dominator for each in block.predecessors)
            index, successor = block.dominator, index if is_only_way else None
        return facts[:_MAX_FACTS]
