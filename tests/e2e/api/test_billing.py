"""Charges, the ledger, spending limits, reports, retention and backups."""

import contextlib
import csv
import io
import json
import shutil
import sqlite3
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.episode_tools import (NAP, PRICES, attempt, check_books, column, doubling, finished, naps, patch, play,
                                   put, query, read, refusal, started, tenant)
from support.harness import ROOT, Client, in_parallel, proctor, server_fixture, wait_until

shop = server_fixture(workers=3, table="[+sum]\nlike = bash\n", **PRICES)


def test_without_prices_a_charge_is_null(server):
    client = tenant(server)
    client.execute("")
    put(client, doubling(1))
    assert play(client)["charge_micros"] is None
    assert [record["charge_micros"] for record in client.records()] == [None, None]
    totals = client.get("usage").json()["totals"]
    assert (totals["executions"], totals["charge_micros"], totals["unpriced"], totals["unmeasured"]) == (2, None, 2, 0)
    assert set(client.get("billing").json()["prices"].values()) == {None}


def test_a_charge_follows_from_the_measurements_and_not_the_duration(shop):
    client = tenant(shop)
    reply = client.execute("import time\nx = b'x' * 2**28\ntime.sleep(0.5)")
    (time_us, cpu_us, memory_kb, gib_us, charge), = query(
        shop, "SELECT time_us, cpu_us, memory_kb, gib_us, charge_micros FROM report_executions WHERE id = ?",
        reply["id"])
    assert time_us > cpu_us + 400_000 and gib_us == pytest.approx(memory_kb / 2**20 * time_us, rel=0.001)
    assert charge == 100 + (10_000 * cpu_us + 2_000 * gib_us + 500_000) // 10**6
    billing = client.get("billing").json()
    assert billing["prices"] == {"execution_micros": 100, "cpu_second_micros": 10_000, "gib_second_micros": 2_000}
    assert -billing["balance_micros"] == billing["statement"]["totals"]["charge_micros"] == charge


def test_a_cache_hit_is_free(shop):
    client = tenant(shop)
    code = f"not C {uuid.uuid4()}"
    for _ in range(2):
        client.execute(code, language="c")
    again, first = [record["charge_micros"] for record in client.records()]
    assert again == 0 and first >= 100


