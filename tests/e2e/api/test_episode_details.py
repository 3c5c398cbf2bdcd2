"""What an episode tells of its tasks, what it charges nothing for, and editing a challenge safely."""

import contextlib
import json
import signal
import sqlite3
import time

import pytest

from support.background_tools import record, result, submit
from support.dataset_tools import fenced
from support.episode_tools import (DOUBLE, NAP, PRICES, attempt, check_books, column, doubling, finished, naps, play,
                                   put, read, refusal, started, tenant)
from support.harness import in_parallel, server_fixture, wait_until

server = server_fixture(**PRICES)


@pytest.fixture
def client(server):
    return tenant(server)


def store_problem(client, name, cases):
    assert client.request("PUT", f"datasets/own/problems/{name}", json={"prompt": "", "cases": cases}).ok


def answering(*pairs):
    return {"dataset": "own", "completions": [{"id": name, "completion": text} for name, text in pairs]}


@pytest.mark.parametrize("tasks, code, fields", [
    (doubling(300), DOUBLE, {}),
    ([{"test": "assert f(2) == 4"}] * 300, "import time\ndef f(n):\n    time.sleep(0.02)\n    return 2 * n", {}),
    (doubling(300), DOUBLE, {"checker": {"code": ""}})], ids=["stdin", "test", "checker"])
def test_a_cancel_takes_no_verdict_away_and_makes_none_wrong(server, client, tasks, code, fields):
    """Quick tasks end between the cancel and the moment that it reaches them."""
    put(client, tasks, **fields)
    for _ in range(3):
        episode = started(attempt(client, code))
        wait_until(lambda: "accepted" in client.get(f"episodes/{episode}?limit=1").json()["counts"], "a verdict")
        was_finished = client.post(f"episodes/{episode}/cancel").json()["status"] == "completed"
        ended = finished(client, episode)
        assert was_finished or (ended["status"], ended["score"], ended["passed"]) == ("cancelled", None, None)
        for task in (each for each in ended["tasks"] if each["execution"]):
            reason = client.get(f"executions/{task['execution']}").json()["reason"]
            assert (task["status"], task["verdict"], reason) in [
                ("completed", "accepted", None), ("cancelled", None, "cancelled")]
    server.wait_until_idle()
    check_books(server)


def test_background_work_that_ends_before_its_cancel_arrives_keeps_its_result(server, client):
    def outruns_its_cancel():
        submission = submit(client, "sleep 0.3; echo 1")
        wait_until(lambda: record(client, submission)["language"], "it to start")
        # The cancel is written while the program runs, and committed once that has ended.
        with contextlib.closing(sqlite3.connect(server.database, timeout=30)) as database, database:
            changed = database.execute("UPDATE submissions SET status = 'cancelling' WHERE status = 'running'").rowcount
            time.sleep(0.8)
        return result(client, submission).get("stdout") == "1\n" and changed

    wait_until(outruns_its_cancel, "a program to end before its cancel", 60)


def test_a_failed_task_shows_its_case_and_how_it_ended_unless_it_is_hidden(client):
    put(client, [{"stdin": word, "expected": "right"} for word in ("right", "wrong", "exit", "crash")]
        + [{"stdin": "exit", "expected": "secret", "hidden": True}, {"stdin": "x" * 20_000, "expected": ""}])
    code = ("import os\nword = input()\nprint(word[:5], flush=True)\nif word == 'exit': exit(3)\n"
            "if word == 'crash': os.abort()")
    right, wrong, exited, crashed, hidden, long = column(play(client, code), "output")
    assert right == {"stdout": "right\n", "stderr": "", "exit_code": 0}
    assert [wrong[name] for name in ("stdin", "expected", "stdout", "exit_code")] == ["wrong", "right", "wrong\n", 0]
    assert (exited["exit_code"], crashed["signal"], "exit_code" in crashed) == (3, signal.SIGABRT, False)
    assert hidden == {"stdout": "", "stderr": "", "hidden": True}
    assert (len(long["stdin"]), long["truncated"]) == (16384, True)

    put(client, [{"args": [2**53 + 1, 1.0], "expected": 2**64 + 1}, {"test": "assert f(1, 1) == 3"}], function="f")
    called, tested = column(play(client, "def f(a, b): return a"), "output")
    assert [called["args"].replace(" ", ""), called["expected"], called["returned"]] == [
        f"[{2**53 + 1},1.0]", str(2**64 + 1), str(2**53 + 1)]
    assert tested["test"] == "assert f(1, 1) == 3"

    put(client, [{"stdin": "2 + 2", "expected": "4"}, {"expected": "secret", "hidden": True}], runtime="none")
    episode = read(client, started(client.post("episodes", {"challenge": "c", "answers": ["5", "guess"]})))
    assert column(episode, "output") == [{"answer": "5", "stdin": "2 + 2", "expected": "4"}, {"hidden": True}]


