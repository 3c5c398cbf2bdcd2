"""The Usage and Settings pages."""

import csv
import io

from support.console import ENDLESS, money, run
from support.episode_tools import tenant
from support.harness import wait_until
from support.host import kill


def test_usage_sets_sandbox_errors_apart_and_agrees_with_the_bill(page, shop):
    client = tenant(shop)
    shop.command("account", "credit", client.name, "5000000")
    page.open(client, "usage")
    page.see("Nothing ran in this period")
    page.click("Playground")
    page.fill("Time limit (s)", "250")
    shop.wait_until_idle()
    run(page, ENDLESS, "Running")
    page.see("early", ".terminal")
    kill(shop.pids("keeper"))
    page.see("The sandbox failed, not your program")
    assert page.facts()["Time"] == "unavailable"
    for _ in range(14):
        client.execute("true", language="bash")
    client.execute("1 / 0")
    client.execute("while True: pass", timeout=0.05)

    page.click("Usage")
    page.choose("Period", "last_7_days")
    page.see("Where the service failed")
    page.see("Balance")
    billing = client.get("billing").json()
    python = page.table("Usage by language")[1]
    assert [python[name] for name in ("Completed", "Program errors", "Timeouts", "Sandbox errors")] == list("0111")
    assert python["Charge"] == money(billing["statement"]["rows"][1]["charge_micros"])
    assert (page.facts()["Executions"], page.facts()["Sandbox errors"]) == ("17", "1")
    assert float(page.facts()["Balance now"]) == billing["balance_micros"] / 1e6
    # The colours of the legend prove little, so this is the chart without one.
    page.wait(lambda: page.script("""
        const canvas = document.querySelector('[aria-label="Executions by language"]');
        const pixels = new Uint32Array(canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height)
            .data.buffer);
        return [0xff8aa82b, 0xff4f58e5, 0xff34b2f2, 0xffc4358b].every((colour) => pixels.includes(colour));"""),
              "a bar for each outcome")

    assert page.column("Executions", "Status")[:3] == ["Timeout", "Error", "Completed"]
    page.click("Older")
    page.see("Sandbox error", "[aria-label=Executions]")
    assert [time == "unavailable" for time in page.column("Executions", "Time")] == [False, True]
    assert page.column("Executions", "Cleanup")[0] == "Done"

    page.click("Download CSV")
    page.choose("One row for each", "language")
    page.click("Download")
    rows = csv.DictReader(io.StringIO(page.downloaded("usage-by-language-*.csv").decode()))
    assert [(row["language"], row["executions"]) for row in rows] == [("bash", "14"), ("python", "3")]


def test_the_period_is_in_the_address_and_governs_the_whole_page(page, shop):
    client = tenant(shop)
    shop.command("account", "credit", client.name, "5000000", "--note", "welcome")
    client.execute("true", language="bash")
    created = client.records()[0]["created_at"]
    page.devtools("Emulation.setTimezoneOverride", timezoneId="Pacific/Kiritimati")
    try:
        page.open(client, "usage?period=last_7_days")
        page.see("welcome")
        assert page.column("Executions", "Started") == [f"{created[:10]} {created[11:19]} UTC"]
        page.open(client, f"usage?from={created[:10]}&to={created[:10]}")
        assert len(page.table("Executions")) == 1 and page.control("From").get_property("value") == created[:10]
        page.choose("Period", "last_month")
        page.driver.refresh()
        for sign in ("Nothing ran in this period", "No records in this period", "Balance now"):
            page.see(sign)
        assert page.facts()["Charged in this period"] == "0.00" and "welcome" not in page.text()
        page.driver.back()
        assert len(page.table("Executions")) == 1
    finally:
        page.devtools("Emulation.setTimezoneOverride", timezoneId="")
    page.open(client, "usage?from=2026-02-02&to=2026-02-01")
    page.see("from is after to", "[role=alert]")


def test_settings_are_saved_and_those_left_alone_follow_the_plan(page, shop):
    client = tenant(shop, max_timeout_seconds=60)

    def save():
        page.click("Save changes")
        page.see("Saved")
        return list(client.get("settings").json().values())[:3]

    page.open(client, "settings")
    page.click("Allow new episodes")
    page.fill("Monthly spending limit", "1,050")
    page.click("Save changes")
    page.see("could be read in two ways", "[role=alert]")
    page.fill("Monthly spending limit", "10,50")
    page.click("Usage")
    assert client.get("settings").json()["monthly_spend_limit_micros"] is None
    page.click("Settings")
    assert save() == [False, 60, 10_500_000]
    shop.command("account", "set", client.name, "max_timeout_seconds=90")
    page.driver.refresh()
    assert page.control("Maximum task duration").get_property("value") == "90"
    page.fill("Maximum task duration", "2.5")
    page.fill("Monthly spending limit", "")
    assert save() == [False, 2.5, None]
    page.fill("Allowed origins", "https://a.example http://localhost:3000")
    page.click("Save origins")
    saved = wait_until(lambda: client.get("settings").json()["allowed_origins"], "the origins to be saved")
    assert saved == ["https://a.example", "http://localhost:3000"]
