"""Splitting blocks and edges, and joining blocks again.

    a:  br i1 %c, label %b, label %join              a:  br i1 %c, label %b, label %split
                                              ==>    split:
                                                         br label %join

Each `why_not_...` function gives None, or the reason for which its utility would raise `IRError`
without changing anything.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from pyopt.ir import TOKEN, Block, Builder, Function, Instruction, Poison, Value, intrinsics
from pyopt.ir.checks import expect
from pyopt.ir.stack import is_static_alloca
from pyopt.transforms.refusal import refuse

# These mean something only in the block that they are in.
_TIED_TO_BLOCK = intrinsics.having("starts block") | {"llvm.localescape"}
_HEART = "llvm.experimental.convergence.loop"


# Blocks


def why_not_split_block(before: Instruction) -> str | None:
    """Why no block can start at this instruction, and so no control flow can go before it."""
    if expect(before, Instruction, "the place of a split").opcode.leads_block:
        return f"a '{before.opcode}' must stay at the start of its block"
    previous = before.previous
    if previous is not None and previous.opcode == "bitcast":
        previous = previous.previous
    if previous is not None and _must_precede_return(previous):
        return "the call before it must be followed by its 'ret'"
    # Few modules declare such an intrinsic, and the others need no walk over the block.
    is_declared = any(map(before.function.module.get_function, _TIED_TO_BLOCK))
    for instruction in _from(before) if is_declared else [before]:
        if instruction.intrinsic in _TIED_TO_BLOCK:
            return f"'{instruction.intrinsic}' would leave its block"
    return None


def split_block(before: Instruction, name: str = "") -> Block:
    """Move an instruction and those after it to a new block, which the old one then goes to.

    Static allocas stay in the entry block. The time taken grows with the number of instructions
    moved, so split a long block from its end backwards.
    """
    refuse("split a block before", before, why_not_split_block(before))
    head = before.block
    tail = head.split_before(keep_allocas_in_entry(before), name)
    head.function.update_analyses()
    return tail


def keep_allocas_in_entry(start: Instruction) -> Instruction:
    """Move the static allocas from `start` on to the top. Gives the first other one from there.

    In any other block than the entry they would take more stack each time they ran.
    """
    block = start.block
    if block is not block.function.entry:
        return start
    rest = list(_from(start))
    for alloca in reversed(list(filter(is_static_alloca, rest))):
        alloca.insert_before(block.instructions[0])
    return next((each for each in rest if not is_static_alloca(each)), start)


def why_not_merge_block(block: Block) -> str | None:
    """Why a block cannot be appended to its predecessor."""
    sources = block.predecessors
    if len(sources) != 1 or sources[0] is block:
        return "it does not have exactly one other block as its predecessor"
    branch = sources[0].terminator
    if branch.opcode != "br" or len(branch.successors) != 1:
        return "its predecessor does not end in an unconditional branch"
    if block.has_address_taken:
        return "its address is taken"
    for instruction in block.instructions:
        if instruction.opcode == "call" and instruction.intrinsic in _TIED_TO_BLOCK:
            return f"'{instruction.intrinsic}' would leave its block"
    return None


def merge_block_into_predecessor(block: Block) -> Block:
    """Append a block to the only one that goes to it, and give that one."""
    refuse("merge", block, why_not_merge_block(block))
    (head,) = block.predecessors
    merge_blocks(head, block)
    return head


def merge_blocks(head: Block, block: Block) -> None:
    """As `merge_block_into_predecessor`, for a caller that has made sure that it is allowed."""
    for phi in block.phis:
        value = phi.operand(0)
        phi.replace_with(Poison(phi.type) if value is phi else value)
    head.terminator.erase()
    head.absorb(block)
    if block.is_used:
        block.replace_all_uses_with(head)
    block.erase()


def _from(start: Instruction) -> Iterator[Instruction]:
    instruction: Instruction | None = start
    while instruction is not None:
        yield instruction
        instruction = instruction.next


def _must_precede_return(call: Instruction) -> bool:
    return call.tail == "musttail" or call.intrinsic == "llvm.experimental.deoptimize"


# Edges


def why_not_split_predecessors(block: Block, predecessors: Iterable[Block]) -> str | None:
    """Why no new block can take the edges from `predecessors` to `block`."""
    sources = list(predecessors)
    if not sources:
        return "no predecessor is given"
    for source in sources:
        if block not in source.successors:
            return f"{source.label} does not go to {block.label}"
        opcode = source.terminator.opcode
        # Up to LLVM 14, a `callbr` jumps to the addresses among its arguments.
        if opcode == "indirectbr" or (opcode == "callbr" and block.has_address_taken):
            return f"{source.label} jumps to the address of {block.label}"
    pad = pad_of(block)
    if pad is not None and pad.opcode != "landingpad":
        return f"{block.label} starts with a '{pad.opcode}'"
    if pad is not None and pad.type is TOKEN:
        return f"the landing pad of {block.label} gives a token"
    # The heart of a loop, which says where its threads meet, must stay in the header.
    has_heart = len(sources) > 1 and any(each.intrinsic == _HEART for each in block.instructions)
    if has_heart and len({_is_back_edge(source, block) for source in sources}) > 1:
        return f"{block.label} calls '{_HEART}', and would no longer be its loop's header"
    return None


def split_predecessors(block: Block, predecessors: Iterable[Block], name: str = "") -> Block:
    """A new block through which all edges from `predecessors` go to `block`.

    If `block` is a landing pad, the new block becomes one, as does a second for any other edges.
    """
    sources = list(dict.fromkeys(predecessors))
    refuse("split the edges to", block, why_not_split_predecessors(block, sources))
    pad = pad_of(block)
    if pad is None:
        middle = _insert_between(sources, block, name)
    else:
        middle = _split_landing_pad(pad, sources, name)
    block.function.update_analyses()
    return middle


def split_after_call(call: Instruction) -> Block:
    """A new block that only the normal return of this call or invoke leads to."""
    if call.next is None:
        return split_predecessors(call.successors[0], [call.block])
    return call.block.split_before(call.next)


def why_not_split_edge(source: Block, target: Block) -> str | None:
    """Why no new block can go on the edge from `source` to `target`."""
    return why_not_split_predecessors(target, [source])


def split_edge(source: Block, target: Block, name: str = "") -> Block:
    """A new block on the edge from `source` to `target`. Parallel edges all go through it."""
    return split_predecessors(target, [source], name)


def split_critical_edges(function: Function) -> list[Block]:
    """Split each edge from a block with several successors to one with several predecessors.

    Edges that cannot be split are left, and so are those to landing pads. Gives the new blocks.
    """
    joins = {block for block in function.blocks if len(block.predecessors) > 1}
    made = []
    for source in function.blocks:
        targets = dict.fromkeys(source.successors)
        for target in targets if len(targets) > 1 else ():
            if target in joins and not pad_of(target) and not why_not_split_edge(source, target):
                name = source.name and target.name and f"{source.name}.{target.name}_crit_edge"
                made.append(_insert_between([source], target, name))
                made[-1].move_after(source)
    function.update_analyses()
    return made


def pad_of(block: Block) -> Instruction | None:
    """The exception pad that a block starts with, if any."""
    first = block.first_non_phi
    return first if first is not None and first.opcode.is_pad else None


def _insert_between(sources: list[Block], block: Block, name: str) -> Block:
    latches = [source for source in sources if _describes_loop(source, block)]
    middle = block.function.add_block(name, before=block)
    builder = Builder(middle)
    edges = [source for source in sources for _ in range(source.successors.count(block))]
    for phi in block.phis:
        moved = [(phi.incoming_value(source), source) for source in edges]
        for source in edges:
            phi.remove_incoming(source)
        phi.add_incoming(_joined(builder, moved, phi.name), middle)
    builder.debug_loc = sources[0].terminator.debug_loc
    branch = builder.br(block)
    for source in sources:
        source.terminator.replace_operand(block, middle)
    # A loop's hints go with its back edge. Latches that disagree leave the loop without any.
    loop_ids = {latch.terminator.metadata.pop("llvm.loop") for latch in latches}
    if len(loop_ids) == 1:
        branch.metadata["llvm.loop"] = loop_ids.pop()
    return middle


def _joined(builder: Builder, incoming: list[tuple[Value, Block]], name: str) -> Value:
    first = incoming[0][0]
    if all(value is first for value, _ in incoming):
        return first
    return builder.phi(first.type, incoming, name)


def _describes_loop(source: Block, target: Block) -> bool:
    """Whether `source` has a loop ID, and its only back edges are those to `target`."""
    if "llvm.loop" not in source.terminator.metadata:
        return False
    return {each for each in source.successors if _is_back_edge(source, each)} == {target}


def _is_back_edge(source: Block, target: Block) -> bool:
    # Imported here, since most runs that split a block never need it.
    from pyopt.analysis.tracking import tracker

    return tracker(source.function).dominator_tree.dominates(target, source)


def _split_landing_pad(pad: Instruction, sources: list[Block], name: str) -> Block:
    block, chosen = pad.block, set(sources)
    others = [each for each in block.predecessors if each not in chosen]
    copies: list[tuple[Value, Block]] = []
    for group in filter(None, (sources, others)):
        middle = _insert_between(group, block, name)
        copies.append((Builder(middle.terminator).insert(pad.copy()), middle))
    if pad.is_used:
        pad_name, pad.name = pad.name, ""
        pad.replace_all_uses_with(_joined(Builder(pad), copies, pad_name))
    pad.erase()
    return copies[0][1]
