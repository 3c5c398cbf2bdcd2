"""Weights, groups and partial scores give the same score by every route."""
import json

import pytest

from support.contests import INTERACTORS, SEARCH, SECRETS
from support.dataset_tools import fenced, submit
from support.episode_tools import PRICES, check_books, column, finished, play, put, query, started, tenant
from support.harness import Server, server_fixture
from support.judging import judge
from support.released import released_database

server = server_fixture(**PRICES)

ECHO = "print(input())"
# A case earns what its input says.
CHECKER = {"kind": "cms", "code": "import sys\nprint(open(sys.argv[3]).read())"}


def case(score, group=None, **fields):
    return {"stdin": str(score), "group": group, **fields}


# The cases, the groups, the score, and the groups' scores.
EXAMS = {
    "partial": ([case(1), case(0.5), case(0), case(1)], [], 0.625, []),
    "weights": ([case(1, weight=3), case(0.5, weight=2), case(0, weight=3), case(0, weight=0)], [], 0.5, []),
    "no weight at all": ([case(1, weight=0), case(0, weight=0)], [], 0, []),
    "rules": ([case(1, "a"), case(0.5, "a"), case(1, 2, weight=3), case(0, "2"), case(1, weight=2)],
              [{"id": "a", "weight": 2}, {"id": 2, "weight": 4, "rule": "sum"}], 0.75, [0.5, 0.75]),
    "requires": ([case(1, "c"), case(1, "b"), case(0.5, "a"), case(1, "d"), case(1, "e")],
                 [{"id": "c", "requires": ["b"]}, {"id": "b", "requires": ["a"]}, {"id": "a", "weight": 0},
                  {"id": "d", "requires": ["e"]}, {"id": "e"}], 0.5, [0, 0, 0.5, 1, 1]),
}


@pytest.mark.parametrize("name", EXAMS)
def test_judge_an_episode_and_submit_agree(server, name):
    cases, groups, score, group_scores = EXAMS[name]
    client, fields = tenant(server), {"checker": CHECKER, "groups": groups}
    expected = score, [{"id": group["id"], "score": each} for group, each in zip(groups, group_scores)] or None
    reply = judge(client, ECHO, cases, **fields)
    put(client, cases, pass_score=0.625, **fields)
    episode = play(client, ECHO)
    extra = submit(client, "ProctorDataset", {"id": 0, "prompt": "", "cases": cases, **fields}, fenced(ECHO),
                   extra={"run_all_cases": True})["extra"]
    assert [(each["score"], each.get("groups")) for each in (reply, episode, extra)] == [expected] * 3
    assert [each["score"] for each in reply["cases"]] == column(episode, "score") == [
        float(each["stdin"]) for each in cases]
    assert episode["passed"] == (score >= 0.625)
    assert query(server, "SELECT score, passed FROM report_episodes WHERE id = ?", episode["id"]) == [
        (score, score >= 0.625)]


def test_a_checker_error_leaves_every_group_without_a_score(server):
    client, cases = tenant(server), [case(1, "a"), case("?", "b")]
    fields = {"checker": CHECKER, "groups": [{"id": "a"}, {"id": "b"}]}
    put(client, cases, **fields)
    for reply in (judge(client, ECHO, cases, **fields), play(client, ECHO)):
        assert [reply["score"], *(group["score"] for group in reply["groups"])] == [None] * 3


def test_skipped_cases_earn_nothing_however_soon_they_ran(server):
    code = "import time\nscore = input()\ntime.sleep(0.3 * (score != '1'))\nprint(score)"
    reply = judge(server, code, [case(1), case(0.5), case(1), case(1)], checker=CHECKER, stop_on_failure=True)
    assert ([each["score"] for each in reply["cases"]], reply["score"]) == ([1, 0.5, 0, 0], 0.375)


def test_an_id_is_repeated_and_a_group_without_groups_is_only_a_label(server):
    cases = [case(1, "edge", id="secret/01", expected="1"), case(1, "edge", id=7, expected="2"), case(1, expected="1")]
    reply = judge(server, ECHO, cases)
    assert [each.get("id") for each in reply["cases"]] == ["secret/01", 7, None]
    assert reply["score"] == 2 / 3 and "group was ignored" in reply["warnings"][0]


@pytest.mark.parametrize("groups, member, where", [
    ([{"id": "a"}], {"group": "b"}, "cases.0.group"), ([{"id": "a"}], {"weight": -1}, "cases.0.weight"),
    ([{"id": "a"}, {"id": "a"}], {}, "groups.1.id"), ([{"id": "a"}, {"id": "b"}], {}, "groups.1"),
    ([{"id": "a", "requires": ["z"]}], {}, "groups.0.requires.0"), ([{"id": "a", "rule": "max"}], {}, "groups.0.rule"),
    ([{"id": "a", "requires": ["a"]}], {}, "groups.0.requires"), ([{"id": "a"}, None], {}, "groups.1"),
    ([{"id": "a", "requires": [None]}], {}, "groups.0.requires.0"), ([{}], {}, "groups.0.id"),
    ([{"id": "a", "requires": ["b"]}, {"id": "b", "requires": ["c"]}, {"id": "c", "requires": ["a"]}], {},
     "groups.0.requires"), ([{"id": n} for n in range(257)], {}, "groups")])
