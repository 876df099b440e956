"""Verdicts on small random edits, held against running both sides on every input.

Values have two bits. The interpreter shares no code with the prover: a value is the set of what a
use may see, and a run is a list of all its possible outcomes.
"""

import itertools
import random
from typing import NamedTuple

import pyopt
from pyopt.prove.check import check_refinement
from pyopt.prove.snapshot import Snapshot

POISON, UNDEFINED = "poison", "undefined"
UNDEF = frozenset(range(4))
CONSTANTS = {str(n): frozenset([n]) for n in range(4)} | {
    "undef": UNDEF,
    POISON: frozenset([POISON]),
}
PARTLY_UNDEF = [frozenset(each) for each in ((0, 1), (2, 3), (0, 2), (1, 3))]
POINTERS = ("%p", "%q", "%slot")


def signed(n):
    return n - 4 * (n > 1)


ARITHMETIC = {
    "add": lambda a, b: (a + b) % 4,
    "add nuw": lambda a, b: a + b if a + b < 4 else POISON,
    "sub": lambda a, b: (a - b) % 4,
    "sub nsw": lambda a, b: (a - b) % 4 if -2 <= signed(a) - signed(b) < 2 else POISON,
    "mul": lambda a, b: a * b % 4,
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "shl": lambda a, b: (a << b) % 4 if b < 2 else POISON,
    "udiv": lambda a, b: a // b,
}
OTHERS = ("freeze", "select", "load", "store", "call")


class Step(NamedTuple):
    name: str
    opcode: str
    a: str
    b: str
    pointer: str
    # The number of a `!tbaa` tag, if any.
    tag: int
    # If there is one, the step is skipped unless its low bit is set, and then gives `b`.
    guard: str


class Program(NamedTuple):
    steps: tuple[Step, ...]
    result: str
    is_noalias: bool


class World(NamedTuple):
    x: frozenset
    y: frozenset
    memory: frozenset
    is_aliased: bool
    # The tag under which the caller has written memory.
    tag: int
    # What the callee returns and writes to %p: a number, its argument, or None to not return.
    answer: object


def instructions(step):
    name, opcode, a, b, pointer = step[:5]
    tag = f", !tbaa !{step.tag}" * bool(step.tag)
    return {
        "freeze": f"{name} = freeze i2 {a}",
        "select": f"{name}.c = trunc i2 {a} to i1\n{name} = select i1 {name}.c, i2 {b}, i2 1",
        "load": f"{name}.w = load i8, ptr {pointer}{tag}\n{name} = trunc i8 {name}.w to i2",
        "store": f"{name}.w = zext i2 {a} to i8\nstore i8 {name}.w, ptr {pointer}{tag}\n"
        f"{name} = add i2 0, 0",
        "call": f"{name} = call i2 @callee(i2 {a})",
    }.get(opcode, f"{name} = {opcode} i2 {a}, {b}")


def definition(program, title):
    pointer = "ptr dereferenceable(1)"
    first = pointer + " noalias" * program.is_noalias
    lines = [f"define i2 @{title}(i2 %x, i2 %y, {first} %p, {pointer} %q) {{"]
    lines += ["entry:", "%slot = alloca i8"]
    block = "%entry"
    for step in program.steps:
        if not step.guard:
            lines.append(instructions(step))
            continue
        name = step.name
        lines += [
            f"{name}.g = trunc i2 {step.guard} to i1",
            f"br i1 {name}.g, label {name}.then, label {name}.join\n{name[1:]}.then:",
            instructions(step._replace(name=f"{name}.v")),
            f"br label {name}.join\n{name[1:]}.join:",
            f"{name} = phi i2 [{name}.v, {name}.then], [{step.b}, {block}]",
        ]
        block = f"{name}.join"
    return "\n".join([*lines, f"ret i2 {program.result}", "}\n"])


PRELUDE = """
declare i2 @callee(i2)
!0 = !{!"root"}
!1 = !{!3, !3, i64 0}
!2 = !{!4, !4, i64 0}
!3 = !{!"one", !0, i64 0}
!4 = !{!"two", !0, i64 0}
"""


class State(NamedTuple):
    # Registers, and the memory at each pointer.
    values: dict
    # Each access to memory: the place, the pointer, the tag, and whether it writes.
    accesses: tuple
    # For each call, its argument and the memory that it could see.
    seen: tuple


def breaks_promise(program, accesses):
    return any(
        place == other and (writes or other_writes)
        and ({tag, other_tag} == {1, 2} or (program.is_noalias and {by, other_by} == {"%p", "%q"}))
        for (place, by, tag, writes), (other, other_by, other_tag, other_writes)
        in itertools.combinations(accesses, 2)
    )  # fmt: skip


def advance(step, state, world):
    """The states after a step, and for a run that ends there, its calls and how it ends."""
    values, accesses, seen = state
    a, b, opcode = values[step.a], values[step.b], step.opcode
    if step.guard:
        ways = {each if each == POISON else each % 2 for each in values[step.guard]}
        if ways not in ({0}, {1}):
            return [(seen, UNDEFINED)]
        opcode = opcode if ways == {1} else "skip"
    place = "%p" if world.is_aliased and step.pointer == "%q" else step.pointer
    changes = {}
    if opcode in ("load", "store"):
        accesses += ((place, step.pointer, step.tag, opcode == "store"),)
    if opcode == "skip":
        results = [b]
    elif opcode == "freeze":
        results = [{each} for each in (UNDEF if POISON in a else a)]
    elif opcode == "select":
        results = [{c if c == POISON else each if c % 2 else 1 for c in a for each in b}]
    elif opcode == "load":
        results = [values[place]]
    elif opcode == "store":
        results, changes = [{0}], {place: a}
    elif opcode == "call":
        seen += ((a, values["%p"], values["%q"]),)
        if world.answer is None:
            return [(seen, ())]
        results = [a if world.answer == "echo" else {world.answer}]
        changes = {"%q": frozenset(results[0])}
    elif opcode == "udiv" and b & {0, POISON}:
        return [(seen, UNDEFINED)]
    else:
        pairs = itertools.product(a, b)
        results = [{POISON if POISON in pair else ARITHMETIC[opcode](*pair) for pair in pairs}]
    return [State({**values, **changes, step.name: frozenset(r)}, accesses, seen) for r in results]


