"""The API reference."""

import json
import os
import subprocess

from support.episode_tools import tenant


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
