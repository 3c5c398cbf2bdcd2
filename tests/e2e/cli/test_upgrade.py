"""`proctor upgrade`, on real services whose program is replaced while they run."""

import contextlib
import fcntl
import glob
import os
import re
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from support.background_tools import Receiver, record, result, submit
from support.environments import build
from support.episode_tools import PRICES, check_books, finished, put, query, started, tenant
from support.harness import Client, proctor, wait_until
from support.holding import HOLD, held, held_pid, let_go
from support.host import is_alive, kill, open_files, public_directory, read_proc, status_field
from support.interview_tools import Session
from support.needs import need_gvisor
from support.sample_site import behind_sample
from support.upgrades import (COUNTED, PATIENT, Crowd, altered, await_log, begin_upgrade, compiled, install, programs,
                              runs_installed, succeeded, upgrade, with_migration)

QUIET = "until the work in progress has finished"


@pytest.fixture
def program():
    with public_directory() as directory:
        yield install(directory / "proctor")


@pytest.fixture
def start(program, start_server):
    return lambda **settings: start_server(program=program, warm_python=False, runsc="", **settings)


def schema(server):
    return query(server, "PRAGMA user_version")[0][0]


def echo(client, **options):
    reply = client.post("execute", {"code": "echo 42", "language": "bash"}, timeout=PATIENT, **options)
    assert reply.status_code == 200 and reply.json()["stdout"] == "42\n", reply.text
    return reply.json()["id"]


def mixed_calls(client):
    """Each makes one execution, on a connection that it keeps."""
    def caller(path, body, expected):
        session = requests.Session()
        session.trust_env = False

        def call():
            reply = session.post(client.url + path, json=body, headers={"Authorization": f"Bearer {client.key}"},
                                 timeout=PATIENT)
            assert reply.ok and expected in reply.text, reply.text
            return reply.headers["X-Request-Id"]
        return call

    job = {"code": "sleep 0.1; echo 42", "language": "bash"}
    return [caller(*kind) for kind in 4 * [
        ("/run_code", job, '"Success"'), ("/v1/execute/stream", job, '"completed"'),
        ("/api/sandbox/judge", {**job, "cases": [{"stdin": "", "expected": "42"}]}, '"verdict":"accepted"'),
        ("/submissions?wait=true", {"source_code": job["code"], "language_id": 46}, '"Accepted"')]]


@pytest.mark.parametrize("migrates", [False, True])
def test_busy_clients_and_background_work_lose_nothing_and_pay_once(start, migrates):
    server = start(callback_allow="127.0.0.1", **PRICES)
    client, before = tenant(server), schema(server)
    server.command("account", "credit", client.name, "100")
    put(client, [{"stdin": "", "expected": "42"}] * 40, runtime="bash")
    with Receiver() as receiver, Crowd(mixed_calls(client)) as crowd:
        install(server.program, with_migration(COUNTED) if migrates else None)
        episode = started(client.post("episodes", {"challenge": "c", "code": "sleep 0.5; echo 42"}))
        submissions = [submit(client, "sleep 0.5; echo 42", callback_url=receiver.url) for _ in range(10)]
        assert "now runs" in succeeded(begin_upgrade(server)) and runs_installed(server)
        crowd.await_progress()
        assert [result(client, submission)["stdout"] for submission in submissions] == ["42\n"] * 10
        assert finished(client, episode)["score"] == 1
        receiver.wait_for(10)
    answered = [name for results in crowd.results for name in results]
    assert query(server, "SELECT status, count(*), count(DISTINCT id) FROM executions WHERE charge_micros > 0") == [
        ("completed", *2 * [len(answered) + 50])] == query(server, "SELECT status, count(*), count(*) FROM executions")
    assert sorted(call.json()["id"] for call in receiver.calls) == sorted(submissions)
    assert check_books(server) > 0 and schema(server) == before + migrates


def test_new_work_does_not_wait_for_long_work_unless_there_is_a_migration(start):
    server = start()
    with ThreadPoolExecutor() as pool:
        building = pool.submit(build, server, "slow", {"wait.py": HOLD}, setup="python3 wait.py; rm ready")
        builder = held_pid(server)
        submission = submit(server, "sleep 300", timeout=300)
        wait_until(lambda: record(server, submission)["language"], "the submission to start")
        install(server.program)
        command = begin_upgrade(server)
        await_log(server, "the new version serves")
        echo(server)
        assert len(programs(server)) == 2 and "still finishing" in upgrade(server).stderr
        assert server.post(f"executions/{submission}/cancel").ok
        let_go(builder)
        building.result()
    succeeded(command)
    assert runs_installed(server) and server.output("echo *", "bash", environment="slow") == "main.sh wait.py\n"


