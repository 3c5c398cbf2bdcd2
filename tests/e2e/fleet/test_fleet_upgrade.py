"""`proctor upgrade` on a gateway and on its nodes."""

from concurrent.futures import ThreadPoolExecutor

from support.episode_tools import query
from support.fleet import Fleet, wait_for_nodes
from support.harness import wait_until
from support.holding import HOLD, held_pid, let_go
from support.host import public_directory
from support.interview_tools import Session
from support.upgrades import COUNTED, PATIENT, Crowd, begin_upgrade, install, runs_installed, succeeded, with_migration


def test_a_gateway_and_then_each_node_go_over_with_no_failed_request():
    with public_directory() as directory, Fleet(secure=False, program=install(directory / "proctor")) as fleet:
        gateway = fleet.gateway()
        nodes = [fleet.node(["bash"], drain_seconds=30) for _ in range(2)]
        wait_for_nodes(gateway, 2)
        calls = [lambda: gateway.output("sleep 0.1; echo 42", "bash")] * 4
        with Session(gateway, language="bash") as session, Crowd(calls) as crowd:
            session.output("echo 42 >file")
            install(gateway.program, with_migration(COUNTED))
            for part in (gateway, *nodes):
                succeeded(begin_upgrade(part))
                assert runs_installed(part) and session.output("cat file") == "42\n"
                wait_for_nodes(gateway, 2)
                crowd.await_progress()
        assert query(gateway, "SELECT status, count(*) FROM executions WHERE route = 'run_code' GROUP BY 1") == [
            ("completed", sum(map(len, crowd.results)))]


def test_requests_wait_while_the_only_node_goes_over():
    with public_directory() as directory, Fleet(secure=False, program=install(directory / "proctor")) as fleet:
        gateway, node = fleet.gateway(), fleet.node(drain_seconds=PATIENT)
        wait_for_nodes(gateway, 1)
        with Session(gateway, language="bash") as session, ThreadPoolExecutor() as pool:
            session.output("echo 42 >file")
            running = pool.submit(gateway.output, HOLD, run_timeout=300)
            pid = held_pid(node)
            command = begin_upgrade(node)
            wait_for_nodes(gateway, 0)
            waiting = [pool.submit(gateway.output, "echo 42", "bash"), pool.submit(session.output, "cat file")]
            wait_until(lambda: len(query(gateway, "SELECT 1 FROM executions WHERE route = 'run_code'")) == 2,
                       "the request to be admitted")
            let_go(pid)
            succeeded(command)
            assert [call.result() for call in (running, *waiting)] == ["", "42\n", "42\n"]
        node.stop()
        wait_until(lambda: gateway.get("health").json().get("code") == "no_executor", "the node to be missed")
