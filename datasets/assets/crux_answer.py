"""Checks a CRUXEval answer, which is read as data before anything evaluates it. Runs in a sandbox."""
import ast
import builtins
from types import ModuleType
from typing import Any

VALUE_BUILTINS = set("""abs bool bytearray bytes chr complex dict enumerate float frozenset int len list map max min
                        ord range reversed set slice sorted str sum tuple zip""".split())
# The ways from an ordinary object to frames, classes and globals.
PRIVATE_PREFIXES = ("_", "gi_", "cr_", "ag_", "f_", "tb_", "co_", "mro")


def loaded(code: str) -> dict[str, Any]:
    names: dict[str, Any] = {}
    exec(code, names)
    return names


def check_output(code: str, answer: str, arguments: str) -> None:
    value = ast.literal_eval(answer)
    assert value == eval(f"f({arguments})", loaded(code))


def check_input(code: str, answer: str, output: str) -> None:
    names = loaded(code)
    call = ast.parse(answer, mode="eval").body
    assert isinstance(call, ast.Call) and ast.unparse(call.func) == "f", "the answer must be one call of f"
    nodes = [node for argument in (*call.args, *call.keywords) for node in ast.walk(argument)]
    for node in nodes:
        assert not isinstance(node, ast.NamedExpr), "the arguments may not assign"
        assert not (isinstance(node, ast.Attribute) and node.attr.startswith(PRIVATE_PREFIXES)), "private attribute"
        assert not (isinstance(node, ast.Name) and node.id == "f"), "the answer must be one call of f"
    visible = {name: value for name, value in names.items() if not isinstance(value, ModuleType)}
    visible["__builtins__"] = {name: getattr(builtins, name) for name in VALUE_BUILTINS}
    result = eval(answer, visible)
    assert result == eval(output, names)
