"""The names that `pyopt.transforms` offers. Each is a promise to the authors of plugins."""

from pyopt.ir.clone import clone_function
from pyopt.transforms.calls import change_to_call, change_to_invoke
from pyopt.transforms.cfg import erase_unreachable_blocks, incoming_values, jump_to, redirect_edge
from pyopt.transforms.cloning import ValueMap, clone_blocks, why_not_clone_blocks
from pyopt.transforms.constructs import insert_counted_loop, insert_if_then, insert_if_then_else
from pyopt.transforms.dead_code import erase_dead_code
from pyopt.transforms.demotion import demote_to_stack, why_not_demote
from pyopt.transforms.globals import (
    add_global_string,
    append_to_compiler_used,
    append_to_global_ctors,
    append_to_global_dtors,
    append_to_used,
    declare_intrinsic,
)
from pyopt.transforms.inlining.legality import why_not_inlinable
from pyopt.transforms.inlining.splice import inline_call
from pyopt.transforms.linking import link_module, why_not_link
from pyopt.transforms.local import erase_if_dead, replace_instruction
from pyopt.transforms.loop_forms import (
    form_dedicated_exits,
    form_lcssa,
    insert_preheader,
    simplify_loop,
    why_not_simplify_loop,
)
from pyopt.transforms.merging import drop_conditional_metadata, merge_instructions
from pyopt.transforms.promises import drop_memory_promises
from pyopt.transforms.splitting import (
    merge_block_into_predecessor,
    split_block,
    split_critical_edges,
    split_edge,
    split_predecessors,
    why_not_merge_block,
    why_not_split_block,
    why_not_split_edge,
    why_not_split_predecessors,
)
from pyopt.transforms.ssa import SSAUpdater, repair_ssa
from pyopt.transforms.trip_counts import expand_backedge_taken_count

__all__ = [
    "SSAUpdater",
    "ValueMap",
    "add_global_string",
    "append_to_compiler_used",
    "append_to_global_ctors",
    "append_to_global_dtors",
    "append_to_used",
    "change_to_call",
    "change_to_invoke",
    "clone_blocks",
    "clone_function",
    "declare_intrinsic",
    "demote_to_stack",
    "drop_conditional_metadata",
    "drop_memory_promises",
    "erase_dead_code",
    "erase_if_dead",
    "erase_unreachable_blocks",
    "expand_backedge_taken_count",
    "form_dedicated_exits",
    "form_lcssa",
    "incoming_values",
    "inline_call",
    "insert_counted_loop",
    "insert_if_then",
    "insert_if_then_else",
    "insert_preheader",
    "jump_to",
    "link_module",
    "merge_block_into_predecessor",
    "merge_instructions",
    "redirect_edge",
    "repair_ssa",
    "replace_instruction",
    "simplify_loop",
    "split_block",
    "split_critical_edges",
    "split_edge",
    "split_predecessors",
    "why_not_clone_blocks",
    "why_not_demote",
    "why_not_inlinable",
    "why_not_link",
    "why_not_merge_block",
    "why_not_simplify_loop",
    "why_not_split_block",
    "why_not_split_edge",
    "why_not_split_predecessors",
]
