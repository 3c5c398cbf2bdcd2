"""Finding a dataset's problems, judging answers, and audits."""

import pytest

from support.dataset_tools import fenced
from support.import_tools import lines
from support.needs import data_file
from support.stored_problems import owner, put

DOUBLE = "print(2 * int(input()))"
SOUND = {"prompt": "Double.", "cases": [{"stdin": "2", "expected": "4"}, {"stdin": "5", "expected": "10"}],
         "solutions": [{"code": DOUBLE}]}


def listed(page):
    return page.script("return [...document.querySelectorAll('.index nav strong')].map((each) => each.textContent)")


def test_a_completion_is_extracted_and_judged_test_by_test(page, shop):
    page.driver.get(shop.url + "/SandboxFusion/playground/datasets")
    page.click("starter")
    page.fill("Find a problem", "INITIALS(")
    page.see("1 problem", ".index footer")
    page.click("Problem initials")
    page.see("initials(name)", ".prompt")
    code = "def initials(name):\n    return ''.join(word[0].upper() + '.' for word in name.split())"
    page.write("Completion", "Certainly.\n" + fenced(code, "python"))
    page.click("Judge")
    right, wrong = "Accepted", "Wrong answer"
    assert page.column("Tests", "Verdict") == [right, wrong, right, right, right, wrong]
    assert page.text(".excerpt pre").strip() == code
    assert "L.T.T." in page.text(".details") and '"L.T."' in page.text(".details")
    page.click("Details of row 6")
    page.see("hidden", ".details")
    assert "A." not in page.text(".details")

    page.driver.refresh()
    page.see("initials(name)", ".prompt")
    page.write("Completion", " ")
    page.click("Judge")
    page.see("No code was found")
    assert "holds no code" not in page.text()
    page.open(shop, "datasets/starter?id=none")
    page.see("has no problem 'none'", "[role=alert]")
    assert not page.has_control("Judge")
    page.open(shop, "datasets/mbpp")
    page.see("there is no dataset 'mbpp'", "[role=alert]")


def test_all_of_mbpp_is_searched_and_each_of_its_tests_has_a_verdict(page, shop):
    client = owner(shop)
    client.request("POST", "datasets/mbpp/import", data=data_file("mbpp.jsonl").read_bytes())
    page.open(client, "datasets")
    assert page.column("Datasets", "Problems") == ["22", "974"]
    page.click("mbpp")
    page.click("Next")
    page.wait(lambda: listed(page)[:1] == ["61"], "the second page")
    page.driver.refresh()
    page.click("Previous")
    page.wait(lambda: listed(page)[:1] == ["11"], "the first page")
    for sought, first in [("974", "974"), ("2", "2"), ("NON-PRIME numbers", "3")]:
        page.fill("Find a problem", sought)
        page.wait(lambda: listed(page)[:1] == [first], f"problem {first}")
    page.click("Problem 3")
    page.driver.refresh()
    page.see("non-prime", ".index mark")
    page.write("Completion", fenced("def is_not_prime(n):\n    return n % 2 == 0 and n > 2", "python"))
    page.click("Judge")
    assert page.column("Tests", "Verdict") == ["Accepted", "Accepted", "Wrong answer"]
    assert page.column("Tests", "Assertion")[2] == "assert is_not_prime(35) == True"

    page.editor("Completion").send_keys(" ")
    page.wait(lambda: "passed" not in page.text(), "the verdict to go")
    page.click("Judge")
    page.see("2 of 3 passed")
    page.driver.back()
    page.fill("Find a problem", "974")
    page.see("Problem 974", ".stack h2")
    assert "passed" not in page.text()
    assert page.control("Start an episode").get_attribute("href").endswith("/console/episodes?dataset=mbpp")


def test_a_prompt_that_is_pasted_whole_is_found(page, shop):
    client, prompt = owner(shop), "a+b & 100% " + "語" * 200
    put(client, "d/other", SOUND)
    put(client, "d/long", {**SOUND, "prompt": prompt})
    page.open(client, "datasets/d")
    page.fill("Find a problem", prompt)
    page.wait(lambda: listed(page) == ["long"], "the one problem")
    assert page.control("Find a problem").get_property("value") == prompt


