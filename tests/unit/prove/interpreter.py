"""Runs small functions on every input, to judge the prover. It shares no code with the prover.

A value is the set of what a use may see, so undef and poison are exact. There are finitely many
states, so a run that comes back to one is known to loop for ever. An input is chosen only when a
run first looks at it, which keeps "every input" small.

The functions have the parameters `(i2 %x, i2 %y, ptr %p, ptr %q)`. `%p` points to two bytes, and
`%q` to one of those, to a byte of its own, or nowhere.
"""

import itertools
import operator

from pyopt.ir import Argument, ConstantInt, Poison, Undef

POISON, UNDEFINED, ENDLESS, STOPPED = "poison", "undefined", "endless", "stopped"
NUMBERS = [frozenset([n]) for n in range(4)]
ODD = [frozenset(range(4)), frozenset([0, 2]), frozenset([POISON])]
SIZES = {"p": 2, "q": 1, "null": 0}
CELLS = [("p", 0), ("p", 1), ("q", 0)]
MAX_CALLS = 2


class Unsupported(Exception):
    """The function has something that this interpreter does not know."""


class Undefined(Exception):
    pass


class NeedsInput(Exception):
    """Its arguments are the name of an input, and the values that it can have."""


def signed(n, width):
    return n - (1 << width) if n >> width - 1 else n


def arithmetic(opcode, flags, width, a, b):
    if opcode in ("shl", "lshr", "ashr") and b >= width:
        return POISON
    if opcode in ("udiv", "urem", "lshr", "ashr"):
        shift = opcode.endswith("shr")
        quotient, rest = divmod(signed(a, width) if opcode == "ashr" else a, 1 << b if shift else b)
        if "exact" in flags and rest:
            return POISON
        return rest if opcode == "urem" else quotient % (1 << width)
    functions = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
    functions |= {"shl": operator.lshift, "and": operator.and_, "or": operator.or_}
    function = (functions | {"xor": operator.xor})[opcode]
    result = function(a, b) % (1 << width)
    exact = function(signed(a, width), b if opcode == "shl" else signed(b, width))
    if "nsw" in flags and exact != signed(result, width):
        return POISON
    if ("nuw" in flags and function(a, b) != result) or ("disjoint" in flags and a & b):
        return POISON
    return result


def compare(predicate, flags, width, a, b):
    if "samesign" in flags and (a ^ b) >> width - 1:
        return POISON
    if predicate[0] == "s":
        a, b = signed(a, width), signed(b, width)
    return int(getattr(operator, predicate[-2:])(a, b))


def cast(opcode, flags, width, new_width, a):
    result = (signed(a, width) if opcode == "sext" else a) % (1 << new_width)
    if ("nneg" in flags and a >> width - 1) or ("nuw" in flags and result != a):
        return POISON
    is_changed = signed(result, new_width) != signed(a, width)
    return POISON if "nsw" in flags and is_changed else result


def advance(flags, pointer, step):
    name, offset = pointer
    is_inside = all(0 <= each <= SIZES.get(name, 1) for each in (offset, offset + step))
    if ("inbounds" in flags and step and not is_inside) or ("nuw" in flags and step < 0):
        return POISON
    return name, offset + step


def compute(inst, values):
    """One result of an instruction that only computes, on one value for each operand."""
    opcode, flags, first = str(inst.opcode), inst.flags, inst.operands[0].type
    if opcode == "select":
        return POISON if values[0] == POISON else values[1 if values[0] else 2]
    if opcode in ("udiv", "urem") and values[1] in (0, POISON):
        raise Undefined
    if POISON in values:
        return POISON
    if opcode == "getelementptr" and str(inst.source_type) == "i8":
        return advance(flags, values[0], signed(values[1], inst.operands[1].type.width))
    if not first.is_integer or opcode in ("call", "sdiv", "srem", "bitcast"):
        raise Unsupported
    if opcode == "icmp":
        return compare(inst.predicate, flags, first.width, *values)
    if opcode in ("zext", "sext", "trunc"):
        return cast(opcode, flags, first.width, inst.type.width, *values)
    return arithmetic(opcode, flags, first.width, *values)


def only(value):
    """The one value, for a use at which undef and poison are undefined."""
    if len(value) > 1 or POISON in value:
        raise Undefined
    return next(iter(value))


def anything(type):
    if not type.is_integer or type.width > 8:
        raise Unsupported
    return frozenset(range(1 << type.width))


