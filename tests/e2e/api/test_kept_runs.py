"""Keeping requests and results: what is kept, who sees it, and how it goes away."""

import contextlib
import json
import os
import signal
import sqlite3

import pytest

from support.episode_tools import DOUBLE, doubling, patch
from support.harness import b64, server_fixture, wait_until
from support.kept_runs import WRONG, fenced, judged, record
from support.records import writing
from support.released import released_database
from support.stored_problems import COUNT, judge, owner, put, query

small = server_fixture(account_kept_mb=1)
ALL = {"keep": "all"}


@pytest.fixture
def client(small):
    return owner(small)


def kept_bytes(client):
    return client.get("settings").json()["kept_bytes"]


def check_totals(server):
    assert not query(server, """
        SELECT 'bytes', id FROM accounts a WHERE kept_bytes <> (SELECT total(bytes) FROM kept_runs WHERE account = a.id)
            + (SELECT total(bytes) FROM kept_parts WHERE account = a.id)
        UNION SELECT 'part', number FROM kept_parts WHERE number NOT IN (SELECT part FROM kept_links)
        UNION SELECT 'record', id FROM executions WHERE (keeping IS 'kept') <> (id IN (SELECT execution FROM kept_runs))
        UNION SELECT 'run', execution FROM kept_runs WHERE execution NOT IN (SELECT id FROM executions)""")


def test_the_setting_decides_unless_the_request_does(client):
    def outcomes(**fields):
        return [judged(client, code, **fields)["not_kept"] for code in (DOUBLE, WRONG)] + [
            record(client, client.execute(code, **fields)["id"])["not_kept"] for code in ("pass", "1/0")]

    assert client.get("settings").json()["keep"] == "none" and outcomes() == ["not_asked"] * 4
    assert kept_bytes(client) == 0
    assert patch(client, keep="failures")["keep"] == "failures" and outcomes() == ["passed", None] * 2
    assert outcomes(keep="none") == ["not_asked"] * 4 and outcomes(keep="ALL") == [None] * 4
    assert patch(client, max_task_seconds=3)["keep"] == "failures" and patch(client, keep=None)["keep"] == "none"
    assert client.request("PATCH", "settings", json={"keep": "some"}).status_code == 422
    assert "request" not in client.get(f"executions/{client.records()[0]['id']}").json()


def test_a_long_text_is_kept_around_what_matters(client):
    lines = [f"é{n}" for n in range(30_000)]
    put(client, "set/long", {"cases": [{"stdin": "x" * 100_000, "expected": "\n".join(lines)}]})
    code = "for n in range(30000): print(f'é{n}' if n != 20000 else 'é2000x')"
    case, = record(client, judge(client, "set/long", code=code, **ALL)["id"])["result"]["cases"]
    at = case["difference"]
    assert at["line"] == 20_001 and case["cut"]["input"] == {"start": 0, "end": 16_384, "bytes": 100_000}
    for name, line in (("expected", "é20000"), ("actual", "é2000x")):
        assert case[name].startswith("é") and case[name][at[f"{name}_at"] - 5:].startswith(line)

    noisy = "import sys; print('o' * 200_000); sys.stderr.write('e' * 200_000); 1/0"
    result = record(client, client.execute(noisy, **ALL)["id"])["result"]
    assert result["stderr"].endswith("division by zero\n") and result["cut"]["stdout"]["bytes"] == 200_001


def test_of_many_cases_the_failures_are_kept_first(client):
    cases = [*doubling(205), {"stdin": "1", "expected": "3", "id": "last"}]
    found = judged(client, "read n; echo $((2 * n))", cases, language="bash", **ALL)
    kept = found["result"]["cases"]
    assert found["total"] == 206 and [case["index"] for case in kept] == [*range(199), 205]
    assert (kept[-1]["id"], kept[-1]["actual"]) == ("last", "2\n")


def test_each_kind_of_failure_is_explained(client):
    call = judged(client, "def f(x): print('hi'); return [x, 1]", [
        {"args": [2], "expected": [2, 2]}], function="f", **ALL)["result"]["cases"][0]
    assert (json.loads(call["actual"]), call["stdout"], call["kind"]) == ([2, 1], "hi\n", "function")
    assert call["actual"][call["difference"]["actual_at"]] == "1"
    checker = {"code": "print('Odd!'); exit(1)"}
    checked = judged(client, checker=checker, **ALL)["result"]["cases"][0]
    assert "Odd!" in checked["message"] and checked["actual"] == "5\n" and "difference" not in checked
    test = judged(client, "x = 1", [{"test": "assert x == 2"}], **ALL)["result"]["cases"][0]
    assert test["input"] == "assert x == 2" and "AssertionError" in test["stderr"] and "expected" not in test
    crash = judged(client, "import os; os.write(1, b'\\xff\\0'); os.abort()", **ALL)
    assert [crash["result"]["cases"][0][name] for name in ("exit_code", "actual")] == [-6, "\ufffd\0"]
    assert "error" in judged(client, "int main() { oops }", language="c", **ALL)["result"]["compile_output"]


