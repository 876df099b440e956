"""set-spec-constants: bakes values into natively lowered IR, as a driver does at run time.

%0 = call i32 @_Z20__spirv_SpecConstantii(i32 0, i32 42)
%size = mul i32 %0, 2                                       with <0=8>:
%array = alloca float, i32 %size                            %array = alloca float, i32 16
"""

from __future__ import annotations

from pyopt.diagnostics import Location, PyoptError, did_you_mean, shorten
from pyopt.ir import I1, I8, Constant, ConstantAggregate, Function, Instruction, Module, Value
from pyopt.ir.fold import fold
from pyopt.ir.stack import alloca_count
from pyopt.pass_api import report
from pyopt.pass_api.definition import module_pass
from pyopt.passes.spec_constants import spirv
from pyopt.passes.spec_constants.calls import calls_to, declarations, erase_call, erase_if_unused
from pyopt.passes.spec_constants.getters import getter_declarations
from pyopt.passes.spec_constants.literals import parse_literal
from pyopt.passes.spec_constants.matching import spell
from pyopt.passes.spec_constants.records import Records, runtime_layout

_MOST_LISTED = 100


@module_pass("set-spec-constants", optimization=False)
def set_spec_constants(module: Module, /, *, keep_unset: bool = False, **values: str) -> None:
    """Give spec constants their values, by id or symbol; the rest take their defaults."""
    functions = declarations(module, (spirv.SCALAR, spirv.COMPOSITE))
    calls = [call for function in functions for call in calls_to(function)]
    constants = _Constants(module, calls)
    known = constants.choose(values)
    if not keep_unset:
        known = constants.defaults | known
    constants.warn_of_getters()
    report.count("spec constant reads given a value", len(known))
    readers = dict.fromkeys(call.function for call in known)
    _bake(known, [call for call in calls if spirv.is_composite(call)])
    if arrays := {function: found for function in readers if (found := _unsized(function))}:
        from pyopt.passes.spec_constants.sizes import settle_sizes

        settle_sizes(module, arrays)
    erase_if_unused(functions)


def _unsized(function: Function) -> list[Instruction]:
    return [each for each in function.find("alloca") if alloca_count(each) is None]


class _Constants:
    """The scalars that a module reads, by id, and the symbols that they belong to."""

    def __init__(self, module: Module, calls: list[Instruction]) -> None:
        self._module = module
        self.defaults: dict[Instruction, Constant] = {}
        self._reads: dict[int, list[Instruction]] = {}
        for call in calls:
            if scalar := spirv.read_scalar(call):
                self._reads.setdefault(scalar[0], []).append(call)
                self.defaults[call] = scalar[1]
        entries = Records(module, runtime_layout(module)).entries
        self._ids = {entry.symbol: entry.ids for entry in entries}
        self._symbols = {id: symbol for symbol, ids in self._ids.items() for id in ids}

    def choose(self, values: dict[str, str]) -> dict[Instruction, Constant]:
        chosen: dict[Instruction, Constant] = {}
        for key, text in values.items():
            id = self._resolve(key)
            is_bool = _is_bool(self._reads[id])
            for call in self._reads[id]:
                value = parse_literal(text, call.type, is_bool)
                if value is None:
                    type = "bool" if is_bool else shorten(call.type)
                    what = f"spec constant '{shorten(key)}', of type '{type}'"
                    raise self._error(f"the value '{shorten(text)}' does not fit {what}", call)
                if chosen.setdefault(call, value) is not value:
                    raise self._error(f"spec constant {id} is given two values", call)
        return chosen

    def warn_of_getters(self) -> None:
        if (call := self._getter_call()) is not None:
            report.warning("this spec constant gets no value: run lower-spec-constants first", call)

    def _getter_call(self) -> Instruction | None:
        calls = (call for f in getter_declarations(self._module) for call in calls_to(f))
        return next(calls, None)

    def _resolve(self, key: str) -> int:
        if key.isascii() and key.isdecimal() and len(key) < 20 and int(key) in self._reads:
            return int(key)
        ids, name = self._ids.get(key), shorten(key)
        if ids is None:
            raise self._error(f"unknown spec constant '{name}'{did_you_mean(key, self._ids)}")
        if not any(id in self._reads for id in ids):
            raise self._error(f"no native call in this module reads spec constant '{name}'")
        if len(ids) > 1:
            raise self._error(f"spec constant '{name}' is a composite; set its members by id")
        return ids[0]

    def _error(self, message: str, call: Instruction | None = None) -> PyoptError:
        lines = [self._describe(id) for id in sorted(self._reads)[:_MOST_LISTED]]
        if len(self._reads) > _MOST_LISTED:
            lines.append(f"and {len(self._reads) - _MOST_LISTED} more: see print<spec-constants>")
        if self._getter_call() is not None:
            lines.append("some constants are not lowered yet: run lower-spec-constants first")
        elif not lines:
            lines.append("the module has no natively lowered constants")
        return report.error(message, call or Location(self._module.name), map(report.note, lines))

    def _describe(self, id: int) -> str:
        default, symbol = shorten(spell(self.defaults[self._reads[id][0]])), self._symbols.get(id)
        if symbol is None:
            return f"known: id {id}, default {default}"
        relation = "in" if len(self._ids[symbol]) > 1 else "or"
        return f"known: id {id} {relation} '{shorten(symbol, 200)}', default {default}"


def _is_bool(reads: list[Instruction]) -> bool:
    """A bool is lowered as an `i8` of which only the lowest bit is used."""
    users = [user for call in reads for user in call.instruction_users]
    is_truncated = all(user.opcode == "trunc" and user.type is I1 for user in users)
    return bool(users) and is_truncated and all(call.type is I8 for call in reads)


def _bake(known: dict[Instruction, Constant], composites: list[Instruction]) -> None:
    """Replace the calls, and all that follows from them alone."""
    for call in composites:
        if all(isinstance(member, Constant) for member in call.arguments):
            known[call] = ConstantAggregate(call.type, call.arguments)
    order = list(known)
    awaited: dict[Instruction, int] = {}
    for instruction in order:
        for user in instruction.instruction_users:
            if user not in awaited:
                inputs = user.arguments if user.opcode.is_call else user.operands
                awaited[user] = len({each for each in inputs if not isinstance(each, Constant)})
            awaited[user] -= 1
            if awaited[user] == 0 and user not in known and (value := _evaluate(user, known)):
                known[user] = value
                order.append(user)
    # Users go first, so that a wide composite is not rewritten once for each member.
    for instruction in reversed(order):
        instruction.replace_all_uses_with(known[instruction])
        erase_call(instruction)


def _evaluate(user: Instruction, known: dict[Instruction, Constant]) -> Constant | None:
    def value_of(operand: Value) -> Value:
        return known.get(operand, operand) if isinstance(operand, Instruction) else operand

    if spirv.is_composite(user):
        members = list(map(value_of, user.arguments))
        is_known = all(isinstance(member, Constant) for member in members)
        return ConstantAggregate(user.type, members) if is_known else None
    return fold(user, list(map(value_of, user.operands)))
