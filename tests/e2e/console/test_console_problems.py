"""Writing, changing and deleting a stored problem."""

import json
from urllib.parse import quote

from selenium.webdriver.common.keys import Keys

from support.import_tools import package, zipped
from support.needs import data_file
from support.stored_problems import judge, owner, put, route

BINARY = b"\xff\x00\xfe"
ODD = ('{"id": 9007199254740993, "prompt": "Odd. \\r\\nVery.\\r\\n", "function": "f", "timeout": 1.500, "note": null,'
       '"tolerance": {"absolute": 1e-9}, "labels": {"ratio": 1.0, "big": 18446744073709551617}, "cases": ['
       '{"args": [9007199254740993, 1.0], "expected": NaN, "mine": 1.0},'
       '{"args": [{"2": 0, "1": 0}], "expected": null},'
       '{"stdin": "a \\r\\nb\\t\\r\\n", "expected": "x\\ry\\n", "weight": 2.50, "hidden": 1},'
       '{"stdin": "%s", "expected": ""}],'
       '"solutions": [{"code": "pass\\r\\n", "files": {"a.py": "1"}}]}' % ("z" * 2 ** 21))


def save(page):
    page.click("Save problem")
    page.see("Saved", ".saving")


def unfold(page, table, row):
    page.tap(page.wait(lambda: page.script(
        "return document.querySelector(arguments[0])", f"[aria-label={table}] [aria-label='Details of row {row}']"),
        "the row"))


def append(page, name, text):
    page.control(name).send_keys(Keys.CONTROL, Keys.END, Keys.NULL, text)


def test_a_problem_is_written_judged_copied_and_deleted(page, shop):
    client, odd_id = owner(shop), "../a//50% b?#.é"
    page.open(client, "datasets")
    page.click("New dataset")
    page.fill("Name", "mine")
    page.click("Write its first problem")
    page.fill("Id", odd_id)
    page.fill("Prompt", "Write twice(n), and print 2.")
    page.fill("Function", "twice")
    page.fill("Time limit (s)", "1,5")
    page.choose("Comparison", "tokens")
    page.fill("Expected output", "2")
    page.click("Add function case")
    page.fill("Arguments", "[9007199254740993]")
    page.fill("Expected result", "'x'")
    page.fill("Weight", "3")
    page.click("Hidden")
    page.click("Create problem")
    page.see("Case 2: Expected result: This is not JSON", ".saving")
    page.fill("Expected result", "18014398509481986")
    page.click("Add assertion case")
    page.write("Assertions", "assert twice(1) == 2")
    page.click("Move up")
    page.click("Add solution")
    page.write("Code", "def twice(n): return 2 * n\nprint(2)")
    page.write("Other fields", '{"timout": 3}')
    page.driver.refresh()
    assert page.column("Cases", "Kind") == ["Stdin", "Assertion", "Function"]
    page.click("Create problem")
    page.see("timout was ignored", ".saving")
    page.driver.refresh()
    page.see(f"Problem {odd_id}", "h1")
    assert page.column("Cases", "Shown") == ["Visible", "Visible", "Hidden"]
    unfold(page, "Cases", 3)
    stored = client.get(route("mine/-"), params={"id": odd_id}).json()
    assert (stored["timeout"], stored["compare"]) == (1.5, "tokens")
    assert stored["cases"][2] == {"args": [2 ** 53 + 1], "expected": 2 ** 54 + 2, "weight": 3, "hidden": True}
    assert judge(client, f"mine/{odd_id}", code=stored["solutions"][0]["code"])["passed"] == 3

    page.click("Copy")
    page.fill("With the id", odd_id)
    page.click("Copy problem")
    page.see("has a problem with this id already", "dialog")
    page.fill("With the id", "a/50% b?#.é")
    page.click("Copy problem")
    page.see("Problem a/50%", "h1")
    page.driver.back()
    page.see(f"Problem {odd_id}", "h1")
    page.click("Delete")
    page.click("Delete problem")
    page.see("1 problem in")
    assert client.call("/list_ids", {"dataset": "mine"}) == ["a/50% b?#.é"]


