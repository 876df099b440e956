from pyopt import function_pass, module_pass


@module_pass("direct-everywhere")
def direct_everywhere(module):
    for function in module.functions:
        direct(function)


@function_pass("direct")
def direct(function):
    for call in function.find("call"):
        call.replace_operand(call.callee, function.module.get_function("target"))


@function_pass("direct-from-afar")
def direct_from_afar(function):
    direct_everywhere(function.module)
