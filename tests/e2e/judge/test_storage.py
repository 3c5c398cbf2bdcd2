"""What becomes of stored problems and their files: the quota, collection, crashes, backups and the upgrade."""

import json
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.episode_tools import finished
from support.harness import PROCTOR, Client, in_parallel, proctor, server_fixture, wait_until
from support.released import released_database
from support.stored_problems import COUNT, check_accounts, counting, files, judge, owner, put, query, route, used_bytes

service = server_fixture()


def write_rows(path, count, size=5000, tag=""):
    with open(path, "w") as out:
        for number in range(count):
            text = f"{tag}{number}".ljust(size, "x")
            cases = [{"stdin": text, "expected": str(size)}]
            print(json.dumps({"id": number, "prompt": tag, "cases": cases}), file=out)
    return path


def test_the_quota_counts_the_same_data_once_and_is_freed_by_removal(service):
    client = owner(service, max_storage_mb=1)
    assert client.get("settings").json()["plan"]["max_storage_mb"] == 1
    put(client, "one/a", counting("a", 700_000))
    used = used_bytes(client)
    put(client, "two/a", counting("a", 700_000))
    assert client.get("datasets").json()["storage"] == {"used_bytes": used + 101, "max_bytes": 2 ** 20}
    before = files(service)
    for large in (counting("b", 700_000), counting("b", prompt="p" * 700_000)):
        assert put(client, "three/b", large, 413)["code"] == "storage_quota"
    assert (used_bytes(client), files(service)) == (used + 101, before)
    assert client.get("datasets/three/problems").status_code == 404
    assert client.request("DELETE", "datasets/one").ok and used_bytes(client) == used
    assert client.request("DELETE", route("two/a")).ok and used_bytes(client) == 0
    put(client, "three/b", counting("b", 700_000))
    check_accounts(service)


def test_the_same_rows_under_many_names_use_up_the_quota(service):
    client = owner(service, max_storage_mb=1)
    rows = "\n".join(json.dumps({"id": f"{n:0500}", "prompt": "", **counting("a", 1)}) for n in range(400))
    statuses = [client.request("POST", f"datasets/d{n}/import", data=rows).status_code for n in range(5)]
    assert statuses == [200, 200, 200, 413, 413]
    check_accounts(service)


def test_a_judgement_keeps_the_version_that_it_began_with(service):
    client = owner(service, max_concurrency=1)
    put(client, "d/a", {"cases": [counting(letter)["cases"][0] for letter in "efgh"]})
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(judge, client, "d/a", code="import time; time.sleep(0.4)\n" + COUNT)
        wait_until(client.records, "the judgement to start")
        assert client.request("DELETE", "datasets/d").ok
        assert used_bytes(client) > 20_000
        assert reply.result()["passed"] == 4
    wait_until(lambda: used_bytes(client) == 0, "the housekeeper")
    check_accounts(service)


def test_an_episode_holds_its_problem_once_and_outlives_it(service):
    client = owner(service, max_concurrency=1)
    put(client, "d/a", counting("e", prompt="p" * 200_000))
    answers = [{"id": "a", "completion": f"import time; time.sleep({0.5 * (n == 0)})\n{COUNT}"} for n in range(16)]
    episode = client.post("episodes", {"dataset": "d", "completions": answers}).json()["id"]
    put(client, "d/a", {"cases": [{"stdin": "", "expected": "other"}]})
    assert used_bytes(client) > 200_000
    assert query(service, f"SELECT sum(length(input)) < 4000 FROM episode_texts WHERE episode = '{episode}'") == [(1,)]
    assert finished(client, episode)["score"] == 1
    wait_until(lambda: used_bytes(client) < 1000, "the old version to go")


