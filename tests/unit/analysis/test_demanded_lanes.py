"""undef-to-poison against experiment: a lane is observed if changing it changes the result."""

import ctypes
import itertools
import random
import re

import pytest
import support

import pyopt

VECTOR, PAIR = "<4 x i32>", "{ i32, [2 x <4 x i32>] }"


def random_body(rng, loop):
    """Code in which each `?` is one i32 that may be undef."""
    lines, vectors, scalars = [], ["%carried"], ["1"]

    def literal():
        return "<" + ", ".join(f"i32 {rng.choice('??7')}" for _ in range(4)) + ">"

    def vector():
        return rng.choice([literal(), *vectors[-2:], *vectors[-2:]])

    def mask():
        return VECTOR + " <" + ", ".join(f"i32 {rng.randrange(8)}" for _ in range(4)) + ">"

    first = literal()
    for n in range(rng.randint(2, 7)):
        new, kind, lane = f"%v{n}", rng.randrange(6), rng.randrange(4)
        if kind == 0:
            lines.append(f"%s{n} = extractelement {VECTOR} {vector()}, i32 {rng.randrange(4)}")
            scalars.append(f"%s{n}")
            inserted = rng.choice(["?", *scalars])
            lines.append(f"{new} = insertelement {VECTOR} {vector()}, i32 {inserted}, i32 {lane}")
        elif kind == 1:
            lines.append(
                f"{new} = shufflevector {VECTOR} {vector()}, {VECTOR} {vector()}, {mask()}"
            )
        elif kind == 2:
            lines.append(f"{new} = add {VECTOR} {vector()}, {vector()}")
        elif kind == 3:
            lines.append(f"%k{n} = lshr i32 %bits, {n}\n%c{n} = trunc i32 %k{n} to i1")
            lines.append(f"{new} = select i1 %c{n}, {VECTOR} {vector()}, {VECTOR} {vector()}")
        elif kind == 4:
            lines.append(f"%w{n} = bitcast {VECTOR} {vector()} to <2 x i64>")
            # Poison would spoil both halves of a wide lane, so each is made to depend on both.
            lines.append(f"%h{n} = lshr <2 x i64> %w{n}, <i64 32, i64 32>")
            lines.append(f"%a{n} = add <2 x i64> %w{n}, %h{n}")
            lines.append(f"%b{n} = mul <2 x i64> %a{n}, <i64 4294967297, i64 4294967297>")
            lines.append(f"%x{n} = insertelement <2 x i64> %b{n}, i64 5, i32 {lane % 2}")
            lines.append(f"{new} = bitcast <2 x i64> %x{n} to {VECTOR}")
        else:
            base = f"{{ i32 ?, [2 x {VECTOR}] [{VECTOR} {literal()}, {VECTOR} {literal()}] }}"
            lines.append(f"%p{n} = insertvalue {PAIR} {base}, {VECTOR} {vector()}, 1, {lane % 2}")
            lines.append(f"%q{n} = extractvalue {PAIR} %p{n}, 1")
            lines.append(f"{new} = extractvalue [2 x {VECTOR}] %q{n}, {lane // 2}")
        vectors.append(new)
    again = vectors[-1] if loop else "zeroinitializer"
    return "\n".join(
        [
            "entry:\nbr label %loop\nloop:",
            f"%carried = phi {VECTOR} [ {first}, %entry ], [ {again}, %loop ]",
            "%left = phi i32 [ %trips, %entry ], [ %fewer, %loop ]",
            *lines,
            "%fewer = sub i32 %left, 1\n%more = icmp ne i32 %left, 0",
            "br i1 %more, label %loop, label %exit\nexit:",
            f"%result = extractelement {VECTOR} {vectors[-1]}, i32 {rng.randrange(4)}",
            "ret i32 %result",
        ]
    )


