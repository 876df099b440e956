"""The names of the built-in passes, so that each can be imported only when it is named."""

# Each pass, and the module under `pyopt.passes` that defines it.
BUILT_IN = {
    "aa-eval": "print_analyses",
    "dce": "dce",
    "dot-cfg": "dot_cfg",
    "early-cse": "early_cse",
    "globaldce": "globaldce",
    "hoist-spec-constants": "spec_constants.hoist",
    "inline": "inline",
    "instsimplify": "instsimplify",
    "lint-undef": "undef_to_poison.lint",
    "loop-adjoints": "loop_adjoints",
    "lower-spec-constants": "spec_constants.lower",
    "mem2reg": "mem2reg",
    "print<control-dependence>": "print_analyses",
    "print<domfrontier>": "print_analyses",
    "print<domtree>": "print_analyses",
    "print<known-bits>": "print_analyses",
    "print<liveness>": "print_analyses",
    "print<loops>": "print_analyses",
    "print<postdomtree>": "print_analyses",
    "print<scalar-evolution>": "print_analyses",
    "print<spec-constants>": "spec_constants.table",
    "sccp": "sccp",
    "set-spec-constants": "spec_constants.set_values",
    "simplifycfg": "simplifycfg",
    "sort-commutative": "sort_commutative",
    "specialize": "specialize",
    "sroa": "sroa",
    "undef-to-poison": "undef_to_poison",
    "verify": "verify",
}
# Other names for a pass.
ALIASES = {"autodiff": "loop-adjoints", "spec-constants": "lower-spec-constants"}
