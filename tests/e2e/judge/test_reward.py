"""POST reward: that it agrees with `judge` and the reward function, and runs and charges no more than it must."""

import json
import os
import time
import uuid

from support.harness import in_parallel, wait_until
from support.replies import RIGHT, WRONG, block, packed, reward
from support.stored_problems import owner, put

DOUBLE, SAME = "print(2 * int(input()))", "print(input())"
CASES = [{"stdin": str(n), "expected": str(2 * n)} for n in range(4)]
TRUTH = {"inputs": ["0", "1"], "outputs": ["0", "2"]}


def results(client, items, **fields):
    return client.call("reward", {"items": items, **fields})["results"]


def column(found, name):
    return [result[name] for result in found]


def fails_on(*numbers):
    return {"code": f"n = int(input())  # {uuid.uuid4()}\nprint(2 * n + (n in {numbers}))"}


def test_each_item_is_what_judge_makes_of_it(server):
    client = owner(server)
    put(client, "set/7", {"cases": [{**CASES[0], "weight": 3}, CASES[1]]})
    assert client.request("PUT", "challenges/double", json={"task_seconds": 5, "tasks": CASES[:2]}).ok
    items = [{"code": DOUBLE, "cases": CASES}, {"completion": block(SAME), "cases": CASES},
             {"completion": "I give up.", "cases": CASES}, {"code": SAME, "dataset": "set", "problem": 7},
             {"completion": "", "dataset": "set", "problem": "7"}, {"code": SAME, "challenge": "double"},
             {"code": "?", "language": "c", "cases": CASES}, {"code": RIGHT, "cases": [{"test": "assert twice("}]},
             {"code": "while True: pass", "timeout": 0.1, "cases": CASES[:1]}]
    found = results(client.runner, items)
    for item, result in zip(items, found):
        judged = client.call("judge", item)
        assert all(result[name] == judged[name] for name in ("score", "verdict", "passed", "total")), item
        assert client.get(f"executions/{result['id']}").json()["route"] == "reward"
    assert column(found, "score") == [1, 0.25, 0, 0.75, 0, 0.5, 0, None, 0]
    assert "error" in found[6]["message"] and "SyntaxError" in found[7]["message"]
    strict = results(client.runner, items, all_or_nothing=True)
    assert column(strict, "score") == [1, 0, 0, 0, 0, 0, 0, None, 0]
    assert column(strict, "verdict") == column(found, "verdict")


def test_an_items_own_fields_come_before_the_defaults(server):
    one = {"dataset": "starter", "problem": "sum-of-line", "code": "print(sum(map(int, input().split())))"}
    items = [{}, {"Code": SAME, "timeout": None}, {"completion": block(SAME), "all_or_nothing": True},
             {"ground_truth": TRUTH, "code": SAME}, one]
    assert column(results(server, items, code=DOUBLE, cases=CASES), "score") == [1, 0.25, 0, 0.5, 1]


def test_a_completion_may_be_a_chat(server):
    def says(role, content):
        return {"role": role, "content": content}

    chats = [[says("assistant", block(DOUBLE))], says("assistant", [{"type": "text", "text": block(DOUBLE)}]),
             [says("assistant", block(SAME)), says("tool", "wrong"), says("assistant", block(DOUBLE)),
              {"role": "assistant", "tool_calls": []}, says("assistant", "Done.")],
             [says("user", block(DOUBLE)), says("assistant", None)], [], [1]]
    found = results(server, [{"completion": chat} for chat in chats], ground_truth=TRUTH)
    assert column(found, "verdict") == ["accepted"] * 3 + ["no_code"] * 2 + ["refused"]


