"""Headless Chromium, driven as a person would: by the labels and the text on the page."""

import os
import shutil
import tempfile
from pathlib import Path

from selenium import webdriver
from selenium.common.exceptions import ElementClickInterceptedException, StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys

from support.harness import wait_until
from support.needs import need

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--no-proxy-server", "--disable-dev-shm-usage",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--window-size=1280,720",
         "--force-prefers-reduced-motion", "--disable-extensions", "--disable-software-rasterizer",
         "--disable-features=BackForwardCache,RenderDocument,SpareRendererForSitePerProcess"]

# An open dialog makes the rest of the page inert.
FIND_CONTROL = """
    const scope = document.querySelector('dialog[open]') ?? document;
    return [...scope.querySelectorAll('a, button, input, select, textarea, summary')].find((each) =>
        each.checkVisibility() && !each.disabled && [each.ariaLabel, each.innerText, each.labels?.[0]?.innerText]
            .some((name) => name?.trim() === arguments[0]));"""
READ_TABLE = """
    const table = document.querySelector(`[aria-label="${arguments[0]}"] > table`);
    const texts = (row) => [...row.cells].map((cell) => cell.textContent);
    return table && [...table.querySelectorAll('tbody tr:not(.details)')].map((row) =>
        Object.fromEntries(texts(row).map((text, at) => [texts(table.rows[0])[at], text])));"""
READ_FACTS = """
    return Object.fromEntries([...document.querySelectorAll('dt')].map((term) =>
        [term.textContent, term.nextElementSibling.textContent]));"""


class Browser:
    def __init__(self):
        program, driver = shutil.which("chromium"), shutil.which("chromedriver")
        need(program and driver, "the browser is missing: put chromium and chromedriver on the PATH")
        self.directory = Path(tempfile.mkdtemp(prefix="proctor-browser-"))
        options = webdriver.ChromeOptions()
        options.binary_location = program
        for flag in [*FLAGS, f"--user-data-dir={self.directory}/profile", *["--no-sandbox"] * (os.geteuid() == 0)]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        options.ignore_local_proxy_environment_variables()
        self.driver = webdriver.Chrome(service=Service(driver), options=options)
        self.devtools("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(self.directory))
        self.devtools("Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.driver.quit()
        shutil.rmtree(self.directory, ignore_errors=True)

    def devtools(self, command, **arguments):
        return self.driver.execute_cdp_cmd(command, arguments)

    def script(self, text, *arguments):
        return self.driver.execute_script(text, *arguments)

    def reset(self, url):
        """Goes to a server's home page: from about:blank, the next page would need a new process."""
        self.driver.get(url)
        self.script("sessionStorage.clear(); localStorage.clear()")
        self.devtools("Emulation.clearDeviceMetricsOverride")
        self.devtools("Emulation.setEmulatedMedia", features=[])

    def complaints(self):
        """Exceptions and violations of the policy since the last call. A refused request is not one, and nor is
        CodeMirror's note that it needed another frame to learn the heights of wrapped lines."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["source"] != "network" and "Viewport failed to stabilize" not in entry["message"]]

    def wait(self, condition, what):
        try:
            return wait_until(condition, what)
        except AssertionError as error:
            raise AssertionError(f"{error}; the page says:\n{self.text()[:3000]}") from None

    def open(self, client, page):
        """Signed in with the client's key, if it has one."""
        if client.key:
            if not self.driver.current_url.startswith(client.url):
                self.driver.get(client.url)
            self.script("sessionStorage.setItem('proctor.key', arguments[0])", client.key)
        self.driver.get(f"{client.url}/console/{page}")

    def text(self, selector="body"):
        return self.script("return document.querySelector(arguments[0])?.innerText ?? ''", selector)

    def see(self, text, selector="body"):
        self.wait(lambda: text in self.text(selector), repr(text))

    def control(self, name):
        return self.wait(lambda: self.script(FIND_CONTROL, name), f"the control {name!r}")

    def tap(self, element):
        # On a phone, the navigation covers the bottom of the view.
        self.script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def click(self, name):
        def clicked():
            try:
                self.tap(self.control(name))
            except (StaleElementReferenceException, ElementClickInterceptedException):
                return False
            return True

        self.wait(clicked, f"a click on {name!r}")

    def press(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)

    def paste_over(self, element, text):
        element.send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE)
        self.devtools("Input.insertText", text=text)

    def fill(self, name, text):
        self.paste_over(self.control(name), text)

    def attach(self, name, *paths):
        self.control(name).send_keys("\n".join(map(str, paths)))

    def drop(self, *paths):
        """As from the desktop, onto a corner of the page."""
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            self.devtools("Input.dispatchDragEvent", type=kind, x=600, y=20, data=data)

    def has_control(self, name):
        return bool(self.script(FIND_CONTROL, name))

    def choose(self, name, value):
        self.wait(lambda: self.script("return [...arguments[0].options].find((each) => each.value === arguments[1])",
                                      self.control(name), value), f"the option {value!r}").click()

    def editor(self, label):
        return self.wait(lambda: self.script(
            "return document.querySelector(`.editor[data-label='${arguments[0]}']`)"
            "?.shadowRoot?.querySelector('.cm-content')", label), f"the editor {label!r}")

    def write(self, label, code):
        """Through the clipboard, since an editor indents and closes brackets as one types."""
        self.tap(self.editor(label))
        self.script("return navigator.clipboard.writeText(arguments[0])", code)
        self.editor(label).send_keys(Keys.CONTROL, "a", "v")

    def viewed(self, label):
        """What a viewer of a long text has drawn, which is little more than what is in view."""
        return self.script("""return document.querySelector(`.viewer .long[data-label='${arguments[0]}']`)
            ?.shadowRoot?.querySelector('.cm-content')?.innerText ?? ''""", label)

    def clipboard(self):
        return self.script("return navigator.clipboard.readText()")

    def table(self, label):
        return self.wait(lambda: self.script(READ_TABLE, label), f"the table {label!r}")

    def column(self, label, title):
        return [row[title] for row in self.table(label)]

    def facts(self):
        return self.script(READ_FACTS)

    def downloaded(self, pattern):
        path, = self.wait(lambda: list(self.directory.glob(pattern)), "a download")
        return path.read_bytes()
