"""Challenges and episodes."""

from support.console import money
from support.episode_tools import NAP, attempt, doubling, naps, patch, put, started, tenant


def test_a_challenge_is_created_priced_and_played(page, shop):
    client = tenant(shop)
    page.open(client, "episodes")
    page.see("No challenges yet")
    page.click("New challenge")
    page.click("Create challenge")
    page.see("Double a number", "h1")
    assert page.column("Tasks", "Expected") == ["4", "-14", "hidden"]
    assert float(page.facts()["Price, at most"]) == client.get("challenges/double").json()["max_price_micros"] / 1e6

    patch(client, allow_new_episodes=False)
    page.write("Code", "print(2 * abs(int(input())))")
    page.click("Start episode")
    page.see("do not allow new episodes", "[role=alert]")
    patch(client, allow_new_episodes=True)
    page.click("Start episode")
    page.see("Every sandbox is gone")
    assert page.column("Tasks", "Verdict") == ["Accepted", "Wrong answer", "Accepted"]
    assert (page.facts()["Execution"], page.facts()["Result"]) == ("Completed", "Not passed66.7%")
    page.click("Details of row 2")
    page.see("14", ".details")

    page.click("Open the challenge")
    page.click("Delete")
    page.click("Delete challenge")
    page.see("No challenges yet")
    episode, = client.get("episodes").json()["episodes"]
    assert page.column("Episodes", "Charge") == [money(episode["charge_micros"])]


def test_an_episode_is_followed_and_cancelled(page, shop):
    client = tenant(shop, max_concurrency=1)
    put(client, naps(0, 200, 200), task_seconds=250)
    page.open(client, "episodes/" + started(attempt(client, NAP)))
    page.see("1 of 3 tasks ended")
    assert (page.facts()["Execution"], page.facts()["Cleanup"]) == ("Running", "Pending")
    page.click("Cancel")
    page.see("Every sandbox is gone")
    assert [page.facts()[name] for name in ("Execution", "Cleanup", "Result")] == ["Cancelled", "Done", "no score"]
    assert page.column("Tasks", "Execution") == ["Completed", "Cancelled", "Cancelled"]
    assert page.column("Tasks", "Memory")[2] == "unavailable"


def test_a_missing_runtime_is_explained_and_a_model_only_challenge_needs_none(page, start_server):
    server = start_server(table="[absent]\nlike = python\nfind = /nowhere\n")
    put(server, doubling(1), runtime="absent")
    put(server, doubling(2), "quiz", runtime="none")
    page.open(server, "episodes")
    page.see("absent is not installed", ".challenges")
    page.click("Open c")
    page.see("The price is unavailable")
    assert page.script("return document.querySelector('.answer .primary').disabled")
    page.driver.back()
    page.click("Open quiz")
    page.fill("Task 0", "0")
    page.fill("Task 1", "2")
    page.click("Start episode")
    page.see("2 accepted")

    server.execute("pass")
    page.click("Usage")
    page.see("The operator has set no prices")
    page.see("By outcome")
    assert page.facts()["Charges"] == page.column("Executions", "Charge")[0] == "unavailable"
