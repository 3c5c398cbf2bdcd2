"""`proctor upgrade` on a gateway and on its nodes."""

from support.episode_tools import query
from support.fleet import Fleet, wait_for_nodes
from support.host import public_directory
from support.interview_tools import Session
from support.upgrades import COUNTED, Crowd, begin_upgrade, install, runs_installed, succeeded, with_migration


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
