"""The API reference."""

import json
import os
import re
import subprocess

import pytest

from support.episode_tools import tenant

READ_EXAMPLES = """
    const drawn = () => new Promise((resolve) => setTimeout(resolve));
    (async () => {
        const found = [], routes = [...document.querySelectorAll('.operation')];
        routes.forEach((each) => { each.open = true; });
        for (const route of routes) {
            while (!route.querySelector('h3')) await drawn();
            const name = [...route.firstChild.children].slice(0, 2).map((each) => each.textContent).join(' ');
            const choices = route.querySelectorAll('[aria-label=Examples] button');
            for (const choice of choices.length ? choices : [null]) {
                if (choice) await drawn(choice.click());
                const command = route.querySelector('.example pre')?.textContent;
                if (command) found.push([name, command]);
            }
        }
        return found;
    })().then(arguments[0]);"""


def test_the_reference_needs_no_key_and_draws_every_route(page, start_server):
    closed = start_server(allow_local=False)
    paths = closed.get("openapi.json").json()["paths"]
    page.driver.get(closed.url + "/docs")
    page.control("Sign in")
    page.see("/run_code")
    listed = page.script("return [...document.querySelectorAll('.operation > summary')]"
                         ".map((each) => [each.children[0].textContent.toLowerCase(), each.children[1].textContent])")
    assert sorted(listed) == sorted([method, path] for path in paths for method in paths[path])

    page.script("document.querySelectorAll('.operation').forEach((each) => { each.open = true; })")
    page.wait(lambda: page.text().count("Responses\n") == len(listed), "every route to unfold")
    page.fill("Find a route", "execute/batch")
    page.wait(lambda: page.text().count("Responses\n") == 1, "the others to go")
    assert "array of object" in page.text() and "memory_limit_MB" not in page.text(".members")
    page.click("Fields")
    page.see("memory_limit_MB", ".members .members")
    done = subprocess.run(["sh", "-c", page.text(".excerpt pre")], capture_output=True, check=True,
                          env={"PATH": os.environ["PATH"], "PROCTOR_KEY": tenant(closed).key})
    assert json.loads(done.stdout)["completed"] > 0


@pytest.mark.parametrize("local", [True, False])
def test_every_example_works_as_it_is_copied(page, start_server, local):
    server = start_server(allow_local=local)
    client = server if local else tenant(server)
    paths = server.get("openapi.json").json()["paths"]
    page.open(server, "reference")
    page.see("/run_code")
    commands = page.driver.execute_async_script(READ_EXAMPLES)
    assert sorted({route for route, _ in commands}) == sorted(
        f"{method.upper()} {path}" for path in paths for method in paths[path])

    verdicts = []
    for route, command in commands:
        method, path = route.lower().split()
        needs_more = re.search("scope `(admin|operator)`", paths[path][method]["description"])
        if local and (method, path) not in [("post", "/execute"), ("get", "/account")]:
            assert "PROCTOR_KEY" not in command
            continue  # it is the same command as with a key, less the header
        if needs_more or re.search(r"[/=][A-Z_]+[/'&]", command.split("\n")[0]):
            continue  # it waits for an id that only the reader has
        done = subprocess.run(["sh", "-c", command + " -w '\n%{http_code}'"], capture_output=True, check=True,
                              env={"PATH": os.environ["PATH"], **({} if local else {"PROCTOR_KEY": client.key})})
        reply, status = done.stdout.decode().rsplit("\n", 1)
        assert status.startswith("2") and '"warnings":[' not in reply, command + reply[:1000]
        verdicts += [json.loads(reply)["verdict"]] if path == "/judge" else []
    assert verdicts == ["accepted"] * (0 if local else 8)

    session = client.post("sessions", {}).json()["id"]
    page.open(server, "reference?q=POST+/sessions/{id}/execute")
    page.fill("The example's id", session)
    page.click("Copy the example")
    done = subprocess.run(["sh", "-c", page.wait(lambda: session in page.clipboard() and page.clipboard(), "a copy")],
                          capture_output=True, env={"PATH": os.environ["PATH"], "PROCTOR_KEY": client.key or ""})
    assert json.loads(done.stdout)["stdout"] == "abab\n"


def test_every_field_of_judge_is_described_down_to_the_last(page, shop):
    page.open(shop, "reference?q=POST+/judge")
    page.see("A request has an answer and its tests")
    page.script("document.querySelectorAll('.response').forEach((each) => each.remove())")
    page.wait(lambda: page.script("""
        const folded = document.querySelectorAll('.members details:not([open])');
        folded.forEach((each) => { each.open = true; });
        return !folded.length && !document.querySelector('.members details > summary:only-child');"""), "every field")
    fields = page.script("""return [...document.querySelectorAll('.members > li')].map((each) =>
        [each.querySelector('strong').textContent, !!each.querySelector(':scope > p:not(.constraints)')])""")
    assert {"stdin", "kind", "requires", "params"} <= {name for name, _ in fields}
    assert [name for name, is_described in fields if not is_described] == []


def test_an_address_keeps_its_query_and_awkward_parts_through_back_and_a_reload(page, shop):
    page.open(shop, "reference")
    page.fill("Find a route", "a&b=#/ é")
    page.click("Playground")
    page.driver.back()
    page.driver.refresh()
    assert page.control("Find a route").get_property("value") == "a&b=#/ é"
    for part, name in [("HumanEval%2F0", "HumanEval/0"), ("~%22%5Cu002e%5Cu002e%2Fa%22", "../a")]:
        page.open(shop, f"challenges/{part}")
        page.see(name, "h1")
