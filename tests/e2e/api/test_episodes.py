"""Challenges, episodes and settings."""

import json

import pytest

from support.dataset_tools import fenced, read_rows, write_rows
from support.episode_tools import (DOUBLE, NAP, attempt, column, doubling, finished, naps, patch, play, put, read,
                                   refusal, started, tenant)
from support.harness import ROOT, Client, in_parallel, server_fixture, wait_until

STARTER = read_rows(ROOT / "datasets/assets/starter.jsonl")
# Not the shared one, since these tests count its sandboxes.
server = server_fixture()


@pytest.fixture
def client(server):
    return tenant(server)


def nothing_started(client):
    return client.get("episodes").json() == {"episodes": [], "next": None} and client.records() == []


def test_a_challenge_is_stored_listed_replaced_and_deleted(client):
    shown = put(client, doubling(2), title="Double it")
    assert shown == client.get("challenges/c").json()
    assert (shown["runtime"], shown["available"], shown["runtime_message"], shown["max_price_micros"]) == (
        "python-restricted", True, None, None)
    put(client, doubling(3))
    put(client, doubling(1), name="b")
    listed = client.get("challenges").json()["challenges"]
    assert [(item["name"], item["task_count"]) for item in listed] == [("b", 1), ("c", 3)]
    assert [client.request("DELETE", "challenges/c").status_code for _ in range(2)] == [200, 404]
    assert refusal(attempt(client)) == (404, "not_found")


@pytest.mark.parametrize("change", [
    {"tasks": []}, {"tasks": [3]}, {"tasks": {}}, {"task_seconds": None}, {"task_seconds": 0}, {"task_seconds": 1e99},
    {"runtime": "algol"}, {"runtime": []}, {"pass_score": 2}, {"title": "x" * 300}, {"memory_limit_MB": 2**62},
    {"tasks": [{"id": "a", "expected": ""}] * 2}, {"tasks": [{"id": [], "expected": ""}]},
    {"runtime": "none", "tasks": [{"test": "assert 1"}]}, {"runtime": "none", "checker": {"code": ""}}])
def test_a_bad_challenge_is_refused(server, change):
    body = {"task_seconds": 1, "tasks": doubling(1), **change}
    assert server.request("PUT", "challenges/bad", json=body).status_code == 422
    assert server.get("challenges/bad").status_code == 404


def test_bad_names_and_bad_episodes(client):
    for name in ("=sum", "a/b", "x" * 128, "a%0A"):
        assert refusal(client.request("PUT", f"challenges/{name}", json={})) == (400, "bad_name")
    put(client, doubling(2))
    put(client, doubling(2), name="quiz", runtime="none")
    for body in [{}, {"challenge": "c"}, {"challenge": "c", "answers": ["0", "2"]}, {"challenge": "quiz", "code": ""},
                 {"challenge": "quiz", "answers": ["0"]}, {"challenge": "c", "dataset": "starter"},
                 {"dataset": "starter", "completions": []}, {"dataset": "starter", "completions": [{"id": 1}, 2]}]:
        assert client.post("episodes", body).status_code == 422, body
    missing = {"dataset": "starter", "completions": [{"id": "nope", "completion": ""}]}
    assert refusal(client.post("episodes", missing)) == (404, "not_found")
    assert nothing_started(client)


def test_a_missing_runtime_is_shown_and_starts_nothing(start_server):
    server = start_server(table="[python-restricted]\nfind = /nowhere/python3\n")
    shown = put(server, doubling(1))
    assert not shown["available"] and "runtime install" in shown["runtime_message"]
    assert refusal(attempt(server)) == (503, "runtime_unavailable") and nothing_started(server)


