"""`extra.each_test` gives each test a verdict, and changes no other part of a reply."""

import pytest

from support.dataset_tools import fenced, read_rows, submit
from support.harness import in_parallel
from support.needs import THOROUGH, data_file

RIGHT, WRONG = "accepted", "wrong_answer"
ABS = "def f(n): return abs(n)"
CHECK = '''def check(candidate):
# a heading
    assert True, "This prints if this assert fails"
    assert candidate(1) == 1
    text = """
assert not a statement
"""
    assert candidate(-1) == -1, (
        "over two lines")
    for n in (2, 3):
        assert candidate(n) == n
    if text: assert candidate(None) == 0
    else:
        pass
    assert candidate(len(text)) == 24
'''


def mbpp(*tests, setup=""):
    return {"id": 1, "content": "", "test_list": tests, "labels": {"test_setup_code": setup}}


def apart(server, dataset, row, code, **extra):
    result = submit(server, dataset, row, fenced(code, "python"), extra={"each_test": True, **extra})
    return result, [each["verdict"] for each in result["extra"].get("assertions", [])]


def test_three_assertions_get_three_verdicts_and_the_rest_of_the_reply_stays(server):
    row = mbpp("assert f(one) == 1", "assert f(-2) == -2", "assert f('x') == 0", setup="one = 1")
    result, verdicts = apart(server, "MBPPDataset", row, ABS)
    assert verdicts == [RIGHT, WRONG, "runtime_error"]
    assertions = result["extra"].pop("assertions")
    assert [each["test"] for each in assertions] == list(row["test_list"])
    assert "line 4" in assertions[2]["stderr"] and "TypeError" in assertions[2]["stderr"]
    plain = submit(server, "MBPPDataset", row, fenced(ABS, "python"))
    for reply in (result, plain):
        test, = reply["tests"]
        test["exec_info"] = test["exec_info"]["run_result"]["stderr"]
    assert result == plain
    assert apart(server, "MBPPDataset", row, "def f(n): return 0 if n == 'x' else n")[1] == [RIGHT] * 3
    assert apart(server, "MBPPDataset", row, "")[1] == ["no_code"] * 3


@pytest.mark.parametrize("tests", [CHECK, CHECK.replace("\n", "\r\n"), CHECK.replace("    ", "\t").rstrip()],
                         ids=["plain", "crlf", "tabs"])
def test_the_statements_of_check_are_told_apart(server, tests):
    row = {"task_id": "a", "prompt": "def f(n):\n", "entry_point": "f", "test": tests}
    result, verdicts = apart(server, "HumanEvalDataset", row, ABS)
    assert verdicts == [RIGHT, WRONG, RIGHT, "runtime_error", RIGHT]
    assert result["extra"]["assertions"][2]["test"].startswith("for n in (2, 3):")


def test_the_verdict_is_that_of_the_tests_together(server):
    counter = "calls = []\ndef f():\n    calls.append(1)\n    return len(calls)"
    result, verdicts = apart(server, "MBPPDataset", mbpp("assert f() == 1", "assert f() == 1"), counter)
    assert (result["accepted"], verdicts) == (False, [RIGHT, RIGHT])
    result, verdicts = apart(server, "MBPPDataset", mbpp("assert f() == 1", "assert f() == 2"), counter)
    assert (result["accepted"], verdicts) == (True, [RIGHT, RIGHT])


def test_an_endless_loop_is_waited_for_only_once_more(server):
    result = submit(server, "MBPPDataset", mbpp(*["assert f()"] * 3), "def f():\n    while True: pass",
                    run_timeout=0.2, extra={"each_test": True})
    assert [each["verdict"] for each in result["extra"]["assertions"]] == ["timeout", "skipped", "skipped"]


def test_a_hidden_case_and_a_long_one_stay_whole(server):
    for case, verdicts in [({"test": "assert f(1)\nassert f(0)"}, [RIGHT, WRONG]),
                           ({"test": "assert f(1)\nassert f(0)", "hidden": True}, []),
                           ({"test": "assert f(0)\n" * 101}, [])]:
        assert apart(server, "ProctorDataset", {"id": 1, "prompt": "", "cases": [case]}, ABS)[1] == verdicts


def test_livecodebench_lists_its_cases(server):
    row = {"id": 1, "content": "", "test": {"input_output": {"inputs": ["1", "2", "1"], "outputs": ["1", "2", "1"]}}}
    result = apart(server, "LiveCodeBenchDataset", row, "print(1)", run_all_cases=True)[0]
    assert [test["verdict"] for test in result["tests"]] == [RIGHT, WRONG, RIGHT]
    assert result["tests"][1]["test_info"]["output"] == {"stdout": "2"} and result["extra"]["verdict"] == WRONG
    assert len(submit(server, "LiveCodeBenchDataset", row, "print(1)", extra={"run_all_cases": True})["tests"]) == 1


def spoiled(row):
    """A published problem with one more assertion, which fails, so that each of its own runs alone."""
    if "test_list" in row:
        tests = [*row["test_list"], "assert not " + row["test_list"][0].removeprefix("assert ")]
        return "MBPPDataset", mbpp(*tests, setup=row["test_setup_code"]), row["code"]
    tests = row["test"].rstrip() + "\n    assert not candidate\n"
    return "HumanEvalDataset", {**row, "test": tests}, row["prompt"] + row["canonical_solution"]


@pytest.mark.parametrize("name", ["mbpp.jsonl", "HumanEval.jsonl"])
def test_each_published_assertion_passes_alone(server, name):
    rows = read_rows(data_file(name))[::1 if THOROUGH else 80]
    for row, (result, verdicts) in zip(rows, in_parallel(lambda row: apart(server, *spoiled(row)), rows, 2)):
        assert set(verdicts[:-1]) == {RIGHT} and verdicts[-1] == WRONG, (row["task_id"], result["extra"])
