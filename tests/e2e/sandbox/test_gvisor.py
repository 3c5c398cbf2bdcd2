"""The gVisor tier: that every route uses it, what it is charged for, and what happens without it.

test_isolation.py tries each protection in it.
"""

import os
import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.contests import check_interaction
from support.episode_tools import NAP, attempt, column, finished, naps, play, put, read, refusal, started, tenant
from support.harness import b64, in_parallel, proctor, wait_until
from support.holding import HOLD, held, held_pid, let_go
from support.host import read_proc, status_field
from support.interview_tools import LANGUAGES, Session, events, gather, stream
from support.judging import judge, verdicts
from support.language_programs import PROGRAMS
from support.needs import need_gvisor

# A file that only gVisor's kernel has, and that no program can make.
MARK = "/proc/sentry-meminfo"
IN_GVISOR = f"__import__('os').path.exists('{MARK}')"
TELL = f"print({IN_GVISOR})"
PATIENCE = {"timeout": 120}


@pytest.fixture(autouse=True)
def runsc_is_installed(request):
    if request.function not in (test_without_it_nothing_of_the_account_runs, test_doctor_names_the_fix):
        need_gvisor()


def host_processes(server):
    """The processes of the one job that is running, by the names that runsc gives them."""
    found = {}
    for pid in server.job_pids():
        found.setdefault(read_proc(pid, "cmdline").split("\0")[0], pid)
    return found


def test_the_account_alone_decides_which_kernel_a_job_sees(server):
    client, code = tenant(server), f"import os\nprint(os.uname().release == {os.uname().release!r}, {IN_GVISOR})"
    assert client.output(code) == "True False\n"
    server.command("account", "set", client.name, "isolation=gvisor")
    assert "isolation=gvisor" in server.command("account", "show", client.name).split()
    assert (client.output(code), server.output(code)) == ("False True\n", "True False\n")
    for wrong in ("gVisor", "", "none"):
        done = proctor("account", "set", client.name, f"isolation={wrong}", "--state-dir", server.state_dir)
        assert done.returncode == 1 and "namespaces or gvisor" in done.stderr
    server.command("account", "set", client.name, "max_sessions=1")
    assert client.get("settings").json()["plan"]["isolation"] == "gvisor"


def test_a_compile_runs_there_too_and_is_not_shared_between_tiers(server):
    client = tenant(server)
    code = f'#if __has_include("{MARK}")\nint main() {{ return 7; }}\n#else\nint main() {{}}\n#endif'
    seen = []
    for tier in ("namespaces", "gvisor", "gvisor", "namespaces"):
        server.command("account", "set", client.name, f"isolation={tier}")
        reply = client.run_code(code, "c")
        seen.append((reply["run_result"]["return_code"], reply["compile_result"]["cached"]))
    assert seen == [(0, False), (7, False), (7, True), (0, True)]


def test_both_tiers_start_where_the_host_forbids_core_dumps(start_server):
    server = start_server(prefix=["prlimit", "--core=0:0", "setpriv", "--bounding-set=-sys_resource"])
    assert (server.output(TELL), tenant(server, isolation="gvisor").output(TELL)) == ("False\n", "True\n")


def test_every_route_runs_there(server):
    client = tenant(server, isolation="gvisor")
    put(client, [{"stdin": "", "expected": "True"}], task_seconds=60)
    checker = {"code": f"assert {IN_GVISOR} and open(__import__('sys').argv[2]).read() == 'True\\n'"}
    routes = {
        "execute": lambda: client.execute(TELL)["stdout"] == "True\n",
        "batch": lambda: client.call("execute/batch", {"executions": [{"code": TELL}]})["results"][0][
            "stdout"] == "True\n",
        "stream": lambda: gather(events(stream(client, TELL, ordered=True)))["stdout"] == "True\n",
        "checker": lambda: verdicts(judge(client, TELL, [{"stdin": "", "expected": "True\n"}], checker=checker)) == [
            "accepted"],
        "linked pair": lambda: [(case["verdict"], case["guard"]) for case in judge(
            client, f"def f(): return {IN_GVISOR}", [{"test": f"assert f() and {IN_GVISOR}"}], **PATIENCE)[
            "cases"]] == [("accepted", "isolated")],
        "episode": lambda: play(client, TELL)["passed"],
    }
    assert dict(zip(routes, in_parallel(lambda route: route(), routes.values(), 2))) == dict.fromkeys(routes, True)
    assert {(record["status"], record["cleanup_status"]) for record in client.records()} == {("completed", "done")}


