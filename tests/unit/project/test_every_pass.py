"""What must hold for all the passes alike."""

import io
import os
import runpy
import shutil

import pytest
import support

import pyopt

STRESS = runpy.run_path(str(support.ROOT / "benchmarks/stress.py"))
GROWING = runpy.run_path(str(support.ROOT / "benchmarks/growing_modules.py"))
PIPELINES = STRESS["PIPELINES"]
SAMPLES = sorted((support.ROOT / "tests/unit/text/samples").glob("*.ll"))


def result_of(text, pipeline):
    module = pyopt.parse(text)
    pyopt.run_passes(module, pipeline.replace("func=stress", "func=f"), output=io.StringIO())
    return module


def test_the_list_of_pipelines_names_every_pass():
    from pyopt.pass_api.names import BUILT_IN

    missing = {name for name in BUILT_IN if not any(name in each for each in PIPELINES)}
    assert missing == {"verify", "dot-cfg"}


@pytest.mark.skipif(not shutil.which("llvm-stress-22"), reason="llvm-22 is not installed")
@pytest.mark.parametrize("seed", range(1, 5))
def test_random_modules(seed):
    assert STRESS["problems"](seed) == []


# The samples have nothing to differentiate.
@pytest.mark.parametrize("pipeline", [each for each in PIPELINES if "loop-adjoints" not in each])
def test_all_of_the_syntax_survives_in_place(pipeline):
    for path in SAMPLES:
        module = result_of(path.read_text(), pipeline)
        preserved = pyopt.to_text(module, preserve=True)
        assert support.normal_form(preserved) == support.normal_form(module), path.name


HUGE = """
@g = internal constant [1000000000000 x { i8, double }] zeroinitializer
define internal double @read([1000000000000 x double] %all, ptr %table) {
  %a = extractvalue [1000000000000 x double] %all, 77
  %b = load double, ptr %table
  %c = fadd double %a, %b
  ret double %c
}
define double @f(double %x, ptr %p) {
  %y = fmul double %x, %x
  ret double %y
}
define double @h(ptr %p) {
  %slot = alloca [1000000000000 x double]
  store [1000000000000 x double] zeroinitializer, ptr %slot
  %all = load [1000000000000 x double], ptr %slot
  %one = insertvalue [1000000000000 x double] zeroinitializer, double 1.0, 5
  %two = insertvalue [1000000000000 x double] undef, double 1.0, 5
  %lanes = add <1000000000 x i8> zeroinitializer, splat (i8 1)
  store [1000000000000 x double] %one, ptr %p
  store volatile [1000000000000 x double] %two, ptr %p
  store volatile <1000000000 x i8> %lanes, ptr %p
  %r = call double @read([1000000000000 x double] %all, ptr getelementptr (i8, ptr @g, i64 800))
  ret double %r
}
"""


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_a_huge_constant_is_never_expanded(pipeline):
    assert len(str(result_of(HUGE, pipeline))) < 3 * len(HUGE)


def test_output_does_not_depend_on_the_hash_seed_or_locale():
    text = GROWING["module_text"]("blocks", 8)
    passes = "-passes=loop-adjoints<func=f>,specialize,default<O2>,undef-to-poison<rest=freeze>"
    outputs = {
        support.run_pyopt(passes, stdin=text, check=True, env={**os.environ, **settings}).stdout
        for settings in ({"PYTHONHASHSEED": "1", "LC_ALL": "C"}, {"PYTHONHASHSEED": "2"})
    }
    assert len(outputs) == 1
    assert "@f.grad" in outputs.pop()
