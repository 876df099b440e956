"""Instructions, debug records and the statements of globals, printed from their objects."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain, repeat

from pyopt.ir.attributes import NO_ATTRIBUTES, AttributeSet
from pyopt.ir.debug_records import ARGUMENT_LIST, RECORD_ARGUMENTS, DebugRecord
from pyopt.ir.details import Details
from pyopt.ir.function import Function
from pyopt.ir.globals import GlobalAlias, GlobalValue, GlobalVariable
from pyopt.ir.instructions import Instruction
from pyopt.ir.metadata import MDNode
from pyopt.ir.module import Module, UseListOrder
from pyopt.ir.types import VOID, PointerType
from pyopt.ir.values import Value
from pyopt.text.literals import spell_metadata_name, spell_name, spell_string
from pyopt.text.printer.values import ValuePrinter, spell_attributes, spell_flags, spell_type, words

# What comes between the lines of an invoke or of a landingpad.
CONTINUED = "\n" + " " * 10


class StatementPrinter(ValuePrinter):
    """Prints one statement at a time, without its indentation."""

    def __init__(self, module: Module | None, first_free_node: int = 0) -> None:
        super().__init__(module, first_free_node)
        self._program_space = module._address_space("P") if module else 0
        # The kinds of record that were printed as calls.
        self.debug_intrinsics: dict[str, None] = {}

    def attachments(self, pairs: Iterable[tuple[str, MDNode]], separator: str = ", ") -> str:
        return "".join([f"{separator}{spell_metadata_name(k)} {self.node(n)}" for k, n in pairs])

    # Instructions

    def instruction(self, instruction: Instruction) -> str:
        details = instruction._details
        text = (
            self._call(instruction) if instruction.opcode.is_call else self._operation(instruction)
        )
        if details.sync_scope is not None:
            text += f" syncscope({spell_string(details.sync_scope)})"
        if details.orderings:
            text = words(text, *details.orderings)
        if details.align is not None:
            text += f", align {details.align}"
        type = instruction.type
        if instruction.opcode == "alloca" and isinstance(type, PointerType) and type.address_space:
            text += f", addrspace({type.address_space})"
        if instruction._attachments:
            text += self.attachments(instruction._attachments)
        return text if type is VOID else f"%{self.name(instruction)} = {text}"

    def _operation(self, instruction: Instruction) -> str:
        opcode, details, operands = instruction.opcode, instruction._details, instruction._operands
        head, form, typed = spell_flags(opcode, details), opcode.form, self.typed
        if not operands and instruction.parent is None and form not in _MAY_BE_BARE:
            return f"{head} <erased>"
        if form in ("binary", "compare"):
            return f"{head} {typed(operands[0])}, {self.value(operands[1])}"
        if form == "cast":
            return f"{head} {typed(operands[0])} to {spell_type(instruction.type)}"
        if form == "load":
            return f"{head} {spell_type(instruction.type)}, {typed(operands[0])}"
        if form in ("store", "br", "select"):
            return f"{head} {self.typed_list(operands)}"
        if form == "bitextract":
            return f"{head} {spell_type(instruction.type)}, {self.typed_list(operands)}"
        if details.source_type is not None:
            return ", ".join([f"{head} {spell_type(details.source_type)}", *map(typed, operands)])
        if form == "phi":
            values = list(map(self.value, operands))
            pairs = ", ".join(f"[ {values[i]}, {values[i + 1]} ]" for i in range(0, len(values), 2))
            return words(head, spell_type(instruction.type), pairs)
        if form == "switch":
            pairs = "".join(
                f"\n    {typed(operands[i])}, {typed(operands[i + 1])}"
                for i in range(2, len(operands), 2)
            )
            return f"switch {self.typed_list(operands[:2])} [{pairs}\n  ]"
        if form == "indirectbr":
            return f"{head} {typed(operands[0])}, [{self.typed_list(operands[1:])}]"
        if form == "va_arg":
            return f"{head} {typed(operands[0])}, {spell_type(instruction.type)}"
        if form == "ret" and not operands:
            return "ret void"
        if opcode.is_pad or form in ("catchret", "cleanupret"):
            return self._exception_handling(instruction)
        return words(head, ", ".join([*map(typed, operands), *map(str, details.indices)]))

    def _exception_handling(self, instruction: Instruction) -> str:
        opcode, details, operands = instruction.opcode, instruction._details, instruction._operands
        if opcode == "landingpad":
            pairs = zip(details.clauses, operands, strict=False)
            clauses = [*details.flags, *(f"{kind} {self.typed(value)}" for kind, value in pairs)]
            return CONTINUED.join([f"{opcode} {spell_type(instruction.type)}", *clauses])
        pad, rest = self.value(operands[0]), operands[1:]
        if opcode == "catchret":
            return f"{opcode} from {pad} to {self.typed(rest[0])}"
        if opcode == "cleanupret":
            return f"{opcode} from {pad} unwind {self.typed_list(rest) or 'to caller'}"
        unwind = ""
        if opcode == "catchswitch":
            unwind = f" unwind {self.typed(rest.pop()) if details.destinations else 'to caller'}"
        return f"{opcode} within {pad} [{self.typed_list(rest)}]{unwind}"

    def _call(self, call: Instruction) -> str:
        details, operands, signature = call._details, call._operands, call.function_type
        if not operands:
            return f"{call.opcode} <erased>"
        sets = chain(details.parameter_attributes, repeat(NO_ATTRIBUTES))
        arguments = list(map(self._argument, call.arguments, sets))
        if details.tail == "musttail" and (caller := call._owner()) and caller.value_type.is_vararg:
            arguments.append("...")
        bundles = ""
        if details.bundles:
            bundles = ", ".join(f"{spell_string(t)}({self.typed_list(v)})" for t, v in call.bundles)
        text = words(
            details.tail,
            spell_flags(call.opcode, details),
            details.calling_convention,
            spell_attributes(details.return_attributes),
            self._function_space(operands[-1]),
            spell_type(signature if signature.is_vararg else signature.result),
            f"{self.value(operands[-1])}({', '.join(arguments)})",
            spell_attributes(details.attributes),
            f"[ {bundles} ]" if bundles else "",
        )
        if not details.destinations:
            return text
        first, *others = operands[-1 - details.destinations : -1]
        rest = self.typed_list(others)
        rest = f"unwind {rest}" if call.opcode == "invoke" else f"[{rest}]"
        return f"{text}{CONTINUED}to {self.typed(first)} {rest}"

    def _argument(self, value: Value, attributes: AttributeSet) -> str:
        if not attributes._written:
            return self.typed(value)
        return f"{spell_type(value.type)} {spell_attributes(attributes)} {self.value(value)}"

    def _function_space(self, function: Value) -> str:
        space = function.type.address_space if isinstance(function.type, PointerType) else 0
        return f"addrspace({space})" if space or self._program_space else ""

    def is_call(self, record: DebugRecord) -> bool:
        """Whether a record is written as a call to an intrinsic."""
        was_call = record._details.source_type is not None
        return was_call or (self.module is not None and self.module._uses_debug_intrinsics)

    def indent(self, record: DebugRecord) -> str:
        return "  " if self.is_call(record) else "    "

    def record(self, record: DebugRecord) -> str:
        nodes, details, arguments = dict(record._attachments), record._details, []
        for role in RECORD_ARGUMENTS[record.kind]:
            if role in nodes:
                arguments.append(self.node(nodes.pop(role)))
            elif role == "location":
                is_list = ARGUMENT_LIST in details.flags or len(record.values) != 1
                arguments.append(self.located(record.values, is_list))
            else:
                arguments.append(self.typed_list(record._operands[-1:]))
        if not self.is_call(record):
            return f"#dbg_{record.kind}({', '.join(arguments)}, {self.node(nodes['dbg'])})"
        self.debug_intrinsics[record.kind] = None
        return self._debug_call(record.kind, details, arguments) + self.attachments(nodes.items())

    def _debug_call(self, kind: str, details: Details, arguments: list[str]) -> str:
        call = f"void @llvm.dbg.{kind}({', '.join('metadata ' + each for each in arguments)})"
        attributes = spell_attributes(details.attributes)
        return words(details.tail, "call", details.calling_convention, call, attributes)

    def use_list_order(self, order: UseListOrder) -> str:
        indices = f"{{ {', '.join(map(str, order.indices))} }}"
        if order.function is None:
            return f"uselistorder {self.typed(order.value)}, {indices}"
        return f"uselistorder_bb {self.value(order.function)}, {self.value(order.value)}, {indices}"

    # Globals

    def global_statement(self, value: GlobalValue) -> str:
        """A variable, alias, ifunc or declaration, or a definition up to its opening brace."""
        return self._header(value) if isinstance(value, Function) else self._variable(value)

    def _header(self, function: Function) -> str:
        details, is_defined = function._details, not function.is_declaration
        parameters = [
            words(
                spell_type(argument.type),
                spell_attributes(argument.attributes),
                self.value(argument) if is_defined else "",
            )
            for argument in function.arguments
        ]
        if function.function_type.is_vararg:
            parameters.append("...")
        attachments = self.attachments(function._attachments, " ")
        constants = zip(details.roles, function._operands, strict=False)
        text = words(
            "define" if is_defined else "declare" + attachments,
            *_linkage(function),
            details.calling_convention,
            spell_attributes(details.return_attributes),
            spell_type(function.return_type),
            f"{self.value(function)}({', '.join(parameters)})",
            details.unnamed_addr,
            self._function_space(function),
            spell_attributes(details.attributes),
            *_placement(function),
            *(f"{role} {self.typed(constant)}" for role, constant in constants),
        )
        return f"{text}{attachments} {{" if is_defined else text

    def _variable(self, value: GlobalValue) -> str:
        details, space = value._details, value.type.address_space
        is_variable = isinstance(value, GlobalVariable)
        is_external = is_variable and value.is_declaration and details.linkage == "external"
        head = words(
            f"{self.value(value)} =",
            "external" if is_external else "",
            *_linkage(value),
            _thread_local(details.thread_local),
            details.unnamed_addr,
            f"addrspace({space})" if space and is_variable else "",
            "externally_initialized" if details.externally_initialized else "",
        )
        type = spell_type(value.value_type)
        if is_variable:
            keyword = "constant" if details.is_constant else "global"
            body = words(keyword, type, *map(self.value, value._operands))
        else:
            keyword = "alias" if isinstance(value, GlobalAlias) else "ifunc"
            body = f"{keyword} {type}, {', '.join(map(self._aliasee, value._operands))}"
        text = ", ".join([f"{head} {body}", *_placement(value)])
        return words(
            text + self.attachments(value._attachments), spell_attributes(details.attributes)
        )

    def _aliasee(self, value: Value) -> str:
        is_untyped = getattr(value, "opcode", "") in _UNTYPED_ALIASEES
        return self.value(value) if is_untyped else self.typed(value)


# The forms that may have no operands. Any other instruction without them has been erased.
_MAY_BE_BARE = ("ret", "unreachable", "fence", "alloca", "phi", "landingpad")
_UNTYPED_ALIASEES = ("bitcast", "getelementptr", "addrspacecast", "inttoptr")


def _linkage(value: GlobalValue) -> tuple[str, ...]:
    details = value._details
    linkage = "" if details.linkage == "external" else details.linkage
    return linkage, details.preemption, details.visibility, details.dll_storage


def _thread_local(model: str) -> str:
    if model == "generaldynamic":
        return "thread_local"
    return f"thread_local({model})" if model else ""


def _placement(value: GlobalValue) -> list[str]:
    details, comdat = value._details, value._comdat
    named = (("section", details.section), ("partition", details.partition))
    parts = [
        f"{key} {spell_string(text)}"
        for key, text in (*named, ("code_model", details.code_model))
        if text is not None
    ]
    parts += details.sanitizers
    if comdat is not None:
        parts.append(
            "comdat" if comdat.name == value._name else f"comdat(${spell_name(comdat.name)})"
        )
    if details.align is not None:
        parts.append(f"align {details.align}")
    if details.preferred_align is not None:
        parts.append(f"prefalign({details.preferred_align})")
    if details.gc is not None:
        parts.append(f"gc {spell_string(details.gc)}")
    return parts
