"""A reward function for verl's `custom_reward_function`, on Proctor's judge. It needs only the standard library.

A wrong answer scores low. A failure that is not the answer's is retried and then raised, because a reward of 0
would teach the model that a right answer was wrong. docs/verl.md has the settings.
"""
import base64
import http.client
import itertools
import json
import os
import random
import re
import time
import urllib.error
import urllib.parse
import urllib.request
from typing import Any, Dict, List, Mapping, Optional, Tuple, Union

DEFAULT_URL = "http://127.0.0.1:8080"
MAX_CASES = 1000  # in one call
SILENCE_SECONDS = 60  # a server that is still working sends a space every few seconds
RETRIED_STATUSES = (429, 500, 502, 503, 504)
# What verl's own wrapper lets a function use without importing it.
MODULES = "string re datetime collections heapq bisect copy math random statistics itertools functools operator io " \
          "sys json builtins typing".split()

Case = Dict[str, Any]


class ProctorError(RuntimeError):
    """The answer could not be judged."""


class Transient(ProctorError):
    """The same request may succeed later."""


def extract_code(response: str) -> Optional[str]:
    """The last Python block, or else the first block of any kind. A block may lack its closing fence."""
    blocks = re.findall(r"```([^\n`]*)\n(.*?)(?:^[ \t]*```|```[ \t]*$|\Z)", response, re.DOTALL | re.MULTILINE)
    python = [body for tag, body in blocks if tag.strip().lower() in ("python", "python3", "py")]
    return str(python[-1]) if python else str(blocks[0][1]) if blocks else None


def as_text(value: Any) -> str:
    return "\n".join(map(str, value)) + "\n" if isinstance(value, list) else str(value)


def function_case(arguments: Any, output: Any) -> Case:
    if isinstance(arguments, list):  # APPS: real values, with the result often wrapped in a list
        wrapped = isinstance(output, list) and len(output) == 1
        return {"args": arguments, "expected": output, "also_accepted": output[0] if wrapped else None}
    case = {"args": [json.loads(line) for line in str(arguments).split("\n") if line.strip()], "expected": output}
    if isinstance(output, str):
        # verl prints a string without quotes, so "12" may stand for a number or for a string.
        try:
            case.update(expected=json.loads(output, parse_constant=int), also_accepted=output.rstrip("\n"))
        except ValueError:
            case.update(expected=output.rstrip("\n"))
    return case


def build_cases(truth: Mapping[str, Any]) -> List[Case]:
    tests, inputs, outputs = (list(truth[key]) if truth.get(key) is not None else []
                              for key in ("assert_case", "inputs", "outputs"))
    if len(inputs) != len(outputs) or (tests and inputs and len(tests) != len(inputs)):
        raise ValueError(f"ground truth has {len(inputs)} inputs, {len(outputs)} outputs and {len(tests)} assertions")
    cases = []
    for test, given, output in itertools.zip_longest(tests, inputs, outputs):
        if test:
            cases.append({"test": test})
        elif truth.get("fn_name"):
            cases.append(function_case(given, output))
        elif output is None:
            raise ValueError(f"case {len(cases)} of the ground truth has neither an output nor an assertion")
        else:
            cases.append({"stdin": "" if given is None else as_text(given), "expected": as_text(output)})
    if not cases:
        raise ValueError("ground truth has no cases: it needs `inputs` and `outputs`, or `assert_case`")
    return [{**case, "hidden": True} for case in cases]


def with_imports(code: str, function: str) -> str:
    if re.search(r"^from __future__ ", code, re.MULTILINE):  # Nothing may come before that line.
        return code
    stars = "".join(f"from {module} import *; " for module in MODULES)
    # Without the last step, math.gcd would solve a problem that asks for `gcd`.
    return f"{stars}import {', '.join(MODULES)}; globals().pop({function!r}, None)\n{code}"


def endpoint(url: str, key: Optional[str]) -> Tuple[str, Dict[str, str]]:
    """Takes the server's address, or the URL of its run_code or judge route, with or without `name:KEY@`."""
    parts = urllib.parse.urlsplit(url)
    base = re.sub(r"(/api/sandbox)?(/run_code|/judge)?/*$", "", parts.path, count=1)
    headers = {"Content-Type": "application/json"}
    key = key or urllib.parse.unquote(parts.password or "")
    if key:
        headers["Authorization"] = "Basic " + base64.b64encode(f"verl:{key}".encode()).decode()
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{base}/api/sandbox/judge", headers


def count_passed(request: urllib.request.Request) -> int:
    try:
        with urllib.request.urlopen(request, timeout=SILENCE_SECONDS) as response:
            reply = json.load(response)
    except urllib.error.HTTPError as error:
        kind = Transient if error.code in RETRIED_STATUSES else ProctorError
        raise kind(f"HTTP {error.code}: {error.read(2000).decode(errors='replace')}") from None
    except (OSError, http.client.HTTPException, ValueError) as error:
        raise Transient(f"no reply: {error}") from None
    if reply.get("score") is None:
        messages = [part["message"] for part in (reply, *reply.get("cases", ())) if "message" in part]
        kind = ProctorError if reply.get("verdict") == "checker_error" else Transient
        raise kind(f"{reply.get('verdict', 'no verdict')}: {messages[0] if messages else reply.get('detail')}")
    return int(reply["passed"])


def judge(url: str, headers: Dict[str, str], body: Dict[str, Any], attempts: int, retry_seconds: float) -> int:
    request = urllib.request.Request(url, json.dumps(body, allow_nan=False).encode(), headers)
    for attempt in range(attempts - 1):
        try:
            return count_passed(request)
        except Transient:
            time.sleep(min(retry_seconds * 2 ** attempt, 30) * random.uniform(0.5, 1.5))
    try:
        return count_passed(request)
    except Transient as error:
        raise ProctorError(f"{url} failed {attempts} times; the last was {error}") from None


def compute_score(data_source: Any, solution_str: str, ground_truth: Union[str, Mapping[str, Any]],
                  extra_info: Any = None, *, url: Optional[str] = None, key: Optional[str] = None,
                  timeout: float = 10, memory_limit_mb: Optional[int] = None, tolerance: Optional[float] = None,
                  all_or_nothing: bool = False, attempts: int = 8, retry_seconds: float = 1, **unused: Any) -> float:
    """The share of the problem's cases that the code in `solution_str` passes."""
    truth = json.loads(ground_truth) if isinstance(ground_truth, str) else ground_truth
    if not isinstance(truth, Mapping):
        raise ValueError("ground truth must be an object with `inputs` and `outputs`, or `assert_case`")
    cases = build_cases(truth)
    code = extract_code(solution_str)
    if code is None:
        return 0.0
    function = truth.get("fn_name") or None
    body = {"code": with_imports(code, function) if function else code, "function": function, "timeout": timeout,
            "memory_limit_MB": memory_limit_mb, "tolerance": tolerance, "stop_on_failure": all_or_nothing}
    address, headers = endpoint(url or os.getenv("PROCTOR_URL") or DEFAULT_URL, key or os.getenv("PROCTOR_KEY"))
    passed = sum(judge(address, headers, {**body, "cases": cases[first:first + MAX_CASES]}, attempts, retry_seconds)
                 for first in range(0, len(cases), MAX_CASES))
    return float(passed == len(cases)) if all_or_nothing else passed / len(cases)