def test_identical_answers_are_judged_and_charged_once(server):
    client = owner(server)
    put(client, "set/7", {"cases": CASES[:1]})
    stored = [{"problem": 7, "completion": block(DOUBLE)}, {"completion": block(DOUBLE), "problem": "7"},
              {"problem": 7, "completion": f"<think>Hm.</think>So:\n{block(DOUBLE)}", "index": 2}]
    inline = [{"ground_truth": json.dumps(TRUTH), "completion": f"Try {n}:\n{block(SAME)}"} for n in range(3)]
    others = [{**stored[0], "timeout": 3}, {**stored[0], "completion": block(SAME)}]
    ids = column(results(client, (stored + inline + others) * 500, dataset="set"), "id")
    assert ids == ([ids[0]] * 3 + [ids[3]] * 3 + ids[6:8]) * 500
    records = client.records()
    assert sorted(each["same_as"] or each["id"] for each in records) == sorted(ids) and len(set(ids)) == 4
    assert client.get("billing").json()["monthly_executions"] == 4


def test_one_bad_item_fails_alone(server):
    bad = [(7, "invalid_item", "object"), ({"code": DOUBLE}, "invalid_item", "cases: Field required"),
           ({"code": DOUBLE, "cases": [{"stdin": ""}]}, "invalid_item", "cases.0.expected"),
           ({"code": DOUBLE, "cases": CASES, "language": "klingon"}, "invalid_item", "language"),
           ({"code": DOUBLE, "dataset": "starter", "problem": "absent"}, "not_found", "absent"),
           ({f"note{n}": n for n in range(101)}, "invalid_item", "too many"),
           *(({"code": DOUBLE, "ground_truth": truth}, "invalid_ground_truth", "ground_truth: ")
             for truth in ("18", "{", "", [], ["18"], "eJect", {"inputs": ["1"], "outputs": []}, "[" * 100_000))]
    good = {"code": DOUBLE, "ground_truth": {**TRUTH, "note": str(uuid.uuid4())}}
    first, *found, ours, last = results(server, [good, *(row[0] for row in bad), {**good, "language": "cuda"}, good])
    assert first == last and first["score"] == 1
    assert (ours["score"], ours["verdict"], ours["code"]) == (None, "sandbox_error", "runtime_unavailable")
    for (_, code, words), result in zip(bad, found):
        assert (result["id"], result["score"], result["verdict"], result["code"]) == (None, None, "refused", code)
        assert words in result["message"]


def test_a_truth_that_exhausts_its_reader_fails_alone(start_server):
    server = start_server(default_memory_mb=64)
    truths = [TRUTH, packed(" " * 70_000_000), json.dumps(TRUTH)]
    found = results(server, [{"ground_truth": truth} for truth in truths], code=DOUBLE)
    assert column(found, "score") == [1, None, 1] and "memory_limit" in found[1]["message"]


def test_the_request_itself_is_checked(server):
    assert results(server, []) == []
    for body in ({}, {"items": {}}, {"items": [], "all_or_nothing": "perhaps"}, {"items": [{}] * 10_001}):
        assert server.post("reward", body).status_code == 422
    reply = server.call("reward?x=1", {"code": DOUBLE, "tiemout": 1, "items": [
        {"cases": CASES[:1]}, {"cases": [{**CASES[1], "wieght": 2}]}]})
    assert reply["warnings"][1:] == ["tiemout was ignored; did you mean timeout?",
                                     "items[1].cases[0].wieght was ignored; did you mean weight?"]


def test_the_plan_applies_to_each_item(server):
    client = owner(server, max_monthly_executions=2, max_batch_size=3)
    assert client.post("reward", {"items": [{}] * 4}).status_code == 422
    found = results(client, [fails_on(9) for _ in range(3)], cases=CASES[:1])
    assert sorted(result.get("code", "") for result in found) == ["", "", "quota_exceeded"]
    assert client.post("reward", {"items": [fails_on(9)], "cases": CASES}).status_code == 429


