"""What the first release stored is all there after the migrations, and reads as it did then."""

import json

import pytest

from support.episode_tools import PRICES, check_books, column, finished, play, query
from support.harness import Client, Server
from support.released import KEYS, REPLIES, WHOLE_PERIOD, released_database, restore

VIEWS = ["report_accounts", "report_episodes", "report_executions", "report_ledger", "report_usage"]


def as_far_as(old, new):
    """The new reply without the fields that have been added."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: as_far_as(value, new[name]) for name, value in old.items() if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [as_far_as(*pair) for pair in zip(old, new)]
    return new


@pytest.fixture
def upgraded(tmp_path):
    with released_database(tmp_path) as database:
        restore(database)
        views = {}
        for name in VIEWS:
            rows = database.execute(f"SELECT * FROM {name} WHERE account = 'busy' ORDER BY 1, 2, 3, 4")
            views[name] = ", ".join(each[0] for each in rows.description), rows.fetchall()
    with Server(state_dir=tmp_path, keep_output_seconds=0, keep_executions_seconds=0, **PRICES) as server:
        yield server, views


def test_a_released_database_opens_whole(upgraded):
    server, views = upgraded
    busy, unfinished = (Client(server.url, key) for key in KEYS.values())
    for name, (columns, rows) in views.items():
        assert rows and query(
            server, f"SELECT {columns} FROM {name} WHERE account = 'busy' ORDER BY 1, 2, 3, 4") == rows
    replies = json.loads(REPLIES.read_text())
    for route, old in replies.items():
        assert as_far_as(old, busy.get(route).json()) == old, route

    billing = busy.get(f"billing?{WHOLE_PERIOD}").json()
    totals, (credit,) = billing["statement"]["totals"], billing["statement"]["credits"]
    assert billing["balance_micros"] == credit["amount_micros"] - totals["charge_micros"]
    assert [totals[name] for name in ("errors", "program_errors", "cancelled", "timeouts")] == [2, 1, 1, 1]

    records = replies["executions"]["executions"]
    for name in ("status", "reason", "route", "language", "episode"):
        for value in {each[name] for each in records} - {None}:
            found = busy.get("executions", params={name: value, "verdict": "none"}).json()["executions"]
            assert [each["id"] for each in found] == [each["id"] for each in records if each[name] == value]
    summary = busy.get(f"executions/summary?{WHOLE_PERIOD}&group_by=language").json()
    assert [(row["value"], row["runs"]) for row in summary["rows"]] == [
        ("python-restricted", 8), ("python", 3), ("bash", 2)]
    assert summary["totals"]["unjudged"] == {"completed": 10, "error": 1, "timeout": 1, "cancelled": 1}

    episode, = unfinished.get("episodes").json()["episodes"]
    assert column(finished(unfinished, episode["id"]), "verdict") == ["accepted"] * 3
    assert play(busy)["passed"] and len(busy.get("executions?verdict=accepted&problem=c").json()["executions"]) == 3
    server.wait_until_idle()
    check_books(server)
    assert query(server, "PRAGMA foreign_key_check") == [] and query(server, "PRAGMA integrity_check") == [("ok",)]