def test_a_migration_is_called_off_when_work_outlasts_the_wait_but_not_for_a_long_poll(start):
    server = start()
    install(server.program, with_migration(COUNTED))
    before = schema(server)
    with held(server):
        # The checks have as long as the wait, which a loaded machine may not keep to.
        for wait in (1, 4, 16, PATIENT):
            if "did not answer" not in (done := upgrade(server, wait)).stderr:
                break
        assert done.returncode == 1 and f"work was still running after {wait} s" in done.stderr
        echo(server)
    assert schema(server) == before
    server.command("account", "set", "local", "max_concurrency=1")
    with ThreadPoolExecutor() as pool:
        first = submit(server, HOLD, language="python", timeout=300)
        running = held_pid(server)
        second = submit(server, "echo 42")
        poll = pool.submit(server.get, f"executions/{second}/result?wait=25")
        command = begin_upgrade(server)
        await_log(server, QUIET)
        let_go(running)
        succeeded(command)
    assert poll.result().ok and result(server, second)["stdout"] == "42\n"
    assert record(server, first)["status"] == "completed" and schema(server) == before + 1


def test_thousands_wait_during_a_migration(start):
    """More than the kernel queues on a listening socket."""
    count = 4500
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limits[1] < 3 * count:
        pytest.skip("too few descriptors: raise ulimit -Hn")
    resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
    server = start(max_waiting=count)
    install(server.program, with_migration(COUNTED))
    with contextlib.ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        with held(server):
            command = begin_upgrade(server)
            await_log(server, QUIET)
            request = b"GET /v1/ping HTTP/1.0\r\nHost: localhost\r\n\r\n"
            waiting = [stack.enter_context(server.send(request)) for _ in range(count)]
        succeeded(command)
        assert {connection.recv(12) for connection in waiting} == {b"HTTP/1.1 200"}


def test_behind_the_sample_configuration(program):
    with behind_sample(program=program, warm_python=False, runsc="") as (server, url, tls):
        client = Client(url, server.command("account", "add", "tls"))
        with Crowd([lambda: echo(client, **tls)] * 4) as crowd:
            for new in (None, with_migration(COUNTED)):
                install(program, new)
                succeeded(begin_upgrade(server))
                crowd.await_progress()
        assert runs_installed(server) and len(query(server, "SELECT 1 FROM executions")) == sum(map(len, crowd.results))


def test_a_broken_program_leaves_the_service_as_it_was(start, tmp_path):
    settings = tmp_path / "proctor.conf"
    settings.write_text("")
    server = start(options=["--config", settings])
    refused_by_data = ("UPDATE executions SET status = 'error'; CREATE TABLE none (n CHECK (n = 0));"
                       "INSERT INTO none SELECT 1 FROM executions;")
    endless = ("CREATE TABLE many AS WITH RECURSIVE r(n) AS (SELECT 1 FROM executions UNION ALL SELECT n FROM r) "
               "SELECT count(*) FROM r;")
    cases = [
        ("cannot be executed: Permission denied", lambda: install(server.program, mode=0o644)),
        ("cannot be executed: Exec format error", lambda: install(server.program, b"truncated")),
        ("cannot be opened: No such file", lambda: server.program.unlink()),
        ("may write to .*/proctor,", lambda: install(server.program, mode=0o777)),
        ("may write to .*/proctor,", lambda: os.chown(install(server.program), server.database.stat().st_uid, 0)),
        (f"may write to {server.program.parent},", lambda: install(server.program).parent.chmod(0o777)),
        ("killed by signal 11", lambda: install(server.program, compiled("raise(SIGSEGV)"))),
        ("exited with 0", lambda: install(server.program, compiled("return 0"))),
        ("can run nothing. kernel", lambda: install(server.program, altered(b"self/schedstat", b"self/schedstaX"))),
        ("nginx refuses", lambda: install(server.program, altered(b"server_tokens off", b"server_tokenz off"))),
        ("from a newer Proctor", lambda: install(server.program, altered(b"migrations/010_", b"migrationz/010_"))),
        ("an empty database failed", lambda: install(server.program, with_migration("CREATE TABLE;"))),
        ("worker failed a trial", lambda: install(server.program, with_migration("DROP TABLE executions;"))),
        ("migration failed: .*CHECK", lambda: install(server.program, with_migration(refused_by_data))),
        ("proctor.conf:1", lambda: settings.write_text("no_such_key = 1\n")),
        ("`socket` has changed", lambda: settings.write_text("socket = /nowhere\n")),
    ]
    old, before, main = programs(server), schema(server), server.process.pid
    with Session(server, language="python") as session, Crowd([lambda: time.sleep(0.1) or echo(server)]) as crowd:
        session.output("kept = 42")
        descriptors = len(open_files([main]))
        for reason, spoil in cases:
            spoil()
            done = upgrade(server)
            assert done.returncode == 1 and re.search(reason, done.stderr), done.stderr
            assert "goes on as it was" in done.stderr
            server.program.parent.chmod(0o755)
        settings.write_text("")
        install(server.program, compiled("pause()"))
        assert "did not answer in time" in upgrade(server, 1).stderr
        install(server.program, with_migration(endless))
        command = begin_upgrade(server)
        await_log(server, QUIET)
        writer = wait_until(lambda: writers(server), "the migration")[0]
        assert "0" not in status_field(writer, "Uid")
        command.send_signal(signal.SIGINT)
        await_log(server, "called off: the migration failed: the command was interrupted")
        command.communicate()
        crowd.await_progress()
        assert session.output("print(kept)") == "42\n"
    wait_until(lambda: programs(server) == old and len(open_files([main])) == descriptors, "only the old version")
    assert schema(server) == before and len(server.pids("supervisor")) == 1
    assert len(query(server, "SELECT 1 FROM executions WHERE status = 'completed'")) == len(crowd.results[0]) + 3