CALL = {"fn_name": "twice", "inputs": ["4", "0"], "outputs": ["8", "0"]}
KEYED = {"fn_name": "f", "inputs": [[{"1": 5}], [{}], [{"1": 0}]], "outputs": [[0], [0], [1]]}
LONG = "1" + "0" * 5000
LAYOUTS = [
    *((truth, RIGHT, WRONG) for truth in (
        CALL, json.dumps(json.dumps(CALL)), {"input_output": json.dumps(CALL)}, packed(json.dumps(CALL)),
        [{"input": "4", "output": "8", "testtype": "functional", "metadata": '{"func_name": "twice"}'}],
        {"fn_name": "twice", "inputs": ["(1,)"], "outputs": ["(1, 1)"], "assert_case": None},
        {"fn_name": "twice", "inputs": [[10 ** 30 + 1], [float("inf")]], "outputs": [[2 * 10 ** 30 + 2], [1e999]]},
        f'{{"fn_name": "twice", "inputs": [[{LONG}]], "outputs": [[2{LONG[1:]}]]}}',
        {"fn_name": "twice", "assert_case": ["assert twice(gcd(4, 6)) == 4"]})),
    ({"inputs": [[1, 2]], "outputs": ["0.33333"]}, "print(1 / 3)", "print(0.3334)"),
    (KEYED, "def f(d): return int(d.get('1') == 0)", "def f(d): return int(1 in d)"),
    (KEYED, "def f(d): return int(d.get(1) == 0)", "def f(d): return 1"),
    ({"fn_name": "f", "inputs": ["3"], "outputs": ["[3]"]}, "def f(n): return f'[{n}]'", "def f(n): return 0"),
    (json.dumps({"dataset": "starter", "problem": "sum-of-line"}), "print(sum(map(int, input().split())))", "0"),
]


def test_ground_truth_scores_as_under_the_reward_function(server):
    items = [{"ground_truth": truth, "completion": block(code)} for truth, *codes in LAYOUTS for code in codes]
    expected = [reward.compute_score("apps", item["completion"], item["ground_truth"], url=server.url)
                for item in items]
    assert set(expected[::2]) == {1} and max(expected[1::2]) < 1
    found = server.request("POST", "reward", data=json.dumps({"items": items})).json()["results"]
    assert column(found, "score") == expected and found[20]["total"] == 3
    strict = server.request("POST", "reward", data=json.dumps({"items": items, "all_or_nothing": True})).json()
    assert column(strict["results"], "score") == [1, 0] * len(LAYOUTS)


def test_the_request_overrides_what_the_truth_implies(server):
    truth = {"inputs": [""], "outputs": ["0.5"]}
    items = [{"code": "print(0.51)"}, {"code": "print(0.51)", "tolerance": 0.1},
             {"code": "echo 0.5", "language": "bash"}]
    assert column(results(server, items, ground_truth=truth), "score") == [0, 1, 1]


def test_ground_truth_may_have_more_cases_than_one_request(server):
    truth = {"inputs": ["1"] * 1500, "outputs": ["2"] * 1500}
    [found] = results(server, [{"code": SAME, "ground_truth": truth}], all_or_nothing=True)
    assert (found["score"], found["total"]) == (0, 1500)


def test_packed_tests_may_be_far_larger_than_the_request(server):
    truth = packed([{"input": "7" * 20_000_000, "output": "20000000"}])
    assert column(results(server, [{"code": "print(len(input()))", "ground_truth": truth}]), "score") == [1]


def test_a_pickle_runs_no_code(server):
    class Marker:
        def __reduce__(self):
            return os.getpid, ()

    [found] = results(server, [{"code": DOUBLE, "ground_truth": packed(Marker())}])
    assert found["score"] is None and "getpid" in found["message"]


def ran(client, item, **fields):
    [found] = results(client, [item], all_or_nothing=True, case_results=True, **fields)
    return found["score"], [index for index, case in enumerate(found["cases"]) if case["verdict"] != "skipped"]


def test_the_cases_that_fail_most_go_first_for_that_account_alone(server):
    client = owner(server)
    assert ran(client, fails_on(3), cases=CASES) == (0, [0, 1, 2, 3])
    assert ran(client, fails_on(3), cases=CASES) == (0, [3])
    assert ran(client, fails_on(1), cases=CASES) == (0, [1, 3])
    assert ran(client, fails_on(1, 3), cases=CASES, timeout=5) == (0, [3])
    assert ran(client, fails_on(9), cases=CASES) == (1, [0, 1, 2, 3])
    assert ran(client, fails_on(2, 3), cases=[*CASES, CASES[0]]) == (0, [0, 1, 2])
    assert ran(owner(server), fails_on(2, 3), cases=CASES) == (0, [0, 1, 2])