def outcomes(program, world):
    values = {"%x": world.x, "%y": world.y, "%p": world.memory, "%q": CONSTANTS["2"]}
    earlier = tuple((place, "", world.tag, True) for place in ("%p", "%q"))
    states, ends = [State({**CONSTANTS, **values, "%slot": UNDEF}, earlier, ())], []
    for step in program.steps:
        following = [each for state in states for each in advance(step, state, world)]
        ends += [each for each in following if not isinstance(each, State)]
        states = [each for each in following if isinstance(each, State)]
        ends += [(s.seen, UNDEFINED) for s in states if breaks_promise(program, s.accesses)]
    last = (program.result, "%p", "%q")
    return ends + [(state.seen, tuple(state.values[name] for name in last)) for state in states]


def covers(old, new):
    pairs = zip((*old[0], old[1]), (*new[0], new[1]), strict=True)
    return (len(old[0]), len(old[1])) == (len(new[0]), len(new[1])) and all(
        POISON in before or after <= before
        for sets in pairs
        for before, after in zip(*sets, strict=True)
    )


def differs(source, target, inputs):
    """A world in which the target does what the source cannot, if there is one."""
    text = definition(source, "f") + definition(target, "g")
    uses = text.split("entry:", 1)[1].replace("i2 %x, i2 %y, ptr", "")
    options = [
        inputs if "%x" in uses else [UNDEF],
        inputs if "%y" in uses else [UNDEF],
        inputs if "load" in uses or "store" in uses else [UNDEF],
        [False, True] if "ptr %q" in uses else [False],
        [0, 1, 2] if "tbaa" in uses else [0],
        [None, "echo", 0, 1, 2, 3] if "call" in uses else [None],
    ]
    for world in itertools.starmap(World, itertools.product(*options)):
        allowed = outcomes(source, world)
        if all(end != UNDEFINED for _, end in allowed):
            for each in outcomes(target, world):
                if each[1] == UNDEFINED or not any(covers(old, each) for old in allowed):
                    return world
    return None


def operand(rng, steps):
    names = ["%x", "%y", *(step.name for step in steps[-2:] * 2 if step.opcode != "store")]
    return rng.choice(names if rng.random() < 0.7 else list(CONSTANTS))


def random_step(rng, steps, name):
    opcode = rng.choice(OTHERS if rng.random() < 0.6 else list(ARITHMETIC))
    a, b, guard = (operand(rng, steps) for _ in range(3))
    place = rng.choice(POINTERS), rng.choice([0, 0, 0, 1, 2])
    return Step(name, opcode, a, b, *place, guard if rng.random() < 0.15 else "")


def edited(rng, program):
    steps, result, is_noalias = list(program.steps), program.result, program.is_noalias
    place, kind = rng.randrange(len(steps)), rng.random()
    step, other = steps[place], random_step(rng, steps[:place], "%new")
    if kind < 0.35:
        field = rng.choice(Step._fields[1:])
        steps[place] = step._replace(**{field: getattr(other, field)})
    elif kind < 0.5 and place and steps[place - 1].name not in step:
        steps[place - 1 : place + 1] = step, steps[place - 1]
    elif kind < 0.6:
        steps.insert(place, rng.choice([other, step._replace(name="%new")]))
    elif kind < 0.65:
        is_noalias = not is_noalias
    else:
        stand_in = rng.choice([step.a, step.b, other.a])
        del steps[place]
        steps = [Step(*(stand_in if f == step.name else f for f in each)) for each in steps]
        result = stand_in if result == step.name else result
    return Program(tuple(steps), result, is_noalias)


def check_edit(seed, timeout=5):
    rng, steps = random.Random(seed), []
    for number in range(rng.randint(2, 5)):
        steps.append(random_step(rng, steps, f"%v{number}"))
    source = Program(tuple(steps), rng.choice(steps[-2:]).name, rng.random() < 0.2)
    target = edited(rng, source)
    text = PRELUDE + definition(source, "src") + definition(target, "tgt")
    module = pyopt.parse(text)
    bodies = (Snapshot(module.get_function(name)) for name in ("src", "tgt"))
    verdict = check_refinement(module, *bodies, timeout)
    if verdict.status == "proved":
        world = differs(source, target, [*CONSTANTS.values(), *PARTLY_UNDEF])
        assert world is None, (text, world)
    elif verdict.status == "refuted" and "call i2" not in text and "store" not in text:
        # The interpreter knows only a few callees, and only two bits of each byte.
        assert differs(source, target, list(CONSTANTS.values())), (text, verdict)
    return verdict


def test_verdicts_agree_with_running_every_input():
    verdicts = [check_edit(seed) for seed in range(390, 410)]
    assert {"proved", "refuted"} <= {verdict.status for verdict in verdicts}
