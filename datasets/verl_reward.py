"""A reward function for verl's `custom_reward_function`, on Proctor's judge. It needs only the standard library.

A wrong answer scores low. A failure that is not the answer's is retried and then raised, because a reward of 0
would teach the model that a right answer was wrong. verl's `prime` and `rate_limited` reward managers catch the
exception and give 0 all the same. docs/verl.md has the settings for each version of verl.

The package in datasets/clients and the server's own readers of ground truth import this file, so they agree with it.
"""
import ast
import base64
import decimal
import functools
import importlib
import itertools
import json
import os
import pickletools
import random
import re
import textwrap
import time
import urllib.parse
import zlib
from typing import Any, Callable, Dict, Iterator, List, Mapping, NamedTuple, Optional, Tuple

DEFAULT_URL = "http://127.0.0.1:8080"
# For one request: cases, bytes, arrays and objects, and values. Each is within a server's default limit.
MOST = (1000, 16 << 20, 90_000, 1_800_000)
# Longer arguments travel as one string. No limit on nesting or on values applies to that, and it is cheaper to parse.
PLAIN_ARGUMENTS_BYTES = 120
DEFAULT_LANGUAGE = "python"
DEFAULT_TIMEOUT = 10
SILENCE_SECONDS = 60  # a server that is still working sends a space every few seconds
RETRIED_STATUSES = (429, 500, 502, 503, 504)
# verl's own scorer would run these rows' code with no sandbox.
CODE_SOURCES = ("apps", "codecontests", "codeforces", "taco")
LAYOUT = ("it needs `inputs` and `outputs`, or `assert_case`, or `dataset` and `problem`, "
          "or to be a list of {input, output}")
INTEGER_KEY = re.compile(r'\{"-?\d+":')


class ProctorError(RuntimeError):
    """The answer could not be judged."""


class Transient(ProctorError):
    """The same request may succeed later."""


class TooLarge(ProctorError):
    """Fewer cases at a time may succeed."""


class Tests(NamedTuple):
    function: Optional[str]
    assertions: List[Any]
    inputs: List[Any]
    outputs: List[Any]


# Python refuses to read or write an integer of thousands of digits, and that limit is the trainer's to set. A Decimal
# has none.
def from_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        raise
    except ValueError:
        return json.loads(text, parse_int=decimal.Decimal)


def to_json(value: Any) -> str:
    try:
        return json.dumps(value, separators=(",", ":"))
    except (TypeError, ValueError):
        value = plain(value)
    if isinstance(value, (int, decimal.Decimal)) and not isinstance(value, bool):
        return str(decimal.Decimal(value))
    if isinstance(value, list):
        return "[" + ",".join(map(to_json, value)) + "]"
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{json.dumps(str(key))}:{to_json(member)}" for key, member in value.items()) + "}"
    return json.dumps(value)


def plain(value: Any) -> Any:
    """Parquet's lists arrive as numpy arrays."""
    return value.tolist() if hasattr(value, "tolist") else list(value) if isinstance(value, tuple) else value


class FloatNames(ast.NodeTransformer):
    """Python prints `inf` and `nan`, but has no literal for them."""

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(float(node.id)) if node.id in ("inf", "nan") else node


def read_value(text: str) -> Any:
    """JSON, or else a tuple, container or constant as Python prints it. Raises ValueError."""
    try:
        return from_json(text)
    except ValueError:
        if not re.match(r"\s*([(\[{']|(True|False|None|-?inf|nan)\s*$)", text):
            raise
    try:
        return from_json(to_json(ast.literal_eval(FloatNames().visit(ast.parse(text.strip(), mode="eval")))))
    except (SyntaxError, TypeError, RecursionError, MemoryError):
        raise ValueError(f"{text[:50]!r} is not a value") from None


def unpacked(text: str) -> str:
    """LiveCodeBench packs text as base64 of zlib of a pickle. Loading that could run code, so this only reads it."""
    operations = pickletools.genops(zlib.decompress(base64.b64decode(text)))
    return next((argument for _, argument, _ in operations if isinstance(argument, str)), "")


def decoded(truth: Any) -> Any:
    """Takes off the layers of text that data sets put around their tests. Other text stays as it is."""
    try:
        while isinstance(truth, str):
            truth = from_json(unpacked(truth) if truth.startswith("eJ") else truth.removeprefix("\ufeff"))
    except (ValueError, zlib.error):
        pass
    return decoded(truth["input_output"]) if isinstance(truth, Mapping) and "input_output" in truth else plain(truth)