def test_a_datasets_task_shows_the_case_that_decided_it(client):
    large = "1" + " " * 5000  # and so stored in a file
    store_problem(client, "a", [{"stdin": "0", "expected": "0"}, {"stdin": large, "expected": "2"},
                                {"stdin": "7", "expected": "14", "hidden": True}])
    body = answering(("a", "So:\n" + fenced("print(0)")), ("a", "print(2 * int(input()) % 10)"))
    early, late = column(finished(client, started(client.post("episodes", body))), "output")
    assert [early[name] for name in ("case", "stdin", "expected", "stdout")] == [1, large, "2", "0\n"]
    assert early["extracted_code"].strip() == "print(0)"
    assert (late["case"], late["hidden"], late["stdout"]) == (2, True, "") and "14" not in json.dumps(late)


def test_blank_code_runs_nothing_and_is_free(client):
    put(client, doubling(2))
    store_problem(client, "a", doubling(1))
    blanks = ["", " \r\n\t", "\ufeff\n", "\xa0\u200b"]
    replies = [attempt(client, blank) for blank in blanks]
    replies.append(client.post("episodes", answering(*[("a", text) for text in [*blanks, "```python\n```"]])))
    for reply in replies:
        episode = reply.json()
        assert (reply.status_code, episode["status"], episode["score"]) == (202, "completed", 0)
        assert set(column(episode, "verdict")) == {"no_code"}
        assert (episode["charge_micros"], episode["max_price_micros"]) == (0, 0)
    assert [(each["verdict"], each["charge_micros"]) for each in client.records()] == [("no_code", 0)] * 13


def test_tasks_that_do_not_run_have_free_records_and_count_in_the_mean(server):
    client = tenant(server, max_monthly_executions=1)
    notes = {"labels": {"step": 3}, "keep": "failures"}

    def records(body):
        assert client.post("episodes/price", {**body, **notes}).ok
        episode = finished(client, started(client.post("episodes", {**body, **notes})))
        totals = client.get(f"executions/summary?episode={episode['id']}&label.step=3").json()["totals"]
        assert (totals["verdicts"], totals["mean_score"]) == (episode["counts"], pytest.approx(episode["score"]))
        return [client.get(f"executions/{each}?output=true").json() for each in column(episode, "execution")]

    put(client, doubling(2), runtime="none")
    right, wrong = records({"challenge": "c", "answers": ["0", "3"]})
    assert (right["not_kept"], wrong["problem"], wrong["request"]) == ("passed", "c", {"challenge": "c", "answer": "3"})
    assert [wrong["result"]["cases"][0][name] for name in ("input", "expected", "actual")] == ["1", "2", "3"]
    assert refusal(client.post(f"executions/{wrong['id']}/replay")) == (409, "not_replayable")

    put(client, doubling(2))
    reply = "Let me think. " * 200 + "\n```python\n```"
    assert [each["result"]["completion"] for each in records({"challenge": "c", "completion": reply})] == [reply] * 2

    store_problem(client, "7", doubling(3))
    ran, *blanks = records(answering((7, DOUBLE), ("7", ""), (7.0, reply)))
    for each in blanks:
        assert [each[name] for name in ("route", "dataset", "problem", "total", "charge_micros")] == [
            ran["route"], "own", ran["problem"], 3, 0]
    assert client.get("usage").json()["totals"]["executions"] == 1 and len(client.records()) == 7
    server.command("account", "set", client.name, "max_monthly_executions=0")
    assert client.post(f"executions/{blanks[1]['id']}/replay").json()["verdict"] == "no_code"

    with contextlib.closing(sqlite3.connect(server.database, timeout=30)) as database, database:
        database.execute("UPDATE accounts SET free_records = 1000000 WHERE name = ?", [client.name])
    unrecorded = attempt(client, "").json()
    assert (unrecorded["counts"], column(unrecorded, "execution")) == ({"no_code": 2}, [None] * 2)
    assert "free records" in unrecorded["warnings"][0] and len(client.records()) == 8
    check_books(server)


