"""The page of one run, and the setting that keeps runs."""

from selenium.webdriver import ActionChains

from support.episode_tools import DOUBLE, tenant
from support.kept_runs import fenced, judged, record
from support.stored_problems import put

MARKUP = "<img src=x onerror=alert(1)>"
FIRST = "def twice(n):\n    return 2 * n"
SECOND = "n = int(input())\nprint('twice', n, 'is')\nprint('=', twice(n) + (n > 9))"
INDENTED = "\n".join("   " + line for line in f"```python\n{SECOND}\n```".split("\n"))
REPLY = (f"<think>Perhaps:\n```python\nn = int(input())\nprint(n)\n```\n</think>\n{MARKUP} First a helper:\n\n"
         f"```python\n{FIRST}\n```\n\n1. Then use it:\n\n{INDENTED}\n")


def marked(page, label, kind):
    return page.script("return [...document.querySelectorAll(arguments[0])].map((mark) => mark.textContent)",
                       f"pre[aria-label='{label}'] mark.{kind}")


def test_a_rollout_is_explained_replayed_and_deleted(page, shop):
    client = tenant(shop)
    put(client, "maths/twice", {"cases": [
        {"stdin": str(n), "expected": f"twice {n} is\n= {2 * n}", "hidden": n > 9} for n in (1, 2, 21)]})
    id_ = client.call("reward", {"keep": "failures", "labels": {"step": 12, MARKUP: "=1+1"}, "items": [
        {"dataset": "maths", "problem": "twice", "completion": REPLY}]})["results"][0]["id"]
    page.open(client, f"runs/{id_}")
    assert [(row["Case"], row["Verdict"]) for row in page.table("Cases")] == [
        ("3 hidden", "Wrong answer"), ("1", "Accepted"), ("2", "Accepted")]
    assert page.facts().items() >= {"Verdict": "Wrong answer", "Cases passed": "2 of 3", "Problem": "twice"}.items()
    assert [text.split() for text in marked(page, "Reply", "found")] == [FIRST.split(), SECOND.split()]
    assert (marked(page, "Expected", "wanted"), marked(page, "Actual", "differs")) == (["2"], ["3"])
    assert marked(page, "Actual", "near") == ["= 4"] and not page.script("return document.querySelector('main img')")
    page.see("on line 2")

    page.click(f"{MARKUP} = =1+1")
    page.wait(lambda: page.script("return new URLSearchParams(location.search).get(arguments[0])",
                                  f"label.{MARKUP}") == "=1+1", "the filtered list")
    page.driver.back()
    page.click("twice")
    page.see("Runs", "h1")
    for steps_back in (2, 1):
        page.click("Open the problem")
        page.see("Problem twice", "h1")
        page.script("history.go(-arguments[0])", steps_back)
        page.see("Record", ".run-facts")
    page.click("Open in the playground")
    assert "twice(n) + (n > 9)" in page.editor("Code").text
    assert page.control("Standard input").get_attribute("value") == "21"
    page.driver.back()

    ActionChains(page.driver).double_click(page.control("Replay")).perform()
    page.wait(lambda: page.facts().get("Replay of") == id_, "the replay's page")
    again, = [each["id"] for each in client.records() if each["replay_of"]]
    page.click("Delete output")
    page.click("Delete")
    page.see("They were deleted.")
    assert not record(client, again)["kept"] and record(client, id_)["kept"]


def test_a_functions_failing_case_runs_in_the_playground(page, shop):
    client = tenant(shop)
    code = "class Solution:\n    def join(self, words: List[str], glue):\n        return str(glue).join(words)"
    truth = {"fn_name": "join", "inputs": [[["a", '"é\\'], None]], "outputs": ["a"]}
    labels = {name: "a-value-of-ordinary-length" for name in ("experiment", "source", "split", "step")}
    client.call("reward", {"keep": "all", "labels": labels, "items": [{"code": code, "ground_truth": truth}]})
    page.open(client, "runs")
    page.table("Runs")
    assert page.script("const list = document.querySelector('[aria-label=Runs]:has(> table)');"
                       "return list.scrollWidth <= list.clientWidth")
    page.open(client, f"runs/{client.records()[0]['id']}")
    page.click("Try this case")
    page.click("Run")
    page.see('aNone"é\\', ".terminal")


def test_other_kinds_of_run_and_the_setting(page, shop):
    client = tenant(shop)
    page.open(client, f"runs/{judged(client)['id']}")
    page.see("Nothing is kept unless you ask")
    page.click("Open Settings")
    page.choose("Keep code and output of", "all")
    page.see("Saved.")

    crash = "import os; print(input(), flush=True); os.kill(os.getpid(), 11)"
    page.open(client, f"runs/{client.execute(crash, stdin=MARKUP)['id']}")
    page.see("segmentation fault")
    assert page.text("pre[aria-label=Stdout]").strip() == MARKUP
    page.open(client, f"runs/{judged(client, 'int main() { oops }', language='c')['id']}")
    page.see("oops", "pre[aria-label='Compile output']")

    long = "Hm. " * 9000 + "".join(f"\nThought {n}." for n in range(2000)) + fenced(DOUBLE)
    client.call("reward", {"cases": [{"stdin": "2", "expected": "4\n5"}],
                           "items": [{"completion": text} for text in (fenced(DOUBLE), long)]})
    page.open(client, f"runs/{client.records()[0]['id']}")
    page.see("has the same code as")
    assert client.records()[0]["same_as"] and marked(page, "Actual", "differs") == [""]
    page.open(client, f"runs/{judged(client, None, completion=long)['id']}")
    page.wait(lambda: page.script(
        "return document.querySelector('.long')?.shadowRoot?.querySelector('mark')?.innerText")
              == DOUBLE, "the long reply to open at its code")
    page.devtools("Emulation.setDeviceMetricsOverride", width=380, height=800, deviceScaleFactor=1, mobile=True)
    assert page.script("return document.documentElement.scrollWidth") <= 380
    page.devtools("Emulation.clearDeviceMetricsOverride")

    page.open(client, "settings")
    page.click("Delete kept runs")
    page.click("Delete all")
    page.see("0 KiB of 1,024 MiB in use")
    assert not any(each["kept"] for each in client.records())