def test_a_replay_has_the_files_and_the_exact_values(client):
    body = ('{"code": "def f(x, n): return [x != x, n + len(open(\'a.txt\').read())]", "function": "f", "keep": "all",'
            f'"files": {{"a.txt": "{b64("abc")}"}}, "cases": [{{"args": [NaN, {2 ** 70}], '
            f'"expected": [true, {2 ** 70 + 3}]}}]}}')
    first = client.request("POST", "judge", data=body).json()
    again = client.post(f"executions/{first['id']}/replay", {"labels": {"why": "check"}, "keep": "none"}).json()
    assert first["verdict"] == again["verdict"] == "accepted"
    assert (again["labels"], again["kept"]) == ({"why": "check"}, False)
    refused = client.post(f"executions/{again['id']}/replay")
    assert (refused.status_code, refused.json()["code"]) == (409, "not_kept")


def test_a_replay_is_refused_as_the_request_would_be_now(client):
    put(client, "set/gone", {"cases": doubling(1)})
    item = {"dataset": "set", "problem": "gone", "code": DOUBLE, **ALL}
    ids = [client.call("judge", item)["id"], client.call("reward", {"items": [item]})["results"][0]["id"]]
    client.request("DELETE", "datasets/set")
    assert [client.post(f"executions/{each}/replay").json()["code"] for each in ids] == ["not_found"] * 2
    assert len(client.records()) == 2


def test_hidden_cases_are_kept_for_a_full_key_only(small, client):
    put(client, "set/secret", {"cases": [{"stdin": "SESAME", "expected": "OPEN", "hidden": True}]})
    code = "import sys; print(s := input()); sys.stderr.write(s)"
    answer = {"dataset": "set", "problem": "secret", "code": code, **ALL}
    replies = [client.runner.call("judge", answer), client.runner.call("reward", {"items": [answer]}),
               client.runner.call("/submit", {"dataset": "set", "id": "secret", "completion": fenced(code), **ALL})]
    later = client.runner.post("judge", {**answer, "async": True}).json()["id"]
    replies.append(client.runner.get(f"executions/{later}/result", params={"wait": 20}).json())
    assert all("wrong_answer" in json.dumps(each) for each in replies)
    assert not any(word in json.dumps(replies) for word in ("SESAME", "OPEN", "difference"))

    for each in client.records():
        case, = record(client, each["id"])["result"]["cases"]
        assert case.items() >= {"hidden": True, "actual": "SESAME\n", "expected": "OPEN", "stderr": "SESAME"}.items()
    stranger = owner(small)
    for method, path in (("GET", "?output=true"), ("POST", "/replay"), ("DELETE", "/output")):
        assert client.runner.request(method, f"executions/{later}{path}").status_code == 403
        assert stranger.request(method, f"executions/{later}{path}").status_code == 404
    assert stranger.request("DELETE", "executions/output").json() == {"deleted": 0} and record(client, later)["kept"]


def test_no_secret_is_kept(small, client):
    notes = {"api_key": client.key, "Authorization": client.key, "callback_url": None, "hf_token": "t", "note": "mine"}
    assert record(client, client.execute("pass", **notes, **ALL)["id"])["request"] == {"code": "pass", "note": "mine"}
    client.post("judge0/submissions", {"source_code": "pass", "language_id": 71, **ALL},
                params={"wait": "true", "X-Auth-Token": client.key})
    assert client.records()[0]["kept"]
    assert not [text for text, in query(small, "SELECT text FROM kept_runs") if client.key.encode() in text]


def test_rollouts_share_their_ground_truth(small, client):
    truth = json.dumps({"inputs": ["x" * 200_000], "outputs": ["200000"]})
    for step in range(2):
        client.call("reward", {**ALL, "items": [
            {"completion": fenced(f"{COUNT}  # {step} {n}"), "ground_truth": truth} for n in range(8)]})
    records = client.records()
    assert len(records) == 16 and all(each["kept"] for each in records) and kept_bytes(client) < 240_000
    for each in records[1:]:
        assert client.request("DELETE", f"executions/{each['id']}/output").json()["not_kept"] == "deleted"
    assert record(client, records[0]["id"])["request"]["ground_truth"] == truth
    assert client.request("DELETE", "executions/output").json() == {"deleted": 1} and kept_bytes(client) == 0
    assert [each["verdict"] for each in client.records()] == [each["verdict"] for each in records]
    check_totals(small)


def test_the_oldest_make_room_and_say_so(small, client):
    ids = [client.execute("pass", stdin=str(n) * 200_000, **ALL)["id"] for n in range(7)]
    reasons = [record(client, each)["not_kept"] for each in ids]
    assert reasons == ["evicted"] * 4 + [None] * 3 and kept_bytes(client) <= 2 ** 20
    check_totals(small)


