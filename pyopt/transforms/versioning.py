"""Call versioning: one copy of a call for each constant that one of its operands can be.

                                        %is.f = icmp eq ptr %target, @f
                                        br i1 %is.f, label %first, label %second
    %r = call i32 %target()     =>    first:     %1 = call i32 @f()
                                      second:    %2 = call i32 @g()
                                      join:      %r = phi i32 [ %1, %first ], [ %2, %second ]

The constants must be all that the operand can be, so the last one is not tested for.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.analysis.permissions import forbidding_attribute, spell_attribute
from pyopt.ir import TOKEN, Block, Builder, Constant, Instruction
from pyopt.transforms.splitting import keep_allocas_in_entry, split_after_call

# These describe the targets of an indirect call, or count how often the one call ran.
_STALE_METADATA = ("callees", "callee_type", "prof")


def why_not_versionable(call: Instruction) -> str | None:
    """Why a call may not be copied onto several paths."""
    if call.opcode == "callbr" or call.tail == "musttail":
        return f"it is a '{call.tail or call.opcode}'"
    if call.type is TOKEN or any(tag != "funclet" for tag, _ in call.details.bundles):
        return "it has an operand bundle or gives a token"
    for name in ("convergent", "noduplicate", "returns_twice"):
        if call.has_attribute(name):
            return f"it is '{name}'"
    if any(call.argument_has_attribute(i, "inalloca") for i in range(len(call.arguments))):
        return "it has an 'inalloca' argument"
    attribute = forbidding_attribute(call, "clone")
    return None if attribute is None else f"it has {spell_attribute(attribute)}"


def version_call(call: Instruction, index: int, constants: Sequence[Constant]) -> None:
    """Branch on operand `index` of a call or invoke, which is one of two or more `constants`."""
    selector, builder = call.operand(index), Builder(call)
    # An argument may be poison if the callee does not look at it, but a condition may not.
    if selector is not call.callee and not call.argument_has_attribute(index, "noundef"):
        selector = builder.freeze(selector)
    for kind in _STALE_METADATA:
        call.metadata.pop(kind, None)
    keep_allocas_in_entry(call)
    join = split_after_call(call)
    incoming: list[tuple[Instruction, Block]] = []
    for constant in constants[:-1]:
        matches, head = builder.icmp("eq", selector, constant), call.block
        rest = head.split_before(call)
        arm = call.function.add_block(after=head)
        head.terminator.erase()
        _builder_at_end(head, call).cond_br(matches, arm, rest)
        copy = _copy_into(arm, call, join)
        copy.set_operand(index, constant)
        incoming.append((copy, arm))
    call.set_operand(index, constants[-1])
    if call.is_used:
        merged = Builder(join.instructions[0]).phi(call.type)
        call.replace_all_uses_with(merged)
        merged.incoming = [*incoming, (call, call.block)]
        name, call.name = call.name, ""
        merged.name = name


def _copy_into(arm: Block, call: Instruction, join: Block) -> Instruction:
    builder = _builder_at_end(arm, call)
    copy = call.copy()
    copy.name = ""
    builder.insert(copy)
    connect_copy(builder, call, join)
    return copy


def connect_copy(builder: Builder, call: Instruction, join: Block) -> None:
    """Lead on from the builder's block, which ends in a copy of `call`, as the original does.

    A call gets a branch to `join`. An invoke has its edges, but its landing pad needs phi values.
    """
    if call.opcode == "invoke":
        for phi in call.successors[1].phis:
            phi.add_incoming(phi.incoming_value(call.block), builder.block)
    else:
        builder.br(join)


def _builder_at_end(block: Block, call: Instruction) -> Builder:
    builder = Builder(block)
    builder.debug_loc = call.debug_loc
    return builder
