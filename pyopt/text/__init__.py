"""LLVM's text, in both directions. No other package knows the syntax.

`syntax/` turns text into parse trees, `reader/` turns those into a module, `printer/` prints a
module, and `preserve/` prints one as edits to its source. `docs/architecture.md` gives the
overview.
"""
