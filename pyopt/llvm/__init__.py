"""The one place that calls LLVM: its passes, its verifier and its bitcode.

LLVM always runs in a child process, called the engine: an `opt` program, or `llvmlite_opt.py`,
which offers llvmlite behind the same command line. The module goes to it and comes back as text.

`options`, `pipeline_text`, `nesting` and `bitcode` are light, and any run may import them. The
rest is reached through `toolchain`, which is imported only when LLVM is needed.
"""