def test_outcomes_differ_and_a_completed_episode_need_not_pass(client):
    words = ["right", "wrong", "crash", "loop", "flood"]
    put(client, [{"id": word, "stdin": word, "expected": "right"} for word in words], task_seconds=1)
    code = ("word = input()\nassert word != 'crash'\nwhile word == 'loop': pass\n"
            "while word == 'flood': print('x' * 99999)\nprint(word)")
    episode = play(client, code)
    assert (episode["status"], episode["score"], episode["passed"], episode["code"]) == ("completed", 0.2, False, code)
    assert column(episode, "id") == words
    assert column(episode, "verdict") == ["accepted", "wrong_answer", "runtime_error", "timeout", "output_limit"]
    assert set(column(episode, "status")) == {"completed"} and set(column(episode, "cleanup_status")) == {"done"}
    assert all(column(episode, "memory_used_kb")) and episode["tasks"][3]["execution_time_ms"] >= 1000
    assert episode["tasks"][1]["output"]["stdout"] == "wrong\n" and episode["tasks"][4]["output"]["truncated"]
    records = {record["id"]: record for record in client.records()}
    assert [records[name]["status"] for name in column(episode, "execution")] == [
        "completed", "completed", "error", "timeout", "error"]


def test_pass_score(client):
    put(client, doubling(10), pass_score=0.7)
    assert [play(client, f"n = int(input())\nprint(2 * n if n < {right} else -1)")["passed"]
            for right in (6, 7)] == [False, True]


def test_every_kind_of_task(client):
    put(client, [{"args": [2], "expected": 4}, {"test": "assert f(3) == 6"}, {"test": "assert f(3) == 7"},
                 {"args": [5], "expected": 10, "hidden": True}], function="f")
    episode = play(client, "def f(n):\n    print('seen', n)\n    return 2 * n")
    assert column(episode, "verdict") == ["accepted", "accepted", "wrong_answer", "accepted"]
    assert "seen 2" in json.dumps(episode["tasks"]) and "seen 5" not in json.dumps(episode["tasks"])
    put(client, doubling(2), runtime="c")
    assert play(client, '#include <stdio.h>\nint main() { int n; scanf("%d", &n); printf("%d", 2 * n); }')["passed"]
    assert column(play(client, "nonsense"), "verdict") == ["compile_error"] * 2
    put(client, doubling(1), checker={"code": "raise SystemExit(9)"})
    episode = play(client)
    assert (column(episode, "verdict"), episode["score"], episode["passed"]) == (["checker_error"], None, None)


def test_tasks_run_in_parallel_and_within_the_plan_through_the_same_scheduler(server):
    client = tenant(server, max_concurrency=3)
    put(client, naps(*[60] * 5), task_seconds=100)
    episode = started(attempt(client, NAP))
    wait_until(lambda: len(server.pids("keeper")) == 3, "three tasks at once")
    assert column(read(client, episode), "status") == ["running"] * 3 + ["queued"] * 2
    with pytest.raises(OSError):
        client.post("execute", {"code": ""}, timeout=0.7)
    assert tenant(server).output("print(1)") == "1\n"
    client.post(f"episodes/{episode}/cancel")
    finished(client, episode)


def test_python_restricted_has_only_the_standard_library_and_a_fresh_sandbox(server):
    client = tenant(server, max_concurrency=1)
    put(client, [{"stdin": "", "expected": "fine"}] * 3)
    episode = play(client, f"""
import importlib.util, os, socket, sqlite3, sys
assert not any(importlib.util.find_spec(name) for name in ('numpy', 'pip', 'pytest'))
assert os.listdir('/usr/lib/python3/dist-packages') == []
assert not os.access('/usr/lib/python3/dist-packages', os.W_OK)
assert [name for _, name in socket.if_nameindex()] == ['lo']
assert socket.socket().connect_ex(('127.0.0.1', {server.port})) != 0
for path in ('left', '/tmp/left'):
    open(path, 'x').close()
print('fine')
exit()
""")
    assert episode["passed"], episode
    assert client.output("import numpy; print(1)") == "1\n"


