"""What a record says of its run: the verdict, the problem and the labels, whichever route brought it."""

import json

import pytest

from support.episode_tools import DOUBLE, PRICES, doubling, patch
from support.harness import server_fixture
from support.kept_runs import ROUTES, WRONG, fenced, judged, record
from support.records import writing
from support.stored_problems import owner, put

shop = server_fixture(**PRICES)


@pytest.fixture
def client(shop):
    return owner(shop)


@pytest.mark.parametrize("name", ROUTES)
def test_every_route_takes_labels_and_keep_and_can_be_replayed(client, name):
    route = ROUTES[name]
    route.send(client, {"labels": {"step": 12, "run": "body"}} if route.has_fields else {},
               headers={"Proctor-Labels": "run=header, node = 3", "Proctor-Keep": "all"},
               params={"label.node": "1", "label.url": "a b"})
    found = record(client, route.find(client)["id"])
    assert found["labels"] == {"node": "3", "url": "a b", "run": "header",
                               **({"step": "12", "run": "body"} if route.has_fields else {})}
    assert found["kept"] and found["not_kept"] is None and "labels" not in found["request"]
    assert (found["verdict"], found["score"]) == (("wrong_answer", 0) if route.judges else (None, None))
    case = found["result"]["cases"][0] if route.judges else {}
    assert WRONG in found["result"]["code"]
    assert (case["input"].strip(), case["expected"].strip(), case["actual"]) == ("2", "4", "5\n") if route.judges \
        else found["result"]["stdout"] == "5\n"

    reply = client.post(f"executions/{found['id']}/replay")
    if not route.replays:
        assert (reply.status_code, reply.json()["code"], found["operation"]) == (409, "not_replayable", None)
        return
    again = reply.json()
    assert again["replay_of"] == found["id"] != again["id"] and again["route"] == "replay" and again["labels"] == {}
    assert again["charge_micros"] >= PRICES["price_execution_micros"]
    for field in ("verdict", "score", "dataset", "problem", "language", "status"):
        assert again[field] == found[field]
    assert again["result"]["code"] == found["result"]["code"] and again["operation"] == found["operation"]


def test_a_problem_has_one_verdict_and_score_on_every_route(client):
    put(client, "set/7", {"cases": [*doubling(3), {"stdin": "5", "expected": "11"}]})
    answer = {"dataset": "set", "problem": 7, "completion": fenced(DOUBLE)}
    client.call("judge", answer)
    client.call("reward", {"items": [answer]})
    client.call("reward", {"items": [{"completion": fenced(DOUBLE)}], "ground_truth": {"dataset": "set", "problem": 7}})
    client.call("/submit", {"dataset": "set", "id": 7, "completion": fenced(DOUBLE),
                            "config": {"extra": {"run_all_cases": True}}})
    assert [tuple(each[name] for name in ("verdict", "score", "passed", "total", "dataset", "problem", "not_kept"))
            for each in client.records()] == [("wrong_answer", 0.75, 3, 4, "set", "7", "not_asked")] * 4

    strict = client.call("reward", {"all_or_nothing": True, "keep": "all", "items": [answer]})["results"][0]
    assert record(client, strict["id"])["score"] == strict["score"] == 0
    assert client.post(f"executions/{strict['id']}/replay").json()["score"] == 0


def test_every_rollout_has_a_record_but_repeated_code_is_charged_once(client):
    truth = {"inputs": ["2"], "outputs": ["4"]}
    replies = [fenced(DOUBLE), fenced(DOUBLE), "Again.\n" + fenced(DOUBLE), "I give up.", "So do I."]
    results = client.call("reward", {"labels": {"step": 3.0, "rollout": "none"}, "keep": "all", "items": [
        {"completion": text, "ground_truth": truth, "labels": {"rollout": index}} for index, text in enumerate(replies)
    ]})["results"]
    records = sorted(client.records(), key=lambda each: each["labels"]["rollout"])
    assert [(each["labels"], each["verdict"], each["score"]) for each in records] == [
        ({"step": "3", "rollout": str(index)}, result["verdict"], result["score"])
        for index, result in enumerate(results)]
    assert [each["verdict"] for each in records] == ["accepted"] * 3 + ["no_code"] * 2
    assert [each["same_as"] or each["id"] for each in records] == [each["id"] for each in results]
    assert len({each["problem"] for each in records}) == 1 and records[0]["problem"].startswith("tests-")

    twins = [each for each in records if each["same_as"]]
    bill = client.get("billing").json()
    assert len(twins) == 3 and {each["charge_micros"] for each in twins} == {0} and bill["monthly_executions"] == 2
    assert -bill["balance_micros"] == sum(each["charge_micros"] for each in records)
    for each, text in zip(records, replies):
        kept = record(client, each["id"])
        assert kept["result"]["completion"] == kept["request"]["completion"] == text
        assert kept["result"]["cases"][0]["verdict"] == each["verdict"]
    assert client.post(f"executions/{twins[0]['id']}/replay").json()["same_as"] is None


