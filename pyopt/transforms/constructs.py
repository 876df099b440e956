"""Putting a condition or a counted loop in the middle of a block.

                                              %c = ...
    %c = ...                                  br i1 %c, label %then, label %then.end
    store i32 0, ptr %p        ==>          then:
                                              br label %then.end
                                            then.end:
                                              store i32 0, ptr %p

Each function gives builders for the new, empty blocks, with the debug location of the instruction
that they come before. `why_not_split_block` tells where they cannot be used.
"""

from __future__ import annotations

from pyopt.diagnostics import IRError, shorten
from pyopt.ir import I1, I32, Block, Builder, ConstantInt, Instruction, MDNode, Value
from pyopt.ir.checks import expect
from pyopt.transforms.splitting import split_block

# The weights that LLVM gives to a branch that is not expected to be taken.
_UNLIKELY = (1, (1 << 20) - 1)


def insert_if_then(
    condition: Value,
    before: Instruction,
    name: str = "then",
    *,
    unreachable: bool = False,
    unlikely: bool = False,
) -> Builder:
    """A block that runs ahead of `before` if `condition` holds.

    With `unreachable` it never goes on, as suits a block that traps.
    """
    _check_condition(condition)
    builder, tail = _open_gap(before, f"{name}.end")
    then = _add_arm(builder, name, tail, unreachable=unreachable)
    branch = builder.cond_br(condition, then.block, tail)
    if unlikely:
        weights = [ConstantInt(I32, weight) for weight in _UNLIKELY]
        branch.metadata["prof"] = MDNode(["branch_weights", *weights])
    tail.function.update_analyses()
    return then


def insert_if_then_else(
    condition: Value, before: Instruction, name: str = "if"
) -> tuple[Builder, Builder]:
    """Two blocks, of which `condition` chooses one to run ahead of `before`."""
    _check_condition(condition)
    builder, tail = _open_gap(before, f"{name}.end")
    then, otherwise = (_add_arm(builder, f"{name}.{arm}", tail) for arm in ("then", "else"))
    builder.cond_br(condition, then.block, otherwise.block)
    tail.function.update_analyses()
    return then, otherwise


def insert_counted_loop(
    count: Value, before: Instruction, name: str = "loop"
) -> tuple[Builder, Instruction]:
    """A loop whose body runs `count` times ahead of `before`, and the index that counts from 0.

    `count` is unsigned and may be 0. The loop is in simplified form.
    """
    if not expect(count, Value, "a loop's count").type.is_integer:
        raise IRError(f"a loop's count must be an integer, not '{shorten(count.type)}'")
    builder, tail = _open_gap(before, f"{name}.end")
    preheader, function = builder.block, tail.function
    header = function.add_block(name, before=tail)
    body = function.add_block(f"{name}.body", before=tail)
    builder.br(header)
    builder.move_to(header)
    index = builder.phi(count.type, name=f"{name}.index")
    builder.cond_br(builder.icmp("ult", index, count, f"{name}.more"), body, tail)
    builder.move_to(body)
    following = builder.add(index, ConstantInt(count.type, 1), f"{name}.next", flags="nuw")
    builder.br(header)
    index.incoming = [(ConstantInt(count.type, 0), preheader), (following, body)]
    function.update_analyses()
    return Builder(following), index


def _check_condition(condition: Value) -> None:
    if expect(condition, Value, "a condition").type is not I1:
        raise IRError(f"a condition must have type 'i1', not '{shorten(condition.type)}'")


def _open_gap(before: Instruction, name: str) -> tuple[Builder, Block]:
    """Split a block. Gives a builder for the end of its first half, and the second half."""
    head = before.block
    tail = split_block(before, name)
    head.terminator.erase()
    builder = Builder(head)
    builder.debug_loc = before.debug_loc
    return builder, tail


def _add_arm(head: Builder, name: str, tail: Block, *, unreachable: bool = False) -> Builder:
    builder = Builder(tail.function.add_block(name, before=tail))
    builder.debug_loc = head.debug_loc
    return Builder(builder.unreachable() if unreachable else builder.br(tail))
