"""What holds on every page: the policy, text that stays text, the theme and narrow windows."""

from support.console import MARKUP, run
from support.dataset_tools import fenced, write_rows
from support.episode_tools import doubling, patch, play, put, tenant


def test_the_policy_is_enforced_and_a_violation_would_be_noticed(page, shop):
    page.open(shop, "playground")
    page.script("document.head.append(Object.assign(document.createElement('style'), {textContent: 'a{}'}))")
    assert "Content Security Policy" in page.wait(page.complaints, "a complaint")[0]
    assert page.script("try { document.body.innerHTML = 'x' } catch (error) { return error.name }") == "TypeError"
    page.wait(page.complaints, "another complaint")


def test_a_page_of_a_listed_origin_reads_a_reply_and_its_headers(page, shop, server):
    client = tenant(shop)
    patch(client, allowed_origins=[server.url])
    # The console may call only its own server, and this reply makes a page that has no such policy.
    page.driver.get(server.url + "/api/sandbox/health")
    assert page.driver.execute_async_script("""
        const [url, key, done] = arguments;
        const headers = {Authorization: 'Bearer ' + key, 'X-Any': '1'};
        fetch(url, {method: 'POST', headers, body: '{"code": "print(1)"}'})
            .then(async (reply) => [(await reply.json()).stdout, reply.headers.has('X-Request-Id')])
            .then(done, (error) => done(String(error)));""", shop.url + "/v1/execute", client.key) == ["1\n", True]
    page.driver.get_log("browser")  # it has no icon


def test_markup_in_output_and_names_stays_text(page, shop, tmp_path):
    client = tenant(shop)
    shout = f"import sys\nprint({MARKUP!r})\nprint({MARKUP!r}, file=sys.stderr)"
    client.post("keys", {"name": MARKUP})
    shop.command("account", "credit", client.name, "1", "--note", MARKUP)
    put(client, [{"id": MARKUP, "stdin": MARKUP, "expected": "no"}], title=MARKUP)
    play(client, shout)
    write_rows(tmp_path / "rows.jsonl", [{"id": MARKUP, "prompt": MARKUP, "cases": [{"stdin": "", "expected": "no"}]}])
    shop.command("dataset", "add", "markup", "--from", tmp_path / "rows.jsonl")

    def stays_text(*selectors):
        for selector in selectors:
            page.see(MARKUP, selector)
        assert page.script("return [window.ran, document.querySelector('#injected, main img')]") == [None, None]

    page.open(client, "playground")
    run(page, shout, "Completed")
    stays_text(".stdout", ".stderr")
    page.click("Datasets")
    page.click("markup")
    stays_text(".prompt", ".index", ".stack h2")
    page.write("Completion", fenced(shout, "python"))
    page.click("Judge")
    stays_text(".excerpt", ".details")
    page.click("Episodes")
    stays_text(".challenges")
    page.click("Open c")
    stays_text("h1", "td", "td pre")
    page.driver.back()
    page.click("c")
    page.click("Details of row 1")
    stays_text("tbody tr", ".details")
    page.click("Usage")
    stays_text("[aria-label=Credits]")
    page.click("Settings")
    stays_text("[aria-label=Keys]")


def test_the_theme_follows_the_system_until_one_is_chosen(page, shop):
    def is_dark():
        return page.script("return getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128")

    page.open(shop, "settings")
    assert not is_dark()
    page.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "dark"}])
    assert is_dark()
    page.click("Use the light theme")
    page.driver.refresh()
    assert not is_dark()


def test_no_page_is_wider_than_a_phone(page, shop):
    client = tenant(shop)
    put(client, doubling(1), title="w" * 200)
    play(client)
    page.devtools("Emulation.setDeviceMetricsOverride", width=360, height=740, deviceScaleFactor=1, mobile=True)
    page.open(client, "")
    for link, sign in [("Playground", "Output"), ("Datasets", "storage"), ("starter", "double_odds"),
                       ("Tests and solutions", "Other fields"), ("Environments", "No environments"),
                       ("New environment", "Setup script"), ("Episodes", "www"), ("c", "ended"),
                       ("Open the challenge", "Expected"), ("Usage", "By day"), ("Settings", "in use here"),
                       ("API", "/run_code")]:
        page.click(link)
        page.see(sign)
        assert page.script("return document.documentElement.scrollWidth") == 360, link
