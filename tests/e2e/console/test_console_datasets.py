"""The Datasets page."""

import pytest

from support.dataset_tools import fenced
from support.needs import data_file


def test_a_completion_is_extracted_and_judged_test_by_test(page, shop):
    page.driver.get(shop.url + "/SandboxFusion/playground/datasets")
    page.fill("Find a problem", "INIT")
    page.see("1 problem", ".index footer")
    page.choose("Problem", "initials")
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
    page.open(shop, "datasets/mbpp")
    page.see("proctor dataset add mbpp", "[role=alert]")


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
