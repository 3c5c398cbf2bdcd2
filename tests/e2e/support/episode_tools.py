"""What the tests of episodes, plans and billing share."""

import contextlib
import sqlite3
import uuid

from support.harness import Client, wait_until

PRICES = {"price_execution_micros": 100, "price_cpu_second_micros": 10_000, "price_gib_second_micros": 2_000}
DOUBLE = "print(2 * int(input()))"
# Sleeps for as many seconds as its input says.
NAP = "import time\ntime.sleep(float(input()))\nprint('up')"


def doubling(count):
    return [{"stdin": str(n), "expected": str(2 * n)} for n in range(count)]


def naps(*seconds):
    return [{"stdin": str(n), "expected": "up"} for n in seconds]


def tenant(server, **plan):
    name = "t" + uuid.uuid4().hex[:8]
    client = server.account(name)
    client.name = name
    if plan:
        server.command("account", "set", name, *[f"{key}={value}" for key, value in plan.items()])
    return client


def put(client, tasks, name="c", **fields):
    reply = client.request("PUT", f"challenges/{name}", json={"task_seconds": 5, "tasks": tasks, **fields})
    assert reply.status_code == 200, reply.text
    return reply.json()


def patch(client, **settings):
    reply = client.request("PATCH", "settings", json=settings)
    assert reply.status_code == 200, reply.text
    return reply.json()


def attempt(client, code=DOUBLE, **options):
    return client.post("episodes", {"challenge": "c", "code": code}, **options)


def started(reply):
    assert reply.status_code == 202, reply.text
    return reply.json()["id"]


def refusal(reply):
    return reply.status_code, reply.json().get("code")


def read(client, episode):
    return client.get(f"episodes/{episode}?output=true").json()


def finished(client, episode):
    wait_until(lambda: read(client, episode)["cleanup_status"] == "done", "the episode to end", 60)
    return read(client, episode)


def play(client, code=DOUBLE):
    return finished(client, started(attempt(client, code)))


def column(episode, name):
    return [task[name] for task in episode["tasks"]]


def query(server, text, *values):
    with contextlib.closing(sqlite3.connect(f"file:{server.database}?mode=ro", uri=True)) as database:
        return database.execute(text, values).fetchall()


def check_books(server):
    """The ledger, the totals, the balances and the episodes all agree with the executions. A record for which
    nothing ran has no owner, and is in no total."""
    charges = query(server, "SELECT id, charge_micros FROM report_executions WHERE charge_micros > 0 ORDER BY id")
    assert charges == query(
        server, "SELECT execution, -sum(amount_micros) FROM report_ledger WHERE kind = 'charge' GROUP BY 1")
    assert not query(server, "SELECT 1 FROM report_ledger WHERE kind = 'charge' AND note IS NULL "
                             "GROUP BY execution HAVING count(*) > 1")
    for executions, other in [
            ("SELECT account, count(*), sum(charge_micros), sum(cpu_us) FROM report_executions "
             "WHERE id IN (SELECT id FROM executions WHERE owner) GROUP BY 1",
             "SELECT account, sum(executions), sum(charge_micros), sum(cpu_us) FROM report_usage GROUP BY 1"),
            ("SELECT account, sum(amount_micros) FROM report_ledger GROUP BY 1 HAVING sum(amount_micros)",
             "SELECT account, balance_micros FROM report_accounts WHERE balance_micros ORDER BY 1"),
            ("SELECT episode, sum(charge_micros) FROM report_executions WHERE episode IS NOT NULL AND charge_micros "
             "GROUP BY 1", "SELECT id, charge_micros FROM report_episodes WHERE charge_micros ORDER BY 1")]:
        assert query(server, executions) == query(server, other)
    assert not query(server, "SELECT * FROM report_episodes WHERE reserved_micros OR charge_micros > max_price_micros")
    assert not query(server, "SELECT 1 FROM executions WHERE episode IS NOT NULL AND status <> 'sandbox_error' "
                             "GROUP BY episode, task HAVING count(*) > 1")
    return sum(charge for _, charge in charges)


def key_of(server, account, scope):
    return Client(server.url, server.command("key", "add", account, "--scope", scope))
