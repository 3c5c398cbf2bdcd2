"""The operator's ceilings, under concurrent requests across several workers."""

import contextlib
import sqlite3
import time
from collections import Counter

import pytest

from support.episode_tools import NAP, PRICES, attempt, doubling, finished, naps, play, put, refusal, started, tenant
from support.harness import Client, in_parallel, proctor, server_fixture, wait_until
from support.needs import need_thorough

CODE = {"code": "print(1)", "language": "python"}
ROUTES = [("execute", CODE), ("run_code", CODE), ("judge", {**CODE, "cases": [{"expected": "1"}]})]
pool = server_fixture(workers=4, max_waiting=64, keep_alive_after_ms=300, **PRICES)


def test_a_plan_is_shown_and_bounds_the_settings(pool):
    plan = {"max_timeout_seconds": 7, "max_memory_mb": 256, "max_concurrency": 2, "max_batch_size": 3,
            "max_sessions": 4, "max_requests_per_minute": 500, "max_monthly_executions": 6,
            "max_monthly_spend_micros": 800, "max_storage_mb": 9}
    client = tenant(pool, **plan)
    before = client.get("settings").json()
    assert before == {"allow_new_episodes": True, "max_task_seconds": 7, "monthly_spend_limit_micros": 800,
                      "allowed_origins": [], "keep": "none", "kept_bytes": 0,
                      "plan": {**plan, "prepaid": False, "isolation": "namespaces", "max_kept_mb": 1024,
                               "keep_output_seconds": 604800}}
    assert {f"{key}={value}" for key, value in plan.items()} < set(pool.command("account", "show", client.name).split())
    for body in [{"max_task_seconds": 8}, {"monthly_spend_limit_micros": 801}, {"monthly_spend_limit_micros": -1},
                 {"max_task_seconds": 1, "allow_new_episodes": "perhaps"}]:
        assert client.request("PATCH", "settings", json=body).status_code == 422
    assert client.get("settings").json() == before
    assert proctor("account", "set", client.name, "max_sessions=-1", "--state-dir", pool.state_dir).returncode == 1


def test_time_and_memory_ceilings_refuse_a_challenge(pool):
    client = tenant(pool, max_timeout_seconds=5, max_memory_mb=128)
    put(client, doubling(1), task_seconds=6)
    assert refusal(attempt(client)) == (403, "task_duration_exceeds_limit")
    put(client, doubling(1), memory_limit_MB=129)
    assert refusal(attempt(client)) == (403, "task_memory_exceeds_limit")
    put(client, doubling(1))
    assert play(client, "x = b'x' * 200_000_000")["tasks"][0]["verdict"] == "memory_limit"


def test_monthly_executions_hold_exactly_on_every_route(pool):
    client = tenant(pool, max_monthly_executions=17)
    replies = in_parallel(lambda n: client.post(*ROUTES[n % 3]), range(45))
    assert Counter(map(refusal, replies)) == {(200, None): 17, (429, "quota_exceeded"): 28}
    assert len(client.records()) == client.get("billing").json()["monthly_executions"] == 17


def test_an_episode_reserves_its_executions(pool):
    client = tenant(pool, max_monthly_executions=10, max_concurrency=1)
    put(client, doubling(3))
    replies = in_parallel(lambda _: attempt(client), range(12))
    assert Counter(map(refusal, replies)) == {(202, None): 3, (429, "quota_exceeded"): 9}
    assert [client.post("execute", CODE).status_code for _ in range(2)] == [200, 429]
    assert all(finished(client, started(reply))["passed"] for reply in replies if reply.ok)


def test_the_request_rate_holds_exactly(pool):
    client = tenant(pool, max_requests_per_minute=3)
    calls = [("execute", CODE), ("execute/batch", {"executions": [CODE]})]
    replies = in_parallel(lambda n: client.post(*calls[n % 2]), range(30))
    assert Counter(map(refusal, replies)) == {(200, None): 3, (429, "rate_limited"): 27}
    assert client.get("health").ok and tenant(pool, max_requests_per_minute=3).post("execute", CODE).ok


def test_fusion_routes_and_judge_wait_for_the_rate(pool):
    client = tenant(pool, max_requests_per_minute=60)
    began, spent = time.monotonic(), 0
    while client.get("executions/none/result").status_code == 404:
        spent += 1
    replies = in_parallel(lambda call: client.post(*call), [*ROUTES[1:], ("list_ids", {"dataset": "starter"})])
    assert [reply.status_code for reply in replies] == [200] * 3 and any(r.text.startswith(" ") for r in replies)
    assert (replies[0].json()["status"], replies[1].json()["verdict"]) == ("Success", "accepted")
    assert time.monotonic() - began >= spent + 3 - 60 >= 3