class Run:
    """All that one function can do on some inputs. An outcome is its calls and how it ends."""

    def __init__(self, function, inputs):
        self.function, self.inputs = function, inputs
        self.outcomes = set()
        # The states at the starts of blocks: those on the current path, and those that are done.
        self.path, self.done = set(), set()
        self.enter(function.entry, None, {}, {}, ())

    def input(self, name, options):
        if name not in self.inputs:
            raise NeedsInput(name, options)
        return self.inputs[name]

    def value(self, operand, registers):
        if isinstance(operand, ConstantInt):
            return frozenset([operand.value])
        if isinstance(operand, Poison | Undef):
            return frozenset([POISON]) if isinstance(operand, Poison) else anything(operand.type)
        if not isinstance(operand, Argument):
            if operand not in registers:
                raise Unsupported
            return registers[operand]
        if operand.name == "p":
            return frozenset([CELLS[0]])
        if operand.name == "q":
            return frozenset([self.input("q", [*CELLS, ("null", 0)])])
        # Both sides have the same attributes, so the inputs that break them do not matter.
        return self.input(
            operand.name, NUMBERS if "noundef" in operand.attributes else NUMBERS + ODD
        )

    def cell(self, pointer):
        name, offset = place = only(pointer)
        if not 0 <= offset < SIZES.get(name, 1):
            raise Undefined
        return place

    def enter(self, block, previous, registers, memory, calls):
        phis = [each for each in block.instructions if each.opcode == "phi"]
        given = [{b: v for v, b in phi.incoming}[previous] for phi in phis]
        registers = registers | {
            p: self.value(v, registers) for p, v in zip(phis, given, strict=True)
        }
        state = block, frozenset(registers.items()), frozenset(memory.items()), calls
        if state in self.path:
            self.outcomes.add((calls, ENDLESS))
        elif state not in self.done:
            if len(self.path) > 150:
                raise Unsupported
            self.path.add(state)
            self.execute(list(block.instructions)[len(phis) :], registers, memory, calls)
            self.path.remove(state)
            self.done.add(state)

    def execute(self, instructions, registers, memory, calls):
        registers, memory = dict(registers), dict(memory)
        try:
            for place, inst in enumerate(instructions[:-1]):
                if inst.opcode == "freeze":
                    value = self.value(inst.operands[0], registers)
                    for each in anything(inst.type) if POISON in value else value:
                        chosen = registers | {inst: frozenset([each])}
                        self.execute(instructions[place + 1 :], chosen, memory, calls)
                    return
                if inst.opcode == "call" and not inst.intrinsic:
                    calls += ((self.value(inst.operands[0], registers), *visible(memory)),)
                    answer = self.input(
                        len(calls), [None, *NUMBERS[1:3]][: 3 if len(calls) <= MAX_CALLS else 1]
                    )
                    if answer is None:
                        self.outcomes.add((calls, STOPPED))
                        return
                    registers[inst] = memory[CELLS[0]] = answer
                else:
                    self.step(inst, registers, memory)
            self.leave(instructions[-1], registers, memory, calls)
        except Undefined:
            self.outcomes.add((calls, UNDEFINED))

    def step(self, inst, registers, memory):
        if inst.opcode == "alloca":
            registers[inst], memory[inst, 0] = frozenset([(inst, 0)]), anything(inst.source_type)
            return
        if inst.opcode == "call":
            raise Unsupported
        operands = [self.value(each, registers) for each in inst.operands]
        if inst.opcode == "store":
            memory[self.cell(operands[1])] = operands[0]
        elif inst.opcode == "load":
            place = self.cell(operands[0])
            registers[inst] = memory.get(place) or self.input(place, NUMBERS + ODD)
        else:
            results = frozenset(compute(inst, each) for each in itertools.product(*operands))
            registers[inst] = frozenset([POISON]) if POISON in results else results

    def leave(self, inst, registers, memory, calls):
        if inst.opcode == "unreachable":
            raise Undefined
        if inst.opcode == "ret":
            self.outcomes.add((calls, (self.value(inst.operands[0], registers), *visible(memory))))
            return
        successors = inst.parent.successors
        successor = successors[0]
        if inst.opcode == "switch":
            value = only(self.value(inst.operands[0], registers))
            cases = [each.value for each in inst.operands[1:] if isinstance(each, ConstantInt)]
            successor = successors[cases.index(value) + 1] if value in cases else successor
        elif len(successors) > 1 and not only(self.value(inst.operands[0], registers)):
            successor = successors[1]
        self.enter(successor, inst.parent, registers, memory, calls)


def visible(memory):
    """What the caller's bytes hold. One that has not been written is known by its name."""
    return [memory.get(cell, cell) for cell in CELLS]


def covers(old, new, run):
    """Whether one outcome of the source allows one of the target."""
    if len(old[0]) != len(new[0]) or isinstance(old[1], str) != isinstance(new[1], str):
        return False
    if isinstance(old[1], str) and old[1] != new[1]:
        return False
    ends = [] if isinstance(old[1], str) else [(old[1], new[1])]
    for rows in [*zip(old[0], new[0], strict=True), *ends]:
        for pair in zip(*rows, strict=True):
            if pair[0] != pair[1]:
                before, after = (run.input(v, NUMBERS + ODD) if v in CELLS else v for v in pair)
                if POISON not in before and not after <= before:
                    return False
    return True


def counterexample(source, target):
    """Inputs on which the target does what the source cannot, if there are any."""
    pending = [{}]
    while pending:
        inputs = pending.pop()
        try:
            old = Run(source, inputs)
            if any(end == UNDEFINED for _, end in old.outcomes):
                continue
            for outcome in Run(target, inputs).outcomes:
                if not any(covers(each, outcome, old) for each in old.outcomes):
                    return inputs or {"any": "input"}
        except NeedsInput as need:
            name, options = need.args
            pending += [inputs | {name: each} for each in options]
    return None