def test_an_answer_that_is_edited_while_it_runs_gets_no_verdict(page, shop):
    client = owner(shop)
    put(client, "slow/p", {**SOUND, "timeout": 250})
    page.open(client, "datasets/slow")
    page.write("Completion", "import time\ntime.sleep(200)")
    page.click("Judge")
    page.wait(client.records, "the run to start")
    page.write("Completion", DOUBLE)
    page.wait(lambda: client.records()[0]["reason"] == "cancelled", "the run to be given up")
    assert "Running" not in page.text() and not page.text("[role=alert]")
    page.click("Judge")
    page.see("2 of 2 passed")


def test_a_run_key_gets_no_hidden_test_and_no_control_that_it_cannot_use(page, shop):
    client = owner(shop)
    put(client, "d/p", {**SOUND, "cases": [{"stdin": "4242", "expected": "8484", "hidden": True}]})
    page.open(client.runner, "datasets")
    page.control("d")
    assert not any(map(page.has_control, ["Upload", "New dataset"]))
    page.click("d")
    page.write("Completion", "print(input())")
    page.click("Judge")
    page.see("The test is hidden")
    assert "4242" not in page.text()
    assert not any(map(page.has_control, ["Upload", "New problem", "Delete", "Edit", "Start an episode"]))
    page.click("Audit")
    page.click("Start audit")
    page.see("No fault was found")
    page.open(client.runner, "datasets/d/problem?id=p")
    page.see("needs a full key")


def test_an_audit_stops_goes_on_and_links_to_each_faulty_problem(page, shop):
    client = owner(shop, max_concurrency=4)
    slow = {**SOUND, "timeout": 250, "solutions": [{"code": "import time\ntime.sleep(200)"}]}
    rows = {"sound": SOUND, "weak/1": {**SOUND, "cases": SOUND["cases"][:1]}, "slow": slow,
            "torn": {"prompt": "", "cases": [*SOUND["cases"], {"stdin": "2", "expected": "5"}]}}
    client.request("POST", "datasets/d/import", data=lines({"id": name, **row} for name, row in rows.items()))
    page.open(client, "datasets/d/audit")
    page.see("This is charged: 4 executions")
    page.click("Start audit")
    page.see("3 of 4", ".audit")
    page.click("Datasets")
    page.control("d")
    page.driver.back()
    page.click("Stop")
    page.wait(lambda: "cancelled" in [record["reason"] for record in client.records()], "the audit to be given up")
    put(client, "d/slow", SOUND)
    page.driver.refresh()
    page.click("Go on")
    page.see("Finished", ".audit")
    assert (page.facts()["Audited"], page.facts()["With faults"], len(client.records())) == ("4", "2", 5)
    assert page.table("Two cases contradict each other") == [
        {"Problem": "torn", "Finding": "case 1 and case 3 have the same input, and different outputs"}]
    page.see("1 problem had no solution")
    page.click("weak/1")
    page.see("Problem weak/1", "h1")
    page.click("Audit")
    page.click("Start audit")
    page.see("The tests pass an answer that solves nothing")
    assert page.column("Solutions", "Verdict") == ["Accepted"]

    put(client, "d/weak/1", slow)
    page.click("Audit afresh")
    page.wait(lambda: len(client.records()) == 7, "the audit to start")
    page.click("Sign out")
    page.wait(lambda: client.records()[0]["reason"] == "cancelled", "it to end with its owner's signing out")


@pytest.mark.parametrize("name, menu, choice", [("code_contests", "Language", "bash"), ("cruxeval", "Mode", "input")])
def test_a_dataset_that_needs_an_option_offers_it(page, shop, name, menu, choice):
    shop.command("dataset", "add", name, "--from", data_file(f"samples/{name}.jsonl"))
    page.open(shop, f"datasets/{name}")
    first = page.wait(lambda: page.text(".prompt"), "a prompt")
    page.choose(menu, choice)
    page.wait(lambda: page.text(".prompt") not in ("", first), "another prompt")
    page.write("Completion", "I do not know.")
    page.click("Judge")
    assert page.column("Tests", "Verdict")[0] != "Accepted"


def test_a_crash_is_named_in_words(page, shop):
    page.open(shop, "datasets/starter?id=sum-of-line")
    page.write("Completion", fenced("import os\nos.kill(os.getpid(), 11)", "python"))
    page.click("Judge")
    page.see("segmentation fault", ".details")