def test_a_verdict_that_needs_no_sandbox_is_recorded_for_free(shop):
    client = owner(shop, max_monthly_executions=1)
    row = {"id": "c1", "next_line": "x = 1", "labels": {"programming_language": "python"}}
    body = {"dataset": "repo", "id": "c1", "completion": "x = 2", "keep": "failures",
            "config": {"dataset_type": "RepobenchCDataset", "provided_data": row, "language": "python"}}
    verdicts = [client.call("/submit", body)["extra"]["verdict"] for _ in range(2)]
    records = client.records()
    assert [(each["verdict"], each["problem"], each["charge_micros"], each["kept"]) for each in records] == [
        (verdict, "c1", 0, True) for verdict in verdicts]
    assert client.get("billing").json()["monthly_executions"] == 0


def test_an_answer_that_needed_no_run_was_not_cancelled(client):
    client.call("judge", {"completion": "<think>Hm", "cases": doubling(1)})
    client.call("reward", {"items": [{"completion": "No."}] * 2, "cases": doubling(1)})
    assert [(each["verdict"], each["status"], each["reason"]) for each in client.records()] == [
        ("no_code", "completed", None)] * 3
    assert client.get("usage").json()["totals"]["cancelled"] == 0


def test_free_records_are_bounded_by_the_months_executions(shop):
    client = owner(shop, max_monthly_executions=2)
    row = {"id": "c1", "next_line": "x = 1", "labels": {"programming_language": "python"}}
    unrun = {"dataset": "repo", "id": "c1", "completion": "x = 2",
             "config": {"dataset_type": "RepobenchCDataset", "provided_data": row, "language": "python"}}

    def change(assignment):
        with writing(shop) as database:
            database.execute(f"UPDATE accounts SET {assignment} WHERE name = ?", [client.name])

    def runs():
        return client.get("executions/summary").json()["totals"]["runs"]

    change("free_month = date('now', 'start of month'), free_records = 99999")
    replies = [client.post("/submit", unrun) for _ in range(2)]
    assert replies[0].json() == replies[1].json() and runs() == 1
    assert ["free records" in each.headers.get("X-Warning", "") for each in replies] == [False, True]

    fitting, excess = (client.call("reward", {"cases": doubling(1), "items": [{"code": DOUBLE}] * n}) for n in (65, 66))
    assert "warnings" not in fitting and "free records" in excess["warnings"][0] and runs() == 1 + 65 + 1
    assert [each["score"] for each in excess["results"]] == [1] * 66

    change("free_month = '2020-01-01', free_records = 9999999")
    assert client.post("/submit", unrun).ok and runs() == 68


def test_a_sessions_calls_and_forks_take_the_notes_of_its_opening(client):
    def notes(session, options=None, **fields):
        reply = client.post(f"sessions/{session}/execute", {"code": "pass", **fields}, **options or {}).json()
        found = record(client, reply["id"])
        return found["labels"], found["problem"], found["not_kept"]

    labels = {"run": "a", "turn": "0"}
    first = client.post("sessions", {"labels": labels, "keep": "all", "problem_id": 7}).json()["id"]
    assert notes(first) == (labels, "7", None)
    assert notes(first, labels={"turn": 1}, keep="none", problem_id=8) == ({**labels, "turn": "1"}, "8", "not_asked")
    assert notes(first, {"headers": {"Proctor-Keep": "failures"}}) == (labels, "7", "passed")
    many = {f"k{n}": "" for n in range(15)}
    assert notes(first, labels=many)[0] == {**many, "run": "a"}
    fork = client.post(f"sessions/{first}/fork", {"labels": {"branch": 2}}).json()["id"]
    assert notes(fork) == ({**labels, "branch": "2"}, "7", None)
    for each in (first, fork):
        client.request("DELETE", f"sessions/{each}")

    plain, private = (client.post("sessions", fields).json()["id"] for fields in ({}, {"keep": "none"}))
    patch(client, keep="all")
    assert (notes(plain), notes(private)) == (({}, None, None), ({}, None, "not_asked"))