def test_writers_removers_and_judges_of_the_same_data_do_not_race(service):
    client = owner(service)
    put(client, "steady/a", counting("r"))

    def churn(name):
        for turn in range(25):
            if name == "judge":
                assert judge(client, "steady/a", code=COUNT)["verdict"] == "accepted"
            elif name == "steady":
                put(client, "steady/a", counting("rs"[turn % 2]))
            else:
                put(client, f"{name}/a", counting("s"))
                assert client.get(route(f"{name}/a")).json()["cases"] == counting("s")["cases"]
                assert client.request("DELETE", f"datasets/{name}").ok

    in_parallel(churn, ["judge", "steady", "one", "two"])
    check_accounts(service)


def test_a_damaged_file_is_our_fault_and_storing_it_again_mends_it(service):
    client = owner(service)
    before = files(service)
    put(client, "d/a", counting("m"))
    [(folder, name)] = files(service) - before
    (service.state_dir / f"data/tests/{folder}/{name}").write_text("")
    assert judge(client, "d/a", code=COUNT)["verdict"] == "sandbox_error"
    assert "damaged" in client.get(route("d/a")).json()["detail"]
    put(client, "d/a", counting("m"))
    assert judge(client, "d/a", code=COUNT)["verdict"] == "accepted"


def test_a_killed_import_leaves_the_old_set_and_a_draft_that_can_be_dropped_or_expires(start_server, tmp_path):
    server = start_server()
    client = owner(server)
    add = ["dataset", "add", "d", "--account", client.name, "--replace", "--from"]
    server.command(*add, write_rows(tmp_path / "old.jsonl", 3, tag="old"))
    used, new = used_bytes(client), write_rows(tmp_path / "new.jsonl", 4000, tag="new")

    def interrupt():
        with subprocess.Popen([PROCTOR, *add, new, "--state-dir", server.state_dir], stdout=subprocess.DEVNULL) as run:
            wait_until(lambda: query(server, "SELECT 1 FROM datasets WHERE state = 'draft' AND row_count"), "a batch")
            run.send_signal(signal.SIGKILL)

    interrupt()
    assert [each["prompt"] for each in client.get("datasets/d/problems").json()["problems"]] == ["old"] * 3
    assert [each["name"] for each in client.get("datasets").json()["interrupted_imports"]] == ["d"]
    assert used_bytes(client) > 10 * used
    assert files(server) <= set(query(server, "SELECT owner, hash FROM blobs"))
    server.stop()
    server = start_server(state_dir=server.state_dir, keep_draft_seconds=1)
    client = Client(server.url, client.key)
    wait_until(lambda: used_bytes(client) == used, "the draft to expire")
    assert judge(client, "d/2", code=COUNT)["verdict"] == "accepted"
    check_accounts(server)
    server.stop()
    interrupt()
    server.command("dataset", "remove", "d", "--account", add[4])
    assert not files(server) and not query(server, "SELECT * FROM problems")


def test_a_backup_has_the_test_data_and_restores_as_one_file(start_server, tmp_path):
    server = start_server()
    client = owner(server)
    put(client, "d/a", counting("a", 2_500_000))
    put(client, "d/lost", counting("l", 6000))
    [lost] = [path for path in server.state_dir.glob("data/tests/*/*") if path.stat().st_size == 6000]
    lost.unlink()
    server.command("dataset", "add", "common", "--from", write_rows(tmp_path / "rows.jsonl", 2))
    done = proctor("backup", tmp_path / "copy.db", "--state-dir", server.state_dir)
    assert done.returncode == 0 and lost.name in done.stderr

    (tmp_path / "state/data").mkdir(parents=True)
    shutil.copy(tmp_path / "copy.db", tmp_path / "state/data/proctor.db")
    restored = start_server(state_dir=tmp_path / "state")
    client = Client(restored.url, client.key)
    assert [judge(client, path, code=COUNT)["verdict"] for path in ("d/a", "common/1")] == ["accepted"] * 2
    assert files(restored) == files(server) and restored.database.stat().st_size < 1_000_000
    restored.command("backup", tmp_path / "second.db")
    assert (tmp_path / "second.db").stat().st_size > 2_500_000


