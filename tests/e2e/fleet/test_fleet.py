"""Every route through a gateway that has no root and no toolchain, a broker with TLS, and two nodes."""

import base64
import hashlib
import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.contests import check_interaction
from support.dataset_tools import fenced, read_rows, verdict
from support.environments import try_build
from support.episode_tools import NAP, attempt, column, doubling, finished, naps, play, put, refusal, started, tenant
from support.fleet import Fleet, wait_for_nodes
from support.harness import ROOT, Client, b64, in_parallel, wait_until
from support.host import read_proc, status_field
from support.interview_tools import Session, events, gather, stream, turns
from support.judging import judge, verdicts

PYTHONS = ("python", "python-restricted", "bash")
SLEEP = "import time; time.sleep(250)"


@pytest.fixture(scope="module")
def fleet():
    with Fleet() as fleet:
        fleet.nodes = [fleet.node(PYTHONS, wait=False, cpus=1, runsc="/usr/bin/runsc"),
                       fleet.node((*PYTHONS, "c", "jupyter"), wait=False, cpus=1)]
        fleet.server = fleet.gateway()
        for node in fleet.nodes:
            node.wait_until_ready()
        wait_for_nodes(fleet.server, 2)
        yield fleet


@pytest.fixture
def server(fleet):
    yield fleet.server
    wait_until(lambda: not any(node.pids("keeper") for node in fleet.nodes), "every sandbox to be gone")
    assert "lost its sandbox" not in fleet.server.log()
    assert "Violation" not in fleet.broker.log()


def test_jobs_run_on_the_nodes_which_hold_no_database(fleet, server):
    replies = in_parallel(lambda n: server.run_code(f"import time; time.sleep(0.1); print({n})"), range(16))
    assert [reply["run_result"]["stdout"] for reply in replies] == [f"{n}\n" for n in range(16)]
    assert {reply["executor_pod_name"] for reply in replies} == {node.name for node in fleet.nodes}
    assert len({node.name for node in fleet.nodes}) == 2 and not server.pids("spawner")
    for node in fleet.nodes:
        assert node.pids("warm") and not list(node.state_dir.rglob("*.db"))
        assert status_field(*node.pids("node"), "Uid")[0] != "0"
        assert "libnats" not in read_proc(*node.pids("spawner"), "maps")
    assert status_field(*server.pids("relay"), "Uid")[0] != "0"


def test_an_admin_sees_each_node_and_what_runs_on_it(fleet, server):
    admin = Client(server.url, server.command("key", "add", tenant(server).name, "--scope", "admin"))

    def nodes():
        return admin.get("service/load").json()["fleet"]["nodes"]

    assert [(node["name"], node["state"], node["cpus"]) for node in nodes()] == sorted(
        (node.name, "working", 1) for node in fleet.nodes)
    with admin.post("execute/stream", {"code": SLEEP, "timeout": 250}, stream=True):
        wait_until(lambda: sorted(node["running"] for node in nodes()) == [0, 1], "a node to run it")
        assert admin.get("service/load").json()["cpus"] == 2
    wait_until(lambda: not any(node["running"] for node in nodes()), "it to end")


def test_health_metrics_and_languages_describe_the_fleet(server):
    operator = Client(server.url, server.command("key", "add", tenant(server).name, "--scope", "operator"))
    assert {'proctor_fleet_nodes{state="working"} 2', "proctor_fleet_cpus 2", "proctor_fleet_broker_connected 1",
            'proctor_fleet_language_nodes{language="c"} 1'} <= set(operator.get("metrics").text.splitlines())
    assert server.get("health").json()["fleet"] == {"nodes": 2, "cpus": 2}
    languages = {each["id"]: each for each in server.get("languages").json()["languages"]}
    assert {name for name, each in languages.items() if each["available"]} == {*PYTHONS, "c", "jupyter"}
    assert languages["python"]["version"] == server.output("import platform; print(platform.python_version())").strip()
    refused = server.post("run_code", {"code": "", "language": "go"})
    assert (refused.status_code, refused.json()["code"]) == (503, "runtime_unavailable")
    assert "proctor runtime install go" in refused.json()["detail"] == languages["go"]["message"]


def test_a_language_goes_to_the_node_that_has_it_and_compiles_once(fleet, server):
    code = '#include <stdio.h>\nint main(void) { int n; scanf("%d", &n); printf("%d\\n", 2 * n); }'
    replies = in_parallel(lambda n: server.run_code(code, "c", stdin=str(n), compile_timeout=60), range(6))
    assert [reply["run_result"]["stdout"] for reply in replies] == [f"{2 * n}\n" for n in range(6)]
    assert {reply["executor_pod_name"] for reply in replies} == {fleet.nodes[1].name}
    assert sum(not reply["compile_result"]["cached"] for reply in replies) == 1
    assert server.execute("int main(", language="c")["reason"] == "compile_error"
    cells = server.call("/run_jupyter", {"cells": ["6 * 7"], "total_timeout": 120})
    assert (cells["cells"][0]["display"], cells["executor_pod_name"]) == ([{"text/plain": "42"}], fleet.nodes[1].name)


