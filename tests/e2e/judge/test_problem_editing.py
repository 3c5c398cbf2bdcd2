"""What a form needs of the routes under datasets/: finding any problem, and changing one without losing the rest."""

import json

import pytest

from support.harness import proctor, server_fixture
from support.import_tools import SUM, lines, package, zipped
from support.needs import data_file
from support.stored_problems import COUNT, check_accounts, counting, judge, owner, put, route

service = server_fixture()
BINARY = b"\xff\x00\r\n"
ODD = ('{"id": "p", "prompt": "Odd.", "function": "f", "note": null, "ratio": 1.0, "cases": ['
       '{"args": [9007199254740993, 1.0, 123456789012345678901234567890], "expected": NaN, "mine": 1},'
       '{"stdin": "a \\r\\n", "expected": "%s", "weight": 2.50}, {"test": "assert f(1, 2, 3)"}]}' % ("x" * 5000))


@pytest.fixture
def client(service):
    yield owner(service)
    check_accounts(service)


def imported(client, name, data, status=200, **params):
    reply = client.request("POST", f"datasets/{name}/import", data=data, params=params)
    assert reply.status_code == status, reply.text
    return reply.json()


def short(client, path):
    return client.get(route(path), params={"tests": "short"}).json()


def text(client, path, which):
    return client.get(route(path), params={"text": which}).content


def amend(client, path, status=200, **fields):
    dataset, problem = path.split("/", 1)
    return put(client, path, {"from": {"dataset": dataset, "problem": problem}, **fields}, status)


def kept(count):
    return [{"$from": index} for index in range(count)]


def test_every_problem_of_mbpp_is_found_and_judged(client):
    assert imported(client, "mbpp", data_file("mbpp.jsonl").read_bytes())["problems"] == 974
    shown = client.runner.get("datasets/mbpp").json()
    assert (shown["problems"], shown["rows"]) == (500, 974) and shown in client.get("datasets").json()["datasets"]
    every = client.runner.get("datasets/mbpp/problems", params={"limit": 1000, "brief": "true"}).json()["problems"]
    assert sorted(each["id"] for each in every) == list(range(1, 975))
    for sought, number in [("2", 2), ("974", 974), ("Mbpp/511", 511)]:
        assert client.runner.get("datasets/mbpp/problems", params={"q": sought}).json()["exact"]["id"] == number
        code = client.get(route(f"mbpp/{number}")).json()["canonical_solution"]
        assert judge(client.runner, f"mbpp/{number}", code=code)["verdict"] == "accepted"
    assert "exact" not in client.get("datasets/mbpp/problems", params={"q": "975"}).json()


def test_an_alias_is_told_and_a_brief_prompt_shows_what_was_sought(client):
    assert imported(client, "humaneval", data_file("HumanEval.jsonl").read_bytes())["dataset"] == "humaneval_python"
    assert client.get("datasets/humaneval").json()["name"] == "humaneval_python"
    assert client.get("datasets/none").status_code == 404
    put(client, "d/p", counting("a", prompt="語" * 500 + "ab Needle" + "語" * 500))
    found, = client.get("datasets/d/problems", params={"q": "needle", "brief": 1}).json()["problems"]
    assert found["prompt"] == "…" + "語" * 9 + "ab Needle" + "語" * 54 + "…"
    assert client.get("datasets/d/problems", params={"brief": "perhaps"}).status_code == 400


def test_an_id_that_a_path_would_change_goes_in_the_query(client):
    ids = ["a/b", "a//b", "x/../a/b", ".", "..", "-", "/a/", "50% ?#+&é"]
    for each in ids:
        reply = client.request("PUT", route("d/-"), params={"id": each}, json=counting("a", 1, prompt=each))
        assert reply.json() == {"dataset": "d", "id": each}
    assert client.get(route("d/-")).json()["prompt"] == "-"
    for each in reversed(ids):
        assert client.get(route("d/-"), params={"id": each}).json()["prompt"] == each
        assert client.request("DELETE", route("d/-"), params={"id": each}).json() == {"deleted": each}


