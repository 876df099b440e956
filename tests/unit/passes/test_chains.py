"""Chains on which a pass could redo its work at every link: the count of edits stays linear."""

import re
from ctypes import c_int32

import pytest
import support

import pyopt


def function(*lines, name="f", prefix=""):
    return f"define {prefix} i32 @{name}(i32 %x) {{\nentry:\n" + "\n".join(lines) + "\n}\n"


def only_calls(n):
    """f(x) is x + n."""
    links = (
        function(
            f"%a = call i32 @g{i}(i32 %x) alwaysinline\n%b = add i32 %a, 1\nret i32 %b",
            name=f"g{i + 1}",
            prefix="internal",
        )
        for i in range(n)
    )
    last = function(f"%r = call i32 @g{n}(i32 %x)  alwaysinline\nret i32 %r")
    return function("ret i32 %x", name="g0", prefix="internal") + "".join(links) + last


def inline_functions(n):
    """The same chain, as C++ has it: each function is `linkonce_odr`, in a comdat of its own."""
    comdats = "".join(f"$g{i} = comdat any\n" for i in range(n + 1))
    chain = only_calls(n).replace("internal", "linkonce_odr")
    return comdats + re.sub(r"(@g\d+\(i32 %x\)) {", r"\1 comdat {", chain)


def summed(values):
    """Returns %x plus 1 for each of the values that equals it."""
    lines = ["%sum0 = add i32 %x, 0"]
    for i, value in enumerate(values):
        lines += [
            f"%same{i} = icmp eq i32 {value}, %x\n%one{i} = zext i1 %same{i} to i32",
            f"%sum{i + 1} = add i32 %sum{i}, %one{i}",
        ]
    return [*lines, f"ret i32 %sum{len(values)}"]


def nested_calls(n):
    calls = (f"%v{i + 1} = call i32 @same(i32 %v{i})" for i in range(n))
    same = function("ret i32 %x", name="same", prefix="internal")
    return same + function("%v0 = add i32 %x, 0", *calls, *summed([f"%v{n}"] * n))


def many_returns(n):
    slots = (f"%s{i} = alloca i32\nstore i32 %x, ptr %s{i}" for i in range(n))
    cases = " ".join(f"i32 {i}, label %c{i}" for i in range(n))
    returns = (
        f"c{i}:\n%v{i} = load i32, ptr %s{i}\n%r{i} = add i32 %v{i}, {n}\nret i32 %r{i}"
        for i in range(n)
    )
    switch = f"switch i32 %x, label %c0 [{cases}]"
    callee = function(*slots, switch, *returns, name="g", prefix="internal")
    return callee + function("%r = call i32 @g(i32 %x) alwaysinline\nret i32 %r")


def copied_slots(n):
    slots = (f"%s{i} = alloca i32" for i in reversed(range(n)))
    copies = (f"store i32 %v{i}, ptr %s{i}\n%v{i + 1} = load i32, ptr %s{i}" for i in range(n))
    return function(*slots, "%v0 = add i32 %x, 0", *copies, *summed([f"%v{n}"] * n))


def idle_phis(n, innermost=None):
    """Each loop hands on what the next inner one gives."""
    heads = (
        f"br label %h{i}\nh{i}:\n%v{i} = phi i32 "
        f"[{f'%v{i - 1}, %h{i - 1}' if i else '%x, %entry'}], "
        f"[{f'%v{i + 1}' if i + 1 < n else innermost or f'%v{i}'}, %l{i}]"
        for i in range(n)
    )
    latches = (
        f"br label %l{i}\nl{i}:\nbr i1 %never, label %h{i}, label %e{i}\ne{i}:"
        for i in reversed(range(n))
    )
    never = "%never = icmp eq i32 %x, -1"
    return function(never, *heads, *latches, *summed([f"%v{n - 1}"] * n))


@pytest.mark.parametrize(
    ("chain", "pipeline", "gone"),
    [
        (only_calls, "inline", "@g"),
        (inline_functions, "inline", "$g"),
        (nested_calls, "inline", "@same"),
        (many_returns, "inline", "@g"),
        (copied_slots, "mem2reg", "alloca"),
        (idle_phis, "instsimplify", "phi"),
    ],
)
def test_edits_grow_linearly(chain, pipeline, gone):
    small, large = pyopt.parse(chain(50)), pyopt.parse(chain(200))
    for module in (small, large):
        pyopt.run_passes(module, pipeline)
    assert large.revision < 5 * small.revision
    assert gone not in str(large)
    assert support.jit(str(small), "f", c_int32, c_int32)(7) == 57


def test_a_chain_of_phis_stays_if_its_end_is_not_idle():
    assert support.optimize(idle_phis(5, innermost="3"), "instsimplify").count("phi") == 5


def test_a_waiting_callee_is_inlined_at_each_copy_of_its_call():
    call = "%r = call i32 @g17(i32 %x)  alwaysinline\n"
    twice = call.replace("%r", "%first") + call.replace("%x", "%first")
    result = support.optimize(only_calls(17).replace(call, twice), "inline")
    assert "@g" not in result
    assert support.jit(result, "f", c_int32, c_int32)(7) == 41
