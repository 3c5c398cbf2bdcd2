"""An admin key's routes: accounts, credit, keys, the load, and the log of changes."""

import contextlib
import hashlib
import sqlite3
from collections import Counter

import pytest

from support.episode_tools import PRICES, key_of, refusal, tenant
from support.harness import ROOT, Client, in_parallel, proctor, server_fixture, wait_until

service = server_fixture(**PRICES)
PLAN = {"max_timeout_seconds": 7, "max_memory_mb": 256, "max_concurrency": 2, "max_batch_size": 3, "max_sessions": 4,
        "max_storage_mb": 9, "max_requests_per_minute": 500, "max_monthly_executions": 6,
        "max_monthly_spend_micros": 8_000_000, "prepaid": True}


@pytest.fixture(scope="module")
def admin(service):
    service.command("account", "add", "staff")
    return key_of(service, "staff", "admin")


def patch(client, path, body, **options):
    return client.request("PATCH", path, json=body, **options)


def changes(admin, **filters):
    return admin.get("changes", params=filters).json()["changes"]


def test_no_other_key_reaches_an_admins_routes_or_becomes_one(service, admin):
    paths = admin.get("openapi.json").json()["paths"]
    routes = [(method, path[1:].format(name="staff", id=admin.key[:13])) for path in paths
              for method, operation in paths[path].items() if "scope `admin`" in operation["description"]]
    assert len(routes) == 16
    service.command("key", "add", "local", "--scope", "admin")
    others = [key_of(service, "staff", scope) for scope in ("run", "full", "operator")]
    for client in [*others, service]:
        replies = [client.request(method, path, json={}) for method, path in routes]
        replies.append(client.post("keys", {"scope": "admin"}))
        assert {refusal(reply) for reply in replies} == {(403, "insufficient_scope")}
    for client in others:
        assert refusal(client.request("DELETE", f"keys/{admin.key[:13]}?force=true")) == (403, "insufficient_scope")
    assert admin.get("account").json()["scope"] == "admin" and admin.get("metrics").ok


def test_a_customers_life_needs_no_command_and_is_logged(service, admin):
    made = admin.post("accounts", {"name": "Acme.io", **PLAN}).json()
    customer, path = Client(service.url, made.pop("key")), "accounts/Acme.io"
    assert made == admin.get(path).json() and PLAN.items() < made.items()
    assert {f"{key}={value}".lower() for key, value in PLAN.items()} < set(
        service.command("account", "show", "Acme.io").split())
    assert refusal(customer.post("execute", {"code": ""})) == (402, "spending_limit")
    assert admin.post(f"{path}/credit", {"amount_micros": 5_000_000, "note": "<b>é"}).json()["balance_micros"] == 5e6
    second = admin.post(f"{path}/keys", {"name": "ci", "scope": "run"}).json()
    assert Client(service.url, second["key"]).execute("print(1)")["stdout"] == "1\n"
    assert admin.request("DELETE", f"{path}/keys/{second['id']}").json()["revoked_at"]
    assert refusal(admin.request("DELETE", f"{path}/keys/{admin.key[:13]}")) == (404, "not_found")
    assert patch(admin, f"{path}/settings", {"max_task_seconds": 8}).status_code == 422
    assert patch(admin, f"{path}/settings", {"max_task_seconds": 1.5}).ok
    for own in ("keys", "settings", "usage", "billing"):
        assert admin.get(f"{path}/{own}").json() == customer.get(own).json()
    now = admin.get(path).json()
    assert now["monthly_executions"] == 1 and 0 < now["monthly_spend_micros"] == 5_000_000 - now["balance_micros"]
    rows = admin.get("service/usage?group_by=account").json()["rows"]
    assert [row["charge_micros"] for row in rows if row["account"] == "Acme.io"] == [now["monthly_spend_micros"]]
    edit = {"disabled": True, "max_sessions": None, "isolation": "gvisor"}
    assert patch(admin, path, {**edit, "max_batch_size": 3, "prepaid": None}).json() == {**now, **edit}
    assert patch(admin, path, edit).ok and refusal(customer.get("account")) == (403, "account_disabled")

    log = changes(admin, account="Acme.io")[::-1]
    assert [(each["action"], each["key"], each["before"], each["after"]) for each in log] == [
        ("account.create", None, None, {**PLAN, "disabled": False, "isolation": "namespaces"}),
        ("key.create", customer.key[:13], None, {"name": None, "scope": "full", "revoked": False}),
        ("account.credit", None, {"balance_micros": 0}, {"balance_micros": 5_000_000}),
        ("key.create", second["id"], None, {"name": "ci", "scope": "run", "revoked": False}),
        ("key.revoke", second["id"], {"revoked": False}, {"revoked": True}),
        ("settings.change", None, {"max_task_seconds": None}, {"max_task_seconds": 1.5}),
        ("account.change", None, {"disabled": False, "max_sessions": 4, "isolation": "namespaces"}, edit)]
    assert log[2]["note"] == "<b>é" and log[-1]["after"]["disabled"] is True
    assert all(each["actor"] == {"account": "staff", "key": admin.key[:13], "user": None, "sudo_user": None}
               for each in log)


