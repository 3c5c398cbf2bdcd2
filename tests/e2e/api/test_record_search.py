"""The filters of GET executions, its CSV, and GET executions/summary."""

import collections
import csv
import datetime
import io
import json
import os
import random
import time

import pytest

from support.harness import Server, server_fixture, wait_until
from support.records import insert, read, wait_until_indexed, writing

SECOND = 10**6
START = 1_780_000_000 * SECOND  # 2026-05-28T20:26:40Z
FAILURES = ["wrong_answer", "runtime_error", "timeout", "memory_limit", "output_limit", "compile_error", "no_code",
            "patch_error"]
ODD = ['a"b\\c', "x,y", "100%+&=", "é\U0001f600", "<b>", "", "a\nb"]

server = server_fixture(keep_executions_seconds=0)


@pytest.fixture
def tenant(server):
    """An account of the test's own, with add() for records a second apart."""
    name = f"t{len(read(server, 'SELECT 1 FROM accounts'))}"
    client = server.account(name)
    (client.number,), = read(server, "SELECT id FROM accounts WHERE name = ?", [name])
    client.add = lambda records: insert(server, [
        {"account": client.number, "created_us": START + i * SECOND,
         "id": f"exec_{record.get('created_us', START + i * SECOND):013x}{client.number:04x}{i:08x}", **record}
        for i, record in enumerate(records)])
    return client


def ask(client, route, query):
    reply = client.get(route, params=query)
    assert reply.status_code == 200 and "warnings" not in reply.json(), (query, reply.text)
    return reply.json()


def listed(client, query, member="problem"):
    return [record[member] for record in ask(client, "executions", query)["executions"]]


def summary(client, query):
    return ask(client, "executions/summary", query)


def test_judged_runs_are_found_at_once(server, tenant):
    for step, code in [(2, "print(1)"), (10, "print(2)"), (10, "print(1)")]:
        tenant.call("judge", {"code": code, "cases": [{"stdin": "", "expected": "1"}], "labels": {"step": step},
                              "keep": "failures"})
    tenant.execute("print(1)")
    assert listed(tenant, "label.step=10", "verdict") == ["accepted", "wrong_answer"]
    assert listed(tenant, "verdict=none&language=Python3", "route") == ["execute"]
    assert listed(tenant, "kept=true", "verdict") == ["wrong_answer"]
    by_step = summary(tenant, "group_by=label.step")
    assert [(row["value"], row["mean_score"]) for row in by_step["rows"]] == [("2", 1), ("10", 0.5)]
    assert by_step["totals"] == {"runs": 4, "failed": 1, "verdicts": {"accepted": 2, "wrong_answer": 1},
                                 "unjudged": {"completed": 1}, "scored": 3, "mean_score": pytest.approx(2 / 3)}
    assert (by_step["labels"], by_step["runs_without_value"]) == (["step"], 1)
    assert summary(server.account("neighbour"), "")["totals"]["runs"] == 0


def test_a_period_includes_all_of_the_day_or_second_that_it_names(tenant):
    midnight = 1_780_012_800 * SECOND  # 2026-05-29
    tenant.add({"created_us": midnight + offset, "problem": name} for name, offset in [
        ("a", -1), ("b", 0), ("c", SECOND - 1), ("d", SECOND), ("e", 86400 * SECOND - 1), ("f", 86400 * SECOND)])
    for query, expected in {
        "from=2026-05-29&to=2026-05-29": "bcde", "to=2026-05-28": "a", "from=&to=": "abcdef",
        "from=2026-05-29T00:00:00Z&to=2026-05-29t00:00:00z": "bc", "from=2026-05-29T00:00:00.5Z": "cdef",
        "to=2026-05-29T00:00:00.000Z": "ab", "from=2026-05-29T00:00:00.999999999Z": "cdef",
        "to=2026-05-29T05:30:00%2B05:30": "abc", "to=2026-05-29T05:30:00+05:30": "abc",
        "to=2026-05-28T16:00:00-0800": "abc", "to=2026-05-29 02:00:00 +0200": "abc", "to=2026-05-29 02:00:00+02": "abc",
        "to=2026-05-29 00:00:00": "abc", "to=2026-05-29T00:00": "abcd", "from=0001-01-01&to=9999-12-31": "abcdef",
    }.items():
        assert "".join(reversed(listed(tenant, query))) == expected, query