def test_interactive_problems_run_there(gvisor_server):
    check_interaction(gvisor_server)


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_interview_language_runs(gvisor_server, language):
    body = {"code": PROGRAMS[language].echo, "language": language, "stdin": "21\n", "memory_limit_MB": 256,
            "run_timeout": 120, "compile_timeout": 120}
    reply = gvisor_server.call("/run_code", body)
    assert reply["status"] == "Success", reply
    assert (reply["run_result"]["stdout"], reply["run_result"]["stderr"]) == ("42\n", "")


def test_a_shell_script_does_the_same_in_both_tiers(server, gvisor_server):
    script = ("mkdir d; mkfifo d/p; ln -s d/p s; echo x > f; chmod 640 f; stat -c '%n %A %U %s' f s; ls -d /tmp; "
              "cat /dev/stdin > /dev/stderr; yes | head -1; echo ${PIPESTATUS[0]}; env | sort; ulimit -n; exit 137")
    results = [each.run_code(script, "bash", stdin="in", fetch_files=["f"]) for each in (server, gvisor_server)]
    plain, inside = [[reply["files"], *map(reply["run_result"].get, ("stdout", "stderr", "return_code", "reason"))]
                     for reply in results]
    assert inside == plain and (plain[0], plain[2:]) == ({"f": b64("x\n")}, ["in", 137, "exit_code"])


def test_a_session_keeps_its_state_there_and_never_stays_in_the_other_tier(server):
    client = tenant(server)
    earlier = Session(client)
    assert earlier.output(TELL) == "False\n"
    server.command("account", "set", client.name, "isolation=gvisor")
    ended = earlier.execute(TELL)
    assert (ended["reason"], ended["stdout"], ended["session_ended"]) == ("cancelled", "", True)
    assert refusal(earlier.post(TELL)) == (409, "session_ended")
    with Session(client) as session:
        assert session.output(f"n = 41; open('kept', 'w').write('file'); {TELL}") == "True\n"
        assert session.output("print(n + 1, input())", stdin="in\n") == "42 in\n"
        session.output("cd /tmp", language="bash")
        for code, language in (("while True: pass", "python"), ("sleep 99 & sleep 99", "bash")):
            assert session.execute(code, language=language, timeout=0.3)["reason"] == "time_limit"
        assert session.execute("n")["results"] == [{"text/plain": "41"}]
        with session.fork() as fork:
            assert fork.output("pwd; cat /work/kept", language="bash") == "/tmp\nfile"
            assert fork.files()["files"] == [{"path": "kept", "size": 4}] and fork.remove("kept").ok
        assert session.execute("b'x' * (400 << 20)", memory_limit_MB=64)["reason"] == "memory_limit"
        assert session.output(f"print(open('kept').read()); {TELL}") == "file\nTrue\n"
        assert session.get("kept").content == b"file"
    server.wait_until_idle()


def test_gvisor_itself_is_confined(gvisor_server):
    server = gvisor_server
    spawner, = server.pids("spawner")
    with held(server) as holder:
        found, job_uid = host_processes(server), os.stat(f"/proc/{holder}/root/work/ready").st_uid
        assert {"runsc", "runsc-gofer", "runsc-sandbox"} <= set(found) and "/usr/bin/python3" not in found
        for pid in found.values():
            assert all(65535 < int(uid) != job_uid for uid in status_field(pid, "Uid") + status_field(pid, "Gid"))
            assert status_field(pid, "Seccomp") + status_field(pid, "NoNewPrivs") == ["2", "1"]
            assert not read_proc(pid, "net/route").splitlines()[1:]
            assert not os.path.exists(f"/proc/{pid}/root{server.state_dir}")
            for kind in ("user", "pid", "mnt", "net", "ipc", "uts", "cgroup"):
                assert os.readlink(f"/proc/{pid}/ns/{kind}") != os.readlink(f"/proc/{spawner}/ns/{kind}")


def test_the_program_is_not_charged_for_gvisors_start(gvisor_server):
    server = gvisor_server
    code = ('#include <stdio.h>\n#include <unistd.h>\nint main() { FILE *f = fopen("ready", "w+"); fputc(48, f);\n'
            'do { rewind(f); fflush(f); usleep(200000); } while (fgetc(f) == 48); }')
    server.wait_until_idle()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(server.run_code, code, "c", memory_limit_MB=8, run_timeout=60)
        holder, pids = held_pid(server), host_processes(server).values()
        # Nearly all of this is from before the program started.
        seconds = sum(int(read_proc(task, "schedstat").split()[0]) for pid in pids
                      for task in os.listdir(f"/proc/{pid}/task")) / 1e9
        held_kb = sum(int(status_field(pid, "RssAnon")[0]) for pid in pids)
        let_go(holder)
    run = running.result()["run_result"]
    assert run["return_code"] == 0 and run["memory_used_kb"] < 8 << 10 < held_kb and run["cpu_time"] < seconds / 2, run


