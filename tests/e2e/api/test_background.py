"""`async`: submitting, awaiting and cancelling work, and its bounds."""

import time

import pytest

from support.background_tools import cancel, occupy, record, result, submit
from support.episode_tools import DOUBLE, attempt, check_books, doubling, finished, patch, put, query, refusal, \
    started, tenant
from support.harness import Client, in_parallel, server_fixture, wait_until
from support.host import is_alive, kill

server = server_fixture(price_execution_micros=100, account_backlog=5, account_backlog_mb=1, account_results_mb=1,
                        max_body_mb=2)
MEASURED = {"id", "created_at", "execution_time_ms", "cpu_time_ms", "queue_time_ms", "memory_used_kb"}


def unmeasured(value):
    if isinstance(value, dict):
        return {name: unmeasured(each) for name, each in value.items() if name not in MEASURED}
    return [unmeasured(each) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("route, body", [
    ("execute", {"Code": "print(input(), '\\0é'); exit(3)", "stdin": "x", "timeout": 2.5}),
    ("judge", {"code": "def f(n): return n", "function": "f",
               "cases": [{"args": [10 ** 30], "output": 10 ** 30}, {"args": [1], "expected": 2}]}),
    ("judge", {"dataset": "starter", "problem": "sum-of-line", "completion": "```python\nprint(0)\n```"}),
])
def test_the_result_is_the_routes_usual_reply(server, route, body):
    client = tenant(server)
    reply = client.post(route, {**body, "async": True})
    assert (reply.status_code, reply.json()) == (202, {"id": reply.headers["X-Request-Id"], "status": "queued"})
    outcome = result(client, started(reply))
    assert [(each["id"], each["route"], each["charge_micros"]) for each in client.records()] == [
        (outcome["id"], route, 100)]
    assert outcome["id"] == started(reply) and unmeasured(outcome) == unmeasured(client.call(route, body))


@pytest.mark.parametrize("route, body", [
    ("execute", {"timeout": 9999}), ("execute", {"code": "", "language": "cuda"}), ("judge", {"code": "", "cases": []}),
    ("judge", {"code": "", "dataset": "starter", "problem": "none"}), ("judge", {"code": "", "challenge": "none"})])
def test_a_bad_request_is_refused_at_once_in_the_same_words(server, route, body):
    now, later = (server.post(route, {**body, "async": each}) for each in (False, True))
    assert now.status_code == later.status_code >= 400
    assert now.text.replace("false", "true") == later.text.replace("false", "true")


def test_a_reward_step_reserves_its_different_items_and_a_lost_one_is_free(server):
    client = tenant(server, max_monthly_executions=2, max_concurrency=1)
    body = {"async": True, "language": "bash", "cases": [{"stdin": "", "expected": "1"}],
            "items": [{"code": code} for code in ("echo 1", "sleep 1", "echo 1")]}
    assert refusal(client.post("reward", {**body, "items": [*body["items"], {"code": ""}]})) == (429, "quota_exceeded")
    assert client.post("reward", {"async": True}).status_code == 422
    step = started(client.post("reward", body))
    wait_until(lambda: len(client.records()) == 2, "the second item to start")
    kill(server.pids("housekeeper"))
    reply = result(client, step)
    assert (reply["id"], [each["score"] for each in reply["results"]]) == (step, [1, 0, 1]) and "warnings" not in reply
    assert [each["charge_micros"] for each in client.records()] == [0, 100, 100, 0, 0]  # the first is the twin's
    assert record(client, step)["status"] == "completed"


def test_ignored_fields_and_bad_ones_are_named(server):
    assert server.post("execute", {"code": "", "async": True, "stdn": ""}).json()["warnings"] == [
        "stdn was ignored; did you mean stdin?"]
    problems = server.post("execute", {"async": "soon"}).json()["detail"]
    assert [each["loc"] for each in problems] == [["body", "async"], ["body", "code"]]
    for wait in ("-1", "soon", "nan"):
        assert refusal(server.get(f"executions/none/result?wait={wait}")) == (400, "bad_query")


def test_only_its_account_sees_or_cancels_it_and_a_run_key_will_do(server):
    owner, stranger = tenant(server), tenant(server)
    runner = Client(server.url, server.command("key", "add", owner.name, "--scope", "run"))
    submission = occupy(owner)
    assert refusal(stranger.get(f"executions/{submission}/result")) == (404, "not_found")
    assert refusal(stranger.post(f"executions/{submission}/cancel")) == (404, "not_found")
    before = time.monotonic()
    reply = runner.get(f"executions/{submission}/result?wait=0.3")
    assert (reply.status_code, reply.json()["status"]) == (202, "running") and time.monotonic() - before >= 0.3
    cancel(runner, submission)
    assert result(runner, submission) == {"id": submission, "status": "cancelled"}


def test_a_cancel_is_free_before_the_start_and_changes_nothing_after_the_end(server):
    client = tenant(server, max_concurrency=1)
    running, waiting, last = occupy(client), submit(client), submit(client, "echo last")
    assert record(client, waiting)["status"] == "queued"
    assert cancel(client, waiting) == record(client, waiting)["status"] == "cancelled"
    cancel(client, running)
    assert result(client, last)["stdout"] == "last\n"
    assert cancel(client, last) == "completed" and result(client, last)["stdout"] == "last\n"
    assert [(each["id"], each["reason"]) for each in client.records()] == [(last, None), (running, "cancelled")]


def test_a_repeated_key_gets_the_first_submission(server):
    client, key = tenant(server, max_monthly_executions=1), {"Idempotency-Key": "k"}
    body = {"code": "print(1)", "cases": [{"stdin": "", "expected": "1"}], "async": True}
    ids = set(in_parallel(lambda _: started(client.post("judge", body, headers=key)), range(6)))
    assert [result(client, each)["verdict"] for each in ids] == ["accepted"]
    assert client.post("judge", body, headers=key).json() == {"id": min(ids), "status": "completed"}
    assert refusal(client.post("judge", {**body, "code": ""}, headers=key)) == (409, "idempotency_conflict")
    assert refusal(client.post("execute", body, headers=key)) == (409, "idempotency_conflict")
    assert started(tenant(server).post("judge", body, headers=key)) not in ids


@pytest.mark.parametrize("plan, room, refused", [
    ({"max_monthly_executions": 3}, 2, (429, "quota_exceeded")),
    ({"max_monthly_spend_micros": 300}, 2, (402, "spending_limit")), ({}, 4, (429, "backlog_full"))])
def test_what_waits_counts_against_the_plan_and_a_cancel_gives_it_back(server, plan, room, refused):
    client = tenant(server, max_concurrency=1, **plan)
    running, waiting = occupy(client), [submit(client) for _ in range(room)]
    assert refusal(client.post("execute", {"code": "", "async": True})) == refused
    cancel(client, waiting.pop())
    waiting.append(submit(client))
    cancel(client, running)
    assert [result(client, each)["status"] for each in waiting] == ["completed"] * room


def test_work_is_refused_at_its_turn_if_the_account_may_no_longer_run_it(server):
    client = tenant(server, max_concurrency=1)
    client.execute("")
    running, too_long, unpaid = occupy(client), submit(client, timeout=60), submit(client)
    server.command("account", "set", client.name, "max_timeout_seconds=30")
    patch(client, monthly_spend_limit_micros=100)
    cancel(client, running)
    assert result(client, too_long, 400)["code"] == "invalid_body"
    assert result(client, unpaid, 402)["code"] == "spending_limit"
    assert len(client.records()) == 2


def test_requests_and_results_are_bounded_in_bytes(server):
    client = tenant(server)
    assert refusal(client.post("execute", {"code": "", "stdin": "x" * 2 ** 20, "async": True})) == (429, "backlog_full")
    assert result(client, submit(client, "printf %2200000s"), 413)["code"] == "result_too_large"
    ids = []
    for _ in range(3):
        ids.append(submit(client, "printf %400000s"))
        assert len(result(client, ids[-1])["stdout"]) == 400000
    wait_until(lambda: client.get(f"executions/{ids[0]}/result").status_code == 404, "the oldest to expire")
    assert result(client, ids[1]) and record(client, ids[0])["charge_micros"] == 100
    assert not query(server, "SELECT 1 FROM submission_texts WHERE reply IS NOT NULL AND request IS NOT NULL")


def test_a_long_queue_does_not_hold_up_the_accounts_episodes(start_server):
    client = tenant(start_server(max_sandboxes=2))
    occupy(client), submit(client, "sleep 100")
    put(client, doubling(1))
    assert finished(client, started(attempt(client, DOUBLE)))["passed"]


def test_work_survives_a_crash_is_charged_once_at_its_own_price_and_expires(start_server):
    server = start_server(price_execution_micros=100)
    client = tenant(server, max_concurrency=1)
    ids = [submit(client, f"sleep {seconds}; echo {seconds}") for seconds in (0, 2, 0)]
    wait_until(lambda: record(client, ids[1])["language"], "the second to start")
    pids = [server.process.pid, *server.pids()]
    kill(pids)
    wait_until(lambda: not any(map(is_alive, pids)), "them to die")
    server.settings["price_execution_micros"] = 999
    server.start()
    assert [result(client, each)["stdout"] for each in ids] == ["0\n", "2\n", "0\n"]
    assert [record(client, each)["charge_micros"] for each in ids] == [100] * 3 and check_books(server) == 300
    wait_until(lambda: record(client, ids[1])["cleanup_status"] == "done", "its cleanup")

    # A long poll does not hold up a stop.
    poll = client.send(f"GET /api/sandbox/executions/{occupy(client)}/result?wait=200 HTTP/1.0\r\n"
                       f"Authorization: Bearer {client.key}\r\n\r\n".encode())
    time.sleep(0.2)
    before = time.monotonic()
    server.stop()
    assert time.monotonic() - before < 15
    poll.close()
    server.settings["keep_output_seconds"] = 1
    server.start()
    wait_until(lambda: query(server, "SELECT count(*) FROM submission_texts") == [(1,)], "the results to expire")
    assert query(server, "SELECT unfinished, bytes - unfinished_bytes FROM backlogs") == [(1, 0)]


def test_our_own_fault_is_tried_three_times_and_is_free(start_server):
    server = start_server(table="[bash]\nhide = /etc/hosts\n", price_execution_micros=100)  # a file cannot be hidden
    client = tenant(server, max_monthly_executions=1)
    assert result(client, submit(client))["status"] == "sandbox_error"
    assert [each["status"] for each in client.records()] == ["sandbox_error"] * 3 and check_books(server) == 0
    assert client.execute("")["status"] == "completed"