def test_commands_and_an_accounts_own_changes_are_logged_without_secrets(service, admin, monkeypatch):
    monkeypatch.setenv("SUDO_USER", "on-call")
    owner = tenant(service, max_sessions=2)
    service.command("account", "credit", owner.name, "7", "--note", "=1+1")
    made = owner.post("keys", {"name": '["x"]'}).json()
    patch(owner, "settings", {"allowed_origins": ["https://a.example"], "allow_new_episodes": False})
    secret = owner.post("callback_secret/rotate", {}).json()["secret"]
    service.command("key", "revoke", made["key"])
    service.command("account", "disable", owner.name)
    patch(service, "settings", {"max_task_seconds": 9})

    log = changes(admin, account=owner.name)[::-1]
    command = {"account": None, "key": None, "user": "root", "sudo_user": "on-call"}
    itself = {"account": owner.name, "key": owner.key[:13], "user": None, "sudo_user": None}
    assert [(each["action"], each["actor"]) for each in log] == [
        *((action, command) for action in ("account.create", "key.create", "account.change", "account.credit")),
        *((action, itself) for action in ("key.create", *["settings.change"] * 2, "callback_secret.rotate")),
        ("key.revoke", command), ("account.change", command)]
    assert log[4]["after"]["name"] == '["x"]'
    assert (log[5]["before"], log[5]["after"]) == ({"allowed_origins": []}, {"allowed_origins": ["https://a.example"]})
    assert not any(text[13:] in str(log) for text in (made["key"], owner.key, secret))
    assert changes(admin, actor="local")[0]["actor"] == {**dict.fromkeys(command), "account": "local"}

    day = log[0]["created_at"][:10]
    assert changes(admin, actor=owner.name) == changes(admin, actor=owner.key[:13]) == log[7:3:-1]
    assert changes(admin, actor="on-call", action="key.revoke") == [log[8]]
    assert log[0] in changes(admin, account=owner.name, **{"from": day, "to": day})
    assert changes(admin, to="2020-01-01") == changes(admin, **{"from": "2999-01-01"}) == []
    assert changes(admin, account="nobody") == []
    first = admin.get("changes", params={"account": owner.name, "limit": 6}).json()
    assert first["changes"] + changes(admin, account=owner.name, cursor=first["next"]) == log[::-1]
    for query in ("action=delete", "from=yesterday", "cursor=chg_x", "cursor=acct_1", "actor=" + "a" * 99):
        assert refusal(admin.get(f"changes?{query}")) == (400, "bad_query")
    assert {admin.request(method, "changes").status_code for method in ("POST", "PATCH", "DELETE")} == {405}


@contextlib.contextmanager
def database(server):
    with contextlib.closing(sqlite3.connect(server.database, 30)) as db, db:
        yield db


def test_a_change_that_cannot_be_logged_is_not_made(service, admin):
    owner = tenant(service)
    path, before = f"accounts/{owner.name}", admin.get(f"accounts/{owner.name}").json()
    with database(service) as db:
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            db.execute("DELETE FROM changes")
        db.execute("CREATE TRIGGER broken BEFORE INSERT ON changes BEGIN SELECT RAISE(ABORT, 'no room'); END")
    replies = [admin.post("accounts", {"name": "unlogged"}), patch(admin, path, {"prepaid": True}),
               admin.post(f"{path}/credit", {"amount_micros": 1}), owner.request("DELETE", f"keys/{owner.key[:13]}")]
    with database(service) as db:
        db.execute("DROP TRIGGER broken")
    assert {refusal(reply) for reply in replies} == {(503, "store_unavailable")}
    assert admin.get(path).json() == before and owner.get("account").ok and not admin.get("accounts/unlogged").ok