def test_groups_that_make_no_sense_are_refused(server, groups, member, where):
    reply = server.post("judge", {"code": "", "groups": groups, "cases": [{**case(1, "a", expected=""), **member}]})
    assert reply.status_code == 422 and ".".join(map(str, reply.json()["detail"][0]["loc"][1:])) == where


def test_answers_and_a_reply_without_code_are_weighted_too(server):
    client = tenant(server)
    tasks = [{"expected": "a\nb", "weight": 0.1}, {"expected": "c", "weight": 0.7}, {"expected": "d", "weight": 0.2}]
    put(client, tasks, runtime="none", pass_score=0.8, compare="unordered", ignore_case=True)
    episode = client.post("episodes", {"challenge": "c", "answers": ["B\nA", "c", None]}).json()
    assert episode["passed"] and episode["score"] == pytest.approx(0.8)
    put(client, [case(1, "a")], checker=CHECKER, groups=[{"id": "a"}])
    episode = finished(client, started(client.post("episodes", {"challenge": "c", "completion": ""})))
    assert (episode["score"], episode["groups"]) == (0, [{"id": "a", "score": 0}])


def test_an_interactive_challenge_is_played_and_priced(server):
    client = tenant(server)
    prices = [put(client, [{**each, "expected": ""} for each in SECRETS], **fields)["max_price_micros"]
              for fields in ({}, {"checker": CHECKER}, {"interactor": INTERACTORS["kattis"]})]
    assert prices[0] < prices[1] < prices[2]
    assert [play(client, code)["score"] for code in (SEARCH, "print(500)")] == [1, 0.5]
    row = {"id": 0, "prompt": "", "cases": SECRETS, "interactor": json.dumps(INTERACTORS["testlib"])}
    assert submit(client, "ProctorDataset", row, fenced(SEARCH))["accepted"]
    check_books(server)


@pytest.mark.parametrize("fields, code", [
    ({"interactor": {"kind": "kattis", "code": "import sys\nprint(open(sys.argv[1]).read(), flush=True)\n"
                                               "exit(43 - (input() == open(sys.argv[2]).read()))"}}, ECHO),
    ({"checker": {"kind": "kattis", "code": "import sys\nexit(43 - (input() == open(sys.argv[2]).read()))"}}, ECHO),
    ({"io_files": {"input": "a", "output": "b"}}, "print('x' * 999999)\nopen('b', 'w').write(open('a').read())")])
def test_long_stored_texts_reach_each_kind_of_problem(server, fields, code):
    client = tenant(server)
    cases = [{"stdin": "a" * 300000, "expected": letter * 300000, "group": letter} for letter in "ab"]
    problem = {"prompt": "", "cases": cases, "groups": [{"id": "a", "weight": 3}, {"id": "b"}], **fields}
    assert client.request("PUT", "datasets/long/problems/p", json=problem).ok
    reply = client.call("judge", {"dataset": "long", "problem": "p", "code": code})
    assert (reply["score"], [each["verdict"] for each in reply["cases"]]) == (0.75, ["accepted", "wrong_answer"])


def test_what_was_stored_before_the_names_had_a_meaning_is_judged_as_it_was(tmp_path):
    junk = {"groups": "easy", "interactor": 1, "io_files": [], "ignore_case": True, "files": 3}
    cases = [{"stdin": "a", "expected": "a", "weight": 9, "group": {}}, {"stdin": "a", "expected": "A", "weight": "x"}]
    with released_database(tmp_path) as database:
        database.execute("INSERT INTO challenges VALUES (1, 'c', 0, ?)",
                         [json.dumps({"task_seconds": 5, "tasks": cases, **junk}).encode()])
        database.execute("INSERT INTO datasets (id, name, type, source, sha256, row_count, listed_count, created_us) "
                         "VALUES (1, 'old', 'ProctorDataset', '', '', 1, 1, 0)")
        database.execute("INSERT INTO dataset_rows (dataset, position, key, id, body) VALUES (1, 0, ?1, ?1, ?2)",
                         [b"1", json.dumps({"id": 1, "prompt": "", "cases": cases, **junk}).encode()])
        database.executescript("""
            INSERT INTO episodes (id, account, created_us, finished_us, status, task_count, tasks_to_pass,
                accepted_tasks, queued_tasks, open_tasks, max_timeout_seconds, max_memory_mb, reserved_micros)
            VALUES ('ep_1', 1, 0, 1, 'completed', 3, 2, 2, 0, 0, 0, 0, 0)""")
    with Server(state_dir=tmp_path) as old:
        challenge = old.get("challenges/c").json()
        assert challenge["available"] and challenge["groups"] == "easy" and "$released" not in challenge
        assert play(old, ECHO)["score"] == 0.5
        assert [test["passed"] for test in submit(old, "old", 1, fenced(ECHO))["tests"]] == [True, False]
        earlier = old.get("episodes/ep_1").json()
        assert (earlier["score"], earlier["passed"]) == (2 / 3, True)