def test_a_database_that_stays_locked_calls_the_upgrade_off(start):
    server = start()
    install(server.program, with_migration(COUNTED))
    old = server.pids("supervisor")
    with held(server):
        command = begin_upgrade(server)
        await_log(server, QUIET)
        new = set(server.pids("supervisor")) - set(old)
        kill(new, signal.SIGSTOP)
    wait_until(lambda: query(server, "SELECT 1 FROM executions WHERE status = 'completed'"), "the job's record")
    with open(server.database.with_name("write.lock")) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        kill(new, signal.SIGCONT)
        output = command.communicate()[0]
    assert "holds the write lock" in output and "goes on as it was" in output
    echo(server)


def writers(server):
    """Those of the supervisors and their copies that have the real database open, to look at it or to migrate it."""
    return [pid for pid in server.pids("supervisor")
            if any(link.endswith("/state/proctor.db") for link in open_files([pid]))]


def test_a_new_version_that_breaks_while_it_waits_does_not_migrate(start):
    server = start()
    install(server.program, with_migration(COUNTED))
    before, old = schema(server), server.pids("scheduler")
    with held(server):
        command = begin_upgrade(server)
        await_log(server, QUIET)
        new = set(server.pids("scheduler")) - set(old)
        kill(new)
        wait_until(lambda: not any(map(is_alive, new)), "the new scheduler to die")
    output = command.communicate()[0]
    assert "scheduler was killed" in output and "goes on as it was" in output and schema(server) == before
    echo(server)


def test_gvisor_environments_kept_runs_and_an_unfinished_import_go_over(start_server, program):
    need_gvisor()
    server = start_server(program=program, warm_python=False)
    build(server, "tools", {"file": "42"})
    guarded = tenant(server)
    server.command("account", "set", guarded.name, "isolation=gvisor")
    wait_until(lambda: server.get("health").json()["isolation"]["gvisor"]["available"], "gVisor's trial", PATIENT)
    with contextlib.closing(sqlite3.connect(server.database)) as database, database:
        database.execute("INSERT INTO datasets (owner, name, state, draft_key, created_us, written_us) "
                         "VALUES (0, 'half', 'draft', x'01', ?1, ?1)", [int(time.time() * 1e6)])

    def call(client, code, **fields):
        reply = client.execute(code, language="bash", keep="all", labels={"a": "b"}, **fields)
        assert reply["stdout"] == "42", reply
        return reply["id"]

    calls = [lambda: call(server, "cat file", environment="tools"), lambda: call(guarded, "printf 42")]
    with Session(server, language="bash", environment="tools") as session, Crowd(calls) as crowd:
        session.output("echo 43 >other")
        for new in (None, with_migration(COUNTED)):
            install(program, new)
            succeeded(begin_upgrade(server))
            crowd.await_progress()
            assert session.output("cat file other") == "4243\n"
    assert {row[0] for row in query(server, "SELECT execution FROM kept_runs")} == set(sum(crowd.results, []))
    assert query(server, "SELECT state FROM datasets WHERE name = 'half'") == [("draft",)]