@pytest.mark.parametrize("query, says", [
    ("?verdict=wrong_anwser", "Did you mean wrong_answer?"), ("?verdict=accepted,WA", "cannot be `WA`"),
    ("?status=accepted", "running, completed"), ("?reason=canceled", "Did you mean cancelled?"),
    ("?kept=maybe", "true or false"), ("?from=2026-06-31", "`from` must be"), ("?to=1780000000", "`to` must be"),
    ("?to=2026-06-01T25:00:00Z", "`to` must be"), ("?from=2026-06-02&to=2026-06-01", "after"),
    ("?label.a=%00", "NUL"), ("?problem=" + "x" * 3000, "too long"), ("?format=xml", "json or csv"),
    ("?" + "&".join(f"label.{n}=1" for n in range(33)), "32 fields"), ("?limit=1001", "1 to 1000"),
    ("/summary?group_by=step", "label.KEY"), ("/summary?group_by=label.", "label.KEY"),
    ("/summary?always=fail", "need a `group_by`"), ("/summary?group_by=problem&always=lose", "pass or fail"),
    ("/summary?group_by=problem&min_runs=0", "above 0"), ("/summary?verdict=passed", "accepted, wrong_answer"),
], ids=lambda text: text[:30])
def test_a_bad_query_says_what_is_wrong(server, query, says):
    reply = server.get("executions" + query)
    assert (reply.status_code, reply.json()["code"]) == (400, "bad_query") and says in reply.json()["detail"]


def test_a_misspelt_filter_is_warned_of(server):
    assert server.get("executions?verdit=accepted").json()["warnings"] == ["verdit was ignored; did you mean verdict?"]


def test_only_an_answers_own_failures_make_a_problem_always_fail(tenant):
    cancelled = {"status": "error", "reason": "cancelled"}
    runs = {("a", "hard"): ["wrong_answer", "timeout", "sandbox_error"], ("b", "hard"): ["accepted"] * 3,
            ("a", "once"): ["no_code", "sandbox_error", None], ("a", "broken"): ["checker_error"] * 3,
            ("a", "mixed"): ["accepted", "wrong_answer"], (None, "easy"): ["accepted", "accepted", None]}
    tenant.add({"dataset": dataset, "problem": problem, "verdict": verdict, **({} if verdict else cancelled),
                "score": 1 if verdict == "accepted" else 0 if verdict in FAILURES else None}
               for (dataset, problem), verdicts in runs.items() for verdict in verdicts)

    def problems(query):
        rows = summary(tenant, "group_by=problem&" + query)["rows"]
        return [(row["dataset"], row["value"], row["mean_score"]) for row in rows]

    assert problems("always=fail") == [("a", "hard", 0), ("a", "once", 0)]
    assert problems("always=fail&min_runs=2") == [("a", "hard", 0)]
    assert problems("always=pass") == [("b", "hard", 1), (None, "easy", 1)]
    assert problems("problem=broken") == [("a", "broken", None)]
    assert summary(tenant, "")["totals"]["unjudged"] == {"cancelled": 2}


def test_a_labels_values_are_in_their_natural_order(tenant):
    values = ["-1", "1e-3", "0.25", "0.5", "2", "10", "", "0x1", "nan", "step-2", "step-10"]
    tenant.add({"labels": {"v": value}} for value in sorted(values))
    assert [row["value"] for row in summary(tenant, "group_by=label.v")["rows"]] == values


def test_csv_keeps_text_as_text(tenant):
    formulas = ["=1+1", "+1", "-1+2", "@SUM(A1)", "\tx", "\r=1", "\n=1", "  =1", "\uff1d1", '=HYPERLINK("a","b")']
    tenant.add({"problem": text, "labels": {"note": text, "=key": "1"}, "verdict": "accepted", "score": 0.25}
               for text in formulas + ODD)
    reply = tenant.get("executions?format=csv&verdict=accepted")
    assert reply.headers["Content-Type"] == "text/csv; charset=utf-8"
    rows = list(csv.DictReader(io.StringIO(reply.text, newline="")))[::-1]
    assert [row["label.note"] for row in rows] == [row["problem"] for row in rows] == ["'" + f for f in formulas] + ODD
    assert [json.loads(row["labels"])["note"] for row in rows] == formulas + ODD
    assert {(row["score"], row["label.=key"], row["charge_micros"]) for row in rows} == {("0.25", "1", "")}


def test_groups_past_the_bound_are_counted_apart(server, tenant):
    tenant.add({"labels": {"n": str(n % 100_010)}} for n in range(100_020))
    found = summary(tenant, "group_by=label.n&limit=12")
    assert (found["groups"], found["runs_not_grouped"], found["totals"]["runs"]) == (100_000, 10, 100_020)
    assert [(row["value"], row["runs"]) for row in found["rows"]] == [
        *((str(n), 2) for n in range(10)), ("100008", 1), ("100009", 1)]


