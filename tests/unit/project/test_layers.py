import subprocess
import sys

import pytest
import support


def check(package):
    command = [sys.executable, support.ROOT / ".ci/check_layers.py", package]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("path", "code", "complaint"),
    [
        ("ir/types.py", "from pyopt.text import reader", "'ir' may not import 'text'"),
        (
            "passes/x.py",
            "def f():\n  import pyopt.text.printer.module",
            "'passes' may not import 'text'",
        ),
        ("passes/x.py", "def f(i):\n  return i._operands", "private attribute '_operands'"),
        ("passes/a/x.py", "from pyopt.passes.b.y import f", "internal to another pass"),
        ("passes/a/x.py", "from pyopt.passes.a.y import f", None),
        ("passes/a/x.py", "from pyopt.passes.b import f", None),
        ("prove/x.py", "from pyopt.analysis.aliasing import f", "share 'analysis.aliasing'"),
        ("prove/x.py", "from pyopt.analysis import may_alias", "share 'analysis'"),
        ("prove/x.py", "from pyopt.ir.fold.reals import f", "share 'ir.fold.reals'"),
        ("prove/x.py", "from pyopt.analysis.cfg import control_flow", None),
        ("text/x.py", "from pyopt.ir import Module", None),
    ],
)
def test_the_layer_check(tmp_path, path, code, complaint):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(code)
    done = check(tmp_path)
    assert done.returncode == (complaint is not None)
    assert (complaint or "imports point down") in done.stdout