def test_only_a_second_signal_to_the_main_process_cuts_the_drain_short(start):
    """`pkill -f "proctor serve"` matches the supervisor too."""
    server = start(drain_seconds=PATIENT)
    with held(server):
        kill(server.pids("supervisor"), signal.SIGTERM)
        wait_until(lambda: "stopping" in server.log(), "the drain")
        server.process.terminate()
        time.sleep(1)
    assert server.process.wait(PATIENT) == 0
    server.start()
    with server.begin_post("/run_code", {"code": HOLD, "language": "python", "run_timeout": 300}) as running:
        held_pid(server)
        server.process.terminate()
        wait_until(lambda: server.get("health").status_code == 503, "the drain")
        server.process.terminate()
        assert b"SandboxError" in running.makefile("rb").read()
    assert server.process.wait(PATIENT) == 0


def test_a_new_version_that_dies_after_its_migration_is_started_again(start):
    server = start()
    install(server.program, with_migration(COUNTED))
    before, old, scheduler = schema(server), server.pids("supervisor"), server.pids("scheduler")
    with held(server):
        command = begin_upgrade(server)
        await_log(server, QUIET)
        new = set(server.pids("supervisor")) - set(old)
        # The new one cannot serve until its scheduler has answered.
        stalled = set(server.pids("scheduler")) - set(scheduler)
        kill(stalled, signal.SIGSTOP)
        waiting = server.begin_post("/run_code", {"code": "echo 42", "language": "bash"})
    wait_until(lambda: schema(server) > before, "the migration")
    kill(new)
    succeeded(command)
    with waiting:
        assert b'"Success"' in waiting.makefile("rb").read()
    assert runs_installed(server) and "the old version cannot go on" in server.log()


def test_the_new_version_takes_over_from_an_old_one_that_dies_meanwhile(start):
    server = start()
    install(server.program, with_migration(COUNTED))
    before, old = schema(server), server.pids("supervisor")
    with server.begin_post("/run_code", {"code": HOLD, "language": "python", "run_timeout": 300}):
        job = held_pid(server)
        command = begin_upgrade(server)
        await_log(server, QUIET)
        kill(old)
        succeeded(command)
    echo(server)
    assert "the old version's supervisor was killed" in server.log() and schema(server) == before + 1
    wait_until(lambda: not is_alive(job) and runs_installed(server), "the old version's processes to end")


def test_between_the_installation_and_the_upgrade_only_the_old_version_runs(start):
    server = start()
    old, before = programs(server), schema(server)
    install(server.program, with_migration(COUNTED))
    done = subprocess.run([server.program, "account", "list", "--state-dir", server.state_dir], capture_output=True)
    assert done.returncode == 1 and b"`proctor upgrade` first" in done.stderr and schema(server) == before
    victims = server.pids("worker") + server.pids("scheduler") + server.pids("housekeeper")
    kill(victims)
    wait_until(lambda: len(set(server.pids("worker")) - set(victims)) == 2, "new workers")
    echo(server)
    assert programs(server) == old


def test_a_second_upgrade_is_refused_and_sigterm_ends_the_first(start):
    server = start()
    install(server.program, with_migration(COUNTED))
    before = schema(server)
    with held(server):
        command = begin_upgrade(server)
        await_log(server, QUIET)
        assert "another upgrade is in progress" in upgrade(server).stderr
        processes = server.pids()
        server.process.terminate()
        assert "the service is stopping" in command.communicate()[0] and command.returncode == 1
    assert server.process.wait(PATIENT) == 0 and schema(server) == before
    assert not any(map(is_alive, processes)) and not any(map(os.path.exists, server.cgroups))


def test_sessions_keep_their_files_and_a_call_in_progress_finishes(start):
    server = start(price_idle_gib_second_micros=1000)
    with Session(server, language="bash") as shell, Session(server) as busy, ThreadPoolExecutor() as pool:
        shell.output("mkdir sub; cd sub; echo 42 >file; name=file")
        calling = pool.submit(busy.output, "lost = 1" + HOLD + "open('late', 'w').write('1')", timeout=300)
        running = held_pid(server)
        install(server.program)
        command = begin_upgrade(server)
        await_log(server, "the new version serves")
        assert shell.output("cat $name") == "42\n" and len(server.get("sessions").json()["sessions"]) == 2
        following = pool.submit(server.call, f"sessions/{busy.id}/execute",
                                {"code": "print(open('late').read(), 'lost' in dir())"})
        let_go(running)
        calling.result()
        assert (following.result()["stdout"], following.result()["state_reset"]) == ("1 False\n", True)
        assert "2 open sessions keep their files" in succeeded(command)
        install(server.program, with_migration(COUNTED))
        succeeded(begin_upgrade(server))
        assert shell.output("cat $name") == "42\n"
    check_books(server)