def test_a_charge_keeps_the_price_of_its_time_and_the_ledger_only_grows(start_server):
    server = start_server(price_execution_micros=7)
    assert server.command("account", "credit", "local", 1000, "--note", "invoice 1") == "1000"
    server.execute("")
    server.stop()
    assert proctor("account", "credit", "--state-dir", server.state_dir, "local", "--", -100).stdout == "893\n"
    server.settings["price_execution_micros"] = 50
    server.start().execute("")
    assert query(server, "SELECT kind, amount_micros, price_execution FROM report_ledger ORDER BY id") == [
        ("credit", 1000, None), ("charge", -7, 7), ("credit", -100, None), ("charge", -50, 50)]
    billing = server.get("billing").json()
    assert billing["balance_micros"] == 843
    assert [credit["note"] for credit in billing["statement"]["credits"]] == ["invoice 1", None]
    for arguments in [("local", "1.5"), ("local", "9" * 30), ("nobody", "1")]:
        assert proctor("account", "credit", *arguments, "--state-dir", server.state_dir).returncode == 1
    server.stop()
    with contextlib.closing(sqlite3.connect(server.database)) as database:
        for statement in ("UPDATE ledger SET amount_micros = 0", "DELETE FROM ledger"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                database.execute(statement)


@pytest.mark.parametrize("prepaid", [False, True])
def test_concurrent_starts_cannot_overshoot_a_spending_limit(shop, prepaid):
    client = tenant(shop, prepaid=prepaid)
    most = put(client, naps(60, 60), task_seconds=100)["max_price_micros"]
    assert most == 2 * (100 + 100 * 10_000 + 100 * 2_000)
    if prepaid:
        shop.command("account", "credit", client.name, 3 * most)
    else:
        patch(client, monthly_spend_limit_micros=3 * most)
    replies = in_parallel(lambda _: attempt(client, NAP), range(16))
    assert Counter(map(refusal, replies)) == {(202, None): 3, (402, "spending_limit"): 13}
    assert client.get("billing").json()["reserved_micros"] == 3 * most
    assert refusal(client.post("execute", {"code": ""})) == (402, "spending_limit")
    for episode in [started(reply) for reply in replies if reply.ok]:
        client.post(f"episodes/{episode}/cancel")
        assert finished(client, episode)["max_price_micros"] == most
    assert client.get("billing").json()["reserved_micros"] == 0 and client.post("execute", {"code": ""}).ok
    check_books(shop)


def test_an_episode_never_costs_more_than_was_shown(shop):
    client = tenant(shop)
    most = put(client, doubling(2), task_seconds=0.2, memory_limit_MB=32)["max_price_micros"]
    patch(client, monthly_spend_limit_micros=most)
    episode = play(client, "while True: pass")
    assert column(episode, "verdict") == ["timeout"] * 2 and most / 2 < episode["charge_micros"] <= most
    assert refusal(attempt(client)) == (402, "spending_limit")
    assert put(client, doubling(1), runtime="none")["max_price_micros"] == 0
    assert client.post("episodes", {"challenge": "c", "answers": ["0"]}).json()["charge_micros"] == 0


def test_reports_agree_in_every_form(shop):
    client = tenant(shop)
    second = Client(shop.url, shop.command("key", "add", client.name))
    for who, language in [(client, "python"), (client, "+sum"), (second, "python")]:
        who.execute("", language=language)
    charges = sum(record["charge_micros"] for record in client.records())
    groups = {}
    for group in ("day", "language", "key"):
        report = client.get("usage", params={"group_by": group}).json()
        assert sum(row["charge_micros"] for row in report["rows"]) == report["totals"]["charge_micros"] == charges
        assert report == json.loads(shop.command("usage", "--account", client.name, "--group-by", group, "--json"))
        groups[group] = {row[group]: row["executions"] for row in report["rows"]}
    assert groups == {"day": {report["to"]: 3}, "language": {"python": 2, "+sum": 1},
                      "key": {client.key[:13]: 2, second.key[:13]: 1}}
    reply = client.get("usage?group_by=language&format=csv")
    assert reply.headers["Content-Type"].startswith("text/csv")
    assert [(row["language"], row["executions"]) for row in csv.DictReader(io.StringIO(reply.text))] == [
        ("'+sum", "1"), ("python", "2")]
    assert shop.command("usage", "--account", client.name, "--group-by=language", "--csv").split() == reply.text.split()
    line, = [line.split() for line in shop.command("usage").splitlines() if client.name in line]
    assert (line[1], line[7]) == ("3", str(charges))
    assert client.get("usage?from=2020-01-01&to=2020-12-31").json()["rows"] == []


@pytest.mark.parametrize("text", ["from=2026-02-30", "to=today", "from=2026-1-1", "from=2021-01-01&to=2020-01-01",
                                  "group_by=x", "format=xml", "from=%zz"])
def test_a_bad_report_is_refused(server, text):
    assert refusal(server.get("usage?" + text)) == (400, "bad_query")


def test_the_views_are_as_documented(shop):
    page = (ROOT / "docs/billing.md").read_text()
    views = query(shop, "SELECT name FROM sqlite_schema WHERE type = 'view' AND name GLOB 'report_*'")
    assert len(views) == 6
    for view, in views:
        row, = [line for line in page.splitlines() if line.startswith(f"| `{view}`")]
        assert row.split("`")[3].split(", ") == [name for name, in query(
            shop, "SELECT name FROM pragma_table_info(?)", view)]


def test_output_and_rows_expire_apart_and_totals_remain(start_server):
    server = start_server(keep_output_seconds=2, keep_executions_seconds=0, **PRICES)
    put(server, doubling(2))
    episode = play(server)
    assert episode["code"] and all(column(episode, "output"))
    usage, billing = server.get("usage").json(), server.get("billing").json()
    wait_until(lambda: read(server, episode["id"])["output_expired"], "the output to expire")
    expired = read(server, episode["id"])
    assert (expired["code"], column(expired, "output"), len(server.records())) == (None, [None, None], 2)
    assert not query(server, "SELECT * FROM episode_texts")
    server.stop()
    server.settings["keep_executions_seconds"] = 1
    server.start()
    wait_until(lambda: not server.records(), "the rows to expire")
    assert (server.get("usage").json(), server.get("billing").json()) == (usage, billing)
    assert read(server, episode["id"]) == expired and expired["passed"]
    assert len(query(server, "SELECT * FROM report_ledger")) == 2
    assert server.execute("import time; time.sleep(2)")["status"] == "completed"
    assert server.get("usage").json()["totals"]["executions"] == 3


def test_a_backup_made_while_serving_restores(start_server, tmp_path):
    server = start_server(**PRICES)
    client = tenant(server)
    put(client, naps(0, 2))
    before = client.execute("")["id"]
    with ThreadPoolExecutor(4) as pool:
        jobs = [pool.submit(client.execute, "") for _ in range(120)]
        episode = started(attempt(client, NAP))
        server.command("backup", tmp_path / "copy.db")
    assert {job.result()["status"] for job in jobs} == {"completed"}
    for arguments in [(tmp_path / "copy.db", "--state-dir", server.state_dir),
                      (tmp_path / "no/such", "--state-dir", server.state_dir),
                      (tmp_path / "empty.db", "--state-dir", tmp_path / "typo")]:
        assert proctor("backup", *arguments).returncode == 1
    assert [(path.name, path.stat().st_mode & 0o777) for path in tmp_path.iterdir()] == [("copy.db", 0o600)]
    (tmp_path / "state/data").mkdir(parents=True)
    shutil.copy(tmp_path / "copy.db", tmp_path / "state/data/proctor.db")
    restored = start_server(state_dir=tmp_path / "state", **PRICES)
    client = Client(restored.url, client.key)
    assert finished(client, episode)["passed"] and client.get(f"executions/{before}").ok
    assert query(restored, "PRAGMA integrity_check") == [("ok",)] and check_books(restored) > 0


def test_an_older_database_gains_its_totals(tmp_path):
    (tmp_path / "data").mkdir()
    with contextlib.closing(sqlite3.connect(tmp_path / "data/proctor.db")) as database:
        for path in sorted((ROOT / "store/migrations").iterdir())[:2]:
            database.executescript(path.read_text())
        database.executescript("""PRAGMA user_version = 2;
            INSERT INTO executions (id, account, route, language, created_us, owner, status, cleanup_status, time_us,
                cpu_us) VALUES ('exec_1', 1, 'execute', 'c', 0, 1, 'completed', 'done', 5000, 4000),
                               ('exec_2', 1, 'execute', 'c', 0, 1, 'sandbox_error', 'done', NULL, NULL),
                               ('exec_3', 1, 'execute', 'c', 0, 1, 'timeout', 'done', 1000, 1000),
                               ('exec_4', 1, 'execute', 'c', 0, 1, 'error', 'done', 0, 0),
                               ('exec_5', 1, 'execute', 'c', 0, 1, 'error', 'done', 0, 0);
            UPDATE executions SET reason = 'cancelled' WHERE id = 'exec_5';""")
    done = proctor("usage", "--from=1970-01-01", "--csv", "--state-dir", tmp_path)
    assert done.stdout.split()[1:] == ["local,5,1,6,5,,1,,5,2,1,1,1"]


def test_usage_counts_each_outcome(server):
    client = tenant(server)
    for code, timeout in [("pass", 10), ("1 / 0", 10), ("exit(3)", 10), ("while True: pass", 0.05)]:
        client.execute(code, timeout=timeout)
    report = client.get("usage?group_by=language").json()
    for counts in (report["totals"], *report["rows"]):
        assert [counts[name] for name in ("executions", "errors", "timeouts", "sandbox_errors")] == [4, 2, 1, 0]
