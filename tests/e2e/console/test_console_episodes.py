"""Challenges and episodes."""

import json

from support.console import MARKUP, money
from support.episode_tools import DOUBLE, NAP, attempt, doubling, naps, patch, put, started, tenant


def excerpts(page):
    return page.script("""return Object.fromEntries([...document.querySelectorAll('.details .excerpt')]
        .map((each) => [each.firstChild.textContent, each.lastChild.textContent]))""")


def test_a_challenge_is_created_priced_and_played(page, shop):
    client = tenant(shop)
    page.open(client, "episodes")
    page.see("No challenges yet")
    page.click("New challenge")
    page.click("Create challenge")
    page.see("Double a number", "h1")
    assert page.column("Tasks", "Expected") == ["4", "-14", "hidden"]
    assert float(page.facts()["Price, at most"]) == client.get("challenges/double").json()["max_price_micros"] / 1e6

    page.write("Code", " \n")
    page.click("Start episode")
    page.see("There is no code to run", "[role=alert]")
    patch(client, allow_new_episodes=False)
    page.write("Code", "import os\nn = int(input())\nprint(2 * abs(n), flush=True)\nif n < 0: os.kill(os.getpid(), 11)")
    page.click("Start episode")
    page.see("do not allow new episodes", "[role=alert]")
    patch(client, allow_new_episodes=True)
    page.click("Start episode")
    page.see("Every sandbox is gone")
    assert page.column("Tasks", "Verdict") == ["Accepted", "Runtime error", "Accepted"]
    assert (page.facts()["Execution"], page.facts()["Result"]) == ("Completed", "Not passed66.7%")
    page.click("Details of row 2")
    page.see("segmentation fault", ".details")
    assert excerpts(page) == {"Input": "-7", "Expected": "-14", "Output": "14\n"}
    page.click("Details of row 3")
    page.see("The case is hidden", ".details")
    assert excerpts(page) == {}

    page.click("Open the challenge")
    page.click("Delete")
    page.click("Delete challenge")
    page.see("No challenges yet")
    episode, = client.get("episodes").json()["episodes"]
    assert page.column("Episodes", "Charge") == [money(episode["charge_micros"])]


def test_editing_a_challenge_loses_nothing_and_overwrites_nobody(page, shop):
    client = tenant(shop)
    text = ('{"task_seconds":2.0,"function":"f","name":"mine","note":{"2":1e3,"1":null},"tasks":[{"stdin":"a\\r\\n",'
            '"expected":"b\\r\\n","id":9007199254740993},{"args":[1.0,1,{"2":0,"1":0},18446744073709551617],'
            '"expected":NaN}]}')

    def stored():
        return client.get("challenges/double/definition").json()["definition"]

    def save():
        page.click("Save challenge")
        page.control("Start episode")

    assert client.request("PUT", "challenges/double", data=text).ok
    page.open(client, "episodes")
    page.click("New challenge")
    page.click("Create challenge")
    page.see("There is a challenge named double already", "[role=alert]")
    page.click("Episodes")
    page.click("Open double")
    page.click("Edit")
    page.click("Edit as JSON")
    page.click("Edit in a form")
    save()
    assert stored() == text
    page.see("note was ignored")
    assert [page.table("Tasks")[1][name] for name in ("Given", "Expected")] == [
        '[1.0,1,{"2":0,"1":0},18446744073709551617]', "NaN"]

    page.click("Edit")
    page.fill("Time limit (s)", "2,5")
    page.click("Details of row 1")
    page.fill("Expected output", "c\n")
    put(client, doubling(1), "double", title="From another tab")
    page.click("Save challenge")
    page.see("changed elsewhere")
    assert "another tab" in stored()
    assert client.request("DELETE", "challenges/double").ok
    page.driver.refresh()
    page.see("deleted elsewhere")
    page.click("Keep my version")
    save()
    assert stored() == text.replace("2.0", "2.5").replace('"b', '"c')

    page.click("Edit")
    page.click("Add stdin task")
    page.fill("Expected output", MARKUP)
    page.click("Move up")
    save()
    assert page.column("Tasks", "Expected")[1] == MARKUP and page.column("Tasks", "Task")[0] == str(2**53 + 1)


def test_an_episode_is_followed_and_cancelled(page, shop):
    client = tenant(shop, max_concurrency=1)
    put(client, naps(0, 200, 200), task_seconds=250)
    page.open(client, "episodes/" + started(attempt(client, NAP)))
    page.see("1 of 3 tasks ended")
    assert (page.facts()["Execution"], page.facts()["Cleanup"]) == ("Running", "Pending")
    page.click("Cancel")
    page.click("Stop episode")
    page.see("Every sandbox is gone")
    assert [page.facts()[name] for name in ("Execution", "Cleanup", "Result")] == ["Cancelled", "Done", "no score"]
    assert page.column("Tasks", "Execution") == ["Completed", "Cancelled", "Cancelled"]
    assert page.column("Tasks", "Verdict") == ["Accepted", "none", "none"]
    assert page.column("Tasks", "Memory")[2] == "unavailable"

    page.click("Usage")
    page.choose("Period", "last_7_days")
    page.see("Charged in this period")
    usage, = page.table("Usage by language")
    assert [usage[name] for name in ("Completed", "Program errors", "Cancelled")] == ["1", "0", "1"]
    assert page.column("Executions", "Status") == ["Cancelled", "Completed"]


