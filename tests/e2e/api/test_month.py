"""The turn of a month, on a running service whose calendar the test moves."""

import struct
import time
from collections import Counter
from datetime import datetime

import pytest

from support.episode_tools import NAP, attempt, check_books, finished, naps, patch, put, query, refusal, started, tenant
from support.harness import ROOT, Server
from support.holding import HOLD, held, held_pid
from support.host import preloading, public_directory, run

PRICE = 100
EVENING, MORNING = "2031-12-31T23:30", "2032-01-01T00:01"


@pytest.fixture(scope="module")
def library():
    with public_directory() as directory:
        run("gcc", "-shared", "-fPIC", f'-DCALENDAR="{directory}/shift"', "-o", directory / "calendar.so",
            ROOT / "tests/e2e/support/calendar.c")
        (directory / "shift").write_bytes(bytes(8))
        yield directory / "calendar.so"


@pytest.fixture
def server(library):
    def go_to(moment):
        seconds = datetime.fromisoformat(moment + "+00:00").timestamp() - time.time()
        with open(library.with_name("shift"), "r+b") as file:
            file.write(struct.pack("q", int(seconds * 1e6)))

    go_to(EVENING)
    # In this zone it is already the next day, which must not matter.
    with Server(prefix=[*preloading(library), "TZ=UTC-14"], price_execution_micros=PRICE) as running:
        running.go_to = go_to
        yield running
        check_books(running)


def tries(client):
    return refusal(client.post("execute", {"code": ""}))


def by_day(client, first="2031-12-01", last="2032-12-31"):
    rows = client.get("usage", params={"from": first, "to": last}).json()["rows"]
    return {row["day"]: row["charge_micros"] for row in rows}


def test_monthly_limits_start_again_and_a_balance_does_not(server):
    counted, capped = tenant(server, max_monthly_executions=1), tenant(server, max_monthly_spend_micros=PRICE)
    thrifty, prepaid = tenant(server), tenant(server, prepaid="true")
    patch(thrifty, monthly_spend_limit_micros=PRICE)
    server.command("account", "credit", prepaid.name, PRICE)
    clients, fine, unpaid = (counted, capped, thrifty, prepaid), (200, None), (402, "spending_limit")
    used_up = [(429, "quota_exceeded"), unpaid, unpaid, unpaid]

    assert [list(map(tries, clients)) for _ in range(2)] == [[fine] * 4, used_up]
    server.go_to(MORNING)
    assert [list(map(tries, clients)) for _ in range(2)] == [[fine, fine, fine, unpaid], used_up]
    # A leap day is still its month's.
    server.go_to("2032-02-01T00:00:01")
    assert tries(counted) == fine
    server.go_to("2032-02-29T23:30")
    assert tries(counted) == used_up[0] and counted.get("usage").json()["to"] == "2032-02-29"
    server.go_to("2032-03-01T00:00:01")
    assert tries(counted) == fine
    assert by_day(counted) == dict.fromkeys(["2031-12-31", "2032-01-01", "2032-02-01", "2032-03-01"], PRICE)


def test_a_job_that_runs_past_midnight_is_charged_once_to_the_month_it_began_in(server):
    with held(server):
        server.go_to(MORNING)
    usage, billing = server.get("usage").json(), server.get("billing").json()
    assert (usage["from"], usage["to"], usage["rows"]) == ("2032-01-01", "2032-01-01", [])
    assert (billing["statement"]["rows"], billing["monthly_executions"], billing["balance_micros"]) == ([], 0, -PRICE)
    assert by_day(server) == {"2031-12-31": PRICE}
    assert [at[:10] for at, in query(server, "SELECT created_at FROM report_ledger")] == ["2031-12-31"]


def test_waiting_work_keeps_its_reservation_and_each_part_counts_in_one_month(server):
    client = tenant(server, max_concurrency=1, max_monthly_spend_micros=4 * PRICE)
    put(client, naps(0, 0))
    with client.begin_post("/api/sandbox/execute", {"code": HOLD, "timeout": 250}):
        held_pid(server)
        episode = started(attempt(client, NAP))
        queued = started(client.post("execute", {"code": "", "async": True}))
        assert tries(client) == (402, "spending_limit")
        server.go_to(MORNING)
        assert client.get("billing").json()["reserved_micros"] == 4 * PRICE and tries(client)[0] == 402
    assert finished(client, episode)["charge_micros"] == 2 * PRICE
    assert client.get(f"executions/{queued}/result?wait=20").json()["status"] == "completed"
    months = Counter()
    for record in client.records():
        months[record["created_at"][:7]] += record["charge_micros"]
    assert months.keys() == {"2031-12", "2032-01"}
    assert {day[:7]: micros for day, micros in by_day(client).items()} == months and sum(months.values()) == 4 * PRICE
    billing = client.get("billing").json()
    assert (billing["reserved_micros"], billing["balance_micros"]) == (0, -4 * PRICE)
