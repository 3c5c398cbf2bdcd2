"""The playground: running, output and stopping."""

import json
import os
import subprocess

from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

from support.console import ENDLESS, run
from support.episode_tools import DOUBLE, tenant
from support.harness import wait_until

READ_SPANS = "return [...document.querySelectorAll('.terminal pre > span')].map((s) => [s.className, s.textContent])"
LAST_IN_VIEW = """
    const host = document.querySelector('.terminal .long'), {top, bottom} = host.getBoundingClientRect();
    return [...host.shadowRoot.querySelectorAll('.stderr')].filter((each) =>
        each.getBoundingClientRect().top >= top && each.getBoundingClientRect().bottom <= bottom)
        .map((each) => each.textContent).join('');"""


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


def test_output_is_live_and_only_stop_ends_the_program(page, shop):
    def hold(**key):
        for is_repeat in (False, True, True):
            page.devtools("Input.dispatchKeyEvent", type="keyDown", key="Enter", windowsVirtualKeyCode=13,
                          autoRepeat=is_repeat, **key)
            page.see("Completed", ".output")

    client = tenant(shop)
    page.open(client, "playground")
    page.fill("Time limit (s)", "250")
    page.write("Code", ENDLESS)
    ActionChains(page.driver).double_click(page.control("Run")).perform()
    page.see("early", ".terminal")
    page.click("Run")
    assert page.text(".output [role=status]") == "Running" and len(client.records()) == 1
    page.click("Stop")
    page.see("Stopped", ".output")
    assert page.text(".terminal") == "early\n" and not page.text(".output .notice")
    wait_until(lambda: client.records()[0]["reason"] == "cancelled", "the program to end")

    page.write("Code", "pass")
    hold(modifiers=2)
    page.script("arguments[0].focus()", page.control("Run"))
    hold(text="\r")
    page.script("arguments[0].dispatchEvent(new MouseEvent('click', {detail: 2, bubbles: true}))", page.control("Run"))
    run(page, "1 / 0", "Error")
    assert len(client.records()) == 4


def test_a_million_lines_are_drawn_in_part_and_their_end_is_in_view(page, shop):
    page.open(shop, "playground")
    code = "for n in range(100): print('\\n'.join(f'é{n * 10_000 + k}' for k in range(10_000)))\nprint(end='.'); 1 / 0"
    assert "1,000,00" in run(page, code, "Error")
    page.wait(lambda: "ZeroDivisionError" in page.script(LAST_IN_VIEW), "the traceback")
    assert len(page.viewed("Output")) < 10_000 and "é999999\n.Traceback" in page.viewed("Output")
    page.click("Start")
    page.wait(lambda: page.viewed("Output").startswith("é0\né1\n"), "the start")
    whole = "".join(f"é{n}\n" for n in range(1_000_000)) + "."
    page.click("Download stdout")
    assert page.downloaded("stdout.txt").decode() == whole
    page.click("Download")
    assert page.downloaded("output.txt").decode().startswith(whole + "Traceback")

    run(page, "import os\nos.write(1, b'x' * 16_000_000)\nos.write(2, b'the end')", "Completed")
    page.wait(lambda: "the end" in page.script(LAST_IN_VIEW), "the end of one long line")
    assert len(page.viewed("Output")) < 100_000
    assert page.text(".terminal .hint") == "1 line"

    run(page, "print('a' + '😀' * 30_000)", "Completed")
    page.wait(lambda: "😀" in page.viewed("Output"), "a line that is shown in pieces")
    ActionChains(page.driver).click(page.driver.find_element("css selector", ".terminal .long")).perform()
    ActionChains(page.driver).key_down(Keys.CONTROL).send_keys("ac").key_up(Keys.CONTROL).perform()
    page.wait(lambda: page.clipboard() == "a" + "😀" * 30_000 + "\n", "the selection")
    page.script("return navigator.clipboard.writeText('')")
    page.click("Copy all")
    page.wait(lambda: page.clipboard() == "a" + "😀" * 30_000 + "\n", "the copy")


def test_stop_answers_during_a_flood_of_small_writes(page, shop):
    page.open(tenant(shop), "playground")
    page.fill("Time limit (s)", "250")
    run(page, "import time\nfor n in range(1_000_000): print(n)\ntime.sleep(200)", "Running")
    page.wait(lambda: page.viewed("Output"), "a long output")
    page.click("Stop")
    page.see("Stopped", ".output")
    shop.wait_until_idle()


def test_output_reads_as_on_a_terminal_with_both_streams_in_order(page, shop):
    page.open(shop, "playground")
    run(page, "import os\nfor n in range(100): os.write(1 + n % 2, b'%d\\n' % n)\nos.kill(os.getpid(), 11)", "Error")
    assert page.script(READ_SPANS) == [[("stdout", "stderr")[n % 2], f"{n}\n"] for n in range(100)]
    page.see("segmentation fault")

    data = "\x1b[1;31mred\x1b[0m \x1b]8;;u\x1b\\link\r\n10%\r50%\rdone 語😀\n\0\x1b?".encode() + b"\xff \x1b["
    for pause in ("os.write(1, data)", "for byte in data: os.write(1, bytes([byte])); time.sleep(0.005)"):
        page.click("API")
        page.click("Playground")
        run(page, f"import os, time\ndata = {data!r}\n{pause}", "Completed")
        assert page.script(READ_SPANS) == [["stdout", "red link\ndone 語😀\n\0\x1b?\ufffd \x1b["]]


def test_the_copied_command_gives_the_same_output_without_holding_the_key(page, shop):
    def copy_and_run(code):
        page.write("Code", code)
        page.click("Copy as curl")
        command = page.wait(lambda: "curl -N" in page.clipboard() and page.clipboard(), "the command")
        done = subprocess.run(["sh"], input=command.encode(), capture_output=True, check=True,
                              env={"PATH": os.environ["PATH"], "PROCTOR_KEY": client.key})
        return command, json.loads(done.stdout.split(b"event: result\ndata: ")[1])["stdout"]

    client = tenant(shop)
    page.open(client, "playground")
    assert copy_and_run(f"print(len('{'語' * 50_000}'))")[1] == "50000\n"
    command, output = copy_and_run("import os\nprint('it\\'s', \"$HOME `id` !! é\x7f\", input())\nos.abort()")
    assert output == "it's $HOME `id` !! é\x7f world\n"
    assert client.key not in command and "\x7f" not in command and len(client.records()) == 2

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