@pytest.mark.parametrize("victim", ["runsc-sandbox", "runsc-gofer"])
def test_a_failure_of_gvisor_is_not_the_programs(gvisor_server, victim):
    server, seen = gvisor_server, len(gvisor_server.log())
    with ThreadPoolExecutor() as pool:
        running = pool.submit(server.output, HOLD + "print('done')", run_timeout=300)
        held_pid(server)
        os.kill(host_processes(server)[victim], signal.SIGKILL)
        wait_until(lambda: "trying again in a new sandbox" in server.log()[seen:] or running.done(), "a new attempt")
        assert not running.done(), running.result()
        let_go(held_pid(server))
    assert running.result() == "done\n"
    server.wait_until_idle()


def test_the_gvisor_launcher_comes_back(start_server):
    server = start_server()
    client = tenant(server, isolation="gvisor")
    launcher, = server.pids("gvisor")
    os.kill(launcher, signal.SIGKILL)
    wait_until(lambda: server.pids("gvisor") not in ([], [launcher]), "a new launcher")
    assert client.output(TELL) == "True\n"


def test_health_and_doctor_say_that_it_is_there(server):
    assert server.get("health").json()["isolation"]["gvisor"] == {"available": True, "message": None}
    assert re.search(r"^ok +isolation=gvisor", proctor("doctor").stdout, re.M)


@pytest.mark.parametrize("runsc, fix", [("/missing", "apt-get install runsc"), ("", "setting runsc"),
                                        ("/usr/bin/env", "runsc ended: ")], ids=["missing", "off", "broken"])
def test_without_it_nothing_of_the_account_runs(start_server, runsc, fix):
    server = start_server(runsc=runsc)
    client = tenant(server, isolation="gvisor")
    assert fix in put(client, naps(0))["runtime_message"]
    replies = [client.post("/run_code", {"code": "", "language": "python"}), client.post("execute", {"code": ""}),
               client.post("execute/batch", {"executions": [{"code": ""}]}), stream(client, ""),
               client.post("judge", {"code": "", "cases": naps(0)}), client.post("/run_jupyter", {"cells": ["1"]}),
               client.post("sessions", {})]
    assert set(map(refusal, replies)) == {(503, "isolation_unavailable")}
    assert refusal(episode := attempt(client)) == (503, "runtime_unavailable")
    assert all(fix in reply.json()["detail"] for reply in [*replies, episode]) and client.records() == []
    health = server.get("health").json()
    assert health["status"] == "ok" and not health["isolation"]["gvisor"]["available"]
    assert fix in health["isolation"]["gvisor"]["message"] and server.output("print(1)") == "1\n"
    assert ("trial" in server.log()) == os.path.exists(runsc), "a host without runsc has a quiet log"


def test_doctor_names_the_fix():
    done = proctor("doctor", "--set", "runsc=/missing")
    assert done.returncode == 0 and re.search(r"^warning +isolation=gvisor: .*apt-get install runsc", done.stdout, re.M)


def test_an_episode_waits_for_it_alone_and_an_installation_needs_no_restart(start_server, tmp_path):
    server = start_server(runsc=tmp_path / "runsc")
    waiting, other = tenant(server, max_concurrency=1), tenant(server)
    put(waiting, [*naps(2), {"stdin": "0", "expected": "up True"}], task_seconds=60)
    put(other, naps(0))
    episode = started(attempt(waiting, f"import time\ntime.sleep(float(input()))\nprint('up', *[True] * {IN_GVISOR})"))
    wait_until(server.job_pids, "the first task")
    server.command("account", "set", waiting.name, "isolation=gvisor")
    wait_until(lambda: "episodes are waiting: gVisor is unavailable" in server.log(), "the second task's turn")
    assert play(other, NAP)["passed"] and column(read(waiting, episode), "status")[1] == "queued"
    (tmp_path / "runsc").symlink_to(shutil.which("runsc"))
    assert column(finished(waiting, episode), "verdict") == ["accepted"] * 2
