"""When a part of the service fails: no acknowledged record is lost, no fault of ours is reported as the program's,
nothing leaks, and service resumes by itself."""

import os
import signal
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
import requests

from support.harness import proctor, wait_until
from support.holding import HOLD, held, held_pid, let_go
from support.host import is_alive, is_listening, kill, preloading, public_directory, read_proc, run, status_field
from support.needs import need

NAP = "import time; time.sleep({}); print(input())"


@contextmanager
def traffic(server):
    """Eight clients that never pause. Yields the ids of the results that they were given."""
    acknowledged, stop = [], threading.Event()

    def client(number):
        while not stop.is_set():
            try:
                reply = server.post("/run_code", {"code": NAP.format(0.03), "stdin": str(number)})
            except requests.ConnectionError:
                stop.wait(0.05)
                continue
            assert reply.status_code in (200, 503, 504), reply.text
            if reply.status_code == 200 and reply.json()["status"] != "SandboxError":
                assert (reply.json()["status"], reply.json()["run_result"]["stdout"]) == ("Success", f"{number}\n")
                acknowledged.append(reply.json()["id"])

    with ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(client, number) for number in range(8)]
        try:
            yield acknowledged
        finally:
            stop.set()
    for finished in clients:
        finished.result()


def await_progress(acknowledged):
    goal = len(acknowledged) + 16
    wait_until(lambda: len(acknowledged) >= goal, "service to resume")


def assert_settled(server, acknowledged):
    server.wait_until_idle()
    wait_until(lambda: all(record["cleanup_status"] == "done" for record in server.records()), "every cleanup")
    records = {record["id"]: record for record in server.records()}
    assert {records[name]["status"] for name in acknowledged} <= {"completed"}
    assert {(record["status"], record["reason"]) for record in records.values()} <= {
        ("completed", None), ("sandbox_error", None), ("error", "cancelled")}
    wait_until(lambda: len([name for name in os.listdir(server.cgroups[0]) if "warm-" in name]) == len(
        server.pids("warm")), "the interpreters' cgroups")


@pytest.mark.parametrize("role", ["worker", "scheduler", "spawner", "housekeeper", "keeper", "spare", "warm", "nginx"])
def test_killing_a_role_under_load(start_server, role):
    server = start_server()
    with traffic(server) as acknowledged:
        for _ in range(2):
            await_progress(acknowledged)
            victims = wait_until(lambda: server.pids(role), role)
            # The first nginx is the master, whose workers must not be left holding the port.
            kill(victims[:1] if role == "nginx" else victims)
            wait_until(lambda: not any(map(is_alive, victims)), "them to go")
        await_progress(acknowledged)
    wait_until(lambda: role in ("keeper", "spare") or server.pids(role), "a replacement")
    assert_settled(server, acknowledged)


@pytest.mark.parametrize("everything", [True, False], ids=["every process", "the supervisor"])
def test_killing_the_whole_service(start_server, everything):
    server = start_server()
    sleeper = server.account("sleeper")
    with traffic(server) as acknowledged, ThreadPoolExecutor() as pool:
        pool.submit(sleeper.post, "execute", {"code": NAP.format(99), "timeout": 99})
        wait_until(sleeper.records, "the long job")
        await_progress(acknowledged)
        old = server.pids()
        # Stopped first, so that none can react to another's death.
        roles = [pid for pid in old if not read_proc(pid, "cgroup").count("/job-")] if everything else []
        kill([server.process.pid, *roles], signal.SIGSTOP)
        kill([server.process.pid, *roles])
        server.process.wait()
        wait_until(lambda: not any(map(is_alive, old)), "every process to go")
        server.start()
        await_progress(acknowledged)
    assert_settled(server, acknowledged)
    assert [(record["status"], record["cleanup_status"]) for record in sleeper.records()] == [("sandbox_error", "done")]


def test_a_role_whose_supervisor_dies_as_it_starts_does_not_run_on(start_server):
    with public_directory() as directory:
        (directory / "pause.c").write_text("#include <signal.h>\n#include <unistd.h>\n__attribute__((constructor)) "
                                           f'void stop(void) {{ if (!unlink("{directory}/pause")) raise(SIGSTOP); }}')
        run("gcc", "-shared", "-fPIC", "-o", directory / "pause.so", directory / "pause.c")
        server = start_server(prefix=preloading(directory / "pause.so"))
        (directory / "pause").touch()
        kill(server.pids("housekeeper"))
        orphan, = wait_until(lambda: [pid for pid in server.pids() if status_field(pid, "State")[:1] == ["T"]],
                             "the next housekeeper to pause")
    try:
        kill(parents := [server.process.pid, *server.pids("supervisor")])
        wait_until(lambda: not any(map(is_alive, parents)), "its parents to die")
        kill([orphan], signal.SIGCONT)
        wait_until(lambda: not is_alive(orphan), "the housekeeper to end")
    finally:
        kill(filter(is_alive, [orphan]))
        server.start()  # which removes the cgroups