def test_credit_is_given_once_for_each_idempotency_key_and_stays_in_bounds(service, admin):
    name, other = tenant(service).name, tenant(service).name

    def credit(micros, key=None, account=name):
        return admin.post(f"accounts/{account}/credit", {"amount_micros": micros}, headers={"Idempotency-Key": key})

    replies = in_parallel(lambda _: credit(5, "invoice 1"), range(8))
    assert all(reply.json()["balance_micros"] == 5 and "warnings" not in reply.json() for reply in replies)
    assert refusal(credit(6, "invoice 1")) == (409, "idempotency_conflict")
    assert credit(6, "invoice 1", other).json()["balance_micros"] == 6
    assert credit(-5).json()["balance_micros"] == 0 and len(changes(admin, account=name, action="account.credit")) == 2
    for amount in (10**13 + 1, -10**13 - 1, 2**63, 2**64 + 1, -2**63, 1e300, 1.5, "10,50", None, [1]):
        assert credit(amount).status_code == 422
    assert Counter(map(refusal, in_parallel(lambda _: credit(10**13), range(103), 4))) == {
        (200, None): 100, (409, "balance_out_of_range"): 3}
    assert "balance stays within" in proctor("account", "credit", name, "1", "--state-dir", service.state_dir).stderr
    assert credit(-1).json()["balance_micros"] == 10**15 - 1


@pytest.mark.parametrize("field, value", [
    ("max_concurrency", 1001), ("max_sessions", -1), ("max_memory_mb", "1,024"), ("max_batch_size", 1.5),
    ("max_monthly_spend_micros", 2**64), ("isolation", "none"), ("prepaid", "perhaps")])
def test_the_command_and_the_routes_refuse_the_same_values(service, admin, field, value):
    before = admin.get("accounts/staff").json()
    body = {"max_timeout_seconds": 5, field: value}
    for reply in (patch(admin, "accounts/staff", body), admin.post("accounts", {"name": "never", **body})):
        assert [problem["loc"] for problem in reply.json()["detail"]] == [["body", field]]
    assert proctor("account", "set", "staff", f"{field}={value}", "--state-dir", service.state_dir).returncode == 1
    assert admin.get("accounts/staff").json() == before and admin.get("accounts/never").status_code == 404


def test_names_are_checked(admin):
    for name in ("", "-a", "a b", "a/b", "é", "a\0b", "~a", "a" * 64, 7, None):
        assert admin.post("accounts", {"name": name}).status_code == 422
    replies = in_parallel(lambda _: admin.post("accounts", {"name": "a" * 63}), range(4))
    assert Counter(map(refusal, replies)) == {(201, None): 1, (409, "account_exists"): 3}
    for path in ("a" * 64, "a" * 64 + "/keys", "nobody", "nobody/usage", "staff/nothing"):
        assert refusal(admin.get(f"accounts/{path}")) == (404, "not_found")
    assert patch(admin, "accounts/staff/nothing", {"prepaid": True}).status_code == 404
    assert admin.post("accounts", {"name": "keys"}).ok and admin.get("accounts/keys/keys").json()["keys"]
    assert "max_concurrency?" in patch(admin, "accounts/keys", {"max_concurency": 1}).json()["warnings"][0]


def test_the_accounts_and_keys_of_a_released_database_can_all_be_managed(start_server, tmp_path):
    keys = {scope: "pk_" + digit * 52 for scope, digit in (("run", "1"), ("full", "2"), ("operator", "3"))}
    (tmp_path / "data").mkdir()
    with contextlib.closing(sqlite3.connect(tmp_path / "data/proctor.db")) as db, db:
        for path in sorted((ROOT / "store/migrations").iterdir())[:5]:
            db.executescript(path.read_text())
        db.executescript("PRAGMA user_version = 5; INSERT INTO accounts (id, name, created_us) VALUES (2, '..', 1)")
        db.executemany("INSERT INTO keys (account, hash, prefix, scope, created_us) VALUES (2, ?, ?, ?, 1)", [
            (hashlib.blake2b(key.encode(), digest_size=32).digest(), key[:13], scope) for scope, key in keys.items()])
    server = start_server(state_dir=tmp_path)
    for scope, key in keys.items():
        assert Client(server.url, key).get("account").json() == {"name": "..", "scope": scope, "key": key[:13]}
        assert refusal(Client(server.url, key).get("accounts")) == (403, "insufficient_scope")
    server.command("account", "add", ".")
    admin = key_of(server, ".", "admin")
    assert server.command("account", "credit", "..", "2", "--note", "n" * 5000) == "2"
    assert admin.post("accounts/~../credit", {"amount_micros": 3}).json()["balance_micros"] == 5
    assert admin.request("DELETE", f"accounts/~../keys/{keys['run'][:13]}").json()["revoked_at"]
    assert patch(admin, "accounts/~..", {"disabled": True}).json()["name"] == ".."
    assert [each["action"] for each in changes(admin, account="..")] == [
        "account.change", "key.revoke", "account.credit", "account.credit"]
    assert admin.get("accounts/~.").json()["name"] == "." and admin.get("accounts/~").status_code == 404