def test_typed_answers_survive_and_keep_every_digit(page, shop):
    client = tenant(shop)
    put(client, [{"id": 2**53 + 1, "args": [1.0], "expected": 2**53 + 1},
                 {"id": "next", "args": [], "expected": 2**53}], runtime="none", function="f")
    endless = '{"runtime": "none", "function": "f", "tasks": [{"args": [NaN], "expected": [-Infinity]}]}'
    assert client.request("PUT", "challenges/endless", data=endless).ok
    page.open(client, "challenges/c")
    page.click("Start episode")
    page.see("There is no answer yet", "[role=alert]")
    assert page.text("pre") == "[1.0]"
    for label in (f"Task {2**53 + 1}", "Task next"):
        page.fill(label, str(2**53 + 1))
    page.click("Episodes")
    page.driver.refresh()
    page.click("Open c")
    page.script("arguments[0].click(); arguments[0].click()", page.control("Start episode"))
    page.see("1 accepted")
    assert page.column("Tasks", "Task")[0] == str(2**53 + 1) and len(client.get("episodes").json()["episodes"]) == 1
    page.click("Details of row 2")
    page.see("Expected", ".details")
    assert excerpts(page) == {"Arguments": "[]", "Expected": str(2**53), "Answer": str(2**53 + 1)}

    patch(client, keep="all")
    page.open(client, "challenges/endless")
    page.fill("Task 0", "[-Infinity]")
    assert page.text("pre") == "[NaN]"
    page.click("Start episode")
    page.see("1 accepted")
    page.click("Details of row 1")
    page.see("Record", ".details")
    page.click(page.facts()["Record"])
    page.see("cannot be replayed: nothing ran")


def test_a_datasets_episode_is_priced_started_and_paged(page, shop, tmp_path):
    client = tenant(shop)
    assert client.request("PUT", "datasets/own/problems/7", json={"prompt": "", "cases": doubling(3)}).ok
    page.open(client, "episodes")
    page.click("Judge a dataset")
    page.write("Completions", '{"task_id": 7, "completion": "print(0)"}\n{"task_id": 7}')
    page.see("Line 2: it has no completion", "[role=alert]")
    page.write("Completions", '[{"id": "7", "completion": "print(0)"}]')
    page.see("7", "[role=alert]")
    page.choose("Dataset", "own")
    page.see("1 completion for 1 problem. It costs at most")

    texts = [DOUBLE, *[""] * 2000, f"print(0) # {MARKUP}"]
    lines = [json.dumps({"task_id": 7, "completion": text}) for text in texts]
    (tmp_path / "samples.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
    page.control("Files of completions").send_keys(str(tmp_path / "samples.jsonl"))
    page.fill("Time limit (s)", "7,5")
    page.see("2,002 completions for 1 problem, of which 2,000 will be decided without running")
    patch(client, monthly_spend_limit_micros=1)
    page.driver.refresh()
    page.see("spending limit", ".answer .notice")
    patch(client, monthly_spend_limit_micros=None)
    shown = page.text(".answer footer")
    page.click("Start episode")
    page.see("Every sandbox is gone")
    episode, = client.get("episodes").json()["episodes"]
    assert money(episode["max_price_micros"]).rstrip("0") in shown
    assert page.column("Tasks", "Verdict") == ["Accepted"] + ["No code"] * 99

    page.click("Only failures")
    page.click("Last")
    page.driver.refresh()
    page.see("Page 21 of 21")
    page.click("Details of row 1")
    page.see("Deciding case", ".details")
    assert excerpts(page) == {"Input": "1", "Expected": "2", "Output": "0\n", "Extracted code": texts[-1]}
    assert (page.facts()["Deciding case"], page.facts()["Exit code"]) == ("2", "0")
    page.click(page.facts()["Record"])
    assert page.driver.current_url.endswith(
        "/console/runs/" + client.get(f"episodes/{episode['id']}?offset=2001").json()["tasks"][0]["execution"])


def test_a_missing_runtime_is_explained_and_a_model_only_challenge_needs_none(page, start_server):
    server = start_server(table="[absent]\nlike = python\nfind = /nowhere\n")
    put(server, doubling(1), runtime="absent")
    put(server, doubling(1000), "quiz", runtime="none")
    page.open(server, "episodes")
    page.see("absent is not installed", ".challenges")
    page.click("Open c")
    page.see("The price is unavailable")
    assert page.script("return document.querySelector('.answer .primary').disabled")
    page.driver.back()
    page.click("Open quiz")
    page.fill("Task 0", "0")
    page.fill("Task 1", "2")
    page.see("2 of 1,000 answered")
    assert len(page.table("Your answers")) == 100
    page.click("Start episode")
    page.see("2 accepted")

    server.execute("pass")
    page.click("Usage")
    page.see("The operator has set no prices")
    page.see("By outcome")
    assert page.facts()["Charges"] == page.column("Executions", "Charge")[0] == "unavailable"