def test_a_model_only_challenge_is_scored_without_a_sandbox(client):
    put(client, [{"expected": "Paris"}, {"expected": "42"}, {"expected": "0.5"}, {"expected": "null"}],
        runtime="none", tolerance=0.01, task_seconds=None)
    reply = client.post("episodes", {"challenge": "c", "answers": ["Paris\n", 42, "0.501", None]})
    episode = reply.json()
    assert (reply.status_code, episode["status"], episode["cleanup_status"], episode["score"]) == (
        202, "completed", "done", 0.75)
    assert column(episode, "execution_time_ms") == [None] * 4
    assert client.get("usage").json()["totals"]["executions"] == 0


def test_an_episode_of_a_dataset(client):
    completions = [{"id": row["id"], "completion": fenced(row["solution"])} for row in STARTER[:2]]
    completions.append({"id": STARTER[0]["id"], "completion": fenced("def double_odds(numbers): return numbers")})
    episode = finished(client, started(client.post("episodes", {"dataset": "starter", "completions": completions})))
    assert column(episode, "id") == [item["id"] for item in completions]
    assert (column(episode, "verdict"), episode["passed"]) == (["accepted", "accepted", "wrong_answer"], False)
    patch(client, max_task_seconds=1)
    body = {"dataset": "starter", "completions": completions[:1]}
    assert refusal(client.post("episodes", body)) == (403, "task_duration_exceeds_limit")
    assert finished(client, started(client.post("episodes", {**body, "config": {"run_timeout": 1}})))["passed"]


def test_removing_a_dataset_does_not_alter_its_episode(server, tmp_path):
    client = tenant(server, max_concurrency=1)
    rows = write_rows(tmp_path / "rows.jsonl", STARTER[:1])
    server.command("dataset", "add", "fleeting", "--from", rows, "--type", "ProctorDataset")
    put(client, naps(60), task_seconds=100)
    blocker = started(attempt(client, NAP))
    completion = {"id": STARTER[0]["id"], "completion": fenced(STARTER[0]["solution"])}
    episode = started(client.post("episodes", {"dataset": "fleeting", "completions": [completion]}))
    server.command("dataset", "remove", "fleeting")
    assert read(client, episode)["status"] == "queued"
    client.post(f"episodes/{blocker}/cancel")
    assert finished(client, episode)["passed"]


def test_cancelling_stops_running_tasks_starts_no_more_and_keeps_results(server):
    client = tenant(server, max_concurrency=1)
    put(client, naps(0, 60, 0), task_seconds=100)
    episode = started(attempt(client, NAP))
    wait_until(lambda: column(read(client, episode), "status")[1] == "running" and server.job_pids(), "the sleeper")
    assert client.post(f"episodes/{episode}/cancel").json()["status"] in ("cancelling", "cancelled")
    ended = finished(client, episode)
    assert (ended["status"], ended["score"]) == ("cancelled", None)
    assert column(ended, "status") == ["completed", "cancelled", "cancelled"]
    assert column(ended, "verdict") == ["accepted", None, None]
    never = ended["tasks"][2]
    assert [never[name] for name in ("execution_time_ms", "cpu_time_ms", "memory_used_kb", "execution")] == [None] * 4
    assert [record["reason"] for record in client.records()] == ["cancelled", None]
    server.wait_until_idle()
    assert client.post(f"episodes/{episode}/cancel").status_code == 200 and read(client, episode) == ended


def test_cancelling_a_finished_episode_changes_nothing(client):
    put(client, doubling(1))
    episode = play(client)
    assert client.post(f"episodes/{episode['id']}/cancel").json()["status"] == "completed"


