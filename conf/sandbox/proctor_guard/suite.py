"""A problem's tests and helpers, and what they alone say about how they must be run."""
import __future__
import ast
import builtins
import importlib
import linecache
import re
import sys
import types
from typing import Any, Iterator, Optional

from . import process

TESTS = "<tests>"
HELPERS = "<helpers>"
BUILTINS = dict(vars(builtins))
MODULES = {**{name: name for name in getattr(sys, "stdlib_module_names", ())}, "np": "numpy", "numpy": "numpy"}

# Tests that use one of these names watch or change more of the program than its arguments and results.
ONE_PROCESS_NAMES = frozenset("""
    mock patch monkeypatch stdin stdout stderr redirect_stdout redirect_stderr warnings warns assertWarns assertLogs
    logging open os pathlib shutil tempfile sqlite3 socket subprocess asyncio threading multiprocessing
    concurrent.futures unittest.mock inspect doctest pickle globals locals vars issubclass __doc__ __code__ __dict__
    __class__ __annotations__ __file__ pandas pd matplotlib matplotlib.pyplot plt scipy sympy torch
""".split())


def names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from names_in(constant)


def compile_helpers(source: str) -> types.CodeType:
    # A prompt's annotations may name what it never imports, and it may stop at a function's first line.
    flags = __future__.annotations.compiler_flag
    try:
        code: types.CodeType = compile(source, HELPERS, "exec", flags, dont_inherit=True)
    except IndentationError:
        code = compile(source.rstrip() + " pass", HELPERS, "exec", flags, dont_inherit=True)
    return code


class Suite:
    """Building one, or running its helpers, raises if the problem itself is broken."""

    def __init__(self, function: bytes, helpers: bytes, tests: bytes) -> None:
        self.source = tests.decode()
        self.code = compile(self.source, TESTS, "exec", dont_inherit=True)
        self.names = frozenset(names_in(self.code))
        self.helper_source = helpers.decode()
        self.module = types.ModuleType("__main__")
        self.scope = vars(self.module)
        sys.modules["__main__"] = self.module
        self.function = function.decode()

    def run_helpers(self) -> None:
        if self.helper_source:
            self.scope["__name__"] = "helpers"
            sys.modules["helpers"] = self.module
            exec(compile_helpers(self.helper_source), self.scope)
            self.scope["__name__"] = "__main__"
            self.scope.pop(self.function, None)

    def helper_names(self) -> list[str]:
        return [name for name in self.names if name in self.scope and not name.startswith("__")]

    def defines_functions(self) -> bool:
        return any(isinstance(constant, types.CodeType) and not constant.co_name.startswith("<")
                   for constant in self.code.co_consts)

    def needs_one_process(self) -> bool:
        names = self.names - {self.function}
        if not names.isdisjoint(ONE_PROCESS_NAMES):
            return True
        # Only built-in exceptions cross, and the program cannot build an instance of the helpers' class.
        return any(name.endswith(("Error", "Exception")) and name not in BUILTINS for name in names) or any(
            isinstance(self.scope[name], type) and self.scope[name].__module__ == "helpers"
            for name in self.helper_names())

    def module_named(self, name: str) -> Optional[types.ModuleType]:
        """The module that the tests mean by `name.attribute`, though they never import it."""
        if name not in MODULES or name == self.function:
            return None
        use = re.search(rf"(?<![\w.]){name}\.(\w+)", self.source + "\n" + self.helper_source)
        try:
            module = importlib.import_module(MODULES[name]) if use else None
        except ImportError:
            return None
        return module if use and hasattr(module, use[1]) else None

    def redefined_builtin(self) -> Optional[str]:
        """Tests that call nothing of the program's, such as `assert sum(10, 15) == 6`, are about a function that
        has a built-in's name: the first whose arguments hold no other call."""
        if self.names.isdisjoint(BUILTINS) or self.defines_functions():
            return None
        nodes = list(ast.walk(ast.parse(self.source)))
        if any(isinstance(node, ast.ImportFrom) for node in nodes):
            return None
        names = [node for node in nodes if isinstance(node, ast.Name)]
        known = {node.id for node in names if isinstance(node.ctx, ast.Store)} | BUILTINS.keys() | self.scope.keys()
        if any(node.id not in known and not self.module_named(node.id) for node in names):
            return None
        calls = [(node.lineno, node.col_offset, node.func.id) for node in nodes
                 if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in BUILTINS
                 and sum(isinstance(inner, ast.Call) for inner in ast.walk(node)) == 1]
        return min(calls)[2] if calls else None

    def describe(self, error: BaseException) -> str:
        for name, text in (TESTS, self.source), (HELPERS, self.helper_source):
            linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
        return process.describe(error)

    def run(self, scope: dict[str, Any]) -> tuple[int, str]:
        """The exit code and the message."""
        try:
            exec(self.code, scope)
        except SystemExit as error:
            if not self.is_own_exit(error):
                return process.RAISED, self.describe(error)
            return process.ASSERTION_FAILED if error.code else process.PASSED, ""
        except BaseException as error:
            status = process.ASSERTION_FAILED if isinstance(error, AssertionError) else process.RAISED
            return status, getattr(error, "program_traceback", "") + self.describe(error)
        return process.PASSED, ""

    def is_own_exit(self, error: SystemExit) -> bool:
        """Tests may end with unittest.main() or sys.exit()."""
        files = []
        entry = error.__traceback__
        while entry := entry and entry.tb_next:
            files.append(entry.tb_frame.f_code.co_filename)
        return not self.names.isdisjoint({"exit", "quit", "SystemExit", "unittest"}) and all(
            name == TESTS or "_sitebuiltins" in name or name.endswith("/unittest/main.py") for name in files)
