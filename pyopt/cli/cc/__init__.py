"""`pyopt-cc`: stands in front of clang in a build, and runs pyopt on each source's IR.

It does not interpret the compiler's arguments. It asks clang's driver, with `-###`, which commands
it would run for them (`plan.py`). Then it runs those itself, with each compile cut in two and pyopt
in between (`build.py`). So names of outputs, dependency files, response files and links are all
what clang makes of them.
"""
