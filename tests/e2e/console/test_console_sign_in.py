"""Signing in and out, and what each kind of key sees."""

from selenium.webdriver.common.keys import Keys

from support.episode_tools import tenant
from support.harness import Client


def stored(page):
    return page.script("return JSON.stringify([localStorage, sessionStorage])")


def sign_in(page, client):
    page.fill("API key", client.key)
    page.click("Sign in")
    page.see(client.name, ".frame:not([hidden]) .identity")


def test_local_mode_needs_no_key(page, shop):
    page.driver.get(shop.url)
    page.click("Open the console")
    page.click("Run")
    page.see("Completed", ".output")
    assert page.text(".terminal").startswith("Hello, world!") and "local" in page.text(".identity")


def test_signing_in_and_out(page, start_server):
    closed = start_server(allow_local=False)
    client = tenant(closed)
    page.open(closed, "settings")
    for key, complaint in [("pk_wrong", "unknown or revoked"), ("pk_é", "not a key")]:
        page.fill("API key", key)
        page.press(Keys.ENTER)
        page.see(complaint, "[role=alert]")
    page.fill("API key", f" {client.key} ")
    page.click("Sign in")
    page.see("Allow new episodes")
    assert page.script("return localStorage.length") == 0
    page.click("Sign out")
    page.fill("API key", client.key)
    page.click("Remember it in this browser")
    page.click("Sign in")
    page.see(client.name, ".identity")
    page.script("sessionStorage.clear()")
    page.driver.refresh()
    page.click("Sign out")
    page.control("API key")
    assert client.key not in stored(page)

    closed.stop()
    page.fill("API key", client.key)
    page.click("Sign in")
    page.see("cannot be reached", "[role=alert]")


def test_a_run_key_is_told_what_it_cannot_see(page, shop):
    page.open(Client(shop.url, tenant(shop).post("keys", {"scope": "run"}).json()["key"]), "usage")
    page.see("needs a full key")
    page.click("Datasets")
    page.click("starter")
    page.see("double_odds(numbers)")


def test_a_key_is_shown_once_and_revoking_ones_own_signs_out(page, shop):
    client = tenant(shop)
    page.open(client, "settings")
    page.click("New key")
    page.fill("Name", "nightly")
    page.click("Create key")
    page.click("Copy key")
    made = Client(shop.url, page.text(".secret"))
    assert made.get("account").json()["scope"] == "run" and page.clipboard() == made.key
    page.click("Done")
    page.click(f"Revoke {made.key[:13]}")
    assert made.key not in page.driver.page_source
    page.click("Revoke key")
    page.see("Revoked")
    assert made.get("account").status_code == 401

    page.click(f"Revoke {client.key[:13]}")
    page.click("Revoke key")
    page.see("You were signed out")


def test_signing_out_reaches_every_tab_and_the_next_account_finds_nothing(page, shop):
    client, first = tenant(shop), page.driver.current_window_handle
    tabs = []
    for is_asleep in (False, True):
        page.driver.switch_to.new_window("tab")
        tabs.append(page.driver.current_window_handle)
        page.open(client, "playground")
        page.fill("Standard input", "private")
        if is_asleep:
            page.driver.get(shop.url)
    page.driver.switch_to.window(first)
    page.open(client, "playground")
    page.click("Sign out")

    page.driver.switch_to.window(tabs[0])
    page.see("You signed out in another tab")
    assert client.key not in stored(page) and "private" not in stored(page)
    sign_in(page, tenant(shop))
    assert page.control("Standard input").get_property("value") == "world\n"
    page.driver.close()
    page.driver.switch_to.window(tabs[1])
    page.open(shop, "playground")
    page.see("no key needed", ".identity")
    assert client.key not in stored(page) and "private" not in stored(page)
    page.driver.close()
    page.driver.switch_to.window(first)

    page.click("Use a key")
    page.click("Read the API reference")
    page.see("/run_code")


def test_a_revoked_key_loses_no_work_and_only_its_account_gets_it_back(page, shop):
    owner = tenant(shop)

    def another_key():
        made = owner.post("keys", {"scope": "full"}).json()
        client = Client(shop.url, made["key"])
        client.name = owner.name
        return client, lambda: owner.request("DELETE", f"keys/{made['id']}")

    client, revoke = another_key()
    page.open(client, "playground")
    page.fill("Standard input", "a draft")
    page.click("Settings")
    page.click("New key")
    page.fill("Name", "half typed")
    revoke()
    page.click("Create key")
    page.see("What you typed is kept")
    assert owner.name not in page.text() and client.key not in stored(page)
    client, revoke = another_key()
    sign_in(page, client)
    assert page.control("Name").get_property("value") == "half typed"
    assert "This was not done" in page.text("dialog") and "revoked" not in page.text("dialog")

    revoke()
    page.click("Create key")
    page.click("Read the API reference")
    page.see("/run_code")
    page.click("Sign in")
    stranger = tenant(shop)
    sign_in(page, stranger)
    assert page.control("Standard input").get_property("value") == "world\n"
    page.open(owner, "playground")
    assert page.control("Standard input").get_property("value") == "a draft"


def test_a_full_storage_keeps_drafts_for_as_long_as_the_page_is_loaded(page, shop):
    page.open(shop, "playground")
    page.fill("Standard input", "older")
    page.script("""for (let size = 1 << 23, n = 0; size; n++)
        try { sessionStorage.setItem(n, 'x'.repeat(size)); } catch { size >>= 1; }""")
    page.fill("Standard input", "newer " * 100)
    page.click("API")
    page.click("Playground")
    assert page.control("Standard input").get_property("value") == "newer " * 100 and "older" not in stored(page)
    page.fill("Standard input", "")