def test_problem_id_names_tests_that_come_with_the_request(client):
    judged(client, problem_id=41)
    client.call("reward", {"items": [{"code": WRONG, "cases": doubling(1), "problem_id": name} for name in "ab"]})
    assert sorted((each["problem"], each["dataset"]) for each in client.records()) == [
        ("41", None), ("a", None), ("b", None)]


def test_a_row_that_comes_with_the_request_is_named_by_its_id(client):
    row = {"prompt": "", "cases": doubling(1)}
    for id_, own in ((3.0, {}), ("x" + "é" * 9999, {}), (1, {"task_id": "own"})):
        client.call("/submit", {"dataset": "d", "id": id_, "completion": fenced(DOUBLE),
                                "config": {"dataset_type": "ProctorDataset", "provided_data": {**row, **own}}})
    assert [each["problem"] for each in client.records()] == ["own", "x" + "é" * 255, "3"]


def test_each_item_of_a_batch_has_its_own_labels_and_keep(client):
    reply = client.call("execute/batch", {"labels": {"run": "a"}, "keep": "failures", "executions": [
        {"code": "pass", "labels": {"n": 0}}, {"code": "1/0", "labels": {"run": "b", "x": []}},
        {"code": "pass", "keep": "all"}]})
    assert [(each["labels"], each["not_kept"]) for each in (record(client, item["id"]) for item in reply["results"])] \
        == [({"run": "a", "n": "0"}, "passed"), ({"run": "b"}, None), ({"run": "a"}, None)]
    assert reply["warnings"] == [
        "executions[1].labels.x was ignored, because a label's value is a string, a number or a boolean"]


@pytest.mark.parametrize("fields, labels, warning", [
    ({"labels": {"on": True, "lr": 1e-06, "big": 2 ** 70, "gap": None, "nan": float("nan"), "<b>": '=1+1,"é"'}},
     {"on": "true", "lr": "1e-06", "big": str(2 ** 70), "<b>": '=1+1,"é"'}, None),
    ({"Labels": {"a": "x" * 256, "k" * 64: ""}}, {"a": "x" * 256, "k" * 64: ""}, None),
    ({"labels": {"step": 1, "context": "x" * 257}}, {"step": "1"}, "labels.context was ignored, because a label's val"),
    ({"labels": {"step": 1, "prompt": "two\nlines"}}, {"step": "1"}, "labels.prompt was ignored"),
    ({"labels": {"": 1}}, {}, "a label's key is one line of 1 to 64 bytes"),
    ({"labels": {f"k{n:02}": n for n in range(17)}}, {f"k{n:02}": str(n) for n in range(16)}, "at most 16 labels"),
    ({"labels": ["a", "b"]}, {}, "labels was ignored"),
    ({"labels": "easy"}, {}, "labels was ignored, because it should be an object"),
    ({"keep": True}, {}, "keep was ignored, because it should be none, failures or all"),
    ({"keep": "failure"}, {}, "keep was ignored"),
    ({"problem_id": {"a": 1}}, {}, "problem_id was ignored"),
])
def test_a_body_is_never_refused_for_its_notes(client, fields, labels, warning):
    reply = client.request("POST", "execute", data=json.dumps({"code": "pass", **fields})).json()
    found = record(client, reply["id"])
    assert found["labels"] == labels and found["not_kept"] == "not_asked" and found["request"] is None
    assert warning in reply["warnings"][0] if warning else "warnings" not in reply


@pytest.mark.parametrize("options, code, words", [
    ({"headers": {"Proctor-Labels": "step"}}, "bad_labels", "step=12,run=a"),
    ({"headers": {"Proctor-Labels": "a=" + "x" * 257}}, "bad_labels", "256 bytes"),
    ({"headers": {"Proctor-Labels": b"a=\xff"}}, "bad_labels", "UTF-8"),
    ({"params": {f"label.k{n}": n for n in range(17)}}, "bad_labels", "at most 16"),
    ({"headers": {"Proctor-Keep": "yes"}}, "bad_keep", "Proctor-Keep is none, failures or all"),
    ({"params": {"keep": "x" * 99}}, "bad_keep", "query"),
])
def test_a_header_or_a_query_that_cannot_be_used_is_refused(client, options, code, words):
    reply = client.post("execute", {"code": "pass"}, **options)
    assert (reply.status_code, reply.json()["code"]) == (400, code) and words in reply.json()["detail"]
    assert not client.records()
