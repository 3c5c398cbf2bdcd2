"""POST run_jupyter, on a real IPython kernel."""

import base64

import pytest

from support.harness import b64
from support.needs import need_thorough


def run(server, *cells, **fields):
    return server.call("/run_jupyter", {"cells": cells, **fields})


def errors(cell):
    return [error["ename"] for error in cell["error"]]


def test_cells_share_a_kernel_and_go_on_after_errors(server):
    reply = run(server, "n = int(open('in.txt').read())\nprint('é', n)",
                "import sys; print('e', file=sys.stderr); n * 2",
                "1 / 0", "def (", "input()", "!echo $((6 * 7)) > out.txt", "",
                files={"in.txt": b64("21")}, fetch_files=["out.txt"], memory_limit_MB=256)
    assert list(reply) == ["status", "message", "driver", "cells", "executor_pod_name", "files", "id"]
    assert (reply["status"], reply["driver"]["return_code"], reply["files"]) == ("Success", 0, {"out.txt": b64("42\n")})
    cells = reply["cells"]
    assert cells[0] == {"stdout": "é 21\n", "stderr": "", "display": [], "error": []}
    assert cells[1] == {"stdout": "", "stderr": "e\n", "display": [{"text/plain": "42"}], "error": []}
    assert list(map(errors, cells[2:])) == [
        ["ZeroDivisionError"], ["SyntaxError"], ["StdinNotImplementedError"], [], []]
    assert cells[2]["error"][0]["evalue"] == "division by zero" and cells[2]["error"][0]["traceback"]


def test_a_figure_arrives_as_png(server):
    reply = run(server, "import matplotlib.pyplot as plt\nplt.plot([1, 2]);", memory_limit_MB=256)
    assert base64.b64decode(reply["cells"][0]["display"][0]["image/png"]).startswith(b"\x89PNG")


def test_cell_timeout_ends_one_cell(server):
    deaf = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: pass"
    cells = run(server, "k = 3", "print('a')\nwhile True: pass", "k", deaf, "k", cell_timeout=1)["cells"]
    assert list(map(errors, cells)) == [[], ["TimeoutError"], [], ["TimeoutError"], ["NameError"]]
    assert (cells[1]["stdout"], cells[2]["display"]) == ("a\n", [{"text/plain": "3"}])
    assert "restarted" in cells[3]["error"][0]["evalue"] and "restarted" not in cells[1]["error"][0]["evalue"]


@pytest.mark.parametrize("cell, reason", [
    ("import os; os._exit(0)", "exit_code"),
    ("[b'x' * (n << 20) for n in range(9999)]", "memory_limit"),
    ("while True: pass", "time_limit"),
])
def test_losing_the_kernel_fails_the_request(server, cell, reason):
    if reason == "time_limit":
        need_thorough("test-languages")  # it takes 10 s
    reply = run(server, "open('out', 'w')", cell, memory_limit_MB=256, total_timeout=0.1, fetch_files=["out"])
    assert (reply["status"], reply["driver"]["reason"], reply["cells"], reply["files"]) == ("Failed", reason, [], {})


@pytest.mark.parametrize("body, problems", [
    ({}, [(["cells"], "missing")]),
    ({"cells": "1"}, [(["cells"], "list_type")]),
    ({"cells": ["", 1, None], "kernel": "R"},
     [(["cells", 1], "string_type"), (["cells", 2], "string_type"), (["kernel"], "literal_error")]),
    ({"cells": ["x" * (3 << 20)] * 2}, [(["cells"], "too_long")]),
    ({"cells": [], "total_timeout": 301}, [(["total_timeout"], "less_than_equal")]),
])
def test_bad_requests_are_refused(server, body, problems):
    reply = server.post("/run_jupyter", body)
    assert reply.status_code == 422
    assert [(item["loc"][1:], item["type"]) for item in reply.json()["detail"]] == problems


def test_a_notebook_can_be_replayed(server):
    need_thorough("test-languages")
    first = server.call("/run_jupyter", {"cells": ["print(6 * 7)"], "total_timeout": 100, "keep": "all"})
    assert "42" in server.post(f"executions/{first['id']}/replay", timeout=300).json()["result"]["stdout"]