def test_repeated_upgrades_apply_settings_and_leak_nothing(start, tmp_path):
    settings = tmp_path / "proctor.conf"
    settings.write_text("max_body_mb = 1\n")
    server = start(options=["--config", settings])
    large = {"code": "true", "language": "bash", "stdin": "x" * 1_500_000}

    def holdings():
        server.wait_until_idle()
        own = [server.process.pid, *server.pids("supervisor")]
        return (sorted(read_proc(pid, "comm") for pid in [server.process.pid, *server.pids()]), len(open_files(own)),
                read_proc(own[0], "mountinfo"), [glob.glob(path + "/*/") for path in server.cgroups],
                status_field(own[0], "Uid"), status_field(own[1], "Uid"), read_proc(own[0], "cmdline"))

    assert server.post("execute", large).status_code == 413
    before, nginx = holdings(), server.pids("nginx")
    for _ in range(3):
        install(server.program)
        succeeded(begin_upgrade(server))
        echo(server)
    assert server.pids("nginx") == nginx
    settings.write_text("max_body_mb = 2\n")
    succeeded(begin_upgrade(server))
    wait_until(lambda: server.post("execute", large).ok, "nginx's new limit")
    wait_until(lambda: holdings() == before, "the same holdings as at first")
    kill(server.pids("nginx")[:1])
    wait_until(lambda: "the nginx was killed" in server.log(), "nginx to be restarted")
    echo(server)
    processes = server.pids()
    server.stop()
    assert server.process.returncode == 0 and not any(map(is_alive, processes))
    assert not any(map(os.path.exists, server.cgroups))


def test_a_link_that_was_switched_is_followed(program, start_server):
    link = program.with_name("current")
    link.symlink_to(program)
    server = start_server(program=link, warm_python=False, runsc="")
    link.unlink()
    link.symlink_to(install(program.with_name("current-2")))
    succeeded(begin_upgrade(server))
    assert runs_installed(server)


def test_as_the_first_process_of_a_container_and_started_by_a_relative_path(program, start_server):
    contained = ["env", "-C", program.parent, "unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
    server = start_server(program="./proctor", prefix=contained, warm_python=False, runsc="")
    first = server.pids()[0]
    try:
        install(program, with_migration(COUNTED))
        succeeded(begin_upgrade(server))
        echo(server)
        assert status_field(first, "NSpid")[-1] == "1" and os.path.samefile(f"/proc/{first}/exe", program)
    finally:
        kill([first], signal.SIGTERM)
    assert server.process.wait(PATIENT) == 0


@pytest.mark.parametrize("victim", ["main process", "supervisor"])
def test_an_upgraded_service_still_ends_as_a_whole_and_starts_again(start, victim):
    server = start()
    succeeded(begin_upgrade(server))
    processes = server.pids()
    kill(server.pids(victim) if victim == "supervisor" else [server.process.pid])
    assert server.process.wait(PATIENT) != 0
    wait_until(lambda: not any(map(is_alive, processes)), "every role to end")
    assert upgrade(server).returncode == 3
    succeeded(begin_upgrade(server.start()))
    echo(server)


def test_only_root_may_ask(server):
    path = "/run/proctor/upgrade-" + server.cgroups[0].rpartition("-")[2] + ".sock"
    uid = server.database.stat().st_uid
    attempt = f"import socket; socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET).connect({path!r})"
    assert b"PermissionError" in subprocess.run([sys.executable, "-c", attempt], user=uid, capture_output=True).stderr


def test_without_a_service_that_can_be_upgraded(tmp_path):
    done = proctor("upgrade", "--state-dir", tmp_path / "absent")
    assert done.returncode == 3 and "no service is using" in done.stderr and not (tmp_path / "absent").exists()
    # All that a release from before `upgrade` shows of itself is its lock, and any signal would end this stand-in.
    (tmp_path / "data").mkdir()
    with subprocess.Popen(["flock", tmp_path / "data", "sh", "-c", "echo; cat"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as older:
        older.stdout.readline()
        done = proctor("upgrade", "--state-dir", tmp_path)
        assert done.returncode == 3 and "Restart it once" in done.stderr and older.poll() is None
    for wait in ("0", "-1", "1.5", "soon", "", "9" * 30):
        assert proctor("upgrade", f"--wait={wait}", "--state-dir", tmp_path).returncode == 2