def test_cases_are_kept_changed_moved_and_added_without_sending_the_others(client):
    imported(client, "d", ODD)
    whole, seen = client.get(route("d/p")).text, short(client, "d/p")
    assert [case.get("omitted") for case in seen["cases"]] == [{"expected": 3}, {"expected": 5000}, None]
    amend(client, "d/p", cases=kept(3))
    assert client.get(route("d/p"), params={"tests": ""}).text == whole
    assert client.get(route("d/p")).text == whole and '"note":null' in whole and short(client, "d/p") == seen

    amend(client, "d/p", ratio=None, cases=[{"$from": 1, "input": "b", "weight": None}, {"test": "pass"},
                                            {"$from": 0, "is_hidden": True}])
    now = client.get(route("d/p")).json()
    assert now["cases"][:2] == [{"stdin": "b", "expected": "x" * 5000}, {"test": "pass"}] and "ratio" not in now
    assert now["cases"][2]["hidden"] and text(client, "d/p", "2.expected") == b"NaN"
    assert text(client, "d/p", "2.args") == b"[9007199254740993,1.0,123456789012345678901234567890]"
    amend(client, "d/p", cases=[{"$from": 0, "expected": "short"}, {"$from": 2, "expected": None}])
    assert [text(client, "d/p", f"{index}.expected") for index in (0, 1)] == [b"short", b"null"]

    stale = {"dataset": "d", "problem": "p", "version": seen["$version"]}
    assert put(client, "d/p", {"from": stale, "cases": kept(1)}, 409)["code"] == "problem_changed"
    put(client, "d/p", {"from": {**stale, "version": short(client, "d/p")["$version"]}})


def test_binary_and_large_parts_survive(client):
    imported(client, "d", zipped({**package("sum/"), "sum/data/secret/1.in": BINARY}))
    amend(client, "d/sum", labels={"large": "x" * 600_000}, cases=[{"$from": 0, "expected": "4"}])
    seen = short(client, "d/sum")
    assert seen["cases"][0]["omitted"] == {"stdin": 4} and list(seen["$omitted"]) == ["labels"]
    assert "largest fields" in put(client, "d/again", seen, 400)["detail"]
    assert text(client, "d/sum", "0.stdin") == BINARY
    assert judge(client, "d/sum", code="print(open(0, 'rb').read()[0] - 251)")["verdict"] == "accepted"
    for which, status in [("1.stdin", 404), ("0.args", 404), ("-1.stdin", 404), ("0.$stored", 400), ("stdin", 400)]:
        assert client.get(route("d/sum"), params={"text": which}).status_code == status
    assert client.runner.get(route("d/sum"), params={"text": "0.stdin"}).status_code == 403


def test_a_case_cannot_name_what_is_not_there(client, service):
    put(client, "d/p", counting("a"))
    before = client.get(route("d/p")).text
    blob = {"input": {"hash": next(service.state_dir.glob("data/tests/*/*")).name, "size": 5000}}
    forged = {"stdin": "", "expected": "0", "$stored": blob}
    for cases in ([{"$from": 1}], [{"$from": -1}], [{"$from": "0"}], [{"$from": None}], kept(1) * 2,
                  [{"$from": 0, "stdin": None, "args": []}], [{"$from": 0}, json.dumps(forged)]):
        assert amend(client, "d/p", 400, cases=cases)["code"] == "invalid_row"
    put(client, "d/new", {"cases": kept(1)}, 400)
    assert client.get(route("d/p")).text == before
    amend(client, "d/p", cases=[{"$from": 0}, forged])
    assert judge(client, "d/p", code=COUNT)["verdict"] == "accepted"