def find_stored(truth: Any) -> Optional[Dict[str, Any]]:
    """The fields that name a problem which the server holds."""
    if isinstance(truth, Mapping) and truth.get("dataset") is not None and truth.get("problem") is not None:
        return {"dataset": truth["dataset"], "problem": plain(truth["problem"])}
    return None


def find_tests(truth: Any) -> Optional[Tests]:
    if isinstance(truth, list) and truth and all(isinstance(test, Mapping) and "input" in test for test in truth):
        metadata = decoded(truth[0].get("metadata")) or {}
        function = truth[0].get("fn_name") or metadata.get("func_name")
        if not function and truth[0].get("testtype") == "functional":
            raise ValueError("ground truth has functional tests, but no `fn_name` or `metadata.func_name`")
        return Tests(function, [], [test["input"] for test in truth],
                     [test["output"] for test in truth if "output" in test])
    keys = ("assert_case", "inputs", "outputs")
    # Parquet gives each row of a mixed set the members of all the others, as nulls.
    if isinstance(truth, Mapping) and any(truth.get(key) is not None for key in keys):
        columns = (list(truth[key]) if truth.get(key) is not None else [] for key in keys)
        return Tests(truth.get("fn_name") or None, *columns)
    return None


def as_text(value: Any, separator: str = "\n") -> str:
    """A list stands for its lines, and a list within it for a line's words."""
    value = plain(value)
    if not isinstance(value, list):
        return to_json(value) if type(value) is int else str(value)
    parts = [as_text(part, " ") for part in value]
    return " ".join(parts) if separator == " " else "".join(line.removesuffix("\n") + "\n" for line in parts)


def stdin_case(given: Any, output: Any) -> Dict[str, Any]:
    case = {"stdin": "" if given is None else as_text(given), "expected": as_text(output)}
    if case["expected"][:1].isspace():  # Output that was copied from a page may have the page's margin.
        case["also_accepted"] = textwrap.dedent(case["expected"].replace("\r\n", "\n")).lstrip("\n")
    return case


def arguments_of(given: Any) -> List[Any]:
    given = plain(given)
    if isinstance(given, str):
        return [read_value(line) for line in given.split("\n") if line.strip()]
    return given if isinstance(given, list) else [] if given is None else [given]


def results_of(given: Any, output: Any) -> List[Any]:
    """The one to three results that an output may stand for. A case takes two, so the likeliest come first."""
    output, texts = plain(output), []
    if isinstance(output, str) and not isinstance(plain(given), list):
        # verl prints a string without quotes, so "12" may stand for a number or for a string.
        texts = [output.rstrip("\n")]
        try:
            output = texts.pop() if output.lstrip().startswith("'") else read_value(output)
        except ValueError:
            return texts
    # APPS often wraps the result in a list. What it wraps goes first, since only `expected` may be null.
    return ([output[0]] if isinstance(output, list) and len(output) == 1 else []) + [output] + texts


def function_cases(given: Any, output: Any, python: bool) -> List[Dict[str, Any]]:
    """The case under each of four readings: keys as integers or strings, and the output as a value or bare text."""
    arguments, results = arguments_of(given), results_of(given, output)
    text = to_json(arguments)
    as_written = [{"$args": text}] if len(text) > PLAIN_ARGUMENTS_BYTES else arguments
    rekeyed = [{"$args": text, "$integer_keys": True}] if python and INTEGER_KEY.search(text) else as_written
    return [{"args": args, **dict(zip(("expected", "also_accepted"), accepted))}
            for args in (rekeyed, as_written) for accepted in (results[:2], results[2:] or results)]


def build_cases(tests: Tests, python: bool) -> List[List[str]]:
    """For each case, its JSON under each reading of the ground truth; or just once, if they all agree."""
    function, assertions, inputs, outputs = tests
    if len(inputs) != len(outputs) or (assertions and inputs and len(assertions) != len(inputs)):
        raise ValueError(f"ground truth has {len(inputs)} inputs, {len(outputs)} outputs and "
                         f"{len(assertions)} assertions")
    cases: List[List[str]] = []
    for assertion, given, output in itertools.zip_longest(assertions, inputs, outputs):
        if assertion:
            readings = [{"test": assertion}]
        elif function:
            readings = function_cases(given, output, python)
        elif output is None:
            raise ValueError(f"case {len(cases)} of the ground truth has neither an output nor an assertion")
        else:
            readings = [stdin_case(given, output)]
        agreed = readings.count(readings[0]) == len(readings)
        cases.append([to_json({**case, "hidden": True}) for case in (readings[:1] if agreed else readings)])
    if not cases:
        raise ValueError(f"ground truth has no cases: {LAYOUT}")
    return cases