def test_settings_govern_new_episodes_only(client):
    put(client, doubling(1))
    assert patch(client, allow_new_episodes=False)["max_task_seconds"] == 300
    assert refusal(attempt(client)) == (403, "episodes_disabled")
    assert patch(client, max_task_seconds=4.5, allow_new_episodes=None)["allow_new_episodes"] is False
    patch(client, allow_new_episodes=True)
    assert refusal(attempt(client)) == (403, "task_duration_exceeds_limit") and nothing_started(client)
    patch(client, allow_new_episodes=False)
    assert client.execute("print(1)", timeout=20)["status"] == "completed"
    assert patch(client, max_task_seconds=None, allow_new_episodes=True) == client.get("settings").json()
    assert play(client)["passed"]


def test_a_challenge_says_what_of_its_account_would_refuse_an_episode(server):
    client = tenant(server)
    assert put(client, doubling(1), memory_limit_MB=200)["account_message"] is None

    def check(code):
        refused, (listed,) = attempt(client).json(), client.get("challenges").json()["challenges"]
        assert (refused["code"], refused["detail"]) == (code, listed["account_message"]) and listed["available"]

    server.command("account", "set", client.name, "max_memory_mb=100")
    check("task_memory_exceeds_limit")
    server.command("account", "set", client.name, "max_timeout_seconds=4")
    check("task_duration_exceeds_limit")
    patch(client, allow_new_episodes=False)
    check("episodes_disabled")


def test_changes_do_not_alter_an_episode_that_has_started(server):
    client = tenant(server, max_concurrency=1)
    put(client, naps(60), task_seconds=100)
    blocker = started(attempt(client, NAP))
    put(client, naps(0, 1.2))
    episode = started(attempt(client, NAP))
    patch(client, allow_new_episodes=False, max_task_seconds=0.1)
    put(client, doubling(7), task_seconds=0.1)
    server.command("account", "set", client.name, "max_timeout_seconds=1")
    client.request("DELETE", "challenges/c")
    assert read(client, episode)["status"] == "queued"
    client.post(f"episodes/{blocker}/cancel")
    assert column(finished(client, episode), "verdict") == ["accepted"] * 2


def test_an_idempotency_key_starts_one_episode(server):
    client = tenant(server, max_monthly_executions=2)
    put(client, doubling(2))
    headers = {"Idempotency-Key": "once"}
    episode, = set(in_parallel(lambda _: started(attempt(client, headers=headers)), range(12)))
    patch(client, allow_new_episodes=False)
    assert started(attempt(client, headers=headers)) == episode
    assert refusal(attempt(client, DOUBLE + " ", headers=headers)) == (409, "idempotency_conflict")
    assert finished(client, episode)["passed"] and len(client.records()) == 2
    other = tenant(server)
    put(other, doubling(1))
    assert finished(other, started(attempt(other, headers=headers)))["id"] != episode


def test_episodes_are_paged_and_private(server, client):
    put(client, [{"expected": "a"}], runtime="none")
    ids = [started(client.post("episodes", {"challenge": "c", "answers": ["a"]})) for _ in range(3)]
    first = client.get("episodes?limit=2").json()
    second = client.get("episodes", params={"cursor": first["next"]}).json()
    assert [item["id"] for item in first["episodes"] + second["episodes"]] == ids[::-1] and second["next"] is None
    stranger = tenant(server)
    assert {stranger.get(f"episodes/{ids[0]}").status_code, stranger.post(f"episodes/{ids[0]}/cancel").status_code,
            stranger.get("challenges/c").status_code, stranger.request("DELETE", "challenges/c").status_code} == {404}
    runner = Client(server.url, server.command("key", "add", client.name, "--scope", "run"))
    assert {runner.get(route).status_code for route in ("episodes", "challenges", "settings", "usage", "billing")} == {
        403}


def test_a_challenges_numbers_come_back_as_numbers(server):
    client = tenant(server)
    saved = put(client, doubling(2), task_seconds="2.5", pass_score="0.5", memory_limit_MB="64")
    listed, = client.get("challenges").json()["challenges"]
    assert [(each["task_seconds"], each["pass_score"]) for each in (saved, listed)] == [(2.5, 0.5)] * 2
    assert saved["memory_limit_MB"] == 64