def test_no_option_shows_a_hidden_case_to_a_run_key_or_to_another_account(client, service):
    put(client, "d/p", {"prompt": "Echo.", "cases": [{"test": "assert f(424242)\nassert f(1)", "hidden": True}]})
    found = [client.runner.get("datasets/d/problems", params={"q": q, "brief": 1}) for q in ("424242", "p")]
    assert [len(reply.json()["problems"]) for reply in found] == [0, 1] and "424242" not in found[1].text
    stranger = owner(service)
    for query in ({"tests": "short"}, {"text": "0.test"}):
        assert [each.get(route("d/-"), params={"id": "p", **query}).status_code
                for each in (client, client.runner, stranger)] == [200, 403, 404]
    assert stranger.get("datasets/d").status_code == 404
    put(stranger, "mine/p", {"from": {"dataset": "d", "problem": "p"}, "cases": kept(1)}, 404)


def test_a_refused_problem_is_warned_only_of_fields_that_are_unknown(client):
    put(client, "d/p", counting("a"))
    fields = {"prompt": "Count.", "timeout": -1, "timout": 1}
    for reply in (put(client, "d/q", counting("a", **fields), 422),
                  amend(client, "d/p", 422, cases=kept(1), **{**fields, "timeout": 10**6})):
        assert [warning.split()[0] for warning in reply["warnings"]] == ["timout"]


def test_an_operators_case_is_copied_with_its_data(client, service):
    done = proctor("dataset", "add", "theirs", "--from", "-", "--state-dir", service.state_dir,
                   input=json.dumps(counting("o", id="p", prompt="")))
    assert done.returncode == 0, done.stderr
    put(client, "d/p", {"from": {"dataset": "theirs", "problem": "p"}, "cases": [{"$from": 0, "hidden": True}]})
    service.command("dataset", "remove", "theirs")
    assert judge(client, "d/p", code=COUNT)["verdict"] == "accepted"


@pytest.mark.parametrize("name", ["HumanEval.jsonl", "mbpp.jsonl", "rows/MbppPlus.jsonl", "rows/LeetCodeDataset.jsonl",
                                  "rows/deepcoder-codeforces.json", "samples/cruxeval.jsonl"])
def test_a_published_problem_that_is_saved_unchanged_stays_the_same(client, name):
    data = data_file(name).read_bytes()
    imported(client, "d", data.splitlines()[0] if name.endswith("l") else data)
    path = f"d/{client.get('datasets/d/problems').json()['problems'][0]['id']}"
    whole, seen = client.get(route(path)).text, short(client, path)
    amend(client, path, **({"cases": kept(len(seen["cases"]))} if "cases" in seen else {}))
    assert client.get(route(path)).text == whole


def test_columns_are_renamed(client, service, tmp_path):
    data = lines([{"task": "Sum.", "prompt": "old", "io": [{"input": "1 2", "output": "3"}]}] * 2)
    for renames, complaint in [("", "'cases' is missing"), ("task", "OLD:NEW"), ("a:x,b:x", "'x' twice"),
                               ("task:prompt", "rename this one too"), ("io:cases", "'id': is missing")]:
        assert complaint.replace(":", "") in imported(client, "d", data, 400,
                                                      rename_columns=renames)["detail"].replace(":", "")
    renames = "#:id, task:prompt, prompt:task, io:cases"
    assert imported(client, "d", data, rename_columns=renames)["ignored_columns"] == ["task"]
    assert client.get(route("d/1")).json()["prompt"] == "Sum." and judge(client, "d/1", code=SUM)["passed"] == 1
    (tmp_path / "rows.jsonl").write_bytes(data)
    for name, flags in [("sent", ["--url", client.url, "--key", client.key]),
                        ("local", ["--account", client.name, "--state-dir", service.state_dir])]:
        done = proctor("dataset", "add", name, "--from", tmp_path / "rows.jsonl", "--rename-columns", renames, *flags)
        assert done.returncode == 0 and client.get(f"datasets/{name}").json()["rows"] == 2, done.stderr