def test_a_list_of_keys_says_when_it_leaves_some_out(service, admin):
    owner = tenant(service)
    with database(service) as db:
        db.executemany("INSERT INTO keys (account, hash, prefix, scope, created_us, revoked_us) "
                       "SELECT id, randomblob(32), ?, 'run', 1, 1 FROM accounts WHERE name = ?",
                       [(f"pk_{n:010}", owner.name) for n in range(999)])
    assert not owner.get("keys").json()["truncated"] and owner.post("keys", {}).ok
    listed = admin.get(f"accounts/{owner.name}/keys").json()
    assert (len(listed["keys"]), listed["truncated"], listed["keys"][1]["id"]) == (1000, True, owner.key[:13])


def test_edits_of_different_values_at_once_all_hold(service, admin):
    path = f"accounts/{tenant(service).name}"
    in_parallel(lambda item: patch(admin, path, dict([item])), PLAN.items())
    assert PLAN.items() < admin.get(path).json().items()


def test_ten_thousand_accounts_are_paged_and_searched(service, admin):
    with database(service) as db:
        db.executemany("INSERT INTO accounts (name, created_us, disabled) VALUES (?, 0, ?)",
                       [(f"Bulk_{n}", n == 77) for n in range(10_000)])

    def names(**query):
        return [account["name"] for account in admin.get("accounts", params=query).json()["accounts"]]

    seen, page = [], {"next": ""}
    while page["next"] is not None:
        page = admin.get("accounts", params={"search": "bulk", "limit": 1000, "cursor": page["next"]}).json()
        seen += [account["name"] for account in page["accounts"]]
    assert seen == [f"Bulk_{n}" for n in reversed(range(10_000))] and names() == seen[:50]
    assert names(search="K_9999") == ["Bulk_9999"] and names(search="%") == names(search="Bulk__") == []
    assert names(search="bulk", disabled="true") == ["Bulk_77"]
    assert "Bulk_77" not in names(search="_77", disabled="false")
    assert names(search=admin.key[:13]) == ["staff"]
    assert refusal(admin.get("accounts?disabled=perhaps")) == (400, "bad_query")


def test_the_load_shows_who_runs_and_who_waits(service, admin):
    busy, idle = tenant(service, max_concurrency=1), tenant(service)
    session = idle.post("sessions", {}).json()["id"]
    sleeper = {"code": "import time; time.sleep(60)", "timeout": 60}
    with contextlib.ExitStack() as stack:
        for _ in range(2):
            stack.enter_context(busy.post("execute/stream", sleeper, stream=True))
        wait_until(lambda: admin.get("service/load").json()["queued"] == 1, "one to wait")
        load = admin.get("service/load").json()
    assert [(each["name"], each["requests"], each["running"], each["queued"], each["sessions"])
            for each in load["accounts"]] == [(busy.name, 2, 1, 1, 0), (idle.name, 0, 0, 0, 1)]
    assert (load["ready"], load["running"], load["sessions"], load["fleet"]) == (True, 1, 1, None)
    assert load["cpus"] > 0 and load["memory_mb"] > load["used_memory_mb"]
    idle.request("DELETE", f"sessions/{session}")
    wait_until(lambda: admin.get("service/load").json()["accounts"] == [], "all to end")


def test_the_last_admin_is_locked_out_only_on_purpose(start_server):
    server = start_server()
    name, other = tenant(server).name, tenant(server).name
    pair = [key_of(server, name, "admin") for _ in range(2)]
    replies = in_parallel(lambda each: each.request("DELETE", f"keys/{each.key[:13]}"), pair)
    assert Counter(map(refusal, replies)) == {(200, None): 1, (409, "last_admin"): 1}
    last = pair[replies[0].ok]
    # An admin key of a disabled account is no way back in.
    assert last.post(f"accounts/{other}/keys", {"scope": "admin"}).ok
    assert patch(last, f"accounts/{other}", {"disabled": True}).ok
    for reply in (patch(last, f"accounts/{name}", {"disabled": True}),
                  last.request("DELETE", f"accounts/{name}/keys/{last.key[:13]}")):
        assert refusal(reply) == (409, "last_admin")
    assert patch(last, f"accounts/{name}?force=true", {"disabled": True}).ok and not last.get("accounts").ok
    server.command("account", "set", name, "disabled=false")
    done = proctor("key", "revoke", last.key, "--state-dir", server.state_dir)
    assert done.returncode == 0 and "No admin key works any more" in done.stderr