def test_a_request_that_is_too_large_leaves_its_result(client):
    found = record(client, client.execute(COUNT, stdin="x" * 300_000, **ALL)["id"])
    assert (found["request"], found["omitted"], found["result"]["stdout"]) == ({"code": COUNT}, ["stdin"], "300000\n")
    assert "too large to keep" in client.post(f"executions/{found['id']}/replay").json()["detail"]


def test_a_turn_that_is_lost_keeps_its_result_apart_from_the_next(start_server):
    server = start_server()
    items = [{"code": WRONG}, {"code": "import time; time.sleep(1.5)"}]
    id_ = server.post("reward", {"items": items, "cases": doubling(1), "async": True, **ALL}).json()["id"]
    wait_until(lambda: kept_bytes(server), "the first item")
    os.kill(server.pids("housekeeper")[0], signal.SIGKILL)
    results = wait_until(lambda: server.get(f"executions/{id_}/result?wait=20").json().get("results"), "another turn")
    assert [record(server, each["id"])["request"]["code"] for each in results] == [each["code"] for each in items]
    check_totals(server)


def test_a_turn_that_is_lost_takes_its_free_records_with_it(start_server):
    server = start_server()
    # The first turn cannot end, and so is lost after it has written all of its free records.
    with writing(server) as database:
        database.execute("CREATE TRIGGER stuck BEFORE UPDATE ON submissions WHEN new.status = 'completed' AND "
                         "new.attempts = 1 BEGIN SELECT RAISE(ABORT, 'stuck'); END")
    items = [{"code": DOUBLE}] + [{"code": WRONG}] * 3
    id_ = server.post("reward", {"items": items, "cases": doubling(1), "async": True, **ALL}).json()["id"]
    wait_until(lambda: "stuck" in server.log(), "the first turn's end")
    assert sum(bool(each["same_as"]) for each in server.records()) == 2
    os.kill(server.pids("housekeeper")[0], signal.SIGKILL)
    results = wait_until(lambda: server.get(f"executions/{id_}/result?wait=20").json().get("results"), "another turn")
    totals = server.get("executions/summary").json()["totals"]
    assert (totals["verdicts"], totals["mean_score"]) == ({"accepted": 1, "wrong_answer": 3}, 0.25)
    assert {each["same_as"] for each in server.records()} - {None} == {results[1]["id"]}
    assert not query(server, "SELECT * FROM turn_records")
    check_totals(server)


def test_a_large_request_comes_back_whole(server):
    body = {"code": f"#{'é' * 3000}\n{COUNT}", "stdin": "x\1\"" * 1_000_000, "files": {"a": b64("y" * 3_000_000)}}
    found = record(server, server.call("execute", {**body, **ALL})["id"])
    assert found["request"] == body and found["result"]["code"] == body["code"]
    assert server.post(f"executions/{found['id']}/replay").json()["result"]["stdout"] == "3000000\n"


def test_a_backup_is_whole_and_the_operator_bounds_what_is_kept(start_server, tmp_path):
    server = start_server(state_dir=tmp_path / "first")
    before = record(server, server.execute("pass", stdin="x" * 5000, **ALL)["id"])
    server.command("backup", tmp_path / "copy.db")
    server.stop()
    with contextlib.closing(sqlite3.connect(tmp_path / "copy.db")) as database:
        assert database.execute("SELECT count(*) FROM kept_runs JOIN kept_links ON run = number").fetchone() == (2,)

    server = start_server(state_dir=tmp_path / "first", account_kept_mb=0)
    wait_until(lambda: record(server, before["id"])["not_kept"] == "evicted", "the lower quota")
    assert record(server, server.execute("pass", **ALL)["id"])["not_kept"] == "disabled"
    check_totals(server)


@pytest.mark.parametrize("setting", ["keep_output_seconds", "keep_executions_seconds"])
def test_kept_runs_expire(start_server, setting):
    server = start_server(**{setting: 1})
    server.execute("pass", stdin="x" * 5000, **ALL)
    wait_until(lambda: kept_bytes(server) == 0, "the expiry")
    assert [each["not_kept"] for each in server.records()] == ["expired"] * (setting == "keep_output_seconds")
    check_totals(server)


def test_the_records_of_a_released_database_open_whole(start_server, tmp_path):
    with released_database(tmp_path) as database:
        database.executescript("""
            INSERT INTO executions (id, account, route, language, created_us, owner, status, cleanup_status, time_us)
            VALUES ('exec_1', 1, 'judge', 'python', 1, 0, 'completed', 'done', 7000)""")
    server = start_server(state_dir=tmp_path, keep_executions_seconds=0)
    old = record(server, "exec_1")
    assert (old["execution_time_ms"], old["labels"], old["kept"], old["not_kept"]) == (7, {}, False, "not_asked")
    assert [old[name] for name in ("verdict", "score", "passed", "problem", "replay_of", "result")] == [None] * 6
    assert server.get("settings").json()["keep"] == "none" and judged(server, **ALL)["kept"]
    assert query(server, "PRAGMA foreign_key_check") == [] and len(server.records()) == 2