@pytest.mark.parametrize("warm", [True, False])
def test_a_killed_keeper_is_retried_and_then_reported_as_ours(start_server, warm):
    server = start_server(warm_python=warm)

    def run_and_kill(route, times):
        with ThreadPoolExecutor() as pool:
            reply = pool.submit(server.call, route, {"code": NAP.format(1.5), "stdin": "x"})
            for _ in range(times):
                victims = wait_until(lambda: server.job_pids() and server.pids("keeper"), "a sandbox")
                kill(victims)
                wait_until(lambda: not any(map(is_alive, victims)), "the keeper to go")
                wait_until(lambda: reply.done() or set(server.pids("keeper")) - set(victims), "another")
        return reply.result()

    assert run_and_kill("/run_code", 1)["run_result"]["stdout"] == "x\n"
    lost = run_and_kill("/run_code", 3)
    assert (lost["status"], lost["run_result"]) == ("SandboxError", None) and "keeper" in lost["message"]
    lost = run_and_kill("execute", 3)
    assert (lost["status"], lost["exit_code"], lost["cpu_time_ms"]) == ("sandbox_error", None, None)
    assert_settled(server, [])


def test_a_kill_for_memory_that_was_not_the_jobs_is_our_fault(start_server):
    server = start_server(warm_python=False)
    # The instance's own group, which this test's service made, stands in for a host that has run short.
    limit, = [path for parent in server.cgroups for name in ("memory.limit_in_bytes", "memory.max")
              if os.path.exists(path := f"{parent}/{name}")]
    # On cgroup v2 the service's own processes are in that group.
    need(not limit.endswith(".max"), "needs cgroup v1: `make test-cgroup2` has the same test for v2")
    with open(limit, "w") as file:
        file.write(str(64 << 20))
    reply = server.run_code("b'x' * (200 << 20)")
    assert reply["status"] == "SandboxError" and "out of memory" in reply["message"]


def test_a_locked_database(start_server):
    server = start_server()
    with closing(sqlite3.connect(server.database, isolation_level=None)) as intruder, ThreadPoolExecutor() as pool:
        running = pool.submit(server.run_code, NAP.format(0.5), stdin="x")
        wait_until(server.job_pids, "the job")
        intruder.execute("BEGIN IMMEDIATE")
        refused = server.post("/run_code", {"code": ""})
        assert (refused.status_code, refused.json()["code"]) == (504, "store_unavailable")
        assert running.result()["status"] == "SandboxError"
    assert_settled(server, [server.execute("pass")["id"]])
    assert [record["status"] for record in server.records()] == ["completed", "sandbox_error"]


def test_a_full_disk(start_server, tmp_path):
    small_disk = ["unshare", "--mount", "sh", "-c", f'mount -t tmpfs -o size=16m disk {tmp_path} && exec "$@"', "sh"]
    server = start_server(state_dir=tmp_path, prefix=small_disk)
    inside = ["nsenter", "--mount", "--target", str(server.process.pid)]
    with traffic(server) as acknowledged:
        await_progress(acknowledged)
        subprocess.run([*inside, "dd", "if=/dev/zero", f"of={tmp_path}/filler", "bs=4k", "count=8k"],
                       capture_output=True)
        wait_until(lambda: server.post("execute", {"code": ""}).json().get("code") == "store_unavailable", "refusals")
        assert server.post("execute", {"code": "#" * 1_000_000}).status_code == 503
        subprocess.run([*inside, "rm", f"{tmp_path}/filler"], check=True)
        await_progress(acknowledged)
    assert_settled(server, acknowledged)


def test_only_the_spawner_and_the_keepers_are_root(start_server):
    server = start_server()
    with held(server):
        roots = {read_proc(pid, "comm").strip() for pid in [server.process.pid, *server.pids()]
                 if "0" in status_field(pid, "Uid")[:2]}
    assert roots - {"proctor-spare"} == {"proctor-spawner", "proctor-keeper", "proctor-warm", "proctor-gvisor"}


@pytest.mark.parametrize("drain, status", [(99, "Success"), (3, "SandboxError")])
def test_sigterm_drains_and_leaves_nothing(start_server, drain, status):
    server = start_server(drain_seconds=drain)
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(server.run_code, HOLD, run_timeout=99)
        job = held_pid(server)
        processes = server.pids()
        server.process.terminate()
        wait_until(lambda: server.get("health").status_code == 503, "new requests to be refused")
        assert server.post("/run_code", {"code": ""}).status_code == 504
        if status == "Success":
            let_go(job)
    assert reply.result()["status"] == status and server.process.wait(30) == 0
    assert not any(os.path.exists(f"/proc/{pid}") for pid in processes)
    assert server.cgroups and not any(map(os.path.exists, server.cgroups))
    assert os.listdir("/run/proctor/private") == []
    assert not is_listening(server.port)


def test_a_state_directory_or_port_in_use_is_refused(server, tmp_path):
    same_state = proctor("serve", "--state-dir", server.state_dir)
    same_port = proctor("serve", "--state-dir", tmp_path, "--listen", f"127.0.0.1:{server.port}")
    assert (same_state.returncode, same_port.returncode) == (1, 1)
    assert "another" in same_state.stderr and "in use" in same_port.stderr
    assert server.output("print(1)") == "1\n"