def default_tolerance(tests: Tests) -> Optional[float]:
    """Follows the precision of the outputs: 0.3 is exact, 0.33333 is LeetCode's rounding, and longer is a contest's."""
    text = to_json(tests.outputs)
    places = max(map(len, re.findall(r"\.(\d+)", text)), default=0)
    if not places and not tests.function:
        return None
    tolerance = 1e-9 if places < 5 else 1e-5 if places == 5 else 1e-6
    # Below 1 the bound is absolute, and 0 must not pass for a result of 6.7e-11.
    tiny = max(map(int, re.findall(r"e-(?<=\de-)(\d{1,3})\b", text)), default=0) if tests.function else 0
    return min(tolerance, 10.0 ** -min(tiny + 4, 15)) if tiny else tolerance


def terms_of(tests: Tests) -> Dict[str, Any]:
    """The fields of `judge` that say how these tests are judged."""
    terms = {"function": tests.function, "tolerance": default_tolerance(tests),
             "preamble": bool(tests.function and any(tests.assertions))}
    return {field: value for field, value in terms.items() if value}


def readings_of(cases: List[List[str]]) -> List[Tuple[str, ...]]:
    """Each different reading of all the cases that have several, the likeliest first."""
    return list(dict.fromkeys(zip(*(readings for readings in cases if len(readings) > 1))))


def endpoint(url: Optional[str], key: Optional[str]) -> Tuple[str, Dict[str, str]]:
    """Takes the server's address, or the URL of its run_code or judge route, with or without `name:KEY@`."""
    parts = urllib.parse.urlsplit(url or os.getenv("PROCTOR_URL") or DEFAULT_URL)
    base = re.sub(r"(/api/sandbox)?(/run_code|/judge)?/*$", "", parts.path, count=1)
    headers = {"Content-Type": "application/json"}
    key = (key or os.getenv("PROCTOR_KEY") or urllib.parse.unquote(parts.password or "")).strip()
    if key:
        headers["Authorization"] = "Basic " + base64.b64encode(f"verl:{key}".encode()).decode()
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{base}/api/sandbox/judge", headers


def is_too_large(status: int, detail: str) -> bool:
    return status == 413 or (status == 422 and bool(re.search(r'"too_long"|max_json_containers', detail)))


def message_of(reply: Dict[str, Any]) -> Any:
    messages = (part["message"] for part in (reply, *reply.get("cases", ())) if "message" in part)
    return next(messages, reply.get("detail"))


def pause_seconds(retry_seconds: float, attempt: int) -> float:
    return min(retry_seconds * 2.0 ** min(attempt, 30), 30) * random.uniform(0.5, 1.5)


def send(url: str, headers: Dict[str, str], body: bytes) -> Dict[str, Any]:
    # These take most of the time of loading this file, and the server does that to read each new ground truth.
    import http.client
    import urllib.error
    import urllib.request

    try:
        with urllib.request.urlopen(urllib.request.Request(url, body, headers), timeout=SILENCE_SECONDS) as response:
            reply: Dict[str, Any] = json.load(response)
    except urllib.error.HTTPError as error:
        detail = error.read(2000).decode(errors="replace")
        too_large = is_too_large(error.code, detail)
        kind = TooLarge if too_large else Transient if error.code in RETRIED_STATUSES else ProctorError
        raise kind(f"HTTP {error.code}: {detail}") from None
    except (OSError, http.client.HTTPException, ValueError) as error:
        raise Transient(f"no reply: {error}") from None
    if reply.get("score") is None:
        kind = ProctorError if reply.get("verdict") == "checker_error" else Transient
        raise kind(f"{reply.get('verdict', 'no verdict')}: {message_of(reply)}")
    return reply


def judge(url: str, headers: Dict[str, str], attempts: int, retry_seconds: float, body: str) -> Dict[str, Any]:
    request = url, headers, body.encode()
    for attempt in range(attempts - 1):
        try:
            return send(*request)
        except Transient:
            time.sleep(pause_seconds(retry_seconds, attempt))
    try:
        return send(*request)
    except Transient as error:
        raise ProctorError(f"{url} failed {attempts} times; the last was {error}") from None


def batches(cases: List[str]) -> Iterator[List[str]]:
    batch: List[str] = []
    used = [0] * len(MOST)
    for case in cases:
        containers = case.count("[") + case.count("{")  # With those in strings, which does no harm.
        need = [1, len(case), containers, containers + case.count(",")]
        used = [so_far + more for so_far, more in zip(used, need)]
        if batch and any(total > most for total, most in zip(used, MOST)):
            yield batch
            batch, used = [], need
        batch.append(case)
    if batch:
        yield batch