def test_a_tier_goes_to_the_node_that_has_it(fleet, server):
    client = tenant(server, isolation="gvisor")
    replies = in_parallel(lambda _: client.run_code("uname -r", "bash", run_timeout=120), range(3))
    assert {(reply["status"], reply["executor_pod_name"]) for reply in replies} == {("Success", fleet.nodes[0].name)}
    assert replies[0]["run_result"]["stdout"] != os.uname().release + "\n" == server.output("uname -r", "bash")
    assert refusal(client.post("execute", {"code": "", "language": "c"})) == (503, "runtime_unavailable")


def test_an_episode_is_refused_when_no_one_node_has_both_its_tier_and_its_language(server):
    client = tenant(server, isolation="gvisor")
    checker = {"language": "c", "code": "int main(void) {}"}
    for fields in ({"runtime": "c"}, {"checker": checker}):
        assert put(client, doubling(1), **fields)["runtime_message"] == "No executor that has gvisor gets jobs in c"
        assert refusal(attempt(client)) == (503, "runtime_unavailable")
    reply = client.post("episodes", {"dataset": "starter", "config": {"language": "c"},
                                     "completions": [{"id": "sum-of-line", "completion": checker["code"]}]})
    assert refusal(reply) == (503, "runtime_unavailable") and "gvisor" in reply.text


def test_limits_and_failures_read_as_they_do_on_one_machine(server):
    items = [{"code": "print(1)"}, {"code": "exit(3)"}, {"code": "while True: pass", "timeout": 0.2},
             {"code": "x = bytearray(300 << 20)", "memory_limit_MB": 64}, {"code": "kill -9 $$", "language": "bash"}]
    results = server.call("execute/batch", {"executions": items})["results"]
    assert [each["reason"] for each in results] == [None, "exit_code", "time_limit", "memory_limit", "signal"]


def test_the_largest_input_and_output_cross_a_broker_with_small_messages(server):
    upload = random.Random(1).randbytes(36 << 20)
    stdin = base64.b64encode(upload[:9 << 20]).decode()
    code = """
import hashlib, sys
open("out", "wb").write((open("in", "rb").read() * 2)[:63 << 20])
print(hashlib.sha256(sys.stdin.buffer.read()).hexdigest().ljust((16 << 20) - 1, "o"))
print("e" * ((16 << 20) - 1), file=sys.stderr)"""
    reply = server.run_code(code, stdin=stdin, files={"in": b64(upload)}, fetch_files=["out"], run_timeout=60)
    run = reply["run_result"]
    assert reply["status"] == "Success"
    assert [run["stdout"] == hashlib.sha256(stdin.encode()).hexdigest().ljust((16 << 20) - 1, "o") + "\n",
            run["stderr"] == "e" * ((16 << 20) - 1) + "\n",
            base64.b64decode(reply["files"]["out"]) == (upload * 2)[:63 << 20]] == [True] * 3


