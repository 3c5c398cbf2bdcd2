"""Records written straight into a server's database, for tests that need more than it could run."""

import contextlib
import fcntl
import json
import sqlite3

from support.harness import wait_until

DEFAULTS = {"account": 1, "route": "judge", "language": "python", "owner": 0, "status": "completed", "reason": None,
            "cleanup_status": "done", "verdict": None, "score": None, "dataset": None, "problem": None, "labels": None,
            "episode": None, "keeping": None}


@contextlib.contextmanager
def writing(server):
    """One transaction, under the lock that the service's own writers take."""
    with open(server.database.with_name("write.lock")) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with contextlib.closing(sqlite3.connect(server.database, timeout=30)) as database, database:
            yield database


def read(server, query, values=()):
    with contextlib.closing(sqlite3.connect(f"file:{server.database}?mode=ro", uri=True, timeout=30)) as database:
        return database.execute(query, values).fetchall()


def insert(server, records):
    """Each record has `created_us`, and any of DEFAULTS and `id`. Its labels are a dict."""
    def row(number, record):
        labels = record.get("labels") and json.dumps(record["labels"], separators=(",", ":"), ensure_ascii=False)
        return {"id": f"exec_{record['created_us']:013x}{number:012x}", **DEFAULTS, **record, "labels": labels or None}

    names = ["id", "created_us", *DEFAULTS]
    with writing(server) as database:
        database.executemany(f"INSERT INTO executions ({', '.join(names)}) VALUES (:{', :'.join(names)})",
                             (row(*each) for each in enumerate(records)))


def wait_until_indexed(server, seconds=60):
    """Until the tails are cut and every span has been sealed once."""
    wait_until(lambda: not read(server, "SELECT 1 FROM record_tails UNION ALL "
                                        "SELECT 1 FROM record_spans WHERE stale_since = 0"), "the index", seconds)