def count_passed(judge_batch: Callable[[List[str]], int], cases: List[str], stop_on_failure: bool) -> int:
    passed, pending = 0, list(batches(cases))
    while pending:
        batch = pending.pop(0)
        try:
            count = judge_batch(batch)
        except TooLarge:  # This server's limits, or its proxy's, are below the defaults.
            if len(batch) == 1:
                raise
            pending[:0] = batch[:len(batch) // 2], batch[len(batch) // 2:]
            continue
        passed += count
        if stop_on_failure and count < len(batch):
            break
    return passed


def share_passed(judge_batch: Callable[[List[str]], int], cases: List[List[str]], all_or_nothing: bool) -> float:
    """Cases that can be read in several ways are all read in the same way, the one that suits the answer best."""
    clear = [readings[0] for readings in cases if len(readings) == 1]
    passed, best = count_passed(judge_batch, clear, all_or_nothing), 0
    if all_or_nothing and passed < len(clear):
        return 0.0
    for reading in readings_of(cases):
        if best < len(reading):
            best = max(best, count_passed(judge_batch, list(reading), all_or_nothing))
    return float(passed + best == len(cases)) if all_or_nothing else (passed + best) / len(cases)


def score_by_verl(data_source: Any, solution_str: str, ground_truth: Any, extra_info: Any) -> Any:
    complaint = f"ground truth of {data_source!r} holds no tests: {LAYOUT}"
    if not isinstance(data_source, str) or data_source in CODE_SOURCES:
        raise ValueError(complaint)
    try:
        scorer = importlib.import_module("verl.utils.reward_score").default_compute_score
        return scorer(data_source, solution_str, ground_truth, extra_info=extra_info)
    except (ImportError, NotImplementedError) as error:
        raise ValueError(f"{complaint}. Nor can verl score it: {error}") from error


def labels_of(data_source: Any, extra_info: Any, labels: Optional[Mapping[str, Any]]) -> Dict[str, Any]:
    """verl itself does not tell a reward function the step. Reward managers that do call it `global_steps`."""
    extra = extra_info if isinstance(extra_info, Mapping) else {}
    found = {"source": data_source, "split": extra.get("split"), "step": extra.get("global_steps"), **(labels or {})}
    return {name: plain(value) for name, value in found.items() if isinstance(plain(value), (str, int, float))}


def name_of(cases: List[List[str]], function: Optional[str]) -> str:
    """The same for the same tests, so that the records of one problem can be found together."""
    import hashlib  # Late, for the reason in send().

    return "tests-" + hashlib.sha256(repr((function, cases)).encode()).hexdigest()[:12]


def compute_score(data_source: Any, solution_str: str, ground_truth: Any, extra_info: Any = None, *,
                  url: Optional[str] = None, key: Optional[str] = None, language: Optional[str] = None,
                  timeout: Optional[float] = None, memory_limit_mb: Optional[int] = None,
                  tolerance: Optional[float] = None, all_or_nothing: bool = False, attempts: int = 8,
                  retry_seconds: float = 1, labels: Optional[Mapping[str, Any]] = None, keep: Optional[str] = None,
                  **unused: Any) -> Any:
    """The share of the problem's cases that the answer in `solution_str` passes. A row without tests is verl's."""
    truth = decoded(ground_truth)
    tests = find_tests(truth)
    stored = None if tests else find_stored(truth)
    if tests is None and stored is None:
        return score_by_verl(data_source, solution_str, ground_truth, extra_info)
    address, headers = endpoint(url, key)
    ask = functools.partial(judge, address, headers, attempts, retry_seconds)
    fields = {"completion": solution_str, "language": language, "timeout": timeout, "tolerance": tolerance,
              "memory_limit_MB": memory_limit_mb, "stop_on_failure": all_or_nothing, "keep": keep,
              "labels": labels_of(data_source, extra_info, labels), **(stored or {})}
    if tests is None:  # What is null is left to the problem.
        reply = ask(json.dumps(fields))
        return float(reply["verdict"] == "accepted" if all_or_nothing else reply["score"])
    language = language or DEFAULT_LANGUAGE
    cases = build_cases(tests, python=language.lower().startswith("py"))
    fields.update(terms_of(tests), language=language, timeout=DEFAULT_TIMEOUT if timeout is None else timeout,
                  problem_id=name_of(cases, tests.function))
    if tolerance is not None:
        fields["tolerance"] = tolerance
    head = json.dumps(fields)[:-1]
    return share_passed(lambda batch: int(ask(f'{head}, "cases": [{",".join(batch)}]}}')["passed"]), cases,
                        all_or_nothing)
