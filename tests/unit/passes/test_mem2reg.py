"""mem2reg on random control flow, against the JIT and against textbook data flow."""

import ctypes
import random
import re

import pytest
import support

import pyopt
from pyopt.analysis.cfg import control_flow
from pyopt.analysis.dominators import dominator_tree
from pyopt.analysis.frontiers import frontiers
from pyopt.passes.mem2reg import is_promotable, promote, reaching

SLOTS = 4


def random_function(seed, initialized):
    """Blocks that branch anywhere, on a hash of all that was loaded, until their fuel runs out."""
    rng = random.Random(seed)
    count = rng.randint(2, 14)
    lines = [f"define i32 @f{seed}(i32 %a, ptr %hash, ptr %fuel) {{", "entry:"]
    lines += [f"%s{slot} = alloca i32" for slot in range(SLOTS)]
    lines += [f"store i32 {n}, ptr %s{n}" for n in range(SLOTS) if initialized or n % 2]
    lines.append("br label %b0")
    for block in range(count):
        lines += f"b{block}:", f"%h{block}.0 = load i32, ptr %hash"
        steps = rng.randint(0, 3)
        for step in range(steps):
            here, slot = f"{block}.{step}", f"%s{rng.randrange(SLOTS)}"
            mixed = "%a"
            if rng.random() < 0.5:
                mixed = f"%v{here}"
                lines.append(f"{mixed} = load i32, ptr {slot}")
                if initialized and rng.random() < 0.4:
                    lines.append(f"store i32 {mixed}, ptr %s{rng.randrange(SLOTS)}")
            elif initialized or rng.random() < 0.8:
                lines.append(f"store i32 {rng.choice(['1', f'%h{here}'])}, ptr {slot}")
            else:
                lines.append(f"call void @llvm.lifetime.start.p0(ptr {slot})")
            lines.append(f"%m{here} = mul i32 %h{here}, 31")
            lines.append(f"%h{block}.{step + 1} = add i32 %m{here}, {mixed}")
        first, second = (f"%b{rng.choice([block + 1, rng.randrange(count)]) % count}" for _ in "12")
        lines += [
            f"store i32 %h{block}.{steps}, ptr %hash",
            f"%f{block} = atomicrmw sub ptr %fuel, i32 1 monotonic",
            f"%x{block} = add i32 %h{block}.{steps}, %f{block}",
            f"%r{block} = urem i32 %x{block}, 3",
            f"%e{block} = icmp eq i32 %f{block}, 0",
            f"%w{block} = select i1 %e{block}, i32 3, i32 %r{block}",
            f"switch i32 %w{block}, label {first} [ i32 0, label {second} i32 1, label {second}",
            "i32 3, label %exit ]",
        ]
    return "\n".join([*lines, "exit:", "%result = load i32, ptr %hash", "ret i32 %result", "}", ""])


def results(text, seed):
    cell = ctypes.POINTER(ctypes.c_int)
    run = support.jit(text, f"f{seed}", ctypes.c_int, ctypes.c_int, cell, cell)
    return [run(a, ctypes.c_int(a), ctypes.c_int(40)) for a in range(12)]


@pytest.fixture(params=[1, 16], ids=["short-cut", "plain"])
def effort(request, monkeypatch):
    """With little effort allowed, small functions take the paths that are meant for large ones."""
    monkeypatch.setattr(reaching, "_EFFORT", request.param)


@pytest.mark.parametrize("seed", range(25))
def test_results_stay_the_same(seed, effort):
    before = random_function(seed, initialized=True)
    after = support.optimize(before, "mem2reg")
    assert "alloca" not in after and "undef" not in after and "freeze" not in after
    assert results(after, seed) == results(before, seed)


def expected_warnings(function):
    """By iterating, over every block, which of "set" and "unset" each slot can be."""
    flow, verbs = control_flow(function), {}
    at_end = {block: set() for block in function.blocks}
    for _ in function.blocks:
        for block in flow.reverse_postorder:
            state = set().union(*(at_end[each] for each in flow.predecessors[block]))
            for each in block.instructions:
                if each.opcode == "load" and (each.pointer, "unset") in state:
                    verbs[each.location.line] = "may be" if (each.pointer, "set") in state else "is"
                elif each.opcode in ("alloca", "call", "store"):
                    is_store = each.opcode == "store"
                    slot = each if each.opcode == "alloca" else each.operand(is_store)
                    state -= {(slot, "set"), (slot, "unset")}
                    state.add((slot, "set" if is_store else "unset"))
            at_end[block] = state
    return verbs


def test_exactly_the_reads_that_can_be_uninitialized_are_reported(effort):
    seen = set()
    for seed in range(80):
        text = random_function(seed, initialized=False)
        module = pyopt.parse(text + "declare void @llvm.lifetime.start.p0(ptr)")
        expected = expected_warnings(module.functions[0])
        warnings = pyopt.run_passes(module, "mem2reg")
        found = {w.location.line: re.search("' (.*) used", w.message)[1] for w in warnings}
        assert found == expected, seed
        assert "undef" not in str(support.llvm_module(module))
        seen.update(found.values())
    assert seen == {"is", "may be"}


