"""Allocas, loads, stores and the memory intrinsics."""

from __future__ import annotations

from collections.abc import Iterator

import z3

from pyopt.diagnostics import shorten
from pyopt.ir import I8, GlobalVariable, IntType, StructType, Type, Undef
from pyopt.prove.bounded.contract import Contract
from pyopt.prove.bounded.environment import Environment
from pyopt.prove.bounded.footprint import TAGS, Footprint, MemoryAccess
from pyopt.prove.bounded.memory import Copy, Entry, Fill, Memory, Scalar, Write
from pyopt.prove.provenance import Provenance
from pyopt.prove.semantics import calls, operations, pointers, promises
from pyopt.prove.semantics.attributes import AccessKind
from pyopt.prove.semantics.machine import Machine
from pyopt.prove.semantics.objects import (
    FIRST_CONSTANT,
    FIRST_ESCAPING,
    FIRST_HEAP,
    FIRST_PRIVATE,
    address_of,
    block_of,
    is_local,
)
from pyopt.prove.snapshot import Node, Operand, Snapshot
from pyopt.prove.terms import (
    NO,
    YES,
    Lane,
    Lanes,
    Term,
    all_of,
    any_of,
    both,
    choose,
    choose_lane,
    decide,
    either,
    known_value,
    negate,
    number,
    poisoned,
    resize,
    scalars,
)
from pyopt.prove.verdict import NotModelled

_MAX_ALLOCAS = 500
# So many bytes are taken to fit any stack.
_SMALL_ALLOCA = 1024
_PACKED = "whether poison stays in its lane of a packed vector is not specified"


def _has_loose_bytes(value: Operand) -> bool:
    """Whether the value does nothing to tie what one of its bytes may be to the others."""
    if isinstance(value, Node):
        return value.opcode in ("argument", "load")
    return isinstance(value, Undef)


