"""A sandbox that cannot be removed: its result stands, its record says so, and its removal is tried again."""

import contextlib
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.episode_tools import check_books
from support.harness import Client, wait_until
from support.holding import HOLD, held_pid, let_go
from support.host import public_directory
from support.interview_tools import Session
from support.upgrades import begin_upgrade, install, succeeded


@pytest.fixture(scope="module")
def program():
    with public_directory() as directory:
        yield install(directory / "proctor")


@contextlib.contextmanager
def obstructed(server):
    """A group that has a child cannot be removed."""
    obstacle = server.job_cgroups()[0] + "/obstacle"
    os.mkdir(obstacle)
    try:
        yield
    finally:
        os.rmdir(obstacle)


def pending(server):
    return int(re.search(r"^proctor_cleanups_pending (\d+)", server.operator.get("metrics").text, re.M)[1])


def restart(server):
    """Under other uids, which the names of a generation's groups follow."""
    server.stop()
    server.settings["uid_base"] = 2_000_000_000
    server.start()


def upgrade(server):
    succeeded(begin_upgrade(server))


@pytest.mark.parametrize("meanwhile", [lambda server: None, restart, upgrade], ids=["running", "restart", "upgrade"])
def test_a_requests_result_and_charge_stand_while_its_cleanup_is_retried(program, start_server, meanwhile):
    server = start_server(program=program, reuse_sandboxes=False, price_execution_micros=7, drain_seconds=1)
    server.operator = Client(server.url, server.command("key", "add", "local", "--scope", "operator"))
    server.wait_until_idle()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(server.execute, HOLD + "print('done')", timeout=250)
        holder = held_pid(server)
        with obstructed(server):
            let_go(holder)
            reply = running.result()
            assert (reply["status"], reply["stdout"]) == ("completed", "done\n")
            record = server.get("executions/" + reply["id"]).json()
            assert (record["cleanup_status"], record["charge_micros"], pending(server)) == ("failed", 7, 1)
            assert server.output("print(1)") == "1\n"
            meanwhile(server)
            time.sleep(1)  # two of the housekeeper's rounds
            assert server.get("executions/" + reply["id"]).json() == record
    wait_until(lambda: not pending(server), "the cleanup", 90)
    assert server.get("executions/" + reply["id"]).json() == {**record, "cleanup_status": "done"}
    assert check_books(server) == 14
    server.wait_until_idle()


def test_a_session_that_cannot_be_removed_ends_and_says_so(start_server):
    server = start_server()
    server.wait_until_idle()
    session = Session(server, language="bash")
    with obstructed(server):
        assert session.end().json()["cleanup_status"] != "done"
        assert session.post(":").json()["code"] == "session_ended"
    wait_until(lambda: server.records()[-1]["cleanup_status"] == "done", "the cleanup", 90)
    server.wait_until_idle()
