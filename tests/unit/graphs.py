"""Functions with a given or a random control-flow graph."""

import pyopt


def function_of(edges):
    """A function whose block N goes to the blocks `edges[N]`."""
    lines = ["define void @f(i32 %x) {"]
    for number, targets in enumerate(edges):
        cases = " ".join(f"i32 {i}, label %b{each}" for i, each in enumerate(targets[1:]))
        jump = f"switch i32 %x, label %b{targets[0]} [{cases}]" if targets else "ret void"
        lines += [f"b{number}:", jump]
    return pyopt.parse("\n".join([*lines, "}"])).functions[0]


def random_edges(rng):
    """Mostly a chain, so that there are nests of loops as well as irreducible cycles."""
    size, edges = rng.randint(2, 10), []
    for number in range(size):
        onward = [number + 1] if number + 1 < size and rng.random() < 0.85 else []
        edges.append(onward + [rng.randrange(1, size) for _ in range(rng.choice([0, 0, 1, 1, 2]))])
    return edges


def random_program(rng):
    """`i32 @f(i32)` with a random graph, in SSA form. Its result depends on the whole path taken.

    A budget of branches ends each run. Blocks compute with three variables, a global and an array.
    """
    edges = random_edges(rng)
    lines = ["@g = internal global i32 7", "define i32 @f(i32 %x) {", "entry:"]
    lines += [f"%{name} = alloca i32" for name in ("v0", "v1", "v2", "budget")]
    lines += [f"store i32 {value}, ptr %v{n}" for n, value in enumerate(("%x", 1, 2))]
    lines += ["%array = alloca [4 x i32]", "store [4 x i32] zeroinitializer, ptr %array"]
    lines += ["store i32 40, ptr %budget", "store i32 %x, ptr @g", "br label %b0"]
    for n, targets in enumerate(edges):
        index = rng.choice([f"%low{n}", "0", "1"])
        memory = rng.choice(["@g", f"%element{n}"])
        lines += [
            f"b{n}:",
            f"%a{n} = load i32, ptr %v{rng.randrange(3)}",
            f"%low{n} = and i32 %a{n}, 3",
            f"%element{n} = getelementptr inbounds i32, ptr %array, i32 {index}",
            f"%m{n} = load i32, ptr {rng.choice([memory, '%v0', '%v1'])}",
            f"%k{n} = mul i32 {rng.choice(['%x', f'%m{n}'])}, {2 * n + 31}",
            f"%r{n} = add i32 %a{n}, %k{n}",
            f"store i32 %r{n}, ptr {rng.choice([memory, '%v0', '%v1', '%v2'])}",
            f"%left{n} = load i32, ptr %budget",
            f"%less{n} = sub i32 %left{n}, 1",
            f"store i32 %less{n}, ptr %budget",
            f"%high{n} = lshr i32 %r{n}, 3",
            f"%pick{n} = urem i32 %high{n}, {len(targets) + 1}",
            f"%spent{n} = icmp eq i32 %less{n}, 0",
            f"%way{n} = select i1 %spent{n}, i32 -1, i32 %pick{n}",
        ]
        ways = [*targets, *targets[:1]]
        cases = " ".join(f"i32 {i}, label %b{each}" for i, each in enumerate(ways))
        lines.append(f"switch i32 %way{n}, label %end [{cases}]")
    lines += ["end:", "%s0 = load i32, ptr @g"]
    for n, place in enumerate(("%v0", "%v1", "%v2", "%budget", "%array")):
        lines += [f"%e{n} = load i32, ptr {place}", f"%t{n} = mul i32 %s{n}, 33"]
        lines.append(f"%s{n + 1} = add i32 %t{n}, %e{n}")
    module = pyopt.parse("\n".join([*lines, "ret i32 %s5", "}"]))
    pyopt.run_passes(module, "mem2reg")
    return module


def flow_facts(tree, forest, function):
    """All that a dominator tree and a loop forest say, in a form that can be compared."""
    loops = [
        (each.blocks, each.own_blocks, set(each.latches), each.exits, each.preheader, each.depth)
        for each in forest.preorder
    ]
    dominance = [tree.dominates(a, b) for a in function.blocks for b in function.blocks]
    nesting = [a in b for a in forest.preorder for b in forest.preorder]
    return tree.parent, tree.children, tree.preorder, dominance, loops, nesting
