"""MCP on the wire: the transport's rules, and what a model is shown."""

import base64
import io
import json
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

from support.episode_tools import tenant
from support.harness import ROOT, wait_until

ACCEPT = {"Accept": "application/json, text/event-stream"}
META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
SLEEP = {"code": "import time; time.sleep(250)", "timeout": 300}


def rpc(method, number=1, **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def call(client, name, **arguments):
    reply = client.post("/mcp", rpc("tools/call", name=name, arguments=arguments), timeout=120)
    assert reply.status_code == 200, reply.text
    return reply.json()["result"]


def said(client, name, is_error=False, **arguments):
    result = call(client, name, **arguments)
    assert result["isError"] == is_error, result
    return result["content"][0]["text"]


def sizes_of_images(result):
    assert not result["isError"] and "stderr" not in result["content"][0]["text"], result["content"][0]
    images = [base64.b64decode(each["data"], validate=True) for each in result["content"][1:]]
    assert all(each["mimeType"] == "image/png" for each in result["content"][1:])
    return [(int.from_bytes(image[16:20], "big"), int.from_bytes(image[20:24], "big")) for image in images]


@pytest.fixture
def session(server):
    opened = call(server, "open_session")["structuredContent"]["session_id"]
    yield opened
    call(server, "close_session", session_id=opened)


@pytest.mark.parametrize("wanted, given", [("2025-03-26", "2025-03-26"), ("2024-11-05", "2024-11-05"),
                                           ("1999-01-01", "2025-11-25"), ("2026-07-28", "2025-11-25")])
def test_the_handshake_settles_on_a_revision(server, wanted, given):
    reply = server.post("/mcp", rpc("initialize", "a", protocolVersion=wanted))
    assert (reply.json()["id"], reply.json()["result"]["protocolVersion"]) == ("a", given)
    assert reply.json()["result"]["capabilities"] == {"tools": {}} and reply.headers["Mcp-Session-Id"]


@pytest.mark.parametrize("body", [{"jsonrpc": "2.0", "method": "notifications/initialized"},
                                  {"jsonrpc": "2.0", "method": "notifications/cancelled"},
                                  {"jsonrpc": "2.0", "id": 1, "result": {}}, [{"jsonrpc": "2.0", "method": "any"}]])
def test_what_is_not_a_request_gets_202_and_no_body(server, body):
    reply = server.post("/mcp", body)
    assert (reply.status_code, reply.content, reply.headers.get("Content-Type")) == (202, b"", None)


@pytest.mark.parametrize("body, headers, status, code", [
    ("{", {}, 400, -32700), ("", {}, 400, -32700), ([], {}, 400, -32600), ([rpc("ping")] * 17, {}, 400, -32600),
    ({"id": 1, "method": "ping"}, {}, 400, -32600), (rpc("ping", None), {}, 400, -32600), (rpc(7), {}, 400, -32600),
    (rpc("resources/list"), {}, 200, -32601), (rpc("tools/call", name="none"), {}, 200, -32602),
    (rpc("tools/call", name="run_code", arguments=[]), {}, 200, -32602),
    (rpc("ping"), {"MCP-Protocol-Version": "1999-01-01"}, 400, -32022),
    (rpc("tools/list"), {"MCP-Protocol-Version": "2026-07-28"}, 400, -32602),
    (rpc("tools/list", _meta=META), {"Mcp-Method": "tools/list"}, 400, -32020),
    (rpc("ping", _meta=META), {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "ping"}, 404, -32601)])
def test_errors_of_the_protocol(server, body, headers, status, code):
    reply = server.request("POST", "/mcp", headers, data=body if isinstance(body, str) else json.dumps(body))
    assert (reply.status_code, reply.json()["error"]["code"]) == (status, code)


def test_only_post_is_served_and_a_wrong_key_is_401(server):
    assert [server.request(method, "/mcp").status_code for method in ("GET", "DELETE")] == [405, 405]
    assert server.post("/mcp/", rpc("ping")).json()["result"] == {}
    assert server.post("/mcp", rpc("ping"), headers={"Authorization": "Bearer pk_wrong"}).status_code == 401


def test_a_foreign_origin_is_403_with_or_without_a_key(server):
    foreign, rebound = {"Origin": "https://a.example"}, {"Origin": "http://a.example", "Host": "a.example"}
    for client, headers in (server, foreign), (server, rebound), (tenant(server), foreign):
        assert client.post("/mcp", rpc("ping"), headers=headers).status_code == 403
    assert server.post("/mcp", rpc("ping"), headers={"Origin": server.url}).status_code == 200


def test_each_call_of_a_batch_has_a_record_and_a_turn_in_the_rate(server):
    client = tenant(server, max_requests_per_minute=3)
    calls = [rpc("tools/call", n, name="run_code", arguments={"code": f"print({n})" if n else None}) for n in range(4)]
    replies = client.post("/mcp", calls).json()
    assert [each["id"] for each in replies] == [0, 1, 2, 3] and "3 requests a minute" in replies[3]["error"]["message"]
    assert [each["result"]["isError"] for each in replies[:3]] == [True, False, False]
    server.command("account", "set", client.name, "max_requests_per_minute=0")
    wait_until(lambda: client.get("account").ok, "the plan to change")
    assert [(each["route"], each["status"]) for each in client.records()] == [("mcp", "completed")] * 2


def test_at_the_rate_a_session_can_still_be_closed_and_a_call_cancelled(server):
    client = tenant(server, max_requests_per_minute=1)
    session = call(client, "open_session")["structuredContent"]["session_id"]
    close = rpc("tools/call", name="close_session", arguments={"session_id": session})
    work = rpc("tools/call", 2, name="run_code", arguments={"code": "print(1)"})
    assert [client.post("/mcp", body).status_code for body in (work, {**close, "pad": " " * 5000})] == [429] * 2
    assert client.post("/mcp", {"jsonrpc": "2.0", "method": "notifications/cancelled"}).status_code == 202
    closed, refused = client.post("/mcp", [close, work]).json()
    assert not closed["result"]["isError"] and "1 requests a minute" in refused["error"]["message"]
    assert client.get("sessions").json()["sessions"] == [] and call(client, "close_session")["isError"]


def test_the_schemas_are_valid_and_quote_the_accounts_limits(server):
    tools = tenant(server, max_timeout_seconds=77).post("/mcp", rpc("tools/list")).json()["result"]["tools"]
    for tool in tools:
        jsonschema.Draft202012Validator.check_schema(tool["inputSchema"])
    assert "10 by default, and at most 77" in tools[0]["inputSchema"]["properties"]["timeout"]["description"]
    assert "seconds}" not in str(tools) and "mb}" not in str(tools)


def test_each_tool_reads_the_arguments_that_it_lists_and_names_the_others(server, session):
    given = {"code": "def f(): return 1", "language": "python", "stdin": "", "files": {"a": ""}, "return_files": ["a"],
             "timeout": 9, "memory_limit_MB": 99, "cases": [{"args": [], "expected": 1}], "function": "f",
             "signature": {"params": [], "returns": "int"}, "compare": "tokens", "tolerance": 0.1, "idle_ttl": 9,
             "stop_on_failure": True, "dataset": None, "problem": None, "session_id": session, "path": "a",
             "content": "", "packages": []}
    client = tenant(server)
    for tool in server.post("/mcp", rpc("tools/list")).json()["result"]["tools"]:
        names = tool["inputSchema"]["properties"]
        if names and tool["name"] not in ("install_packages", "close_session"):
            text = said(server if "session_id" in names else client, tool["name"], stray=1,
                        **{name: given[name] for name in names})
            assert text.count("was ignored") == 1 and "stray was ignored" in text, tool["name"]
    assert "timeot was ignored; did you mean timeout?" in said(server, "run_code", code="", timeot=1)


def test_an_argument_that_a_model_fills_with_a_placeholder_is_not_given(server):
    unmeant = {"language": "", "timeout": 0, "memory_limit_MB": 0, "files": {}, "code": "print(1)"}
    assert said(server, "run_code", stdin="", return_files=[], **unmeant).endswith("stdout:\n1\n")
    unmeant |= {"function": "", "compare": "", "signature": None}
    case = {"stdin": "", "expected": "1"}
    assert "Verdict: accepted" in said(server, "judge", cases=[case], dataset="", problem="", **unmeant)
    assert "wrong_answer" in said(server, "judge", cases=[], dataset="starter", problem="sum-of-line", **unmeant)


def test_only_libraries_that_are_there_are_listed(start_server):
    others = "".join(f"[{name}]\nfind = /none\n" for name in re.findall(
        r"^\[(?!bash\])(\S+)\]$", (ROOT / "conf/languages.conf").read_text(), re.M))
    server = start_server(table=others + "[bash]\nlibraries = here=/bin/bash gone=/none\n")
    assert "also called: sh shell; libraries: here\n\nNot available" in said(server, "list_languages")


@pytest.mark.parametrize("arguments, words", [
    ({"code": "exit(3)"}, "Failed: the program exited with code 3.\nIt printed nothing."),
    ({"code": "import os; os.kill(os.getpid(), 11)"}, "signal 11 (SIGSEGV): an invalid memory access"),
    ({"code": "while True: pass", "timeout": 0.1}, "time limit of 0.1 s"),
    ({"code": "b'x' * 10**9", "memory_limit_MB": 32}, "memory limit of 32 MiB"),
    ({"code": "while True: print('x' * 99999)"}, "printing more than 16 MiB"),
    ({"code": "?", "language": "c"}, "did not compile, so it did not run.\n\ncompiler errors:\n"),
    ({"language": "pyton"}, "not valid:\n- code: Field required\n- language: "),
    ({"code": "", "return_files": ["a"] * 9}, "- return_files: List should have at most 8 items")])
def test_a_failure_says_why(server, arguments, words):
    assert words in said(server, "run_code", True, **arguments)


def test_a_refusal_is_a_result_that_the_model_can_read(server):
    client = tenant(server, max_monthly_executions=1)
    said(client, "run_code", code="")
    assert said(client, "run_code", True, code="").startswith("Refused (quota_exceeded): ")


def test_long_output_keeps_its_start_and_the_end_of_a_traceback(server):
    text = said(server, "run_code", True, code="import sys\nprint('first', '€' * 99999, 'last')\n"
                "print('noise\\n' * 99999, file=sys.stderr)\nraise KeyError('cause')")
    assert len(text.encode()) < 24500 and "\ufffd" not in text and text.count("bytes are left out here") == 2
    assert "stdout:\nfirst €" in text and "€ last\n" in text and text.endswith("KeyError: 'cause'\n")


def test_files_go_in_as_text_and_come_back_as_what_they_are(server):
    code = ("import helper; open('t', 'w').write(helper.WORD); open('b', 'wb').write(bytes(3))\n"
            "open('g', 'wb').write(b'GIF89a..'); open('p', 'wb').write(b'\\x89PNG\\r\\n\\x1a\\n')")
    text, image = call(server, "run_code", code=code, files={"helper.py": "WORD = 'größe'"},
                       return_files=["t", "b", "g", "p", "none"])["content"]
    for words in ("/work/t:\ngröße\n", "/work/b has 3 bytes, and is not shown", "/work/g is attached as image 1",
                  "is not shown: it is incomplete", "/work/none was not found"):
        assert words in text["text"]
    assert image == {"type": "image", "mimeType": "image/gif", "data": base64.b64encode(b"GIF89a..").decode()}


def test_a_wrong_answer_is_explained_and_is_no_error(server):
    cases = [{"stdin": "1", "expected": "2"}, {"stdin": "3", "expected": "7"}, {"stdin": "x", "expected": ""},
             {"stdin": "555", "expected": "secret", "hidden": True}, {"stdin": "4", "expected": ""}]
    text = said(server, "judge", code="print(2 * int(input()))", cases=cases)
    assert text.startswith("Verdict: wrong_answer (") and "Passed 1 of 5 cases, for a score of 0.2" in text
    assert "## Case 2: wrong_answer\n\nstdin:\n3\n\nexpected:\n7\n\nstdout:\n6\n" in text and "ValueError" in text
    assert "## Case 5" in text and "4 cases failed" in text and "secret" not in text and "1110" not in text
    assert "cases[0].stdin: " in said(server, "judge", True, code="", cases=[{"stdin": [], "expected": ""}])
    assert "wrong_answer" in said(server, "judge", code="print()", dataset="starter", problem="sum-of-line")


DRAW = """import matplotlib
matplotlib.use("Agg")
import matplotlib.pyplot as plt
plt.figure(figsize=(2, 1)); plt.plot([1, 2]); plt.savefig("a.pdf"); plt.show()
plt.figure(figsize=(1, 3)); plt.plot([2, 1]); plt.show(); plt.savefig("blank.png")
plt.figure(figsize=(40, 1)); plt.plot([3, 1]); plt.savefig("c.png", dpi=20); plt.close("all")
"""


def test_figures_that_are_shown_or_saved_come_back_once(server):
    wide, tall, huge = sizes_of_images(call(server, "run_code", code=DRAW, timeout=100))
    assert wide[0] > wide[1] and tall[0] < tall[1] and 1000 < huge[0] <= 1500


def test_a_program_that_may_draw_runs_as_any_other(server):
    code = "# plot\nimport sys\nprint(__name__, sys.argv, sys.path[0], input())\ndef f(): 1 / 0\nf()"
    assert said(server, "run_code", True, code=code, stdin="a") == said(
        server, "run_code", True, code=code.replace("plot", "no"), stdin="a")


def test_a_session_returns_each_calls_own_figures_and_value(server, session):
    def run(code):
        return call(server, "run_in_session", session_id=session, code=code, timeout=100)

    assert len(sizes_of_images(run(DRAW))) == 3
    assert sizes_of_images(run("pass")) == []
    assert run("6 * 7")["content"][0]["text"].endswith("results:\n42\n")
    many = run("for n in range(10): plt.figure(figsize=(1, 1)).text(0, 0, n)\nplt.show()")
    assert len(sizes_of_images(many)) == 8 and "not shown: 2." in many["content"][0]["text"]
    assert sizes_of_images(call(server, "read_session_file", session_id=session, path="c.png")) == [(800, 20)]


def test_a_session_says_what_it_lost_and_is_its_accounts_alone(server, session):
    said(server, "run_in_session", session_id=session, code="import time")
    assert "are kept" in said(server, "run_in_session", True, session_id=session, code="time.sleep(9)", timeout=0.1)
    assert "variables and imports are gone" in said(server, "run_in_session", True, session_id=session,
                                                    code="import os; os._exit(1)")
    assert "No such session" in said(tenant(server), "run_in_session", True, session_id=session, code="")
    assert "No such file" in said(server, "read_session_file", True, session_id=session, path="none")
    said(server, "close_session", session_id=session)
    assert "Open a new one" in said(server, "run_in_session", True, session_id=session, code="")


def test_a_package_is_installed(server, session):
    with zipfile.ZipFile(wheel := io.BytesIO(), "w") as archive:
        archive.writestr("mine.py", "ANSWER = 42")
        archive.writestr("mine-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
        archive.writestr("mine-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr("mine-1.dist-info/RECORD", "")
    server.request("PUT", f"sessions/{session}/files/mine-1-py3-none-any.whl", data=wheel.getvalue())
    assert "Successfully installed mine-1" in said(server, "install_packages", session_id=session, packages=["mine"])
    assert "42" in said(server, "run_in_session", session_id=session, code="import mine; print(mine.ANSWER)")


def test_a_long_call_ends_its_stream_with_the_result(server):
    body = rpc("tools/call", name="run_code", arguments={"code": "import time; time.sleep(2.7)"},
               _meta={"progressToken": "t"})
    reply = server.post("/mcp", body, headers=ACCEPT)
    *progress, last = [json.loads(line[6:]) for line in reply.text.splitlines() if line.startswith("data: ")]
    assert reply.headers["Content-Type"].startswith("text/event-stream") and last["result"]["isError"] is False
    assert {each["params"]["progressToken"] for each in progress} == {"t"}


def cancel(client, name, number):
    body = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": number}}
    assert client.post("/mcp", body, headers={"Mcp-Session-Id": name}).status_code == 202


def test_only_its_own_client_cancels_a_call_even_one_that_waits_for_its_session(server):
    client, other = tenant(server), tenant(server)
    session = call(client, "open_session")["structuredContent"]["session_id"]

    def begin(number):
        body = rpc("tools/call", number, name="run_in_session", arguments={"session_id": session, **SLEEP})
        return client.post("/mcp", body, headers={**ACCEPT, "Mcp-Session-Id": "mine"}, stream=True)

    with ThreadPoolExecutor() as pool:
        first = pool.submit(begin, 1)
        wait_until(lambda: client.records()[0]["status"] == "running", "the call to start")
    for stranger, name, number in (other, "mine", 1), (client, "theirs", 1), (client, "mine", "1"):
        cancel(stranger, name, number)
    second = begin(2)
    cancel(client, "mine", 2)
    assert "data:" not in second.text and [each["status"] for each in client.records()] == ["running", "completed"]
    cancel(client, "mine", 1)
    assert "data:" not in first.result().text and client.records()[0]["reason"] == "cancelled"
    said(client, "close_session", session_id=session)


def test_a_cancellation_leaves_the_connection_whole_for_the_calls_that_follow(server):
    client = tenant(server)
    batch = [rpc("tools/call", number, name="run_code", arguments=arguments)
             for number, arguments in enumerate([SLEEP, {"code": "import time; time.sleep(0.1)"}])]
    reply = client.post("/mcp", batch, headers={**ACCEPT, "Mcp-Session-Id": "mine"}, stream=True)
    cancel(client, "mine", 0)
    [[second]] = [json.loads(line[6:]) for line in reply.text.splitlines() if line.startswith("data: ")]
    assert (second["id"], second["result"]["isError"], client.records()[1]["reason"]) == (1, False, "cancelled")