def test_sizes_around_a_chunk_arrive_whole_when_many_cross_at_once(server):
    chooser = random.Random(2)
    sizes = [edge + chooser.randrange(-3000, 3000) for edge in (64 << 10, 448 << 10, 832 << 10) for _ in range(6)]
    texts = [chooser.randbytes(size // 2).hex() for size in [0, 64 << 10, 448 << 10, *sizes]]
    assert in_parallel(lambda text: server.output("cat", "bash", stdin=text) == text, texts) == [True] * len(texts)


def test_judging_with_a_linked_pair_a_checker_and_a_dataset(server):
    cases = [{"test": f"assert all(double(n) == {factor} * n for n in range(200))"} for factor in (2, 3, 2, 2)]
    reply = judge(server, "def double(n): return 2 * n", cases, timeout=60)
    assert verdicts(reply) == ["accepted", "wrong_answer", "accepted", "accepted"]
    assert {case["guard"] for case in reply["cases"]} == {"isolated"}
    checker = {"language": "bash", "code": 'cmp -s "$2" "$3"'}
    cases = [{"stdin": "a", "expected": "a\n"}, {"stdin": "a", "expected": "a"}]
    assert verdicts(judge(server, "print(input())", cases, checker=checker)) == ["accepted", "wrong_answer"]
    row = read_rows(ROOT / "datasets/assets/starter.jsonl")[0]
    assert verdict(server, "starter", row["id"], fenced(row["solution"], "python")) == "accepted"


def test_a_node_runs_interactive_problems(server):
    check_interaction(server)


def test_a_node_runs_programs_as_a_contest_judge(server):
    code = '#include <stdio.h>\nint main() { fseek(stdin, 0, SEEK_END); printf("%ld", ftell(stdin) * ONLINE_JUDGE); }'
    cases = [{"stdin": "abc\r\n", "expected": "4"}]
    assert verdicts(judge(server, code, cases, language="c", timeout=60)) == ["accepted"]
    cases = [{"stdin": "5000", "expected": ("1" + "0" * 5000 + "\n") * 3400}]
    code = "import sys\nsys.stdin.seek(0)\nprint(f'{10 ** int(input())}\\n' * 3400)"
    assert verdicts(judge(server, code, cases, timeout=60)) == ["accepted"]


def test_an_episode_runs_and_is_cancelled(fleet, server):
    client = tenant(server)
    put(client, doubling(4))
    assert column(play(client), "verdict") == ["accepted"] * 4
    put(client, naps(200, 200), task_seconds=250)
    episode = started(attempt(client, NAP))
    wait_until(lambda: any(node.job_pids() for node in fleet.nodes), "a task to start")
    client.post(f"episodes/{episode}/cancel")
    assert finished(client, episode)["status"] == "cancelled"


def test_a_stream_arrives_as_it_is_written_and_hanging_up_stops_it(server):
    client = tenant(server)
    with stream(client, "print('hi', end=''); " + SLEEP, timeout=300) as reply:
        assert next(events(reply)) == ("stdout", {"text": "hi"})
    wait_until(lambda: [(each["reason"], each["cleanup_status"]) for each in client.records()] == [
        ("cancelled", "done")], "the job to be cancelled")
    flood = "import os, time\nfor n in range(300): os.write(1 + n % 2, b'%9d' % n * 1000); time.sleep(0.001)"
    assert len(gather(events(stream(client, flood, timeout=60)))["stdout"]) == 150 * 9000
    hasty = "import os\nfor n in range(2000): os.write(1 + n % 2, b'%9d' % n * 50)"
    assert turns(client, hasty) == [(("stdout", "stderr")[n % 2], f"{n:9}" * 50) for n in range(2000)]


def test_a_session_stays_on_its_node_and_keeps_its_files_through_limits_and_forks(server):
    with Session(server) as session:
        session.put("data", b"7" * 2_000_000)
        session.output("n = 0")
        for n in range(1, 6):
            assert session.output("n += 1; print(n)") == f"{n}\n"
        assert session.output("wc -c <data", language="bash") == "2000000\n"
        late = session.execute("while True: pass", timeout=0.2)
        assert (late["reason"], late["state_reset"]) == ("time_limit", False)
        assert session.execute("n")["results"] == [{"text/plain": "5"}]
        assert session.execute("b'x' * (99 << 20)", memory_limit_MB=64)["state_reset"]
        with session.fork() as fork:
            assert session.get("data").content == fork.get("data").content == b"7" * 2_000_000
            assert fork.files()["files"] == [{"path": "data", "size": 2_000_000}]


def test_an_accounts_concurrency_holds_across_the_nodes(server):
    client = tenant(server, max_concurrency=1)
    code = "import time; print(time.time()); time.sleep(0.1); print(time.time())"
    times = sum(sorted(in_parallel(lambda _: [*map(float, client.output(code).split())], range(6))), [])
    assert times == sorted(times)


def test_a_short_job_does_not_wait_for_another_accounts_endless_loops(fleet, server):
    hog, neighbour = tenant(server), tenant(server)
    put(hog, doubling(40), task_seconds=250)
    episode = started(attempt(hog, "while True: pass"))
    try:
        wait_until(lambda: all(node.job_pids() for node in fleet.nodes), "the loops to fill both nodes")
        with ThreadPoolExecutor(1) as pool:
            assert [*pool.map(lambda n: neighbour.output(f"print({n})"), range(3), timeout=60)] == ["0\n", "1\n", "2\n"]
        assert sum(len(node.pids("keeper")) for node in fleet.nodes) <= 4
    finally:
        hog.post(f"episodes/{episode}/cancel")
    assert finished(hog, episode)["status"] == "cancelled"


def test_jobs_leave_no_descriptor_behind(fleet, server):
    pids = [*server.pids("relay"), *(pid for node in fleet.nodes for pid in node.pids("node"))]

    def counts():
        return [len(os.listdir(f"/proc/{pid}/fd")) for pid in pids]

    wait_until(lambda: max(counts()) <= 12, "the relay and the nodes to hold only their own descriptors")


def test_environments_are_refused_with_the_reason(server):
    for reply in (try_build(server, "e"), server.post("execute", {"code": "", "environment": "e"})):
        assert refusal(reply) == (409, "environment_unavailable") and "fleet" in reply.text
