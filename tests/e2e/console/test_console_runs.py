"""The Runs page: its filters, chart, lists of problems, pages and CSV."""

import csv
import io
import time
from urllib.parse import parse_qs, urlsplit

from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

from support.console import MARKUP
from support.episode_tools import tenant
from support.records import insert, read

FORMULA = "=HYPERLINK(\"x\")"


def address(page):
    return parse_qs(urlsplit(page.driver.current_url).query, keep_blank_values=True)


def see_runs(page, count):
    page.wait(lambda: page.facts().get("Runs") == count and not page.script(
        "return document.querySelector('[aria-busy=true], .loading')"), f"{count} runs")


def click_first_bar(page):
    canvas = page.script("document.querySelector('canvas').scrollIntoView({block: 'center'}); "
                         "return document.querySelector('canvas')")
    ActionChains(page.driver).move_to_element_with_offset(canvas, 90 - canvas.size["width"] // 2, -20).click().perform()


def test_the_first_run_is_explained_and_then_listed(page, shop):
    client = tenant(shop)
    page.open(client, "runs")
    page.see("Nothing has run yet")
    page.see('"labels"', ".excerpt")
    client.call("judge", {"code": "print(1)", "cases": [{"stdin": "", "expected": "2"}], "labels": {"step": 1}})
    page.click("Refresh")
    (row,), (record,) = page.table("Runs"), client.records()
    assert (row["Verdict"], row["Score"], row["Labels"]) == ("Wrong answer", "0.000", "step1")
    page.click(row["Started"])
    page.wait(lambda: page.driver.current_url.endswith("/console/runs/" + record["id"]), "the run's page")


def test_a_training_run_is_charted_and_narrowed_and_each_view_has_its_address(page, shop):
    client, now = tenant(shop), time.time_ns() // 1000
    (account,), = read(shop, "SELECT id FROM accounts WHERE name = ?", [client.name])

    def verdict(step, problem):
        if step == 0 and problem != "mixed":
            return "sandbox_error"
        return "accepted" if problem == FORMULA or problem == "mixed" and step >= 200 else "wrong_answer"

    insert(shop, [{"account": account, "created_us": now - (400 - step) * 60 * 10**6, "dataset": "set",
                   "problem": problem, "verdict": verdict(step, problem),
                   "score": {"accepted": 1, "wrong_answer": 0}.get(verdict(step, problem)),
                   "labels": {"step": str(step), "note": problem}}
                  for step in range(400) for problem in (MARKUP, FORMULA, "mixed")])
    page.open(client, "runs")
    see_runs(page, "1,200")
    assert (page.facts()["Mean score"], page.facts()["Not the answer's fault"]) == ("0.500", "2")
    assert page.table("Problems that always fail") == [
        {"Problem": "set / " + MARKUP, "Mostly": "Wrong answer", "Failed": "399"}]
    assert page.table("Problems that always pass") == [{"Problem": "set / " + FORMULA, "Passed": "399"}]
    assert page.script("return [window.ran, document.querySelector('#injected, main img')]") == [None, None]

    newest = page.table("Runs")
    page.click("Older")
    page.wait(lambda: page.table("Runs") != newest, "the second page")
    second = page.table("Runs")
    page.driver.refresh()
    assert page.table("Runs") == second
    page.click("Newer")
    page.wait(lambda: page.table("Runs") == newest, "the first page")

    # 400 steps make 200 bars. A click on one shows its steps, and a click on one of those marks it.
    page.choose("Chart by", "label.step")
    page.wait(lambda: page.table("Figures")[0].get("step") == "0–1", "the steps")
    assert page.column("Figures", "step")[4:6] == ["8–9", "10–11"]
    click_first_bar(page)
    see_runs(page, "6")
    steps = address(page)["label.step"]
    assert page.column("Figures", "step") == steps
    click_first_bar(page)
    see_runs(page, "3")
    page.choose("Verdict", "accepted")
    see_runs(page, "1")
    assert address(page) == {"group_by": ["label.step"], "label.step": steps[:1], "verdict": ["accepted"]}
    assert page.column("Runs", "Problem") == ["set / " + FORMULA]
    page.click("Download CSV")
    row, = csv.DictReader(io.StringIO(page.downloaded("runs.csv").decode("utf-8-sig")))
    assert (row["problem"], row["label.note"], row["label.step"]) == ("'" + FORMULA, "'" + FORMULA, steps[0])
    page.driver.back()
    see_runs(page, "3")
    assert page.control("Verdict").get_property("value") == ""

    page.click("Remove all")
    page.choose("Filter by", "label.note")
    page.fill("Value", f" {MARKUP} ")
    page.press(Keys.ENTER)
    see_runs(page, "400")
    page.choose("Period", "Last hour")
    page.wait(lambda: 50 < int(page.facts()["Runs"]) < 60, "the last hour")
    page.choose("Verdict", "timeout")
    page.see("No run matches")

    page.open(client, "runs?verdict=wrong")
    page.see("Did you mean wrong_answer?", "[role=alert]")
    page.click("Remove the filter verdict")
    see_runs(page, "1,200")
    click_first_bar(page)
    page.wait(lambda: {"from", "to"} == set(address(page)) and page.facts()["Runs"] != "1,200", "a period")
    page.devtools("Emulation.setDeviceMetricsOverride", width=375, height=700, deviceScaleFactor=1, mobile=False)
    page.wait(lambda: page.script("return document.documentElement.scrollWidth <= innerWidth"), "a page that fits")
