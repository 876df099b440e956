"""Turns a variable-length array whose length is known into a fixed-size one.

%a = alloca i32, i64 7      =>      %a = alloca [7 x i32]
"""

from __future__ import annotations

from pyopt.analysis.cfg import control_flow
from pyopt.analysis.frames import FrameBudget
from pyopt.analysis.scc import nodes_in_cycles
from pyopt.ir import ArrayType, ConstantInt, Function, Instruction, Value, stack
from pyopt.ir.data_layout import data_layout
from pyopt.pass_api import report
from pyopt.transforms.local import replace_instruction


def array_bytes(alloca: Instruction, count: Value) -> int | None:
    """The size that an alloca would have with this count, if that is a fixed one."""
    layout = data_layout(alloca.function.module)
    if not isinstance(count, ConstantInt) or not layout.has_fixed_size(alloca.source_type):
        return None
    return count.value * layout.alloc_size(alloca.source_type)


def fix_arrays(function: Function, allocas: list[Instruction], frames: FrameBudget) -> None:
    """Fix those of `allocas` that have a constant count, and move them into the frame if it may."""
    sized = [each for each in allocas if each.operands and stack.allocated_bytes(each) is not None]
    sized = [each for each in sized if not each.flags and (stack.alloca_count(each) or 0) < 1 << 63]
    if not sized:
        return
    # Two executions of an alloca in a cycle may be live together.
    repeated = nodes_in_cycles(control_flow(function).successors)
    for old in reversed(sized):
        align = old.align or data_layout(function.module).preferred_align(old.source_type)
        array = ArrayType(old.source_type, stack.alloca_count(old) or 0)
        new = Instruction(
            "alloca", (), old.details._replace(source_type=array, align=align), old.type
        )
        size = stack.allocated_bytes(old) or 0
        if old.block in repeated or frames.why_no_room(function, size, is_variable=True):
            new.insert_before(old)
        else:
            frames.spend(function, size)
            new.insert_before(function.entry.instructions[0])
        replace_instruction(old, new)
    report.count("arrays given a fixed size", len(sized))
    if all(map(stack.is_static_alloca, function.find("alloca"))):
        _drop_stack_marks(function)


def _drop_stack_marks(function: Function) -> None:
    """With no dynamic alloca left, saving and restoring the stack pointer does nothing."""
    for save in function.find("call"):
        if save.parent is not None and save.intrinsic == "llvm.stacksave":
            restores = save.instruction_users
            if all(each.intrinsic == "llvm.stackrestore" for each in restores):
                for each in (*restores, save):
                    each.erase()
