"""Reports, searches of records and the job rate, on a database that holds a busy month."""

import contextlib
import sqlite3
import time

from drive import TRIVIAL, alternate, median_ms, through, verdict
from support.episode_tools import PRICES
from support.harness import Server
from support.records import wait_until_indexed

DAY_US = 86400 * 10**6
STEPS = 2000
# Rows take the way that real ones do, from running to ended, so that the triggers write the totals and the ledger.
# They are a training run on 20,000 problems. No neighbours share a problem, which is the worst order for a search.
INSERT = """
WITH RECURSIVE n(i) AS (SELECT :first UNION ALL SELECT i + 1 FROM n WHERE i + 1 < :end)
INSERT INTO executions (id, account, route, language, created_us, owner, status, cleanup_status, price_execution,
    price_cpu_second, price_gib_second, dataset, problem, labels)
SELECT printf('exec_%013x%012x', :start + i * :step, i), 1, iif(i % 50, 'reward', 'judge'),
    json_extract('["python", "cpp", "c", "java", "go", "bash", "nodejs"]', printf('$[%d]', i % 7)),
    :start + i * :step, 0, 'running', 'pending', 100, 10000, 2000, iif(i % 4, 'taco', 'apps'),
    printf('problem-%05d', i * 7919 % 20000),
    printf('{"experiment":"grpo-7b-%d","rank":"%d","rollout":"%08x-4a1c-4e7b-9d03-%012x","step":"%d"}',
        i / 250000, i % 8, i * 2654435761 % 4294967296, i, i / :per_step) FROM n"""
# A tenth of the problems are never solved, and a tenth always.
END = """
UPDATE executions INDEXED BY executions_open SET status = 'completed', cleanup_status = 'done',
    finished_us = created_us + 9000, time_us = 8000, cpu_us = 7000, queue_us = 100, memory_kb = 4000, gib_us = 30,
    charge_micros = 170, (verdict, score) = (
        SELECT iif(solved, 'accepted', iif(luck % 7 > 1, 'wrong_answer', iif(luck % 7, 'runtime_error', 'timeout'))),
            iif(solved, 1, luck % 13 / 13.0)
        FROM (SELECT luck, luck % 9 < CAST(substr(problem, -1) AS INTEGER) solved
            FROM (SELECT created_us % 1000003 * 7919 % 1009 luck)))
WHERE cleanup_status <> 'done'"""


def fill(server, count):
    """Thirty days of one account's executions. Returns the first day, and an id from the middle."""
    start, step = time.time_ns() // 1000 - 30 * DAY_US, 30 * DAY_US // count
    server.command("account", "list")
    with contextlib.closing(sqlite3.connect(server.database)) as database:
        database.execute("PRAGMA synchronous = OFF")
        for first in range(0, count, 20_000):
            database.execute(INSERT, {"first": first, "end": min(count, first + 20_000), "start": start, "step": step,
                                      "per_step": count // STEPS})
            database.execute(END)
            database.commit()
    return time.strftime("%Y-%m-%d", time.gmtime(start // 10**6)), f"exec_{start + count // 2 * step:013x}"


def fetch(server, route):
    assert server.get(route).ok


def searches(server, count, day):
    """Each filter as a page and as each chart, with some that match every record, one, or none."""
    rollout = server.get("executions?label.step=0&limit=1").json()["executions"][0]["labels"]["rollout"]
    middle = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 15 * 86400))
    everything = f"status=completed&route=reward,judge&dataset=taco&dataset=apps&kept=false&from={day}"
    filters = ["", "status=completed", "status=timeout", "verdict=wrong_answer", "verdict=no_code", "route=judge",
               "language=cpp", "dataset=apps", "problem=problem-00017", f"from={middle}", f"to={middle}",
               "label.step=12", "label.experiment=grpo-7b-1", f"label.rollout={rollout}", "label.absent=1", everything,
               "verdict=timeout&language=go&label.rank=3&label.experiment=grpo-7b-0&dataset=taco"]
    views = {"a page of 50": "executions?", "a page of 1,000": "executions?limit=1000&",
             "by time": "executions/summary?", "by step": "executions/summary?group_by=label.step&",
             "problems that always fail": "executions/summary?group_by=problem&always=fail&min_runs=4&limit=100&",
             "by a label that no two records share": "executions/summary?group_by=label.rollout&"}
    steps = server.get(views["by step"] + everything).json()
    assert (steps["totals"]["runs"], len(steps["rows"])) == (count, STEPS)
    assert server.get(views["problems that always fail"]).json()["groups"] >= 2000
    for name, route in views.items():
        times = sorted((median_ms(lambda: fetch(server, route + query), 3), query) for query in filters)
        print(f"{count:,} executions, {name}: {times[len(times) // 2][0]:.0f} ms in the median of {len(times)} "
              f"filters, and {times[-1][0]:.0f} ms at most (must be under 200), for {times[-1][1] or 'no filter'}"
              + verdict(times[-1][0] < 200))


def measure(empty, count, rounds):
    with contextlib.closing(Server(**PRICES)) as full:
        day, middle = fill(full, count)
        full.start()
        print(f"{count:,} executions: indexed in {median_ms(lambda: wait_until_indexed(full, 600), 1) / 1000:.1f} s")
        searches(full, count, day)
        assert full.get(f"usage?from={day}").json()["totals"]["executions"] == count
        assert len(full.get(f"executions?cursor={middle}&limit=1000").json()["executions"]) == 1000
        times = {name: median_ms(lambda: fetch(full, route), 9) for name, route in [
            ("a month's report", f"usage?from={day}"), ("the statement", "billing"), ("a page of 50", "executions"),
            ("a page of 1,000 from the middle", f"executions?cursor={middle}&limit=1000")]}
        print(f"{count:,} executions ({full.database.stat().st_size / 2**20:.0f} MiB): "
              + ", ".join(f"{name} {ms:.1f} ms" for name, ms in times.items()) + " (each must be under 100)"
              + ("" if max(times.values()) < 100 else "  MISSED"))
        for server in (empty, full):
            through(server.url, TRIVIAL, 8, 32)
        theirs, ours, (ratio, low, high) = alternate(
            lambda: through(empty.url, TRIVIAL, 8, 400), lambda: through(full.url, TRIVIAL, 8, 400), 2 * rounds - 1)
        print(f"{count:,} executions: {ratio:.2f}x the job rate of a new database without prices "
              f"({low:.2f}-{high:.2f}; must reach 0.95); {ours['rate']:.0f} against {theirs['rate']:.0f} jobs/s"
              + ("" if ratio >= 0.95 else "  MISSED"))


def records(_url, rounds, server):
    if not server:
        print("records: skipped, since it needs servers of its own")
        return
    with Server() as empty:
        for count in (100_000, 1_000_000):
            measure(empty, count, rounds)
