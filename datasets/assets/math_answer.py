"""Whether a PAL-Math answer equals the expected one. Runs on the tests' side, apart from the answer."""
import importlib
import json
import math
import re
from typing import Any

NOISE = (r"(?<=.)\\text\{[^{}]*\}$|\\mbox\{[^{}]*\}|\^\{\\circ\}|\^\\circ|\\(left|right|cdot|mathbf|mathrm|[!,;%$])"
         r"|\s|and|[$%°]")
FUNCTIONS = {"sqrt", "pi", "oo", "sin", "cos", "tan", "log", "exp"}


def normalised(text: str) -> str:
    text = re.sub(NOISE, "", text.strip().rstrip("."))
    text = re.sub(r"^[^=]{1,2}=(?=[^=]*$)", "", text)
    text = re.sub(r"(?<=\d)\.0+(?!\d)", "", re.sub(r"(?<!\d)\.(?=\d)", "0.", text))
    text = re.sub(r"(?<!\\)inf(inity)?", r"\\infty", text if "i" in text else text.replace("j", "i"))
    text = re.sub(r"\\sqrt(\w)", r"\\sqrt{\1}", re.sub(r"\\[dt]frac", r"\\frac", text))
    text = re.sub(r"\\frac(\w)", r"\\frac{\1}", text)
    text = re.sub(r"(\\frac\{\w\})(\w)", r"\1{\2}", text)
    return re.sub(r"^(-?\d+)/(\d+)$", r"\\frac{\1}{\2}", text)


def as_number(text: str) -> float | None:
    try:
        return float(text.replace(",", ""))
    except ValueError:
        return None


def as_expression(text: str) -> Any:
    changed = 1
    while changed:
        text, fractions = re.subn(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))", text)
        text, groups = re.subn(r"(\\sqrt|\^)\{([^{}]*)\}", r"\1(\2)", text)
        changed = fractions + groups
    text = text.replace(r"\infty", "oo").replace(r"\times", "*").replace("\\", " ").replace("^", "**")
    # SymPy evaluates what it parses as Python, so only arithmetic may reach it.
    words = set(re.findall(r"[A-Za-z]{2,}", text))
    if not re.fullmatch(r"[0-9A-Za-z+\-*/(). ]+", text) or re.search(r"\.\D", text) or not words <= FUNCTIONS:
        raise ValueError("not arithmetic")
    parser = importlib.import_module("sympy.parsing.sympy_parser")
    return parser.parse_expr(re.sub(r"(?<![A-Za-z])i(?![A-Za-z])", "I", text),
                             transformations=(*parser.standard_transformations, parser.implicit_multiplication))


def same_expression(given: str, expected: str) -> bool:
    try:
        left, right = as_expression(given), as_expression(expected)
        if (left - right).simplify() == 0:
            return True
        return not (left.is_Integer and right.is_Integer) and math.isclose(float(left), float(right), rel_tol=1e-3)
    except (ValueError, TypeError, SyntaxError, AttributeError, ArithmeticError):
        return False


def same(given: str, expected: str) -> bool:
    left, right = as_number(given), as_number(expected)
    if left is not None and right is not None:
        tolerance = 0 if left.is_integer() and right.is_integer() else 1e-4
        return any(math.isclose(left, scaled, rel_tol=tolerance) for scaled in (right, right * 100, right / 100))
    if not given or given.strip("()[]{}") == expected.strip("()[]{}"):
        return bool(given)
    if given[0] + given[-1] in ("()", "[]") and expected[:1] + expected[-1:] == given[0] + given[-1] and "," in given:
        parts, expected_parts = given[1:-1].split(","), expected[1:-1].split(",")
        return len(parts) == len(expected_parts) and all(map(same, parts, expected_parts))
    return same_expression(given, expected)


def is_right(answer: object, answer_file: str) -> bool:
    return isinstance(answer, str) and same(normalised(answer), normalised(str(json.loads(answer_file)["gt"])))
