"""nginx.conf.sample itself, over HTTPS, with only its paths and port replaced."""

import itertools

import pytest

from support.harness import Client
from support.sample_site import behind_sample


@pytest.fixture(scope="module")
def site():
    with behind_sample() as (server, url, tls):
        yield server, url, server.command("account", "add", "tls"), tls


@pytest.mark.parametrize("path", ["/api/sandbox/run_code", "/run_code", "/api/sandbox/execute", "/v1/execute"])
def test_routes_need_a_key_and_run_with_one(site, path):
    _, url, key, tls = site
    body = {"code": "print(6 * 7)", "stdin": "x" * 2_000_000}
    assert Client(url).post(path, body, **tls).status_code == 401
    assert '"42\\n"' in Client(url.replace("//", f"//verl:{key}@")).post(path, body, **tls).text


def test_judge0_and_mcp_need_a_key_and_serve_a_listed_page(site):
    _, url, key, tls = site
    page = {"Origin": "https://editor.example"}
    assert Client(url, key).request("PATCH", "settings", json={"allowed_origins": [page["Origin"]]}, **tls).ok
    call = {"name": "run_code", "arguments": {"code": "print(6 * 7)"}}
    for path, header, body in [
            ("/submissions/?wait=true", "X-Auth-Token", {"source_code": "print(6 * 7)", "language_id": 71}),
            ("/mcp", "X-API-Key", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})]:
        replies = [Client(url).request("OPTIONS", path, {**page, "Access-Control-Request-Method": "POST"}, **tls),
                   Client(url).post(path, body, headers=page, **tls),
                   Client(url).post(path, body, headers={**page, header: key}, **tls)]
        assert [reply.status_code for reply in replies[:2]] == [204, 401] and "42\\n" in replies[2].text
        assert {reply.headers["Access-Control-Allow-Origin"] for reply in replies} == {page["Origin"]}


def test_health_needs_no_key(site):
    _, url, _, tls = site
    assert Client(url).get("health", **tls).json()["status"] == "ok"


def test_its_own_errors_are_json(site):
    server, url, key, tls = site
    client = Client(url, key)
    replies = [client.get("/nothing", **tls), client.request("TRACE", "/run_code", **tls),
               client.post("/run_code", data=bytes(65 << 20), **tls),
               Client(url.replace("https", "http")).get("health")]
    server.stop()
    replies.append(client.post("/run_code", {"code": ""}, **tls))
    server.start()
    assert [(reply.status_code, reply.json()["code"]) for reply in replies] == [
        (404, "not_found"), (405, "method_not_allowed"), (413, "body_too_large"), (400, "bad_request"),
        (504, "pool_unavailable")]


def test_the_console_needs_no_key_and_its_data_does(site):
    _, url, _, tls = site
    stranger = Client(url)
    assert 'href="/console/"' in stranger.get("/", **tls).text
    assert "console.js" in stranger.get("/SandboxFusion/playground/sandbox", **tls).text
    assert stranger.get("/console/console.js", **tls).headers["Content-Type"].startswith("text/javascript")
    assert stranger.get("account", **tls).status_code == 401


def test_the_interview_paths_stream_and_take_every_method(site):
    _, url, key, tls = site
    client = Client(url, key)
    assert client.post("/v1/execute/batch", {"executions": [{"code": "pass"}]}, **tls).json()["completed"] == 1

    # The program never ends, so its first line arrives only if nginx passes it on at once.
    body = {"code": "import time\nprint('early', flush=True)\ntime.sleep(200)", "timeout": 250}
    with client.post("/v1/execute/stream", body, stream=True, **tls) as reply:
        assert any(b"early" in line for line in itertools.islice(reply.iter_lines(), 10))

    session = "/v1/sessions/" + client.post("/v1/sessions", {}, **tls).json()["id"]
    assert client.request("PUT", session + "/files/a/b.txt", data=b"kept", **tls).ok
    assert client.get(session + "/files/a/b.txt", **tls).content == b"kept"
    assert client.request("DELETE", session, **tls).ok