def random_record(rng, at):
    verdict = rng.choice([None, "accepted", "accepted", "sandbox_error", "checker_error", *FAILURES[:3]])
    labels = {"step": str(at // 500), "unique": f"u{rng.getrandbits(40)}"}
    if rng.random() < 0.1:
        labels["odd key/é"] = rng.choice(ODD)
    # More keys than a block has columns.
    if 4000 < at < 4200:
        labels[f"k{at % 100}"] = "1"
    # A record that waited in the background is younger than its id.
    return {"id": f"exec_{START + at * SECOND:013x}{rng.getrandbits(48):012x}",
            "created_us": START + (at + rng.choice([0] * 50 + [5000])) * SECOND + rng.randrange(SECOND),
            "account": 1 if rng.random() < 0.95 else 2, "verdict": verdict,
            "score": rng.random() if verdict in ["accepted", *FAILURES] else None,
            "status": rng.choice(["completed", "error", "timeout"]),
            "reason": rng.choice([None, "cancelled", "signal"]),
            "route": rng.choice(["judge", "reward"]), "language": rng.choice([None, "python", "cpp"]),
            "dataset": rng.choice([None, "a", "b"]), "problem": rng.choice([None, *ODD[:5], str(rng.randrange(900))]),
            "keeping": rng.choice([None, "kept", "expired"]), "labels": labels if rng.random() < 0.9 else None}


def stamp(unix_us):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(unix_us // SECOND))


def expression(name):
    if name.startswith("label."):
        return f"json_extract(labels, '$.\"{name[6:]}\"')"
    return "iif(keeping = 'kept', 'true', 'false')" if name == "kept" else name


def random_filter(rng):
    """Query parameters, and the same in SQL."""
    choices = {"verdict": ["accepted", "timeout", "no_code", "none"], "status": ["error", "timeout", "sandbox_error"],
               "reason": ["cancelled", "none"], "route": ["judge"], "language": ["cpp", "python"],
               "dataset": ["a", "b"], "problem": [*ODD[:5], "7", "8"], "kept": ["true", "false"],
               "label.step": [str(n) for n in range(30)], "label.odd key/é": ODD, "label.absent": ["1"],
               f"label.k{rng.randrange(100)}": ["1"]}
    query, clauses, values = [], ["account = 1"], []
    for name in rng.sample(list(choices), rng.choice([0, 1, 1, 1, 2, 3])):
        words = rng.choices(choices[name], k=rng.choice([1, 1, 3]))
        query += [(name, word) for word in words]
        clauses.append(f"coalesce({expression(name)}, 'none') IN ({', '.join('?' * len(words))})")
        values += words
    for name, sign, at in zip(["from", "to"], [">=", "<="], sorted(rng.sample(range(16000), 2))):
        if rng.random() < 0.3:
            query.append((name, stamp(START + at * SECOND)))
            clauses.append(f"created_us / {SECOND} {sign} {START // SECOND + at}")
    return query, " AND ".join(clauses), values


def tally(records):
    verdicts = collections.Counter(verdict for verdict, _, _ in records if verdict)
    scores = [score for _, _, score in records if score is not None]
    return {"runs": len(records), "failed": sum(verdicts[name] for name in FAILURES), "verdicts": dict(verdicts),
            "unjudged": dict(collections.Counter(status for verdict, status, _ in records if not verdict)),
            "scored": len(scores), "mean_score": pytest.approx(sum(scores) / len(scores)) if scores else None}


def compare_with_sql(server, rng):
    query, where, values = random_filter(rng)
    group_by = rng.choice(["time", "time", "problem", "language", "label.step", "label.odd key/é", "label.k5"])
    rows = read(server, f"SELECT id, {'created_us' if group_by == 'time' else expression(group_by)}, dataset, verdict, "
                        f"iif(reason = 'cancelled', reason, status), score FROM executions WHERE {where} "
                        "ORDER BY id DESC", values)
    start, limit = rng.randrange(len(rows) + 1) * rng.randrange(2), rng.choice([1, 50, 300])
    page = ask(server, "executions", [*query, ("limit", limit), ("cursor", rows[start - 1][0] if start else "")])
    assert [record["id"] for record in page["executions"]] == [row[0] for row in rows[start:start + limit]], query
    assert page["next"] == (rows[start + limit - 1][0] if start + limit < len(rows) else None), query

    found, groups = summary(server, [*query, ("group_by", group_by)]), collections.defaultdict(list)
    for _, key, dataset, *outcome in rows:
        if group_by == "time":
            key = stamp(key - key % (found["period_seconds"] * SECOND))
        groups[key, dataset if group_by == "problem" else None].append(outcome)
    assert found["totals"] == tally([row[3:] for row in rows]), query
    assert found["runs_without_value"] == sum(row[1] is None for row in rows), (query, group_by)
    assert {(row.get("from", row.get("value")), row.get("dataset")): {name: row[name] for name in found["totals"]}
            for row in found["rows"] if row["runs"]} == {
        key: tally(records) for key, records in groups.items() if key[0] is not None}, (query, group_by)


def disturb(server, rng):
    """What can happen to records after they have been sealed, and to the index itself."""
    at = rng.randrange(12000)
    some = f"id IN (SELECT id FROM executions WHERE id > 'exec_{START + at * SECOND:013x}' ORDER BY id LIMIT 3)"
    yield insert(server, [random_record(rng, at + i % 100) for i in range(rng.choice([2, 2500]))])
    for statement in rng.sample([
        f"UPDATE executions SET status = 'sandbox_error', verdict = NULL, score = NULL WHERE {some}",
        f"UPDATE executions SET keeping = iif(keeping = 'kept', 'expired', 'kept') WHERE {some}",
        f"UPDATE executions SET id = 'exec_{START + rng.randrange(16000) * SECOND:013x}' || substr(id, 19) "
        f"WHERE {some}",
        f"DELETE FROM executions WHERE {some}",
        f"UPDATE record_columns SET data = substr(data, 1, length(data) - 1) WHERE rowid % 7 = {at % 7} AND "
        "length(data) > 1",
    ], 5):
        with writing(server) as database:
            database.execute(statement)
        yield


def seal_everything(server):
    with writing(server) as database:
        database.execute("UPDATE record_spans SET stale_since = 0 WHERE stale_since IS NOT NULL")
    wait_until_indexed(server)


@pytest.mark.parametrize("seed", range(8 if os.environ.get("PROCTOR_TEST_THOROUGH") else 1))
def test_answers_are_those_of_plain_sql_whatever_happens_to_the_records(seed):
    rng = random.Random(seed)
    with Server(keep_executions_seconds=0) as server:
        server.account("other")
        insert(server, [random_record(rng, at) for at in range(14000)])
        compare_with_sql(server, rng)
        wait_until_indexed(server)
        assert read(server, "SELECT count(*), sum(crowded) FROM record_spans WHERE stale_since IS NULL") == [(3, 1)]
        for _ in range(30):
            compare_with_sql(server, rng)
        for _ in range(2):
            for _ in disturb(server, rng):
                assert summary(server, "kept=true&status=error,timeout")["totals"]["runs"] == len(read(
                    server, "SELECT 1 FROM executions WHERE account = 1 AND keeping = 'kept' AND "
                            "status IN ('error', 'timeout')"))
                for _ in range(3):
                    compare_with_sql(server, rng)
                seal_everything(server)
                compare_with_sql(server, rng)


def test_a_span_that_overflows_is_split_and_one_that_expires_is_removed():
    now = time.time_ns() // 1000
    with Server(keep_executions_seconds=0) as server:
        insert(server, [{"created_us": START + i * SECOND, "problem": "old"} for i in range(5000)])
        wait_until_indexed(server)
        insert(server, [{"created_us": START + 1, "problem": "late"}] * 5000 + [{"created_us": now, "problem": "new"}])
        wait_until(lambda: read(server, "SELECT count(*), max(stale_since) FROM record_spans") == [(3, None)],
                   "a split")
        assert [(row["value"], row["runs"]) for row in summary(server, "group_by=problem")["rows"]] == [
            ("old", 5000), ("late", 5000), ("new", 1)]
        weeks = summary(server, "")
        assert weeks["period_seconds"] >= 7 * 86400 and weeks["rows"][0]["runs"] == 10000
        assert datetime.date.fromisoformat(weeks["rows"][0]["from"][:10]).weekday() == 0
        server.stop()
        server.settings["keep_executions_seconds"] = 3600
        server.start()
        wait_until(lambda: listed(server, "route=judge") == ["new"], "retention")
        seal_everything(server)
        assert not read(server, "SELECT 1 FROM record_spans UNION ALL SELECT 1 FROM record_columns")