def test_a_step_learns_from_its_own_first_answers(server):
    client = owner(server, max_concurrency=1)
    found = results(client, [fails_on(3) for _ in range(3)], cases=CASES, all_or_nothing=True)
    assert column(found, "passed") == [3, 0, 0]


def test_a_broken_case_gives_the_same_score_in_any_order(server):
    cases = [{"test": "assert twice("}, {"test": "assert twice(2) == 4"}]
    for order in (cases, cases[::-1]) * 2:
        found = results(server, [{"code": RIGHT}, {"code": WRONG}], cases=order, all_or_nothing=True)
        assert [(each["score"], each["verdict"]) for each in found] == [(None, "checker_error"), (0, "wrong_answer")]


def test_a_run_key_learns_nothing_of_hidden_cases(server):
    client = owner(server)
    put(client, "set/1", {"cases": [{"stdin": "sesame", "expected": "swordfish", "hidden": True}]})
    items = [{"code": SAME}, {"code": "raise ValueError(input())"}, {"code": SAME, "tolerance": 1},
             {"code": SAME, "checker": {"code": "print(open('input.txt').read())"}}]
    for tests in ({"dataset": "set", "problem": 1}, {"ground_truth": '{"dataset": "set", "problem": 1}'}):
        found = results(client.runner, items, case_results=True, **tests)
        assert "sesame" not in str(found) and "swordfish" not in str(found)
        assert [each.get("code") for each in found] == [None, None, "hidden_cases", "hidden_cases"]


def test_a_step_may_run_in_the_background(server):
    client = owner(server)
    items = [{"code": DOUBLE}, {"code": SAME}, {"code": DOUBLE}, 7]
    queued = client.post("reward", {"items": items, "ground_truth": TRUTH, "async": True})
    assert queued.status_code == 202
    reply = client.get(f"executions/{queued.json()['id']}/result?wait=25").json()
    assert column(reply["results"], "score") == [1, 0.5, 1, None] and "warnings" not in reply
    assert {(each["same_as"] or each["id"], each["status"]) for each in client.records()} == {
        (each["id"], "completed") for each in reply["results"][:2]}
    assert client.post("reward", {"async": True}).status_code == 422


def sleepers(count, seconds):
    return [{"code": f"import time; time.sleep({seconds})  # {n}"} for n in range(count)]


def test_items_run_side_by_side_within_the_accounts_concurrency(server):
    def seconds(client, count):
        started = time.monotonic()
        found = results(client, sleepers(count, 0.5), cases=[{"stdin": "", "expected": ""}])
        assert column(found, "score") == [1] * count
        return time.monotonic() - started

    assert seconds(server, 16) < 16 * 0.5 * 0.75
    assert seconds(owner(server, max_concurrency=1), 2) >= 1


def test_a_full_queue_delays_items_but_loses_none(start_server):
    found = results(start_server(max_waiting=2), [fails_on(9) for _ in range(8)], cases=CASES[:1])
    assert column(found, "score") == [1] * 8


def test_a_full_queue_delays_the_reading_of_ground_truth_too(start_server):
    server = start_server(max_waiting=2)
    labels = [{"inputs": [str(n)], "outputs": [str(n)]} for n in range(8)]
    scores = in_parallel(lambda label: server.call("reward/slime", {"response": SAME, "label": label}), labels, 8)
    assert scores == [1] * 8


def test_hanging_up_ends_the_step(server):
    client = owner(server, max_concurrency=2)
    with client.begin_post("/api/sandbox/reward", {"items": sleepers(50, 60), "cases": CASES, "timeout": 60}):
        wait_until(lambda: len(client.records()) == 2, "the first items")
    wait_until(lambda: f"reward 503 account={client.name} " in server.log(), "the request to end")
    assert column(client.records(), "reason") == ["cancelled"] * 2