def observed_lanes(body, loop):
    """For each `?`, whether some run's result depends on it."""
    # Every constant with a `?` becomes a load from a global that the test can write.
    constant = re.compile(r"\{ i32 \?.*?\] \}|<i32 [?7](?:, i32 [?7]){3}>|\?")
    cells, loads = [], []

    def as_load(found):
        text = found[0]
        type = {"{": PAIR, "<": VECTOR, "?": "i32"}[text[0]]
        words = re.findall(r"(?:i32 |^)([?7])", text)
        # The struct's vectors are aligned, so padding follows its first field.
        words[1:1] = ["7"] * 3 if type == PAIR else []
        name = f"%m{len(cells)}"
        loads.append(f"{name}.at = getelementptr i32, ptr %cells, i32 {len(cells)}")
        loads.append(f"{name} = load {type}, ptr {name}.at, align 4")
        cells.extend(words)
        return name

    code = constant.sub(as_load, body).replace("entry:\n", "\n".join(["entry:", *loads, ""]))
    text = f"define i32 @f(i32 %bits, i32 %trips, ptr %cells) {{\n{code}\n}}"
    run = support.jit(text, "f", ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_void_p)
    selectors = [1 << int(n) for n in re.findall(r"lshr i32 %bits, (\d+)", body)]
    choices = [sum(each) for each in itertools.product(*((0, bit) for bit in selectors))]

    def outcomes(changed):
        memory = (ctypes.c_int * len(cells))(*(index == changed for index in range(len(cells))))
        return [run(bits, trips, memory) for bits in choices for trips in range(5 if loop else 1)]

    plain = outcomes(None)
    return [outcomes(index) != plain for index, word in enumerate(cells) if word == "?"]


@pytest.mark.parametrize("loop", [False, True])
@pytest.mark.parametrize("seed", range(40))
def test_exactly_the_observed_lanes_are_kept(seed, loop):
    body = random_body(random.Random(seed), loop)
    text = f"define i32 @f(i32 %bits, i32 %trips) {{\n{body.replace('?', 'undef')}\n}}"
    words = re.findall("undef|poison", support.optimize(text, "undef-to-poison"))
    kept, observed = [word == "undef" for word in words], observed_lanes(body, loop)
    if loop and "select" in body:
        # The analysis does not know that a select chooses the same arm on every trip.
        assert all(is_kept for is_kept, seen in zip(kept, observed, strict=True) if seen)
    else:
        assert kept == observed


def test_a_huge_type_is_one_lane():
    huge = "[1000000000000 x i8]"
    text = f"""
        define i8 @f(i8 %a) {{
          %1 = insertvalue {{ {huge}, i8 }} undef, i8 %a, 1
          %2 = extractvalue {{ {huge}, i8 }} %1, 1
          %3 = insertvalue {huge} undef, i8 %2, 5
          %4 = extractvalue {huge} %3, 6
          ret i8 %4
        }}"""
    assert re.findall("undef|poison", support.optimize(text, "undef-to-poison")) == [
        "poison",
        "undef",
    ]


def test_deeply_nested_types_do_not_exhaust_the_stack():
    types = "\n".join(f"%t{n + 1} = type {{ %t{n} }}" for n in range(3000))
    module = pyopt.parse(f"%t0 = type {{ i8 }}\n{types}\ndefine %t3000 @f() {{ ret %t3000 undef }}")
    pyopt.run_passes(module, "undef-to-poison<rest=zero>")
    assert "ret %t3000 zeroinitializer" in str(module)


@pytest.mark.parametrize("rest", ["keep", "zero", "freeze"])
def test_entries_for_one_predecessor_stay_equal_however_they_are_spelt(rest):
    text = """
        define i8 @f(i1 %c) {
        entry:
          br i1 %c, label %join, label %join
        join:
          %p = phi <2 x i8> [ undef, %entry ], [ <i8 undef, i8 undef>, %entry ]
          %x = extractelement <2 x i8> %p, i32 0
          ret i8 %x
        }"""
    module = pyopt.parse(support.optimize(text, f"undef-to-poison<rest={rest}>"))
    (phi,) = module.functions[0].find("phi")
    assert phi.operand(0) is phi.operand(1)