def test_saving_changes_only_what_was_changed(page, shop):
    client, path = owner(shop), route("d/9007199254740993")
    assert client.request("POST", "datasets/d/import", data=ODD).ok

    def text(which):
        return client.get(path, params={"text": which}).content

    before = client.get(path).text
    page.open(client, "datasets/d")
    page.click("Edit")
    for row in (1, 2, 3, 4):
        unfold(page, "Cases", row)
    page.see("2 MiB, kept as it is")
    assert "Not saved" not in page.text()
    for _ in range(2):
        page.click("Hidden")
    save(page)
    assert client.get(path).text == before

    append(page, "Prompt", "New.\n")
    unfold(page, "Cases", 2)
    page.click("Edit Arguments")
    assert page.control("Arguments").get_property("value") == '[{"2":0,"1":0}]'
    unfold(page, "Cases", 3)
    append(page, "Standard input", "c \n")
    append(page, "Expected output", "z")
    page.fill("Name", "kept")
    save(page)
    expected = (before.replace("Very.\\r\\n", "Very.\\r\\nNew.\\r\\n").replace("b\\t\\r\\n", "b\\t\\r\\nc \\r\\n")
                .replace("x\\ry\\n", "x\\ry\\nz").replace('{"a.py":"1"}', '{"a.py":"1"},"name":"kept"'))
    assert client.get(path).text == expected and text("0.expected") == b"NaN"

    page.fill("Function", "g")
    page.click("Discard changes")
    page.click("Discard")
    page.wait(lambda: page.control("Function").get_property("value") == "f", "the stored problem")

    page.fill("Memory limit (MiB)", "64")
    put(client, "d/9007199254740993", {"from": {"dataset": "d", "problem": "9007199254740993"}, "timeout": 7})
    page.click("Save problem")
    page.click("Keep my changes")
    save(page)
    assert [client.get(path).json()[name] for name in ("timeout", "memory_limit_MB")] == [7, 64]


def test_numbers_are_shown_and_saved_as_written_among_ten_thousand_cases(page, shop):
    def stored_cases():
        return json.dumps(client.get(route("d/p")).json()["cases"])

    client, odd = owner(shop), {"args": [2 ** 53 + 1, 1.0], "expected": [-0.0, 2 ** 64 + 1]}
    cases = [odd, *({"args": [n], "expected": n} for n in range(1, 10_000))]
    put(client, "d/p", {"prompt": "", "function": "f", "labels": {"seed": 2 ** 53 + 1, "ratio": 1.0}, "cases": cases})
    page.open(client, "datasets/d/problem?id=p")
    assert page.column("Cases", "Input")[0] == "[9007199254740993,1.0]"
    assert page.script("const form = document.querySelector('main form');"
                       "return form.offsetWidth > 0.9 * document.querySelector('.page-head').offsetWidth")
    unfold(page, "Cases", 1)
    assert page.control("Expected result").get_property("value") == "[-0.0,18446744073709551617]"
    page.control("Arguments").send_keys(Keys.END, Keys.LEFT, ",2.0")
    page.click("Move down")
    page.click("Next")
    unfold(page, "Cases", 2)
    page.click("Remove case")
    labels = page.editor("Other fields").text
    assert '"seed": 9007199254740993' in labels and '"ratio": 1.0' in labels
    page.write("Other fields", labels.replace('"seed"', '"start"'))
    assert page.script("return JSON.stringify(sessionStorage).length") < 2000
    page.driver.refresh()
    save(page)
    assert stored_cases() == json.dumps([cases[1], {**odd, "args": [*odd["args"], 2.0]}, *cases[2:26], *cases[27:]])
    assert '"labels":{"start":9007199254740993,"ratio":1.0}' in client.get(route("d/p")).text


def test_binary_data_other_layouts_and_the_operators_problems(page, shop):
    client = owner(shop)
    client.request("POST", "datasets/k/import", data=zipped({**package("sum/"), "sum/data/secret/1.in": BINARY}))
    page.open(client, "datasets/k/problem?id=sum")
    page.click("Edit Standard input")
    page.see("This is binary data")
    page.fill("Expected output", "4")
    save(page)
    page.click("Download Standard input")
    assert page.downloaded("case-1.stdin") == BINARY

    line = data_file("HumanEval.jsonl").read_bytes().splitlines()[0]
    client.request("POST", "datasets/h/import", data=line)
    page.open(client, "datasets/h/problem?id=" + quote("HumanEval/0"))
    append(page, "test", "# mine")
    save(page)
    row = json.loads(line)
    assert client.get(route("h/HumanEval/0")).json() == {**row, "test": row["test"] + "# mine"}

    page.open(client, "datasets/starter/problem?id=initials")
    assert "Hidden" in page.column("Cases", "Shown")
    assert not any(map(page.has_control, ["Save problem", "Delete", "Add stdin case", "Function"]))
    page.click("Copy")
    page.click("Copy problem")
    page.control("Save problem")
    assert client.call("/list_ids", {"dataset": "my-starter"}) == ["initials"]
