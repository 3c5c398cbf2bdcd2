"""The Operator page, and how every page explains a limit that is reached."""

from selenium.webdriver import ActionChains

from support.console import MARKUP, run
from support.episode_tools import doubling, key_of, patch, put, tenant
from support.harness import Client

LIMITS = "[aria-label='Reached limits']"
# The next request reaches the server, and its reply is lost.
LOSE_A_REPLY = """const real = fetch;
    window.fetch = async (url, options) => {
        const reply = await real(url, options);
        if (options.method !== 'POST') return reply;
        window.fetch = real;
        throw new TypeError();
    };"""


def test_an_admin_takes_a_customer_on_and_the_log_says_so(page, shop):
    admin = key_of(shop, tenant(shop).name, "admin")
    page.open(admin, "playground")
    page.click("Operator")
    page.click("New account")
    page.fill("Name", " acme ")
    page.fill("Spending a month", "10,50")
    page.fill("Sessions", "0")
    page.click("Create account")
    page.see("Leave it empty for no ceiling")
    page.fill("Sessions", "1,000")
    page.choose("Billing", "true")
    page.click("Create account")
    page.see("The first key of acme")
    customer = Client(shop.url, page.text(".secret"))
    page.click("Done")
    page.see("The prepaid credit is used up")
    plan = customer.get("settings").json()["plan"]
    assert (plan["max_monthly_spend_micros"], plan["max_sessions"], plan["prepaid"]) == (10_500_000, 1000, True)

    page.click("Credit")
    page.fill("Amount", "25")
    page.fill("Note", MARKUP)
    page.script(LOSE_A_REPLY)
    page.click("Add 25.00")
    page.see("The server cannot be reached")
    page.driver.refresh()
    page.click("Credit")
    ActionChains(page.driver).double_click(page.control("Add 25.00")).perform()
    page.wait(lambda: not page.text("dialog"), "the dialog to close")
    page.see(MARKUP, "[aria-label='Log of changes']")
    assert customer.get("billing").json()["balance_micros"] == 25_000_000 and not page.script("return window.ran")

    page.fill("Sessions", "")
    page.click("Usage and statement")
    assert page.column("Credits", "Note") == [MARKUP]
    page.driver.back()
    shop.command("account", "set", "acme", "max_batch_size=3")
    page.click("Save plan")
    page.see("max_sessions 1,000 → none")
    assert [admin.get("accounts/acme").json()[name] for name in ("max_sessions", "max_batch_size")] == [None, 3]

    with customer.post("execute/stream", {"code": "import time; time.sleep(60)", "timeout": 60}, stream=True):
        page.click("Accounts")
        page.click("Load")
        page.wait(lambda: [(row["Account"], row["Running"]) for row in page.table("Load by account")][:1] == [
            ("acme", "1")], "the customer's program")
    page.wait(lambda: customer.get("usage").json()["rows"], "its record")
    page.click("All usage")
    assert "acme" in page.column("Usage by account", "Account") and page.has_control("acme")

    page.click("Accounts")
    page.fill("Search accounts", customer.key)
    page.wait(lambda: page.column("List of accounts", "Name") == ["acme"], "the key's account")
    assert page.driver.current_url.endswith("search=" + customer.key[:13])
    page.click("acme")
    page.click(f"Revoke {customer.key[:13]}")
    page.click("Revoke key")
    page.see("Key revoked")
    page.click("Disable")
    page.click("Disable account")
    page.see("disabled false → true")
    page.open(admin, f"operator/changes?account=acme&actor={admin.key[:13]}")
    assert page.column("Log of changes", "What") == [
        "Plan or status changed", "Key revoked", "Plan or status changed", "Credited", "Key created", "Account created"]

    shop.command("account", "add", "..")
    page.click("Accounts")
    page.click("..")
    page.click("Disable")
    page.click("Disable account")
    page.see("disabled false → true")

    page.click("Settings")
    page.click(f"Revoke {admin.key[:13]}")
    page.click("Revoke key")
    page.see("no admin key would work afterwards")
    assert admin.get("accounts").ok
    page.click("Lock every admin out")
    page.click("Revoke key")
    page.wait(lambda: not admin.get("accounts").ok, "the key to be revoked")


def test_other_keys_get_no_operator_page_and_no_hold_on_an_admin_key(page, shop):
    name = tenant(shop).name
    above = key_of(shop, name, "admin")
    page.open(key_of(shop, name, "operator"), "operator")
    page.see("This page needs an admin key")
    assert "Operator" not in page.text("nav")
    page.click("Settings")
    assert {row["Scope"]: row["Action"] for row in page.table("Keys")} == {
        "admin": "", "operator": "Revoke", "full": "Revoke"}
    page.click("New key")
    assert page.control("Scope").text.split() == ["run", "full", "operator"]
    shop.command("key", "revoke", above.key)


def test_each_reached_limit_is_explained_and_nothing_is_called_ready(page, shop):
    owner = tenant(shop, max_monthly_executions=2)
    put(owner, doubling(2))
    patch(owner, allow_new_episodes=False)
    page.open(owner, "episodes")
    page.see("do not allow new episodes")
    assert "Ready" not in page.text()
    patch(owner, allow_new_episodes=True)
    page.click("See Settings")
    page.click("Episodes")
    page.see("Ready")
    page.click("Playground")
    run(page, "print(1)", "Completed")
    page.click("Episodes")
    page.see("This could need more than is left of the monthly quota of executions")
    assert "Ready" not in page.text() and not page.text(LIMITS)
    owner.execute("print(1)")
    page.see("The monthly quota of executions is reached: 2 of 2 used or reserved. It resets with the month", LIMITS)
    page.see("The operator of this service can raise it", LIMITS)

    shop.command("account", "set", owner.name, "max_monthly_executions=0", "prepaid=true")
    owner.request("PATCH", "settings", json={"monthly_spend_limit_micros": 100})
    for place in ("Playground", "Datasets", "Episodes"):
        page.click(place)
        page.see("The prepaid credit is used up: 0.00 left", LIMITS)
        page.see("of 0.0001 spent or reserved", LIMITS)
        assert "Ready" not in page.text() and "quota" not in page.text()
    page.click("raise it in Settings")
    page.fill("Monthly spending limit", "")
    page.click("Save changes")
    page.wait(lambda: "spending limit" not in page.text(LIMITS), "the notice to go")

    page.open(key_of(shop, owner.name, "run"), "playground")
    page.see("The prepaid credit is used up. Credit does not renew by itself.", LIMITS)


def test_at_the_rate_the_console_opens_and_revokes_the_busy_key(page, shop):
    owner = tenant(shop, max_requests_per_minute=1)
    busy = key_of(shop, owner.name, "run")

    def is_explained():
        busy.post("execute", {"code": ""})
        return "The request rate is reached: 1 of 1 a minute used" in page.text(LIMITS)

    page.open(owner, "usage")
    page.wait(is_explained, "the rate to be explained")
    page.click("Runs")
    page.see("0 judged to fail")
    page.open(owner, "datasets/starter")
    page.control("Copy prompt")
    page.wait(is_explained, "the rate to be explained")
    page.click("See the plan and keys")
    page.click(f"Revoke {busy.key[:13]}")
    page.click("Revoke key")
    page.see("Revoked", "[aria-label=Keys]")
    assert busy.get("account").status_code == 401 and not page.text("[role=alert]")
