"""datasets/verl_reward.py, loaded by path as verl loads it."""
import contextlib
import http.server
import importlib.util
import json
import threading
from pathlib import Path

import pytest

spec = importlib.util.spec_from_file_location("reward", Path(__file__).parents[2] / "datasets" / "verl_reward.py")
reward = importlib.util.module_from_spec(spec)
spec.loader.exec_module(reward)

ECHO = {"inputs": ["1"], "outputs": ["1"]}
PASSED = (200, '  {"verdict": "accepted", "passed": 1, "score": 1.0}')
FAULT = (200, '{"verdict": "sandbox_error", "passed": 0, "score": null, "cases": [{"message": "no cgroup"}]}')


def score(url, code, truth, **settings):
    return reward.compute_score(data_source="apps", solution_str=f"Thus:\n```python\n{code}\n```\nDone.",
                                ground_truth=truth, extra_info={}, url=url, retry_seconds=0, **settings)


@pytest.mark.parametrize("code, truth, expected", [
    ("print(int(input()) ** 2)", {"inputs": [f"{n}\n" for n in range(20)], "outputs": ["0\n", "1\n"] * 10}, 0.1),
    ("print(input()); print(input())", {"inputs": [["a", "b"]], "outputs": [["a", "b"]], "fn_name": None}, 1),
    ("class Solution:\n    def add(self, a: List[int], b): return a + b",
     {"fn_name": "add", "inputs": ["[1]\n[2]", "[1]\n[]"], "outputs": ["[1,2]", "[2]"]}, 0.5),
    ("f = str", {"fn_name": "f", "inputs": ['"a"', '"a"', "12", '"NaN"'], "outputs": ["a", '"a"', "12", "NaN"]}, 1),
    ("def f(a, b): return a + b", {"fn_name": "f", "inputs": [[1, 2], [[1], []]], "outputs": [[3], [1]]}, 1),
    ("", {"fn_name": "gcd", "inputs": ["4\n6"], "outputs": ["2"]}, 0),
    ("f = abs", {"assert_case": ["assert f(-1) == 1", "assert f(1) == 2"]}, 0.5),
    ("f = abs", {"assert_case": ["assert f(-1) == 1"], "inputs": [""], "outputs": [None]}, 1),
    ("exit(0)", {"assert_case": ["assert f(-1) == 1"]}, 0),
])
def test_each_layout_of_ground_truth(server, code, truth, expected):
    assert score(server.url, code, truth) == score(server.url, code, json.dumps(truth)) == expected
    assert score(server.url, code, truth, all_or_nothing=True) == (expected == 1)


def test_the_key_may_be_in_the_url_and_is_never_in_an_error(server):
    key = server.account("verl-reward").key
    assert score(server.url.replace("//", f"//verl:{key}@") + "/api/sandbox/run_code", "print(1)", ECHO) == 1
    with pytest.raises(reward.ProctorError, match="HTTP 401") as raised:
        score(server.url.replace("//", "//verl:hush@"), "print(1)", ECHO)
    assert "hush" not in str(raised.value)


def test_broken_tests_raise(server):
    with pytest.raises(reward.ProctorError, match="checker_error"):
        score(server.url, "f = abs", {"assert_case": ["assert f("]})


@pytest.mark.parametrize("truth", ["{", "[]", {}, {"inputs": ["1"], "outputs": []},
                                   {"inputs": [""], "outputs": [None]}])
def test_malformed_ground_truth_raises(server, truth):
    with pytest.raises(ValueError):
        score(server.url, "print(1)", truth)


@pytest.mark.parametrize("response, code", [
    ("no code", None),
    ("```python\na\n```\n```python\nb\n```\n```text\nc\n```", "b\n"),
    ("```\na\n```\n```\nb\n```", "a\n"),
    ("Here: ```py\r\nprint('```')```", "print('```')"),
    ("```python\ncut short", "cut short"),
])
def test_extraction(response, code):
    assert reward.extract_code(response) == code


@contextlib.contextmanager
def scripted_server(replies):
    """Gives each (status, body) in turn, and hangs up for None."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            if reply := replies.pop(0):
                self.send_response(reply[0])
                self.end_headers()
                self.wfile.write(reply[1].encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{listener.server_port}"
        finally:
            listener.shutdown()


def test_our_faults_are_retried():
    replies = [(504, "{}"), (503, "{}"), None, (200, "   "), FAULT, PASSED]
    with scripted_server(replies) as url:
        assert score(url, "print(1)", ECHO) == 1
    assert replies == []


def test_a_lasting_fault_raises_instead_of_scoring_zero():
    replies = [FAULT] * 3 + [PASSED]
    with scripted_server(replies) as url, pytest.raises(reward.ProctorError, match="3 times.*no cgroup"):
        score(url, "print(1)", ECHO, attempts=3)
    assert replies == [PASSED]
