"""Signing in and out, and what each kind of key sees."""

from selenium.webdriver.common.keys import Keys

from support.episode_tools import tenant
from support.harness import Client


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
    assert page.script("return localStorage.length + sessionStorage.length") == 0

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
