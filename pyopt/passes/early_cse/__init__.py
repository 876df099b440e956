"""early-cse: reuse what a dominating instruction has already computed, loaded or stored.

    %a = add nsw i32 %x, %y                 %a = add i32 %x, %y
    store i32 %a, ptr %p            ==>     store i32 %a, ptr %p
    %b = add i32 %y, %x                     %r = mul i32 %a, %a
    %c = load i32, ptr %p
    %r = mul i32 %b, %c

This is dominator-based value numbering. One walk goes down the dominator tree with a scoped hash
table, which at each instruction holds exactly what the dominating instructions have computed. On
the way, each instruction is also simplified as instsimplify would do it.
"""

from __future__ import annotations

from collections.abc import Hashable

from pyopt.analysis.cfg import control_flow
from pyopt.analysis.dominators import dominator_tree
from pyopt.analysis.effects import call_effects, is_removable
from pyopt.ir import FALSE, TRUE, Block, Constant, Function, Instruction, Value
from pyopt.pass_api import report
from pyopt.pass_api.definition import function_pass
from pyopt.passes.early_cse.expressions import call_key, expression_key, try_to_reuse
from pyopt.passes.early_cse.memory import Memory
from pyopt.passes.early_cse.scopes import ScopedTable
from pyopt.passes.instsimplify import simplify


@function_pass("early-cse")
def early_cse(function: Function, *, memssa: bool = False) -> None:
    """Erase repeated computations and loads, forward stores to loads, and erase dead stores.

    `memssa` is accepted for opt's sake and changes nothing.
    """
    if function.is_declaration:
        return
    walk = _Walk(function)
    if len(function.blocks) == 1:
        walk.visit(function.entry)
    else:
        _walk_dominator_tree(function, walk)


def _walk_dominator_tree(function: Function, walk: _Walk) -> None:
    tree, predecessors = dominator_tree(function), control_flow(function).predecessors
    path: list[tuple[Block, int, int]] = []
    for block in tree.preorder:
        while path and path[-1][0] is not tree.parent[block]:
            _, entries, writes = path.pop()
            walk.table.rewind(entries)
            walk.memory.rewind(writes)
        path.append((block, walk.table.mark(), walk.memory.now))
        if len(predecessors[block]) == 1:
            walk.learn_condition(predecessors[block][0].terminator, block)
        else:
            walk.memory.forget_everything()
        walk.visit(block)


def _erase_or_simplify(instruction: Instruction) -> bool:
    """True if the instruction has gone."""
    if not instruction.is_used and is_removable(instruction):
        instruction.erase()
    elif (simpler := simplify(instruction)) is not None:
        instruction.replace_with(simpler)
        report.count("instructions simplified")
    else:
        return False
    return True


class _Walk:
    """What is known at the current point of the walk."""

    def __init__(self, function: Function) -> None:
        # Under an expression's key, its value. Under a branch's condition, which way it went.
        self.table = ScopedTable()
        self.memory = Memory(function, self.table)
        self._conditions: set[Value] = set()
        self._is_strict = "strictfp" in function.attributes

    def learn_condition(self, branch: Instruction, block: Block) -> None:
        """Note which way a branch went, on entering a block that only it leads to."""
        condition = branch.operand(0) if branch.opcode == "br" else None
        if condition is None or isinstance(condition, (Block, Constant)):
            return
        known = TRUE if branch.operand(1) is block else FALSE
        if isinstance(condition, Instruction) and condition.opcode == "icmp":
            self.table.set(expression_key(condition), known)
        if not condition.has_one_use:
            self._conditions.add(condition)
            self.table.set(condition, known)

    def visit(self, block: Block) -> None:
        memory, conditions = self.memory, self._conditions
        memory.keep_stores()
        # Only the current instruction, and stores before it, are ever erased.
        for instruction in block.instructions[:]:
            opcode = instruction.opcode
            if conditions and opcode != "phi" and not conditions.isdisjoint(instruction.operands):
                self._use_known_conditions(instruction)
            if opcode == "store":
                memory.store(instruction)
            elif opcode.is_call:
                self._call(instruction)
            elif opcode.is_terminator or opcode.is_pad:
                if opcode.writes_memory:
                    memory.step_over(instruction)
            elif _erase_or_simplify(instruction):
                continue
            elif opcode == "load":
                memory.load(instruction)
            elif opcode.reads_memory or opcode.writes_memory:
                memory.step_over(instruction)
            elif opcode != "phi" and opcode != "alloca" and not self._is_strict_float(instruction):
                self._look_up(instruction, expression_key(instruction))

    def _use_known_conditions(self, instruction: Instruction) -> None:
        for operand in self._conditions.intersection(instruction.operands):
            if (known := self.table.get(operand)) is not None:
                instruction.replace_operand(operand, known)

    def _is_strict_float(self, instruction: Instruction) -> bool:
        """In a `strictfp` function, the same operation may round differently the second time."""
        if not self._is_strict:
            return False
        return any(each.type.scalar.is_float for each in (instruction, *instruction.operands))

    def _call(self, call: Instruction) -> None:
        effects = call_effects(call)
        # Of the calls that write, only those of intrinsics can go or be simplified.
        if (not effects.writes or call.intrinsic) and _erase_or_simplify(call):
            return
        key = None if effects.writes or call.opcode != "call" else call_key(call)
        if key is not None and effects.reads:
            key = key, self.memory.version
        if key is None or not self._look_up(call, key):
            self.memory.call(call, effects)

    def _look_up(self, instruction: Instruction, key: Hashable) -> bool:
        """Replace an instruction by an earlier one with this key, or else record it."""
        earlier = self.table.get(key)
        if isinstance(earlier, Constant):
            instruction.replace_with(earlier)
        elif earlier is None or not try_to_reuse(earlier, instruction):
            self.table.set(key, instruction)
            return False
        report.count("expressions reused")
        return True
