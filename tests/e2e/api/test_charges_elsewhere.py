"""The same work is charged by the same rule on this machine, under gVisor and on a fleet's node."""

import uuid

import pytest

from support.episode_tools import PRICES, check_books, doubling, play, put, query, refusal, tenant
from support.fleet import Fleet, wait_for_nodes
from support.harness import Server, proctor, wait_until
from support.interview_tools import Session, events, gather, stream
from support.judging import judge, verdicts
from support.needs import need_gvisor

BUSY = "import time\nheld = b'x' * 2**27\nbegan = time.process_time()\nwhile time.process_time() < began + 0.3: pass"
PATIENCE = {"timeout": 120}


@pytest.fixture(scope="module", params=["here", "gvisor", "fleet", "gvisor-fleet"])
def place(request):
    plan = {"isolation": "gvisor"} if "gvisor" in request.param else {}
    if plan:
        need_gvisor()
    if "fleet" not in request.param:
        with Server(**PRICES) as server:
            yield server, plan
        return
    with Fleet(secure=False) as fleet:
        server = fleet.gateway(**PRICES)
        # A node's own prices mean nothing.
        fleet.node(("python", "python-restricted", "bash", "c"), runsc="/usr/bin/runsc" if plan else "",
                   price_execution_micros=999_999)
        wait_for_nodes(server, 1)
        yield server, plan


def measures(server, client):
    return query(server, "SELECT route, time_us, cpu_us, gib_us, charge_micros FROM report_executions "
                         "WHERE account = ? ORDER BY id", client.name)


def test_every_route_is_charged_once_for_what_was_measured(place):
    server, plan = place
    client = tenant(server, **plan)
    client.execute(BUSY, **PATIENCE)
    client.execute("import time; time.sleep(1)", **PATIENCE)
    assert verdicts(judge(client, BUSY, [{"stdin": "", "expected": ""}] * 2, **PATIENCE)) == ["accepted"] * 2
    client.call("execute/batch", {"executions": [{"code": "exit(1)", **PATIENCE}] * 2})
    gather(events(stream(client, "print(1)", **PATIENCE)))
    queued = client.post("execute", {"code": "", "async": True, **PATIENCE}).json()["id"]
    wait_until(lambda: client.get(f"executions/{queued}/result?wait=5").status_code == 200, "the result")
    put(client, doubling(2), task_seconds=120)
    assert play(client)["passed"]
    with Session(client) as session:
        session.output("print(1)", **PATIENCE)

    rows = measures(server, client)
    assert len(rows) == 11
    for route, _, cpu_us, gib_us, charge in rows:
        assert charge == 100 + (10_000 * cpu_us + 2_000 * gib_us + 500_000) // 10**6, route
    busy, asleep, two_cases = rows[:3]
    assert busy[2] > 300_000 and two_cases[2] > 600_000 and busy[3] > busy[1] / 10 and asleep[1] > asleep[2]
    charged = sum(row[-1] for row in rows)
    assert client.get("usage").json()["totals"]["charge_micros"] == -client.get("billing").json()["balance_micros"]
    assert client.get("usage").json()["totals"]["charge_micros"] == charged <= check_books(server)


def test_a_cached_compile_is_free(place):
    server, plan = place
    client, code = tenant(server, **plan), f"not C {uuid.uuid4()}"
    for _ in range(2):
        assert client.execute(code, language="c")["reason"] == "compile_error"
    first, again = [row[-1] for row in measures(server, client)]
    assert first > 100 and again == 0


def test_a_balance_runs_out_and_an_episode_stays_within_its_price(place):
    server, plan = place
    client = tenant(server, prepaid="true", **plan)
    most = put(client, doubling(2), task_seconds=0.3, memory_limit_MB=64)["max_price_micros"]
    server.command("account", "credit", client.name, most)
    charged = play(client, "while True: pass")["charge_micros"]
    assert 200 < charged <= most
    proctor("account", "credit", "--state-dir", server.state_dir, client.name, "--", charged - most, check=True)
    assert refusal(client.post("execute", {"code": ""})) == (402, "spending_limit")
    assert client.get("billing").json()["balance_micros"] == 0 and check_books(server)
