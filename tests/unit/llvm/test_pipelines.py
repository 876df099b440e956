"""A pipeline with LLVM's passes means what it does to `opt`, whether or not it is watched."""

import re
import subprocess

import pytest
from support import emit_ir, needs_clang

import pyopt

SOURCE = """
static int square(int x) { return x * x; }
int sum(const int *a, int n) {
  int total = 0;
  for (int i = 0; i < n; i++) total += square(a[i]) + n / 3;
  return total;
}
"""


@pytest.mark.parametrize(
    ("text", "stages"),
    [
        ("gvn,adce", "llvm(function(gvn,adce))"),
        ("gvn,dce,adce", "llvm(function(gvn)),function(dce),llvm(function(adce))"),
        ("gvn,globalopt,gvn,adce", "llvm(function(gvn),globalopt,function(gvn),function(adce))"),
        ("loop-rotate,indvars", "llvm(function(loop(loop-rotate,indvars)))"),
        ("dce,indvars,licm", "function(dce),llvm(function(loop(indvars),loop-mssa(licm)))"),
        ("indvars,licm", "llvm(function(loop(indvars)),function(loop-mssa(licm)))"),
        ("llvm(inline,sroa)", "llvm(cgscc(inline,function(sroa)))"),
        ("cgscc(inline,function-attrs)", "inline,llvm(cgscc(function-attrs))"),
        ("cgscc(llvm(inline),function-attrs)", "llvm(cgscc(inline,function-attrs))"),
        ("loop(indvars,dce)", "llvm(function(loop(indvars))),function(dce)"),
        ("function<eager-inv>(gvn<no-pre>)", "llvm(function<eager-inv>(gvn<no-pre>))"),
        ("default<O3>,verify<domtree>", "llvm(default<O3>,function(verify<domtree>))"),
        ("require<globals-aa>", "llvm(require<globals-aa>)"),
    ],
)
def test_stages(cli, opt, text, stages):
    for each in (text, stages):
        done = cli(f"-llvm-opt={opt}", "-print-pipeline-passes", f"-passes={each}")
        assert done == (0, stages + "\n", "")
    assert cli(f"-llvm-opt={opt}", f"-passes={text}", "in.ll").status == 0


def without_suffixes(text):
    """The numbers that make LLVM's names unique start again in each process."""
    names = {}
    return re.sub(r"%\.\d+", lambda name: f"%.{names.setdefault(name[0], len(names))}", text)


@needs_clang
@pytest.mark.parametrize(
    ("pipeline", "flags"),
    [
        ("default<Os>", ["-time-passes", "-pass-remarks=."]),
        ("default<O3>", ["-opt-bisect-limit=70"]),
        ("sroa,loop-mssa(loop-rotate,licm),gvn", ["-print-changed", "-report=page.html"]),
        ("cgscc(inline,function(sroa,early-cse),function-attrs)", ["-print-after-all"]),
    ],
)
def test_watching_gives_what_opt_gives(cli, opt, folder, pipeline, flags):
    (folder / "sum.ll").write_text(emit_ir(SOURCE, "-O2", "-g", "-Xclang", "-disable-llvm-passes"))
    limit = [flag for flag in flags if "bisect" in flag]
    command = [opt, "-S", f"-passes={pipeline}", *limit, "sum.ll"]
    theirs = subprocess.run(command, capture_output=True, text=True, check=True)
    ours = cli(f"-llvm-opt={opt}", f"-passes=llvm({pipeline})", *flags, "sum.ll")
    assert without_suffixes(ours.out) == without_suffixes(str(pyopt.parse(theirs.stdout)))
    if limit:
        assert ours.err == theirs.stderr


def test_from_python(opt):
    module = pyopt.parse(
        "define internal i8 @one() {\n  ret i8 1\n}\n"
        "define i8 @two() {\n  %a = call i8 @one()\n  %b = add i8 %a, %a\n  ret i8 %b\n}\n"
    )
    one, two = module.functions
    found = pyopt.run_passes(module, "llvm(inline),instsimplify", remarks=True, llvm_opt=opt)
    assert (one.is_erased, module.functions) == (True, [two])
    assert str(two.entry.terminator).strip() == "ret i8 2"
    assert found[0].message.startswith("'one' inlined into 'two' with (cost=")
    with pytest.raises(pyopt.PyoptError, match="needs the whole module"):
        pyopt.run_passes(two, "gvn", llvm_opt=opt)
