"""The completion guard: the tests share the program's process, and a secret proves that they reached their end.

It stops a program that merely exits or prints. One that searches its own memory can find the secret.
"""
import sys

from . import process, program
from .suite import Suite


def complete() -> None:
    module_name, function, helpers, tests, secret = process.read_fields()
    try:
        suite = Suite(function, helpers, tests)
        suite.scope.update({name: module for name in suite.names if (module := suite.module_named(name))})
        implied = set(suite.scope)
        suite.run_helpers()
    except Exception as error:
        process.write_report(secret)
        process.finish(process.TESTS_BROKEN, process.describe(error))

    module = program.load(module_name)
    scope = vars(module)
    for name in suite.helper_names():
        if name not in implied or name not in scope:
            scope[name] = suite.scope[name]
    if suite.function in scope:
        suite.scope[suite.function] = scope[suite.function]
    scope["__name__"] = "__main__"
    sys.modules["__main__"] = module

    status, message = suite.run(scope)
    if status == process.PASSED:
        process.write_report(secret)
    process.finish(status, message)
