"""The names that `pyopt.analysis` offers. Each is a promise to the authors of plugins."""

from pyopt.analysis.aliasing import AliasAnalysis, AliasResult, MemoryLocation
from pyopt.analysis.bit_values import KnownBits, known_bits
from pyopt.analysis.cfg import ControlFlow
from pyopt.analysis.conditions import constant_range
from pyopt.analysis.dataflow import DataflowResult, solve_backward, solve_forward
from pyopt.analysis.direct_calls import CallGraph
from pyopt.analysis.dominators import DominatorTree
from pyopt.analysis.effects import (
    CallEffects,
    call_effects,
    has_side_effects,
    is_speculatable,
    is_trivially_dead,
    may_read_memory,
    may_write_memory,
)
from pyopt.analysis.frontiers import dominance_frontiers, iterated_dominance_frontier
from pyopt.analysis.funclets import funclet_bundles
from pyopt.analysis.induction import InductionVariable, TripCount, induction_variables, trip_count
from pyopt.analysis.live_values import Liveness
from pyopt.analysis.mod_ref import (
    MemoryEffects,
    ModRef,
    argument_mod_ref,
    may_capture_argument,
    memory_effects,
)
from pyopt.analysis.must_execute import is_guaranteed_to_execute
from pyopt.analysis.natural_loops import Loop, LoopForest
from pyopt.analysis.objects import (
    is_identified_object,
    is_safe_to_load,
    may_escape,
    object_size,
    underlying_object,
    underlying_objects,
)
from pyopt.analysis.permissions import why_not_mergeable, why_not_movable
from pyopt.analysis.post_dominators import ControlDependence, PostDominatorTree
from pyopt.analysis.value_ranges import ConstantRange
from pyopt.analysis.views import (
    alias_analysis,
    call_graph,
    control_dependence,
    control_flow,
    dominator_tree,
    liveness,
    loops,
    post_dominator_tree,
)
from pyopt.ir.constant_memory import base_and_offset
from pyopt.ir.data_layout import DataLayout, data_layout
from pyopt.ir.stack import is_static_alloca

__all__ = [
    "AliasAnalysis",
    "AliasResult",
    "CallEffects",
    "CallGraph",
    "ConstantRange",
    "ControlDependence",
    "ControlFlow",
    "DataLayout",
    "DataflowResult",
    "DominatorTree",
    "InductionVariable",
    "KnownBits",
    "Liveness",
    "Loop",
    "LoopForest",
    "MemoryEffects",
    "MemoryLocation",
    "ModRef",
    "PostDominatorTree",
    "TripCount",
    "alias_analysis",
    "argument_mod_ref",
    "base_and_offset",
    "call_effects",
    "call_graph",
    "constant_range",
    "control_dependence",
    "control_flow",
    "data_layout",
    "dominance_frontiers",
    "dominator_tree",
    "funclet_bundles",
    "has_side_effects",
    "induction_variables",
    "is_guaranteed_to_execute",
    "is_identified_object",
    "is_safe_to_load",
    "is_speculatable",
    "is_static_alloca",
    "is_trivially_dead",
    "iterated_dominance_frontier",
    "known_bits",
    "liveness",
    "loops",
    "may_capture_argument",
    "may_escape",
    "may_read_memory",
    "may_write_memory",
    "memory_effects",
    "object_size",
    "post_dominator_tree",
    "solve_backward",
    "solve_forward",
    "trip_count",
    "underlying_object",
    "underlying_objects",
    "why_not_mergeable",
    "why_not_movable",
]
