"""count-calls: counts entries to each function, and prints the counts to stderr at exit.

    define void @f() {                  define void @f() {
      ret void                 ==>        atomicrmw add ptr @count.f, i64 1 monotonic
    }                                     ret void
                                        }

Each module prints its own functions, one a line, as in `f: 3`. It needs POSIX's `dprintf`.
"""

from pyopt import Builder, module_pass, report, transforms
from pyopt.ir import I32, I64, PTR, VOID, FunctionType, constant

STDERR = 2


@module_pass("count-calls", optimization=False)
def count_calls(module):
    """Count how often each function is entered, and print the counts when the program exits."""
    functions = [function for function in module.functions if can_count(function)]
    if not functions:
        return
    # The program may have declared it already, in any way, so each call states the signature.
    signature = FunctionType(I32, [I32, PTR], is_vararg=True)
    dprintf = module.get_global("dprintf") or module.declare_function("dprintf", signature)
    line = transforms.add_global_string(module, "%s: %llu\n")
    print_counts = module.add_function("print_counts", FunctionType(VOID, []), "internal")
    printer = Builder(print_counts.add_block("entry"))

    for function in functions:
        counter = module.add_variable(
            f"count.{function.name}", I64, constant(I64, 0), linkage="internal"
        )
        entry = Builder(function.entry.first_insertion_point)
        entry.atomicrmw("add", counter, constant(I64, 1), ordering="monotonic", align=8)
        counter.align = 8
        name = transforms.add_global_string(module, function.name)
        printer.call(dprintf, [STDERR, line, name, printer.load(I64, counter)], type=signature)
        report.count("functions instrumented")

    printer.ret()
    transforms.append_to_global_dtors(print_counts, priority=0)
    transforms.drop_memory_promises(*functions)


def can_count(function):
    """A naked function has no frame to work in, and an available_externally one is not emitted."""
    if function.is_declaration or function.linkage == "available_externally":
        return False
    return "naked" not in function.attributes
