"""An account's environments: building them, using them everywhere, and what becomes of them."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from support import episode_tools, stored_problems
from support.environments import build, check_folders, folders, run_in, try_build, wheel
from support.episode_tools import refusal
from support.harness import b64, server_fixture, wait_until
from support.holding import HOLD, held_pid, let_go
from support.interview_tools import Session, events, gather, stream
from support.stored_problems import owner, used_bytes

service = server_fixture(max_scratch_mb=16)
USER_SITE = "$(python3 -m site --user-site)"
IS_WARM = "print('warm.so' in open('/proc/self/maps').read())"
TREE = ("mkdir -p src/deep empty && echo one > src/a && echo two > src/deep/b && ln -s src/a link && "
        "printf '#!/bin/sh\\necho ran' > tool && chmod 755 tool && echo fixed > fixed && chmod 444 fixed && "
        "touch -d @1000000000.5 src/a")
LISTING = "find . -mindepth 1 ! -name main.sh -printf '%p %y %m %l\\n' | sort; grep -r . --exclude=main.sh | sort"


@pytest.fixture
def client(service):
    yield owner(service)
    check_folders(service)


def test_the_recipe_of_the_latest_build_is_kept_for_a_full_key(client):
    build(client, "e", {"large": "x" * 300_000, "small": "x"}, "failed", setup="false", timeout=9, note="unused")
    assert client.get("environments/e").json()["recipe"] == {
        "setup": "false", "timeout": 9, "files": {"small": "eA=="}, "omitted_files": ["large"]}
    assert "recipe" not in client.runner.get("environments/e").json()


def test_files_packages_and_setup_reach_every_job_which_stays_warm(client):
    name, data = wheel("tiny", "VALUE = 42")
    reply = build(client, "e", {name: data, "data/in.txt": "6"}, packages=["tiny"],
                  setup="\ufeffpython3 -c 'import tiny; print(tiny.VALUE)' > made\r\necho done\r\n")
    assert reply["log"].endswith("done\n") and "Successfully installed tiny" in reply["log"]
    assert client.runner.get("environments/e").json() == reply
    assert [each["name"] for each in client.get("environments").json()["environments"]] == ["e"]
    code = f"import tiny, json\nprint(tiny.VALUE, open('made').read(), open('data/in.txt').read())\n{IS_WARM}"
    assert run_in(client.runner, "e", code, "python") == "42 42\n 6\nTrue\n"
    assert client.execute("import tiny")["status"] == "error"
    assert "1 passed" in run_in(client, "e", "import tiny\ndef test_it(): assert tiny.VALUE == 42", "pytest")


@pytest.mark.parametrize("files, is_warm", [
    ("echo 'X = 1' > statistics.py", True), ("echo 'X = 1' > $SITE/mine.py", True), ("touch $SITE/numpy.py", False),
    ("echo 'print(1)' > $SITE/usercustomize.py", False), ("echo 'import os; print(2)' > $SITE/a.pth", False)])
def test_a_warm_job_sees_what_a_cold_one_does(client, files, is_warm):
    build(client, "e", setup=f"SITE={USER_SITE}; mkdir -p $SITE; {files}")
    module = "numpy" if "numpy" in files else "statistics"
    code = f"import {module}, sys\nprint(sys.path, {module}.__file__)\n{IS_WARM}"
    cold = run_in(client, "e", f"cat > main.py <<'END'\n{code}\nEND\npython3 /work/main.py")
    assert run_in(client, "e", code, "python") == cold.replace("False", str(is_warm))


def test_a_job_owns_a_private_copy_of_the_tree(client):
    build(client, "e", setup=TREE)
    look = "stat -c '%n %a %U' tool fixed src; stat -c %.1Y src/a; ./tool; cat link; " + LISTING
    before = run_in(client, "e", look)
    assert before.startswith("tool 755 sandbox\nfixed 444 sandbox\nsrc 755 sandbox\n1000000000.5\nran\none\n")
    assert run_in(client, "e", "import os, shutil\nos.rename('src', 'moved'); open('moved/a', 'a').write('more')\n"
                  "os.chmod('fixed', 0o600); shutil.rmtree('moved/deep'); os.remove('tool')\n"
                  "print(open('moved/a').read(), os.listdir('moved'))", "python") == "one\nmore ['a']\n"
    assert run_in(client, "e", look) == before
    files = {name: b64("mine") for name in ("fixed", "link", "empty", "src/new")}
    assert run_in(client, "e", "cat fixed link empty src/new src/a", files=files) == "mine" * 4 + "one\n"


def test_one_size_bounds_the_copy_and_the_other_directories(client):
    build(client, "e", setup="head -c 10M /dev/zero > big")
    assert run_in(client, "e", "head -c 10M /dev/zero > /tmp/a && { echo >> big; } 2>&1 | grep -c 'No space'") == "1\n"


def test_jobs_never_get_a_sandbox_or_a_compile_of_another_version(client):
    cases = [{"stdin": "", "expected": "1"}] * 3
    program = '#include <stdio.h>\n#include "n.h"\nint main(){printf("%d %c", N, getc(fopen("n", "r")));}'
    for number in "12":
        build(client, "e", {"n.h": f"#define N {number}", "n": number})
        assert run_in(client, "e", program, "c") == f"{number} {number}"
        for fields, passed in (({"environment": "e"}, 3 * (number == "1")), ({}, 0)):
            reply = client.call("judge", {"code": "print(open('n').read())", "cases": cases, **fields})
            assert reply["passed"] == passed


def test_every_way_of_running_takes_one(client):
    build(client, "e", {"helper.py": "def double(n): return 2 * n"})
    code, cases = "from helper import double\nprint(double(int(input())))", episode_tools.doubling(2)
    call = {"code": code, "stdin": "4", "environment": "e"}
    assert gather(events(stream(client, **call)))["stdout"] == "8\n"
    results = client.call("execute/batch", {"executions": [call, {**call, "environment": "other"}]})["results"]
    assert [(each["stdout"], each.get("message")) for each in results] == [
        ("8\n", None), ("", "No environment named 'other' is ready")]
    tests = [{"args": [1], "expected": 2}, {"test": "import helper\nassert f(2) == helper.double(2)"}]
    assert client.call("judge", {"code": "from helper import double as f", "function": "f", "environment": "e",
                                 "cases": tests})["passed"] == 2
    stored_problems.put(client, "d/p", {"cases": cases, "environment": "e"})
    assert stored_problems.judge(client, "d/p", code=code)["verdict"] == "accepted"
    assert client.call("/submit", {"dataset": "d", "id": "p", "completion": f"```python\n{code}\n```", "config": {}})[
        "accepted"]
    episode_tools.put(client, cases, environment="e")
    assert episode_tools.play(client, code)["passed"]
    client.request("DELETE", "environments/e")
    assert refusal(episode_tools.attempt(client, code)) == (404, "not_found")
    assert "'e'" in stored_problems.judge(client, "d/p", 404, code=code)["detail"]


def test_a_session_keeps_its_changes_and_its_version(service, client):
    build(client, "e", setup=TREE + "; head -c 9M /dev/zero > big; mkdir shut; touch shut/old; chmod 555 shut")
    with Session(client, language="bash", environment="e") as session:
        assert client.get(session.path).json()["environment"] == "e"
        session.output("mv src moved; mkdir src; echo new > src/a; rm tool link; rmdir empty; echo file > empty; "
                       "mkdir link; chmod u+w fixed; echo other > fixed; head -c 9M /dev/zero > /tmp/own; "
                       "chmod u+w shut; mv shut/old shut/new; chmod 500 shut")
        before = session.output(LISTING)
        assert client.request("DELETE", "environments/e").json() == {"deleted": "e"}
        assert session.execute("trap '' INT; while :; do :; done", timeout=0.1)["session_ended"] is False
        assert session.execute(LISTING)["stdout"] == before and "moved/deep/b:two" in before
        fork = client.post(session.path + "/fork").json()
        assert "big" in [each["path"] for each in client.get(session.path + "/files").json()["files"]]
    assert client.call(f"sessions/{fork['id']}/execute", {"code": LISTING})["stdout"] == before
    assert used_bytes(client) > 9 << 20 and client.request("DELETE", f"sessions/{fork['id']}").ok
    wait_until(lambda: used_bytes(client) == 0, "the version to be freed")


def test_work_in_progress_keeps_a_version_that_is_replaced_and_deleted(service, client):
    build(client, "e", {"n": "1"})
    service.command("account", "set", client.name, "max_concurrency=1")
    episode_tools.put(client, [{"stdin": "wait", "expected": "1"}, {"stdin": "go", "expected": "1"}], environment="e",
                      task_seconds=60)
    code = f"if input() == 'wait': exec({HOLD!r})\nprint(open('n').read())"
    episode = episode_tools.started(episode_tools.attempt(client, code))
    pid = held_pid(service)
    assert client.request("DELETE", "environments/e").ok
    assert refusal(client.post("execute", {"code": "", "environment": "e"})) == (404, "not_found")
    let_go(pid)
    assert episode_tools.finished(client, episode)["passed"]

    service.command("account", "set", client.name, "max_concurrency=4")
    build(client, "e", {"n": "1"})
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run_in, client, "e", HOLD + "print(open('n').read())", "python", timeout=60)
        pid = held_pid(service)
        build(client, "e", {"n": "2"})
        assert run_in(client, "e", "cat n") == "2"
        let_go(pid)
    assert running.result() == "1\n"


@pytest.mark.parametrize("fields, words", [
    ({"setup": "echo before; false; echo after"}, "before\nThe build exited with 1.\n"),
    ({"setup": "sleep 9", "timeout": 0.1}, "The build was stopped: time_limit.\n"),
    ({"setup": "truncate -s 17M sparse"}, "left more than 16 MiB"),
    ({"setup": "head -c 17M /dev/zero > big"}, "No space left")])
def test_a_failed_build_leaves_only_its_log_and_the_version_before(service, client, fields, words):
    before = folders(service)
    reply = build(client, "e", {"a": "x"}, status="failed", **fields)
    assert words in reply["log"] and not reply["usable"] and folders(service) == before
    assert refusal(client.post("execute", {"code": "", "environment": "e"})) == (404, "not_found")
    build(client, "e", {"a": "old"})
    assert build(client, "e", {"a": "new"}, status="failed", setup="false")["usable"]
    assert client.get("environments/e").json()["status"] == "failed" and run_in(client, "e", "cat a") == "old"


@pytest.mark.parametrize("end", ["delete", "kill"])
def test_a_build_that_is_cut_short_leaves_nothing(service, client, end):
    with ThreadPoolExecutor() as pool:
        building = pool.submit(try_build, client, "e", {"hold.py": HOLD}, setup="python3 hold.py")
        pid = held_pid(service)
        assert client.get("environments/e").json()["status"] == "building"
        if end == "delete":
            assert client.request("DELETE", "environments/e").ok
            let_go(pid)
        for worker in service.pids("worker") if end == "kill" else ():
            os.kill(worker, signal.SIGKILL)
    # The reply of a long build has begun, and so cannot carry another status.
    assert isinstance(building.exception(), requests.RequestException) or "ready" not in building.result().text
    wait_until(lambda: not stored_problems.query(service, "SELECT 1 FROM environments WHERE state = 'building'"), "it")
    wait_until(lambda: client.get("environments/e").status_code == 404 and used_bytes(client) == 0, "it to go")


def test_a_build_whose_client_hangs_up_leaves_nothing(service, client):
    body = json.dumps({"files": {"hold.py": b64(HOLD)}, "setup": "python3 hold.py"})
    with client.send(f"PUT /v1/environments/e HTTP/1.0\r\nHost: localhost\r\nAuthorization: Bearer {client.key}\r\n"
                     f"Content-Length: {len(body)}\r\n\r\n{body}".encode()):
        held_pid(service)
    wait_until(lambda: client.get("environments/e").status_code == 404 and used_bytes(client) == 0, "it to go")


def test_what_a_build_leaves_cannot_reach_the_host(service, client, tmp_path):
    (tmp_path / "kept").write_text("x")
    deep = "/".join("d" * 400)
    build(client, "e", setup=f"ln -s {tmp_path} out; ln -s ../../../proctor.db db; mkfifo pipe; cp /bin/true suid; "
          f"chmod 6755 suid; mkdir -p {deep} shut; echo in > shut/file; chmod 0 shut/file shut")
    assert run_in(client, "e", f"ls; stat -c %a suid shut; test -d {deep} && ! cat db out/kept").split() == [
        "d", "db", "main.sh", "out", "shut", "suid", "755", "0"]
    assert run_in(client, "e", "chmod 700 shut shut/file; cat shut/file") == "in\n"
    assert str(service.state_dir) not in run_in(client, "e", "cat /proc/self/mountinfo")
    assert client.request("DELETE", "environments/e").ok and used_bytes(client) == 0
    assert (tmp_path / "kept").read_text() == "x"


def test_their_size_counts_against_the_quota(service):
    client = owner(service, max_storage_mb=2)
    assert build(client, "e", setup="head -c 1M /dev/zero > a")["size_bytes"] == used_bytes(client) > 1 << 20
    for setup in ("head -c 1M /dev/zero > a", "touch {1..300}"):
        assert refusal(try_build(client, "f", setup=setup)) == (413, "storage_quota")
    assert client.get("environments/f").status_code == 404
    client.request("DELETE", "environments/e")
    build(client, "f", setup="touch {1..300}")
    check_folders(service)


def test_an_account_sees_only_its_own(service, client):
    other = owner(service)
    build(client, "e", {"a": "x"})
    assert other.get("environments").json() == {"environments": []}
    for reply in (other.get("environments/e"), other.request("DELETE", "environments/e"),
                  other.post("execute", {"code": "", "environment": "e"}),
                  other.post("sessions", {"environment": "e"})):
        assert refusal(reply) == (404, "not_found")
    assert try_build(client.runner, "e").status_code == 403
    assert client.runner.request("DELETE", "environments/e").status_code == 403


def test_bad_requests_are_refused(client):
    assert refusal(try_build(client, "-e")) == refusal(try_build(client, "e" * 256)) == (400, "bad_name")
    for fields in ({"packages": ["--index-url=x"]}, {"packages": ["a"], "language": "c"}, {"setup": 1}):
        assert try_build(client, "e", **fields).status_code == 422
    for name in ("../e", "", "e\0", 1):
        assert client.post("execute", {"code": "", "environment": name}).status_code == 422
    assert client.get("environments").json() == {"environments": []}


def test_gvisor_refuses_them_and_says_why(gvisor_server):
    for reply in (try_build(gvisor_server, "e"), gvisor_server.post("execute", {"code": "", "environment": "e"})):
        assert refusal(reply) == (409, "environment_unavailable") and "gVisor" in reply.text


def test_after_a_restore_stray_folders_go_and_missing_ones_are_named(start_server):
    server = start_server()
    build(server, "e")
    server.stop()
    (folder,) = server.state_dir.glob("data/environments/*")
    folder.rename(folder.with_name("2"))
    server.start()
    wait_until(lambda: not folders(server), "the sweep")
    reply = server.post("execute", {"code": "", "environment": "e"})
    assert reply.status_code == 503 and "must be built again" in reply.text
    build(server, "e")
    check_folders(server)
