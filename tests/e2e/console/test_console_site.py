"""The console as an operator serves it: behind nginx.conf.sample, over HTTPS, where every request needs a key."""

import json

import pytest

from support.console import ENDLESS, run
from support.episode_tools import DOUBLE, PRICES
from support.harness import Client, wait_until
from support.sample_site import behind_sample

AWKWARD_ID = "a//b/../50% ?#é"


@pytest.fixture
def site(page):
    with behind_sample(**PRICES) as running:
        page.devtools("Security.setIgnoreCertificateErrors", ignore=True)
        yield running
        page.script("sessionStorage.clear()")
        page.driver.get(running[1])


def sign_in(page, key):
    page.fill("API key", key)
    page.click("Sign in")


def test_a_customer_is_taken_on_and_finds_why_a_run_failed(page, site, tmp_path):
    server, url, tls = site
    server.command("account", "add", "staff")
    page.driver.get(url + "/console/operator")
    sign_in(page, server.command("key", "add", "staff", "--scope", "admin"))
    page.click("New account")
    page.fill("Name", "acme")
    page.click("Create account")
    page.see("The first key of acme")
    customer = Client(url, page.text(".secret"))
    page.click("Done")
    page.click("Sign out")
    sign_in(page, customer.key)
    page.see("acme", ".identity")

    # Output arrives while the program runs, and a Stop reaches it through TLS and nginx.
    page.click("Playground")
    page.fill("Time limit (s)", "250")
    run(page, ENDLESS, "Running")
    page.see("early", ".terminal")
    page.click("Stop")
    wait_until(lambda: customer.get("executions?reason=cancelled", **tls).json()["executions"], "the program to end")

    # The upload is past the body that nginx buffers in memory, and the id is one that nginx would tidy in a path.
    cases = [{"stdin": "21" + " " * 200_000, "expected": "42"}]
    (tmp_path / "maths.jsonl").write_text(json.dumps({"id": AWKWARD_ID, "prompt": "Double it.", "cases": cases}))
    page.driver.get(url + "/console/upload")
    page.attach("Files of problems", tmp_path / "maths.jsonl")
    page.click("Import")
    page.click("Open the dataset")
    page.click(f"Problem {AWKWARD_ID}")
    page.driver.refresh()
    page.see("Double it.", ".prompt")

    items = [{"code": DOUBLE}, {"code": "print(41)"}]
    assert customer.post("/reward?label.step=7&keep=failures",
                         {"dataset": "maths", "problem": AWKWARD_ID, "items": items}, **tls).ok
    page.driver.get(url + "/console/runs?label.step=7&verdict=wrong_answer")
    row, = page.table("Runs")
    page.click("Download CSV")
    assert AWKWARD_ID in page.downloaded("runs.csv").decode()
    page.click(row["Started"])
    page.see("41", "pre[aria-label=Actual]")
    page.driver.refresh()
    page.click("Replay")
    page.wait(lambda: page.facts().get("Replay of"), "the replay's page")

    # While the service is down, nginx answers for it.
    server.stop()
    page.click("Usage")
    page.see("restarting, overloaded or not running", "[role=alert]")
    server.start()
    page.driver.refresh()
    page.wait(lambda: page.facts().get("Executions") == "4", "the month's usage")