class Accesses:
    """Runs the memory instructions of one side, and notes when they are undefined."""

    def __init__(
        self, machine: Machine, environment: Environment, provenance: Provenance, other: Snapshot
    ) -> None:
        self._machine, self._provenance = machine, provenance
        self.contract, self.footprint = (
            Contract(machine, provenance, other),
            Footprint(machine, other),
        )
        self.memory = Memory(machine, environment)
        # The bit of the current run of a block, and the bits of all that are sure to precede it.
        self.visit = self.visits = 0
        # The size and alignment of each alloca that escapes. The n-th is one block on both sides.
        self.escaping: list[tuple[Term, int]] = []
        # The block of each lifetime marker on such an alloca, whether it starts, and its guard.
        self.lifetime_markers: list[tuple[int, bool, Term]] = []
        # Whether `memcpy`, `memcmp` or the like has read memory.
        self.has_read_bytes = False
        self._aligns: dict[int, int] = {}
        self._initializers: dict[GlobalVariable, list[Entry]] = {}
        # The most bytes that one stored value has which depend on undef together.
        self.widest_varying = 1

    def allocate(self, node: Node, operands: list[Lanes]) -> Lanes:
        machine, type, world = self._machine, node.details.source_type, self._machine.world
        assert type is not None
        pointers.require_plain(machine, node.type)
        if node.details.flags or len(machine.local_sizes) == _MAX_ALLOCAS:
            raise NotModelled("this 'alloca' is not modelled")
        stride, width = pointers.size_of(machine, type), world.objects.width
        count = operands[0] if operands else [Lane(number(1, width))]
        machine.risk(
            "the size of an alloca may be undef or poison", decide(machine.is_ill_defined(count))
        )
        bits = machine.choices.pin(count)[0].bits
        known = known_value(bits)
        if stride * (1 if known is None else known) >> width - 2:
            raise NotModelled("an object is too large for its address space")
        if known is None:
            is_large = z3.UGT(resize(bits, bits.size() + 16), _SMALL_ALLOCA // max(stride, 1))
            machine.approximate("an alloca of variable size may not fit the stack", is_large)
        size = z3.simplify(resize(bits, width) * stride)
        align = node.details.align or world.layout.preferred_align(type)
        if not self._provenance.is_private(node):
            block = FIRST_ESCAPING + len(self.escaping)
            self.escaping.append((size, align))
        else:
            # The source has the even blocks, and the target the odd ones.
            first = FIRST_PRIVATE if machine.side == "source" else FIRST_PRIVATE + 1
            block = first + 2 * len(machine.local_sizes)
        start = world.objects.place(block, size, align)
        machine.local_sizes[block], self._aligns[block] = size, align
        machine.local_lives[block] = NO if node in self._provenance.born_dead else YES
        self.initialize(start, size)
        return [Lane(start)]

    def mark_lifetime(self, call: Node, operands: list[Lanes]) -> None:
        machine, (start, poison) = self._machine, operands[-1][0]
        block = known_value(block_of(start))
        if block not in machine.local_sizes:
            raise NotModelled("a lifetime marker is not on an alloca")
        machine.risk("a lifetime marker is on poison", poison)
        size = machine.local_sizes[block]
        stated = known_value(operands[0][0].bits) if len(operands) > 1 else known_value(size)
        offset = known_value(address_of(start) - machine.world.objects.base(block_of(start)))
        if offset != 0 or stated not in (known_value(size), (1 << 64) - 1):
            raise NotModelled("a lifetime marker is on a part of an alloca")
        starts = call.intrinsic == "llvm.lifetime.start"
        life = choose(machine.reach, YES if starts else NO, machine.local_lives[block])
        machine.local_lives[block] = life
        if block < FIRST_PRIVATE:
            self.lifetime_markers.append((block, starts, machine.reach))
        if starts:
            self.initialize(start, size)

    def load(self, node: Node, address: Lanes) -> Lanes:
        machine, type = self._machine, node.type
        start = self._check("read", node, node.operands[0], address, self._size(type), type)
        lanes = self.read(node.operands[0], start, type)
        return promises.apply_promises(machine, promises.result_promises(node), lanes, type)

    def read(self, operand: Operand, start: Term, type: Type) -> Lanes:
        """What memory holds at a pointer that is derived from the operand and has been checked."""
        if packed := self._packed(type):
            whole = self.read(operand, start, packed)
            self._machine.give_up(poisoned(whole), _PACKED)
            return operations.reinterpret(self._machine, whole, type)
        block, base = block_of(start), address_of(start)
        history = self._history(operand, block)
        lanes = [
            self.memory.read(block, z3.simplify(base + offset), scalar, history, self.visits)
            for offset, scalar in self._places(type)
        ]
        return self._machine.choices.renew(lanes)

    def check_bytes(self, call: Node, position: int, address: Lanes, size: Term) -> Term:
        """The pointer through which a callee reads, after noting when that is undefined."""
        self.has_read_bytes = True
        return self._check("read", call, call.operands[position], address, size, I8)

    def initialize(self, start: Term, size: Term, byte: Lane | None = None) -> None:
        """Fill a new object with a byte, or else with undef."""
        self._write(start, size, Fill(byte or operations.constant(self._machine, Undef(I8))[0]))

    def store(self, node: Node, value: Lanes, address: Lanes) -> None:
        type = node.operands[0].type
        start = self._check("write", node, node.operands[1], address, self._size(type), type)
        if packed := self._packed(type):
            self._machine.give_up(poisoned(value), _PACKED)
            value, type = operations.reinterpret(self._machine, value, packed), packed
        if not _has_loose_bytes(node.operands[0]) and self._machine.choices.varies(value):
            size = self._machine.world.layout.store_size(type)
            self.widest_varying = max(self.widest_varying, size)
        self.memory.history += self._writes(start, value, type, self._machine.reach, self.visit)

    def fill_or_copy(self, call: Node, operands: list[Lanes]) -> None:
        """`llvm.memset`, `llvm.memcpy` or `llvm.memmove`."""
        machine, width = self._machine, self._machine.world.objects.width
        if known_value(operands[3][0].bits) != 0:
            raise NotModelled("volatile accesses are not modelled")
        length = machine.require_defined(operands[2])[0].bits
        if length.size() > width:
            machine.undefined_if(z3.UGE(length, 1 << width), "has too great a length")
        size = z3.simplify(resize(length, width))
        with machine.only_if(decide(size != 0)):
            start = self._check("write", call, call.operands[0], operands[0], size, I8)
            is_fill = "memset" in call.intrinsic
            content = (
                self._fill(operands[1]) if is_fill else self._copy(call, operands, start, size)
            )
        self._write(start, size, content)

    def _copy(self, call: Node, operands: list[Lanes], start: Term, size: Term) -> Copy:
        origin = self.check_bytes(call, 1, operands[1], size)
        block, address = block_of(origin), address_of(origin)
        if "memcpy" in call.intrinsic:
            gap = address_of(start) - address
            is_near = either(z3.ULT(gap, size), z3.ULT(-gap, size))
            overlaps = both(block == block_of(start), gap != 0, is_near)
            self._machine.undefined_if(overlaps, "copies between bytes that overlap")
        return Copy(block, address, self._history(call.operands[1], block))

    def _fill(self, byte: Lanes) -> Fill:
        machine = self._machine
        if not machine.choices.varies(byte):
            return Fill(byte[0])
        # LangRef does not say whether `memset` resolves undef once or writes it to each byte.
        (once,) = machine.choices.renew(byte, "frozen")
        return Fill(choose_lane(machine.leeway(), byte[0], once))

    def _check(
        self, kind: AccessKind, node: Node, operand: Operand, lanes: Lanes, size: Term, type: Type
    ) -> Term:
        """The pointer of an access, after noting when the access is undefined."""
        machine, objects = self._machine, self._machine.world.objects
        pointers.require_plain(machine, operand.type)
        start = machine.require_defined(lanes)[0].bits
        block, address = block_of(start), address_of(start)
        align = node.details.align or machine.world.layout.abi_align(type)
        is_inside = pointers.can_access(machine, start, size)
        machine.undefined_if(negate(is_inside), f"{kind}s outside any live object")
        machine.undefined_if(decide(address & align - 1 != 0), f"is not aligned to {align} bytes")
        if kind == "write":
            is_writable = either(is_local(block), objects.is_writable(block))
            machine.undefined_if(negate(is_writable), "writes to constant memory")
        if node.is_call and node.details.tail == "tail":
            machine.undefined_if(is_local(block), "is a tail call, and accesses an alloca")
            if calls.has_copied_arguments(machine.body):
                machine.risk("a tail call may access an argument that was passed by value")
        is_loose = any_of(block == each for each, own in self._aligns.items() if own < align)
        machine.risk("an access is more aligned than its alloca", decide(is_loose))
        self.contract.access(kind, self._provenance.roots(operand), block)
        tags = frozenset(each for each in node.metadata if each[0] in TAGS)
        for name, _ in node.metadata - tags:
            if name not in promises.NAMES or node.opcode != "load":
                machine.risk(f"the metadata '!{name}' is not modelled")
        when = machine.reach, machine.call_count
        self.footprint.add(MemoryAccess(kind, *when, block, address, size, tags))
        return start

    def _history(self, operand: Operand, block: Term) -> list[Entry]:
        """The writes so far, after the initializers of the constants that may be read."""
        machine, history, known = self._machine, [], []
        for root in self._provenance.roots(operand):
            if isinstance(root, GlobalVariable) and root.is_constant:
                start = machine.world.objects.pointer_to(root)
                if root not in self._initializers:
                    self._initializers[root] = self._initializer(root, start)
                history += self._initializers[root]
                if self._initializers[root] or root.is_declaration or root.is_interposable:
                    known.append(block_of(start))
        is_constant = z3.ULT(block - FIRST_CONSTANT, FIRST_HEAP - FIRST_CONSTANT)
        is_unknown = decide(all_of([is_constant, *(block != each for each in known)]))
        machine.approximate("the contents of a constant are not modelled", is_unknown)
        is_private = self._provenance.may_be_private(operand)
        return history + (self.memory.history if is_private else self.memory.shared())

    def _initializer(self, variable: GlobalVariable, start: Term) -> list[Entry]:
        if variable.initializer is None or not variable.has_final_initializer:
            return []
        try:
            lanes = operations.constant(self._machine, variable.initializer)
            writes = self._writes(start, lanes, variable.value_type, YES, 0)
        except NotModelled:
            return []
        if not self._has_padding(variable.value_type):
            return writes
        # LLVM emits and folds the padding of a constant as zeros, though LangRef calls it undef.
        machine, padding = self._machine, writes[0]
        assert isinstance(padding, Write) and isinstance(padding.content, Fill)
        byte = choose_lane(machine.leeway(), padding.content.byte, Lane(number(0, 8)))
        return [padding._replace(content=Fill(byte)), *writes[1:]]

    def _has_padding(self, type: Type) -> bool:
        layout = self._machine.world.layout
        return sum(map(layout.store_size, scalars(type))) != layout.store_size(type)

    def _writes(
        self, start: Term, lanes: Lanes, type: Type, guard: Term, visit: int
    ) -> list[Entry]:
        block, base = block_of(start), address_of(start)
        writes: list[Write] = []
        is_private = self._machine.sees_private
        if self._has_padding(type):
            padding = Fill(operations.constant(self._machine, Undef(I8))[0])
            writes.append(Write(guard, visit, block, base, self._size(type), padding, is_private))
        for (offset, scalar), lane in zip(self._places(type), lanes, strict=True):
            content, address = self.memory.scalar(lane, scalar), z3.simplify(base + offset)
            writes.append(
                Write(guard, visit, block, address, self._size(scalar), content, is_private)
            )
        return [each.with_span() for each in writes]

    def _write(self, start: Term, size: Term, content: Scalar | Fill | Copy) -> None:
        machine, place = self._machine, (block_of(start), address_of(start), size)
        write = Write(machine.reach, self.visit, *place, content, machine.sees_private)
        self.memory.history.append(write.with_span())

    def _packed(self, type: Type) -> Type | None:
        """The integer as which a vector is stored, if its lanes are not whole bytes."""
        if not type.is_vector or pointers.has_whole_bytes(self._machine, type):
            return None
        self._machine.world.widths(type)
        if not type.scalar.is_integer:
            raise NotModelled(f"the layout of '{shorten(type)}' is not modelled")
        return IntType(self._machine.world.layout.size_in_bits(type))

    def _size(self, type: Type) -> Term:
        world = self._machine.world
        world.widths(type)
        if world.layout.store_size(type) >> world.objects.width - 1:
            raise NotModelled("an object is too large for its address space")
        return number(world.layout.store_size(type), world.objects.width)

    def _places(self, type: Type, start: int = 0) -> Iterator[tuple[int, Type]]:
        """The offset and type of each lane."""
        if not (type.is_aggregate or type.is_vector):
            if type.is_pointer:
                pointers.require_plain(self._machine, type)
            elif str(type) == "ppc_fp128":
                raise NotModelled("the layout of 'ppc_fp128' is not modelled")
            yield start, type
            return
        layout = self._machine.world.layout
        if type.is_vector and not pointers.has_whole_bytes(self._machine, type):
            raise NotModelled(f"the layout of '{shorten(type)}' is not modelled")
        for index in range(type.element_count):
            member = type.element_type(index)
            if isinstance(type, StructType):
                yield from self._places(member, start + layout.field_offsets(type)[index])
            else:
                yield from self._places(member, start + index * layout.alloc_size(member))