def test_too_many_waiting_for_the_rate_get_504(pool):
    client = tenant(pool, max_requests_per_minute=1)

    def status(_):
        with client.post("run_code", CODE, stream=True) as reply:
            return reply.status_code

    assert Counter(in_parallel(status, range(14))) == {200: 1 + 64 // 8, 504: 5}


def key_of(owner, scope):
    return Client(owner.url, owner.post("keys", {"scope": scope}).json()["key"])


def limits(client):
    return {limit.pop("name"): limit for limit in client.get("limits").json()["limits"]}


def test_at_the_rate_an_owner_can_still_look_and_stop_everything(pool):
    owner = tenant(pool)
    put(owner, naps(60), task_seconds=60)
    episode, session = started(attempt(owner, NAP)), owner.post("sessions", {}).json()["id"]
    submission = owner.post("execute", {"code": "import time; time.sleep(60)", "async": True}).json()["id"]
    pool.command("account", "set", owner.name, "max_requests_per_minute=1")
    busy = key_of(owner, "run")
    assert not limits(busy)["requests_per_minute"]["reached"]
    assert [busy.post("execute", CODE).status_code for _ in range(2)] == [200, 429]
    rate = limits(busy)["requests_per_minute"]
    assert (rate["limit"], rate["used"], rate["reached"], rate["set_by"]) == (1, 1, True, "operator")
    for path in ("account", "languages", "keys", "settings", "usage", "billing", "executions", "episodes", "sessions",
                 "datasets", "challenges", f"episodes/{episode}", "executions/summary", "environments"):
        assert owner.get(path).ok, path
    assert owner.request("DELETE", f"keys/{busy.key[:13]}").ok and owner.request("DELETE", f"sessions/{session}").ok
    assert owner.post(f"episodes/{episode}/cancel").ok and owner.post(f"executions/{submission}/cancel").ok
    assert owner.request("PATCH", "settings", json={"monthly_spend_limit_micros": 0}).ok
    problem = {"dataset": "starter", "id": owner.get("datasets/starter/problems").json()["problems"][0]["id"]}
    prompt = owner.post("get_prompt_by_id", problem, headers={"Origin": owner.url})
    assert prompt.json()["prompt"] and not prompt.text.startswith(" ")
    assert refusal(owner.post("execute", CODE)) == (429, "rate_limited")


def exhaust(client, path="account"):
    """Returns how many requests were served, and the refusal."""
    for served in range(2000):
        if not (reply := client.get(path)).ok:
            return served, reply.json()["detail"]
    raise AssertionError("it is never refused")


def test_looking_is_bounded_too_and_a_flood_of_it_stops_no_owner(pool):
    owner = tenant(pool, max_requests_per_minute=1)
    runners = [key_of(owner, "run") for _ in range(12)]
    served, why = exhaust(runners[0])
    assert served >= 300 and "a key may make 300" in why and runners[1].get("account").ok
    assert any("an account may make 1200" in exhaust(runner)[1] for runner in runners[1:])
    assert exhaust(owner)[0] >= 300 - len(runners)
    assert all(owner.request("DELETE", f"keys/{runner.key[:13]}").ok for runner in runners)


def test_lesser_keys_of_its_account_cannot_use_up_an_admins_turns(pool):
    owner = tenant(pool, max_requests_per_minute=1)
    admin = Client(pool.url, pool.command("key", "add", owner.name, "--scope", "admin"))
    lesser = [key_of(owner, "full") for _ in range(12)]
    assert any("an account may" in exhaust(each)[1] for each in lesser)
    assert all(admin.get("account").ok for _ in range(200))


def test_heavy_looking_takes_more_turns(pool):
    need_thorough("test-limits")
    owner = tenant(pool, max_requests_per_minute=1)
    with contextlib.closing(sqlite3.connect(pool.database, 30)) as database, database:
        database.execute("""WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT 600000)
            INSERT INTO usage_days (account, day, language, key, executions, sandbox_errors, unmeasured, unpriced)
            SELECT id, '2026-01-01', 'c', n, 1, 0, 0, 0 FROM numbers, accounts WHERE name = ?""", [owner.name])
    assert exhaust(owner, "usage?from=2026-01-01&to=2026-01-01")[0] < 200
    assert owner.request("DELETE", f"keys/{owner.key[:13]}").ok


@pytest.mark.parametrize("flooded", ["execute", "episodes/price"])
def test_work_that_waits_leaves_threads_for_its_owner_and_for_others(start_server, flooded):
    server = start_server(workers=1, max_waiting=8, request_memory_mb=1)
    owner, other = tenant(server), tenant(server)
    sleeper = {"code": "import time; time.sleep(60) #" + "x" * 200_000, "timeout": 60}

    def are_full():
        for _ in range(120):
            stack.enter_context(owner.begin_post(f"/api/sandbox/{flooded}", {"code": "#" * 70_000}))
        return "Too many requests are in progress" in owner.post("execute", CODE).text

    with contextlib.ExitStack() as stack:
        # It holds the memory for requests, which each of the rest waits for.
        stack.enter_context(owner.post("execute/stream", sleeper, stream=True))
        wait_until(are_full, "the threads to fill")
        assert all(owner.get(path).ok for path in ("/console/", "account", "limits", "keys", "executions"))
        assert other.post("execute", CODE).ok and owner.request("DELETE", f"keys/{owner.key[:13]}").ok


def test_limits_say_what_is_used_who_set_it_and_when_it_resets(pool):
    owner = tenant(pool, max_monthly_executions=1, max_monthly_spend_micros=10**9, prepaid="true", max_storage_mb=1)
    runner = key_of(owner, "run")
    assert [name for name, limit in limits(owner).items() if limit["reached"]] == ["credit_micros"]
    pool.command("account", "credit", owner.name, str(10**9))
    assert runner.post("execute", CODE).ok and limits(owner)["monthly_spend_micros"]["set_by"] == "operator"
    owner.request("PATCH", "settings", json={"monthly_spend_limit_micros": 100})
    shown, spent = limits(owner), owner.records()[0]["charge_micros"]
    assert shown["monthly_executions"]["resets_at"].endswith("-01T00:00:00Z")
    assert {name: (each["limit"], each["used"], each["reached"], each["set_by"]) for name, each in shown.items()} == {
        "monthly_executions": (1, 1, True, "operator"), "monthly_spend_micros": (100, spent, True, "account"),
        "credit_micros": (10**9 - spent, 0, False, "operator"), "storage_bytes": (2**20, 0, False, "operator")}
    assert limits(runner) == {name: {**each, "limit": None, "used": None} if "micros" in name else each
                              for name, each in shown.items()}
