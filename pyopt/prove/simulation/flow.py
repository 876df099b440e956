"""The loops of a snapshot, and which values are live where."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from pyopt.ir import MDString
from pyopt.prove.snapshot import Node, Snapshot


class Flow:
    """A loop is known by its header: a block that an edge goes back to in reverse post-order.

    Every cycle has such an edge, even in an irreducible graph, so the headers cut all cycles.
    Liveness covers the contents of `scalar_slots` too: each is live as a register would be.
    """

    def __init__(self, body: Snapshot, scalar_slots: set[Node]) -> None:
        self.body, self.scalar_slots = body, scalar_slots
        self.loops: dict[int, set[int]] = {}
        # For each block, the headers of the loops that it is in, from the outermost.
        self.nests: list[tuple[int, ...]] = [() for _ in body.blocks]
        for block in body.blocks:
            if latches := self._latches(block.index):
                self.loops[block.index] = self._loop(block.index, latches)
                for member in self.loops[block.index]:
                    self.nests[member] += (block.index,)
        # The loops that may not run for ever without effects.
        self.must_progress = {header for header in self.loops if self._is_marked(header)}

    def rank(self, block: int) -> tuple[int, ...]:
        """A key that sorts the blocks topologically, and a loop before all that follows it."""
        return (*self.nests[block], block)

    def loop_nodes(self, block: int) -> Iterator[Node]:
        """The nodes of the innermost loop around a block."""
        for index in sorted(self.loops[self.nests[block][-1]]) if self.nests[block] else ():
            yield from self.body.blocks[index].phis
            yield from self.body.blocks[index].nodes

    def live_at(self, index: int, position: int) -> set[Node]:
        """What is live just before the node at this position of a block, after its phis."""
        live = set(self._live_out[index])
        for node in reversed(self.body.blocks[index].nodes[position:]):
            live.discard(self._defined_by(node))
            live.update(self._used_by(node))
        return live

    def _latches(self, header: int) -> list[int]:
        return [each for each in self.body.blocks[header].predecessors if each >= header]

    def _loop(self, header: int, latches: list[int]) -> set[int]:
        members, pending = {header}, list(latches)
        while pending:
            index = pending.pop()
            if index > header and index not in members:
                members.add(index)
                pending += self.body.blocks[index].predecessors
        return members

    def _is_marked(self, header: int) -> bool:
        terminators = (self.body.blocks[latch].nodes[-1] for latch in self._latches(header))
        return all("llvm.loop.mustprogress" in loop_properties(each) for each in terminators)

    def _defined_by(self, node: Node) -> Node:
        if node.opcode == "store" and node.operands[1] in self.scalar_slots:
            assert isinstance(node.operands[1], Node)
            return node.operands[1]
        return node

    def _used_by(self, node: Node) -> list[Node]:
        operands = node.operands if self._defined_by(node) is node else node.operands[:1]
        if node.intrinsic.startswith("llvm.lifetime"):
            operands = [each for each in operands if each not in self.scalar_slots]
        return [each for each in operands if isinstance(each, Node)]

    @cached_property
    def _live_out(self) -> list[set[Node]]:
        blocks = self.body.blocks
        live_out: list[set[Node]] = [set() for _ in blocks]
        defined: list[set[Node]] = []
        # Values, each with a block at whose end it is live.
        pending: list[tuple[Node, int]] = []
        for block in blocks:
            defined.append(set(block.phis))
            exposed: set[Node] = set()
            for node in block.nodes:
                exposed.update(each for each in self._used_by(node) if each not in defined[-1])
                defined[-1].add(self._defined_by(node))
            pending += [(value, each) for value in exposed for each in block.predecessors]
            for phi in block.phis:
                pending += [(v, each) for each, v in phi.incoming.items() if isinstance(v, Node)]
        while pending:
            value, index = pending.pop()
            if value not in live_out[index]:
                live_out[index].add(value)
                if value not in defined[index]:
                    pending += [(value, each) for each in blocks[index].predecessors]
        return live_out


def loop_properties(terminator: Node) -> list[str]:
    """The names in its `!llvm.loop`, such as `llvm.loop.mustprogress`."""
    found = []
    for kind, properties in terminator.metadata:
        for each in properties if kind == "llvm.loop" else ():
            if isinstance(each, tuple):
                found += [item.text for item in each[:1] if isinstance(item, MDString)]
    return found
