"""The two canonical forms of a loop.

A loop is in *simplified form* when it has a preheader, one back edge, and dedicated exits: blocks
outside that are reached only from inside. It is in *loop-closed SSA form* (LCSSA) when its values
reach the outside only through phis in its exits.

    loop:  %x = ...                         loop:  %x = ...
    exit:  ret i32 %x           ==>         exit:  %x.lcssa = phi i32 [ %x, %loop ]
                                                   ret i32 %x.lcssa
"""

from __future__ import annotations

from pyopt.analysis.natural_loops import Loop
from pyopt.analysis.tracking import current_loop, tracker
from pyopt.ir import Block, Instruction
from pyopt.transforms.refusal import refuse
from pyopt.transforms.splitting import split_predecessors, why_not_split_predecessors
from pyopt.transforms.ssa import SSAUpdater, why_not_in_phi


def why_not_simplify_loop(loop: Loop) -> str | None:
    """Why a loop cannot be put in simplified form."""
    loop = current_loop(loop)
    for sources in filter(None, (_entries_to_join(loop), _latches_to_join(loop))):
        if (reason := _why_not_split_header(loop, sources)) is not None:
            return reason
    for exit, sources in _shared_exits(loop).items():
        if (reason := why_not_split_predecessors(exit, sources)) is not None:
            return reason
    return None


def simplify_loop(loop: Loop) -> None:
    """Give a loop a preheader, one back edge and dedicated exits. Child loops are left alone."""
    refuse("simplify", loop, why_not_simplify_loop(loop))
    insert_preheader(loop)
    form_dedicated_exits(loop)
    if latches := _latches_to_join(current_loop(loop)):
        latch = split_predecessors(loop.header, latches, _named(loop.header, "backedge"))
        latch.move_after(latches[-1])


def insert_preheader(loop: Loop) -> Block:
    """The loop's preheader, which is made if there is none. Code can be hoisted to its end."""
    loop = current_loop(loop)
    entries = _entries_to_join(loop)
    if not entries:
        assert loop.preheader is not None
        return loop.preheader
    refuse("insert a preheader for", loop, _why_not_split_header(loop, entries))
    return split_predecessors(loop.header, entries, _named(loop.header, "preheader"))


def form_dedicated_exits(loop: Loop) -> list[Block]:
    """Give a loop a new exit in place of each that is also reached from outside. Gives the new."""
    shared = _shared_exits(current_loop(loop))
    for exit, sources in shared.items():
        refuse("form dedicated exits for", loop, why_not_split_predecessors(exit, sources))
    return [
        split_predecessors(exit, sources, _named(exit, "loopexit"))
        for exit, sources in shared.items()
    ]


def form_lcssa(loop: Loop) -> list[Instruction]:
    """Put a loop and those within it in loop-closed SSA form. Gives the new phis.

    Tokens, and allocas whose users need the alloca itself, are left as they are.
    """
    pending, phis = current_loop(loop).instructions, []
    analyses = tracker(loop.function)
    exit_edges: dict[Loop, list[tuple[Block, Block]]] = {}
    for value in pending:
        home = analyses.loops.loop_of(value)
        if home is None or why_not_in_phi(value) is not None:
            continue
        users = [user for user in value.instruction_users if _is_used_outside(value, user, home)]
        if not users:
            continue
        if home not in exit_edges:
            exit_edges[home] = home.exit_edges
        exits = {target for _, target in exit_edges[home]}
        updater = SSAUpdater(value.type, _named(value, "lcssa"), phi_blocks=exits)
        updater.add_available_value(value.block, value)
        for source, _ in exit_edges[home]:
            if analyses.dominator_tree.dominates(value, source):
                updater.add_available_value(source, value)
        updater.rewrite_uses(value, users)
        # A new phi may be in another loop, and used outside of that.
        pending += updater.inserted_phis
        phis += updater.inserted_phis
    return phis


def _is_used_outside(value: Instruction, user: Instruction, loop: Loop) -> bool:
    """A phi uses a value at the end of the block that the value comes from."""
    if user.opcode != "phi":
        return user not in loop
    return any(each is value and source not in loop for each, source in user.incoming)


def _entries_to_join(loop: Loop) -> list[Block]:
    preheader = loop.preheader
    if preheader is not None and preheader.terminator.opcode == "br":
        return []
    return [block for block in loop.header.predecessors if block not in loop]


def _latches_to_join(loop: Loop) -> list[Block]:
    latches = [block for block in loop.header.predecessors if block in loop]
    has_one_edge = len(latches) == 1 and latches[0].successors.count(loop.header) == 1
    return [] if has_one_edge else latches


def _shared_exits(loop: Loop) -> dict[Block, list[Block]]:
    """Each exit that is also reached from outside, with the blocks of the loop that go to it."""
    sources: dict[Block, list[Block]] = {}
    for source, exit in loop.exit_edges:
        sources.setdefault(exit, []).append(source)
    return {exit: each for exit, each in sources.items() if len(exit.predecessors) > len(each)}


def _why_not_split_header(loop: Loop, sources: list[Block]) -> str | None:
    if loop.header.first_insertion_point is not loop.header.first_non_phi:
        return "its header is an exception pad"
    return why_not_split_predecessors(loop.header, sources)


def _named(original: Block | Instruction, suffix: str) -> str:
    """The suffix is added only once, or a name would grow with each level of a nest."""
    if not original.name or f".{suffix}" in original.name:
        return original.name
    return f"{original.name}.{suffix}"
