"""check-bounds: traps on a load or store outside a known stack or global object.

    %a = alloca [10 x i32]                      %offset = sub i64 %p.address, %a.address
    %p = getelementptr i32, ptr %a, i64 %i      %outside = icmp ugt i64 %offset, 36
    store i32 0, ptr %p                 ==>     br i1 %outside, label %trap, label %trap.end

The offset is compared as an unsigned number, so one test catches both ends.
"""

from pyopt import Builder, analysis, function_pass, report, transforms
from pyopt.ir import TRUE, Instruction, IntType


@function_pass("check-bounds", optimization=False)
def check_bounds(function):
    """Trap before each load or store that falls outside the object that it points into."""
    # Going backwards, each split moves only the instructions up to the previous check.
    for access in reversed(function.find("load", "store")):
        if transforms.why_not_split_block(access):
            continue
        is_outside = build_test(access)
        if is_outside is not None:
            trap = transforms.insert_if_then(
                is_outside, access, "trap", unreachable=True, unlikely=True
            )
            trap.call(transforms.declare_intrinsic(function.module, "llvm.trap"))
            report.count("checks inserted")


def build_test(access):
    """An `i1` that says whether an access is out of bounds, or None if there is nothing to test."""
    pointer, size = analysis.MemoryLocation.of(access)
    target = analysis.underlying_object(pointer)
    room = analysis.object_size(target)
    if room is None or size is None or target.type is not pointer.type:
        return None
    layout = analysis.data_layout(access.function.module)
    base, offset = analysis.base_and_offset(pointer, layout)
    if base is target or size > room:
        return None if 0 <= offset <= room - size else TRUE
    # With `inbounds`, the very addresses that are to be caught would be poison.
    step = pointer
    while isinstance(step, Instruction) and step.opcode == "getelementptr":
        step.flags, step = (), step.pointer
    build, integer = Builder(access), IntType(layout.index_width(pointer.type.address_space))
    distance = build.sub(build.ptrtoint(pointer, integer), build.ptrtoint(target, integer))
    return build.icmp("ugt", distance, room - size, "outside")
