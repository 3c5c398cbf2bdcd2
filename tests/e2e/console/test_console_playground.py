"""The playground: running, output and stopping."""

import json
import os
import subprocess

from selenium.webdriver.common.keys import Keys

from support.console import ENDLESS, run
from support.episode_tools import DOUBLE, tenant
from support.harness import wait_until


def test_the_playground_shows_output_measurements_and_reasons(page, shop):
    client = tenant(shop)
    page.open(client, "playground")
    page.fill("Standard input", "21")
    assert run(page, DOUBLE, "Completed") == "42\n"
    record, facts = client.records()[0], page.facts()
    assert (facts["CPU"], facts["Exit code"]) == (f"{record['cpu_time_ms']} ms", "0") and "iB" in facts["Memory"]

    page.fill("Time limit (s)", "0.2")
    run(page, "while True: pass", "Timeout")
    page.see("time limit of 0.2 s")
    page.fill("Time limit (s)", "9999")
    page.press(Keys.ENTER)
    page.see("timeout: Input should be less than or equal to 300", "[role=alert]")
    page.fill("Time limit (s)", "30")
    page.fill("Memory limit (MiB)", "32")
    run(page, "b'x' * (200 << 20)", "Error")
    page.see("memory limit")

    page.choose("Language", "c")
    page.wait(lambda: "#include" in page.editor("Code").text, "the example")
    page.write("Code", "int main(void) { return missing; }")
    page.press(Keys.CONTROL, Keys.ENTER)
    page.see("did not compile")
    assert "missing" in page.text(".terminal .stderr")
    page.driver.refresh()
    page.choose("Language", "python")
    page.wait(lambda: page.editor("Code").text == "b'x' * (200 << 20)", "the draft")


def test_output_is_live_and_stop_ends_the_program(page, shop):
    client = tenant(shop)
    page.open(client, "playground")
    page.fill("Time limit (s)", "250")
    run(page, ENDLESS, "Running")
    page.see("early", ".terminal")
    page.click("Stop")
    page.see("Stopped", ".output")
    wait_until(lambda: client.records()[0]["reason"] == "cancelled", "the program to end")


def test_a_flood_of_output_is_drawn_in_part_and_whole_in_the_download(page, shop):
    page.open(shop, "playground")
    assert "5,000 lines" in run(page, "print(('é' * 99 + '\\n') * 5000, end='')", "Completed")
    assert 0 < len(page.viewed("Output")) < 50_000
    page.click("Download")
    assert page.downloaded("output.txt").decode() == ("é" * 99 + "\n") * 5000


def test_the_copied_command_runs_the_same_program_without_holding_the_key(page, shop):
    client = tenant(shop)
    page.open(client, "playground")
    page.write("Code", "print('it\\'s', \"$HOME `id` é\", input())")
    page.click("Copy as curl")
    command = page.wait(lambda: page.clipboard().startswith("curl") and page.clipboard(), "the command")
    done = subprocess.run(["sh", "-c", command], capture_output=True, check=True,
                          env={"PATH": os.environ["PATH"], "PROCTOR_KEY": client.key})
    assert json.loads(done.stdout)["stdout"] == "it's $HOME `id` é world\n"
    assert client.key not in command and len(client.records()) == 1

    # As over plain HTTP from another machine.
    page.script("delete Navigator.prototype.clipboard")
    page.click("Copy as curl")
    page.see("Copy the text from here")
    assert page.control("Copy as curl").get_property("value") == command


def test_the_keyboard_reaches_the_editor_runs_and_leaves_it(page, shop):
    def focus():
        return page.script("const at = document.activeElement; return at.dataset.label ?? at.labels?.[0]?.innerText")

    page.open(shop, "playground")
    page.editor("Code")
    page.driver.switch_to.active_element.send_keys(Keys.TAB)
    assert page.text(":focus") == "Skip to the page"
    page.press(Keys.ENTER)
    page.wait(lambda: page.press(Keys.TAB) or focus() == "Code", "the editor to get the focus")
    page.press(Keys.CONTROL, "a", Keys.NULL, "if 1:", Keys.ENTER, "print(6 * 7)", Keys.CONTROL, Keys.ENTER)
    page.see("42", ".terminal")
    page.press(Keys.ESCAPE, Keys.TAB, Keys.TAB)
    assert focus() == "Standard input"