@pytest.fixture
def released(tmp_path):
    """A database of schema 5, with sets and a queued episode as that version wrote them."""
    junk = {"memory_limit_MB": 1, "groups": "x", "interactor": 1, "files": ["a"], "compile_options": 3, "continues": 4,
            "signature": {"params": 1, "returns": 1}, "solutions": 5, "ignore_case": "maybe", "guard": "dog"}
    row = {"id": "big", "prompt": "Count.", **junk, "cases": [
        {"stdin": "x" * 3_000_000, "expected": "3000000", "weight": "heavy", "$stored": {"input": {"hash": "0" * 64}}}]}
    mbpp = [{"id": id_, "content": "One.", "labels": {}, "test_list": ["assert f() == 1"]} for id_ in (11, 12, 1)]
    with released_database(tmp_path) as database:
        database.executescript("""
            INSERT INTO datasets VALUES (4, 'old', 'ProctorDataset', 'old.jsonl', 'ab', 1, 1, 0),
                                        (7, 'mbpp', 'MBPPDataset', 'mbpp.jsonl', 'cd', 3, 2, 0);
            INSERT INTO episodes (id, account, dataset, created_us, status, task_count, tasks_to_pass, queued_tasks,
                open_tasks, max_timeout_seconds, max_memory_mb, reserved_micros)
            VALUES ('ep_1', 1, 'gone', 0, 'queued', 1, 1, 1, 1, 0, 0, 0);
            INSERT INTO tasks (episode, position, id, language, status, max_price_micros)
            VALUES ('ep_1', 0, CAST('"big"' AS BLOB), 'python', 'queued', 0)""")
        database.executemany("INSERT INTO dataset_rows VALUES (?, ?, ?, ?, ?)", [
            (set_, position, str(each["id"]).encode(), json.dumps(each["id"]).encode(), json.dumps(each).encode())
            for set_, rows in ((4, [row]), (7, mbpp)) for position, each in enumerate(rows)])
        shared = {"dataset": "gone", "type": "ProctorDataset", "memory_bytes": 2 ** 28, "config": None}
        database.executemany("INSERT INTO episode_texts (episode, position, input) VALUES ('ep_1', ?, ?)", [
            (-1, json.dumps(shared).encode()), (0, json.dumps({"row": row, "completion": COUNT}).encode())])
    return row


def test_what_the_released_version_stored_becomes_the_operators_and_still_runs(start_server, tmp_path, released):
    server = start_server(state_dir=tmp_path)
    client = owner(server)
    sets = client.get("datasets").json()["datasets"][1:]
    assert [(each["name"], each["problems"], each["owner"]) for each in sets] == [
        ("mbpp", 2, "operator"), ("old", 1, "operator")]
    assert client.call("/list_ids", {"dataset": "mbpp"}) == [11, 12]
    assert judge(client, "mbpp/1", code="def f(): return 1")["verdict"] == "accepted"
    assert client.get(route("old/big")).json() == released
    assert client.call("/submit", {"dataset": "old", "id": "big", "completion": COUNT})["accepted"]
    assert judge(client, "old/big", code=COUNT)["verdict"] == "accepted"
    assert finished(server, "ep_1")["passed"]
    assert "old.jsonl" in server.command("dataset", "list") and query(server, "PRAGMA foreign_key_check") == []
    server.command("dataset", "remove", "old")
    check_accounts(server)


def test_a_row_may_have_the_loose_cells_that_the_released_version_took(service):
    row = {"id": 0, "prompt": "", "checker": {"code": "", "language": False},
           "cases": [{"stdin": False, "expected": False, "hidden": 2}]}
    reply = service.call("/submit", {"dataset": "d", "id": 0, "completion": COUNT,
                                     "config": {"dataset_type": "ProctorDataset", "provided_data": row}})
    assert reply["accepted"] and reply["tests"][0]["test_info"] is None