def test_no_phi_is_dead_or_trivial(effort):
    for seed in range(60):
        module = pyopt.parse(random_function(seed, initialized=True))
        pyopt.run_passes(module, "mem2reg")
        function = module.functions[0]
        phis, flow = function.find("phi"), control_flow(function)
        live = [phi for phi in phis if any(user.opcode != "phi" for user in phi.users)]
        for phi in live:
            live += [each for each in phi.operands if each in phis and each not in live]
        assert set(live) == set(phis), seed
        for phi in phis:
            inputs = {value for value, block in phi.incoming if flow.is_reachable(block)}
            assert len(inputs - {phi}) > 1, seed


def test_iterated_frontiers_follow_their_definition():
    for seed in range(60):
        function = pyopt.parse(random_function(seed, initialized=True)).functions[0]
        tree, flow, fast = dominator_tree(function), control_flow(function), frontiers(function)
        for start in tree.preorder:
            found, pending = set(), [start]
            for block in pending:
                inside = [each for each in tree.preorder if tree.dominates(block, each)]
                for target in {target for each in inside for target in flow.successors[each]}:
                    if (target is block or target not in inside) and target not in found:
                        found.add(target)
                        pending.append(target)
            assert {fast.blocks[each] for each in fast.iterated([fast.number[start]])} == found


def test_promote_takes_only_the_slots_given():
    module = pyopt.parse("""
        define ptr @f() {
          %given = alloca i8
          %other = alloca i8
          %escapes = alloca i8
          ret ptr %escapes
        }""")
    function = module.functions[0]
    given, other, escapes = function.find("alloca")
    assert is_promotable(other) and not is_promotable(escapes)
    assert promote(function, [given, escapes]) == 1
    assert function.find("alloca") == [other, escapes]


def test_deep_nests_get_one_phi_for_each_counter():
    depth = 1500
    lines = ["define void @f(i1 %c) {", *(f"%s{n} = alloca i32" for n in range(depth))]
    lines += [f"store i32 0, ptr %s{n}\nbr label %head{n}\nhead{n}:" for n in range(depth)]
    for n in reversed(range(depth)):
        lines += f"%v{n} = load i32, ptr %s{n}", f"%w{n} = add i32 %v{n}, 1"
        lines += f"store i32 %w{n}, ptr %s{n}", f"br i1 %c, label %head{n}, label %out{n}\nout{n}:"
    module = pyopt.parse("\n".join([*lines, "ret void }"]))
    pyopt.run_passes(module, "mem2reg")
    assert [phi.block.name for phi in module.functions[0].find("phi")] == [
        f"head{n}" for n in range(depth)
    ]


def in_nest(depth, body):
    """A function that stores 0 in %x, and then runs `body` inside many loops."""
    lines = ["define void @f(i1 %c, ptr %out) {", "%x = alloca i32", "store i32 0, ptr %x"]
    lines += [f"br label %head{n}\nhead{n}:" for n in range(depth)]
    lines.append(body)
    lines += [f"br i1 %c, label %head{n}, label %out{n}\nout{n}:" for n in reversed(range(depth))]
    return pyopt.parse(support.optimize("\n".join([*lines, "ret void }"]), "mem2reg")).functions[0]


def test_a_short_lived_slot_in_a_deep_nest_gets_only_its_own_phis():
    body = """
        br i1 %c, label %one, label %two
        one:    store i32 1, ptr %x
                br label %first
        two:    store i32 2, ptr %x
                br label %first
        first:  br i1 %c, label %three, label %second
        three:  store i32 3, ptr %x
                br label %second
        second: %v = load i32, ptr %x
                store i32 %v, ptr %out"""
    assert [phi.block.name for phi in in_nest(200, body).find("phi")] == ["first", "second"]


def test_a_slot_that_is_only_copied_to_itself_needs_no_phi():
    body = """
        %v = load i32, ptr %x
        store i32 %v, ptr %out
        br i1 %c, label %copy, label %join
        copy: store i32 %v, ptr %x
              br label %join
        join:"""
    function = in_nest(20, body)
    assert not function.find("phi")
    assert function.find("store")[0].operand(0).is_zero


@support.needs_clang
@pytest.mark.parametrize(
    "flags",
    [
        ["-O0", "-Xclang", "-disable-O0-optnone"],
        ["-O1", "-Xclang", "-disable-llvm-passes"],
        ["-O0", "-Xclang", "-disable-O0-optnone", "--target=x86_64-pc-windows-msvc"],
    ],
)
def test_correct_code_with_exceptions_is_silent_and_keeps_its_variables(flags):
    source = """
        struct Guard { Guard(); ~Guard(); int get(); };
        void step(int);
        int f(int n) {
          int done = 0;
          try {
            for (int i = 0; i < n; i++) {
              Guard guard;
              step(i & 1 ? Guard().get() : 0);
              if (guard.get()) return done;
              done++;
              step(done);
            }
          } catch (int) { return -done; }
          return done;
        }"""
    module = pyopt.parse(support.emit_ir(source, "-g", *flags, language="c++"))
    assert pyopt.run_passes(module, "mem2reg") == []
    support.llvm_module(module)
    records = [r for f in module.functions for i in f.instructions for r in i.debug_records]
    names = {record.variable.fields.get("name") for record in records if record.kind == "value"}
    assert names >= {"n", "done", "i"}
