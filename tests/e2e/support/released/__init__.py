"""A database that the first release (schema 5) wrote, and that release's replies about it. `record` made both."""

import contextlib
import hashlib
import json
import sqlite3
from pathlib import Path

from support.episode_tools import DOUBLE, NAP, PRICES, attempt, doubling, finished, naps, patch, play, put, started
from support.harness import ROOT, Client, Server, wait_until

ROWS, REPLIES = (Path(__file__).with_name(name) for name in ("rows.sql", "replies.json"))
SCHEMA = 5
KEYS = {"busy": "pk_" + "1" * 52, "unfinished": "pk_" + "2" * 52}
WHOLE_PERIOD = "from=2000-01-01&to=2999-01-01"


@contextlib.contextmanager
def released_database(state_dir):
    """Empty, for a test to fill before it starts a server there."""
    (state_dir / "data").mkdir()
    with contextlib.closing(sqlite3.connect(state_dir / "data/proctor.db")) as database, database:
        for path in sorted((ROOT / "store/migrations").iterdir())[:SCHEMA]:
            database.executescript(path.read_text())
        database.execute(f"PRAGMA user_version = {SCHEMA}")
        yield database


def restore(database):
    """The rows hold the triggers' work already."""
    triggers = dict(database.execute("SELECT name, sql FROM sqlite_schema WHERE type = 'trigger'"))
    database.executescript(";".join([*(f"DROP TRIGGER {name}" for name in triggers), "DELETE FROM accounts",
                                     ROWS.read_text(), *triggers.values()]))


def keep_busy(client):
    for code in ("print(1)", "1 / 0"):
        client.execute(code)
    client.execute("sleep 9", language="bash", timeout=0.1)
    client.call("judge", {"code": "print(5)", "cases": doubling(2)})
    spare = client.post("keys", {"name": "spare", "scope": "run"}).json()
    Client(client.url, spare["key"]).run_code("echo 1", "bash")
    client.request("DELETE", f"keys/{spare['id']}")
    patch(client, max_task_seconds=100, monthly_spend_limit_micros=10_500_000)

    put(client, [{"expected": "Paris"}, {"expected": "42"}], "quiz", runtime="none")
    started(client.post("episodes", {"challenge": "quiz", "answers": ["Paris", 41]}))
    put(client, naps(0, 60, 60), task_seconds=90)
    cancelled = started(attempt(client, NAP))
    wait_until(lambda: len(client.records()) == 7, "the sleeper")
    client.post(f"episodes/{cancelled}/cancel")
    finished(client, cancelled)
    put(client, [*doubling(2), {"id": "last", "stdin": "-7", "expected": "-14", "hidden": True}], pass_score=0.6)
    play(client, DOUBLE)
    play(client, "print(2 * abs(int(input())))")


def record(program):
    """With the environment's PROCTOR naming the same program."""
    with Server(program=program, **PRICES) as server, contextlib.closing(sqlite3.connect(server.database)) as database:
        for name, key in KEYS.items():
            server.command("account", "add", name)
            server.command("account", "set", name, "max_concurrency=1", "prepaid=true")
            server.command("account", "credit", name, "7000000")
            with database:
                database.execute("UPDATE keys SET hash = ?, prefix = ? WHERE id = (SELECT max(id) FROM keys)",
                                 [hashlib.blake2b(key.encode(), digest_size=32).digest(), key[:13]])
        busy, unfinished = (Client(server.url, key) for key in KEYS.values())
        keep_busy(busy)
        server.wait_until_idle()
        routes = ["executions", "episodes", "challenges", "challenges/c", "challenges/quiz", "keys", "settings",
                  *(f"usage?{WHOLE_PERIOD}&group_by={group}" for group in ("day", "language", "key")),
                  *(f"episodes/{each['id']}?output=true" for each in busy.get("episodes").json()["episodes"])]
        lines = [f"{json.dumps(route)}: {json.dumps(busy.get(route).json())}" for route in routes]
        REPLIES.write_text("{\n" + ",\n".join(lines) + "\n}\n")
        put(unfinished, naps(0, 1, 0))
        started(attempt(unfinished, NAP))
        wait_until(lambda: len(unfinished.records()) == 2, "the sleeper")
        server.stop()
        ROWS.write_text("".join(f"{line}\n" for line in database.iterdump() if line.startswith("INSERT INTO")))
