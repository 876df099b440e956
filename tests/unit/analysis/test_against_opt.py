"""The print passes against those of LLVM's `opt`, on random input."""

import io
import random
import re
import subprocess

import support
from graphs import function_of, random_edges

import pyopt

pytestmark = support.needs_opt


def both_outputs(text, name, *flags):
    """What pyopt and what `opt` print."""
    ours = io.StringIO()
    pyopt.run_passes(pyopt.parse(text), name, output=ours)
    command = ["opt-22", "-disable-output", f"-passes={name}", *flags]
    theirs = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    return ours.getvalue(), theirs.stderr


def module_of(functions):
    return "\n".join(text.replace("@f(", f"@f{n}(") for n, text in enumerate(functions))


def random_graphs():
    return module_of(str(function_of(random_edges(random.Random(seed)))) for seed in range(300))


def tree_edges(printed):
    found, path = set(), []
    for name, depth, block in re.findall(r"for function: (\w+)|\[(\d+)\] +(%\w+|<<)", printed):
        path[int(depth or 0) :] = [name or block]
        found.add(tuple(path))
    return found


def test_dominator_and_post_dominator_trees():
    text = random_graphs()
    for name in ("print<domtree>", "print<postdomtree>"):
        ours, theirs = both_outputs(text, name)
        assert tree_edges(ours) == tree_edges(theirs)
        assert len(tree_edges(ours)) > 1500


def test_dominance_frontiers():
    def frontiers(printed):
        lines = [re.findall(r"for BB (%\w+) is:(.*)", each) for each in printed.split("function")]
        return [{block: set(found.split()) for block, found in each} for each in lines]

    ours, theirs = both_outputs(random_graphs(), "print<domfrontier>")
    assert frontiers(ours) == frontiers(theirs)


def counting_loop(rng):
    predicate = rng.choice(["eq", "ne", *(s + o for s in "su" for o in ("lt", "le", "gt", "ge"))])
    return f"""define void @f() {{
        entry: br label %h
        h: %i = phi i8 [ {rng.randint(-20, 20)}, %entry ], [ %next, %h ]
        %next = add i8 %i, {rng.choice([1, 1, -1, 2, 3, -4])}
        %c = icmp {predicate} i8 {rng.choice(["%i", "%next"])}, {rng.randint(-128, 127)}
        br i1 %c, {rng.choice(["label %h, label %end", "label %end, label %h"])}
        end: ret void }}"""


def test_recurrences_and_trip_counts():
    text = module_of(counting_loop(random.Random(seed)) for seed in range(300))
    outputs = both_outputs(text, "print<scalar-evolution>")
    ours, theirs = (each.split("Classifying")[1:] for each in outputs)
    compared = 0
    for one, other in zip(ours, theirs, strict=True):
        assert re.search(r"\{.*?\}", one)[0] == re.search(r"\{.*?\}", other)[0]
        counts = [
            re.search(r": backedge-taken count is i\d+ (-?\d+)", each) for each in (one, other)
        ]
        if all(counts):
            assert int(counts[0][1]) % 256 == int(counts[1][1]) % 256
            compared += 1
    assert compared > 200


CALLS = [
    "@unknown(ptr {})",
    "@unknown(ptr captures(none) {})",
    "@unknown(ptr readonly captures(none) {})",
    "@unknown(ptr writeonly captures(none) {}) memory(argmem: readwrite)",
    "@unknown(ptr captures(none) {}) memory(read)",
    "@llvm.memset.p0.i64(ptr {}, i8 0, i64 4, i1 false)",
]


def memory_accesses(rng):
    lines = ["%a = alloca [64 x i8]", "%b = alloca [64 x i8]"]
    lines += ["%l = load ptr, ptr %p", "%j = add i64 %i, 1"]
    pointers = ["%a", "%b", "%m", "%l", "%p", "%q", "%only", "@g", "@h"]
    # LLVM does not look through a select when it asks about a call, so the two never meet.
    has_selects = rng.random() < 0.5
    lines.append("%m = alloca [64 x i8]" if has_selects else "%m = call noalias ptr @new()")
    for n in range(6):
        if has_selects and rng.random() < 0.4:
            first, second = rng.sample(pointers, 2)
            lines.append(f"%d{n} = select i1 %c, ptr {first}, ptr {second}")
        else:
            base, index = rng.choice(pointers + pointers[9:] * 4), rng.choice(["%i", "%j", 0, 1, 2])
            lines.append(
                f"%d{n} = getelementptr {rng.choice(['i8', 'i32'])}, ptr {base}, i64 {index}"
            )
        pointers.append(f"%d{n}")
    if not has_selects:
        lines += [f"call void {rng.choice(CALLS).format(rng.choice(pointers))}" for _ in range(2)]
    lines += [f"store {rng.choice(['i8', 'i32'])} 0, ptr {each}" for each in pointers]
    head = "define void @f(ptr %p, ptr %q, ptr noalias %only, i64 %i, i1 %c) {"
    return "\n".join([head, *lines, "ret void", "}"])


def alias_answers(printed):
    answers = {}
    for function in printed.split("Function: ")[1:]:
        name = function.partition(":")[0]
        for answer, first, second in re.findall(r"(\w+Alias).*:\t(.*), (.*)", function):
            answers[name, frozenset((first, second))] = answer
        # The two spell a call's attributes differently, so calls go by their order.
        for number, (answer, place) in enumerate(re.findall(r"  (.*):  Ptr: (.*)\t", function)):
            answers[name, place, number] = answer
    return answers


def test_no_alias_answer_claims_more_than_llvm_does():
    text = module_of(memory_accesses(random.Random(seed)) for seed in range(12))
    text += "\n@g = global [64 x i8] zeroinitializer\n@h = global [64 x i8] zeroinitializer"
    text += "\ndeclare ptr @new()\ndeclare void @unknown(ptr)"
    flags = "-aa-pipeline=basic-aa", "-print-all-alias-modref-info"
    ours, theirs = map(alias_answers, both_outputs(text, "aa-eval", *flags))
    assert ours.keys() == theirs.keys()
    differences = {key: (ours[key], theirs[key]) for key in ours if ours[key] != theirs[key]}
    assert len(differences) < len(ours) / 10
    weaker = {("Just Ref", "NoModRef"), ("Just Mod", "NoModRef")}
    for key, pair in differences.items():
        assert pair[0] in ("MayAlias", "Both ModRef") or pair in weaker, (key, pair)