def test_thousands_of_completions_are_priced_and_read_in_parts(client):
    store_problem(client, "a", doubling(1))
    body = answering(("a", DOUBLE), *[("a", "")] * 2500, ("a", "print(1)"))
    price = client.post("episodes/price", body).json()
    assert (price["task_count"], price["executions"]) == (2502, 2) and not client.get("episodes").json()["episodes"]
    episode = finished(client, started(client.post("episodes", body)))
    assert episode["max_price_micros"] == price["max_price_micros"] > 0
    assert episode["counts"] == {"accepted": 1, "no_code": 2500, "wrong_answer": 1} and len(episode["tasks"]) == 1000

    def positions(query):
        return column(client.get(f"episodes/{episode['id']}?{query}").json(), "position")

    assert positions("") == list(range(2502)) and positions("offset=9999") == []
    assert (positions("failed=true&limit=2"), positions("output=true&offset=2500")) == ([1, 2], [2500, 2501])
    for query in ("limit=0", "limit=1001", "offset=-1", "offset=1x", "failed=perhaps", "output=%"):
        assert refusal(client.get(f"episodes/{episode['id']}?{query}")) == (400, "bad_query")
    assert client.post("episodes/price", answering(*[("a", "")] * 10_001)).status_code == 422
    assert refusal(client.post("episodes/price", answering(("b", "")))) == (404, "not_found")


def test_a_condition_lets_one_of_many_writers_win(client):
    def write(number, **headers):
        return client.request("PUT", "challenges/c", headers={k.replace("_", "-"): v for k, v in headers.items()},
                              json={"task_seconds": 1, "title": str(number), "tasks": doubling(1)})

    def race(code, **headers):
        replies = in_parallel(lambda number: write(number, **headers), range(8))
        won, = [reply for reply in replies if reply.ok]
        stored = client.get("challenges/c")
        assert {refusal(reply) for reply in replies if not reply.ok} == {(412, code)}
        assert (stored.json(), stored.headers["ETag"]) == (won.json(), won.headers["ETag"])
        return won.headers["ETag"]

    assert refusal(write(0, If_Match="*")) == (412, "changed")
    first = race("already_exists", If_None_Match="*")
    second = race("changed", If_Match=first)
    assert write(1, If_Match="W/" + second).ok and write(2, If_Match="*").ok and write(3).ok
    assert refusal(write(4, If_Match="soon")) == refusal(write(4, If_None_Match=second)) == (400, "bad_request")
    assert refusal(client.request("DELETE", "challenges/c", headers={"If-Match": second})) == (412, "changed")
    latest = client.get("challenges/c/definition").json()["etag"]
    assert client.request("DELETE", "challenges/c", headers={"If-Match": latest}).ok
    assert refusal(write(5, If_Match=latest)) == (412, "changed")
    assert refusal(client.get("challenges/c/definition")) == (404, "not_found")


def test_a_definition_comes_back_as_it_was_written(client):
    text = ('{"task_seconds":2.0,"function":"f","name":"mine","note":{"a":1e3},"tasks":'
            '[{"args":[1.0,1,NaN,-Infinity,9007199254740993,123456789012345678901234567890,'
            '"a\\r\\n"],"expected":-0.0}]}')
    assert client.request("PUT", "challenges/c", data=text).ok
    assert client.get("challenges/c/definition").json()["definition"] == text


def test_cancellations_are_counted_apart_and_a_statement_has_its_period(server):
    client = tenant(server, max_concurrency=1)
    server.command("account", "credit", client.name, "7")
    client.execute("1 / 0")
    put(client, naps(60), task_seconds=100)
    episode = started(attempt(client, NAP))
    wait_until(lambda: "running" in read(client, episode)["counts"], "the sleeper")
    client.post(f"episodes/{episode}/cancel")
    finished(client, episode)
    whole = client.get("billing?from=2000-01-01").json()["statement"]
    assert [whole["totals"][name] for name in ("executions", "errors", "program_errors", "cancelled")] == [2, 2, 1, 1]
    head, row = client.get("usage?from=2000-01-01&group_by=key&format=csv").text.split()
    assert (head.split(",")[-2:], row.split(",")[-2:]) == (["program_errors", "cancelled"], ["1", "1"])

    day = whole["credits"][0]["created_at"][:10]
    assert client.get(f"billing?from={day}&to={day}").json()["statement"]["credits"] == whole["credits"]
    past = client.get("billing?to=2000-02-29").json()
    assert [past["statement"][name] for name in ("from", "rows", "credits")] == ["2000-02-01", [], []]
    assert past["balance_micros"] == client.get("billing").json()["balance_micros"]
    assert refusal(client.get("billing?from=June")) == (400, "bad_query")
