# ruff: noqa: F821
import os
import shutil
import sys

import lit.formats

config.name = "pyopt"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll", ".c", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.test_source_root, "..", "..", "build", "lit")

config.environment["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
for name in ("HOME", "XDG_CACHE_HOME", "PYOPT_CACHE_DIR", "RUSTUP_HOME", "CARGO_HOME"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

config.substitutions.append(("%python", sys.executable))
if shutil.which("clang-22"):
    config.available_features.add("clang")
    config.substitutions.append(("%clang", "clang-22"))
if shutil.which("opt-22"):
    config.available_features.add("opt")
