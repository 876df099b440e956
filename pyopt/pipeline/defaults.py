"""pyopt's own pipelines for -O1 and -O2, which are far smaller than LLVM's."""

_BEFORE_INLINING = "function(mem2reg<no-warn>,simplifycfg)"

# The stages of each. tests/unit/pipeline/test_defaults.py has the reasons for the order.
_STAGES = {
    "default<O1>": (
        _BEFORE_INLINING,
        "inline<threshold=10>",
        "function(sroa,instsimplify,simplifycfg,dce)",
        "globaldce",
    ),
    "default<O2>": (
        _BEFORE_INLINING,
        "inline",
        "function(sroa,sccp,early-cse,simplifycfg,instsimplify,dce)",
        "globaldce",
    ),
}

PIPELINES = {name: ",".join(stages) for name, stages in _STAGES.items()}
