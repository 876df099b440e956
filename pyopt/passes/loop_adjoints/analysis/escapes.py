"""Escape analysis: the local memory that only the differentiated code can see."""

from __future__ import annotations

from pyopt.passes.loop_adjoints.analysis.points_to import PointsTo
from pyopt.passes.loop_adjoints.analysis.regions import Region, RegionKind, reachable
from pyopt.passes.loop_adjoints.program import Program
from pyopt.passes.loop_adjoints.rules.library import Role, is_custom_allocation

# The analyses know all that these calls do with a pointer.
_TRANSPARENT = (Role.PRIVATE_COPY, Role.COPY, Role.FILL, Role.FREE, Role.INTEGER, Role.IDENTITY)


def confined_regions(program: Program, points_to: PointsTo) -> set[Region]:
    """The allocas and allocations that reach neither the caller nor any library."""
    opaque = (call for call, role in program.roles.items() if role not in _TRANSPARENT)
    values = [each for call in opaque for each in call.arguments if each.type.is_pointer]
    values += program.bodies[program.root].results
    escaping = set(reachable(r for each in values for r in points_to.all_targets(each)))
    return {
        region
        for region in points_to.all_regions
        if region.kind in (RegionKind.STACK, RegionKind.HEAP)
        and not (region.is_shared or region in escaping or is_custom_allocation(region.origin))
    }
