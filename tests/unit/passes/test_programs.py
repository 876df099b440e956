"""C and C++ programs print the same after the passes, and LLVM accepts their debug info."""

from pathlib import Path

import pytest
import support

pytestmark = support.needs_clang
PROGRAMS = Path(__file__).with_name("programs")
PIPELINES = ("specialize<always>,inline<threshold=500>,sroa,globaldce", "default<O2>,specialize")


@pytest.mark.parametrize("flags", ["-O1 -g -Xclang -disable-llvm-passes", "-O2 -g"])
@pytest.mark.parametrize("name", ["generic.c", "unwinding.cpp"])
def test_output_is_kept(name, flags, tmp_path):
    language = "c" if name.endswith(".c") else "c++"
    before = support.emit_ir((PROGRAMS / name).read_text(), *flags.split(), language=language)
    expected = support.run_program(before, tmp_path)
    for pipeline, level in zip(PIPELINES, ("-O0", "-O2"), strict=True):
        after = support.optimize(before, pipeline)
        assert ".specialized." in after
        assert support.run_program(after, tmp_path, level) == expected
