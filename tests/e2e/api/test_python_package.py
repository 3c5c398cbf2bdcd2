"""datasets/clients, as pip installs it."""

import asyncio
import contextlib
import http.server
import importlib.util
import itertools
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import types

import numpy
import pytest

from support.harness import ROOT, in_parallel, server_fixture, wait_until
from support.host import listening
from support.replies import block
from support.stored_problems import owner, put

DOUBLE, SAME = "print(2 * int(input()))", "print(input())"
TRUTH = {"inputs": ["0", "1"], "outputs": ["0", "2"]}
CASES = [{"stdin": "1", "expected": "1"}]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """pip builds in the tree that it is given, so that is a copy."""
    top = tmp_path_factory.mktemp("package")
    shutil.copytree(ROOT / "datasets/clients", top / "datasets/clients", symlinks=True)
    shutil.copy(ROOT / "datasets/verl_reward.py", top / "datasets")
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-build-isolation",
                    "--no-compile", "--target", top / "site", top / "datasets/clients"], check=True)
    shutil.rmtree(top / "datasets")
    return top / "site"


@pytest.fixture(scope="module")
def package(site):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        importlib.import_module("proctor_client.trl")
        yield sys.modules["proctor_client"]


class Awaited:
    """An AsyncClient that is called as a Client is."""

    def __init__(self, client, loop):
        self.client, self.loop = client, loop

    def __getattr__(self, name):
        return lambda *args, **fields: self.loop.run_until_complete(getattr(self.client, name)(*args, **fields))


@pytest.fixture(params=["plain", "async"])
def connect(request, package):
    with contextlib.ExitStack() as stack:
        loop = stack.enter_context(contextlib.closing(asyncio.new_event_loop()))

        def make(url, key=None, **options):
            kind = package.Client if request.param == "plain" else package.AsyncClient
            client = kind(url, key, retry_seconds=0, **options)
            return stack.enter_context(contextlib.closing(client if kind is package.Client else Awaited(client, loop)))

        yield make


def test_the_manuals_example_works(site, server):
    [example] = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/trainers.md").read_text(), re.M | re.S)
    subprocess.run([sys.executable, "-c", example], check=True,
                   env={"PYTHONPATH": str(site), "PROCTOR_URL": server.url, "PROCTOR_KEY": owner(server).runner.key})
    assert (site / "proctor_client/py.typed").exists()


def test_each_call(package, connect, server):
    client = connect(server.url.replace("//", f"//me:{owner(server).runner.key}@"))
    assert client.execute("print(input() * 2_000_000)", stdin="é")["stdout"] == "é" * 2_000_000 + "\n"
    assert client.judge(code=SAME, cases=[{"stdin": "1", "expected": "1"}])["score"] == 1
    truth = {"inputs": numpy.array(["0", "1"]), "outputs": numpy.array([0, 2])}
    results = client.reward(({"code": code} for code in (DOUBLE, SAME, None)), ground_truth=truth)
    assert [each["score"] for each in results] == [1, 0.5, None] and client.reward([]) == []
    queued = client.submit("reward", items=[{"code": SAME}], ground_truth=TRUTH, idempotency_key="once")
    assert client.submit("reward", items=[{"code": SAME}], ground_truth=TRUTH, idempotency_key="once") == queued
    assert client.result(queued)["results"][0]["score"] == 0.5
    sleeper = client.submit("execute", code="import time; time.sleep(60)", timeout=60)
    with pytest.raises(TimeoutError):
        client.result(sleeper, timeout=0.05)
    assert client.cancel(sleeper)["id"] == sleeper and client.result(sleeper)["status"] == "cancelled"
    with pytest.raises(package.Refused) as raised:
        client.request("GET", "executions")
    assert pickle.loads(pickle.dumps(raised.value)).code == "insufficient_scope"


small_server = server_fixture(max_reward_items=2, max_body_mb=1, keep_alive_after_ms=100)


def test_a_step_is_split_to_fit_and_a_long_wait_is_read(connect, small_server):
    items = [{"code": f"print({n})"} for n in (0, 1, 2, 0)]
    items += [{"code": "#" * 2_000_000}, {"code": "import time; time.sleep(0.7); print(0)"}]
    results = connect(small_server.url).reward(items, cases=[{"stdin": "", "expected": "0"}])
    assert [each["score"] for each in results] == [1, 0, 0, 1, None, 1]
    assert results[0] == results[3] and results[4]["code"] == "body_too_large"


@contextlib.contextmanager
def scripted_server(replies):
    """Gives each (status, body) in turn, and hangs up for None. Yields its URL and the requests so far."""
    seen = []

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.append(types.SimpleNamespace(port=self.client_address[1], headers=self.headers, body=body))
            reply = replies.pop(0)
            self.close_connection = not reply
            if reply:
                text = json.dumps(reply[1]).encode()
                self.wfile.write(b"HTTP/1.1 %d \r\nContent-Length: %d\r\n\r\n%s" % (reply[0], len(text), text))

    with listening(Handler) as url:
        yield url, seen


DONE, BUSY = (200, {"status": "completed", "id": "a"}), (504, {"detail": "full", "code": "queue_full"})
PASSED, FAULT = {"score": 1.0, "verdict": "accepted"}, {"score": None, "verdict": "sandbox_error", "message": "oh"}


def test_a_connection_is_kept_and_replaced_when_it_is_closed(connect):
    with scripted_server([DONE, DONE, None, DONE]) as (url, seen):
        client = connect(url, attempts=1)
        assert [client.execute("")["id"] for _ in range(3)] == ["a"] * 3
    assert [request.port == seen[0].port for request in seen] == [True, True, True, False]


def test_only_what_may_pass_is_tried_again(package, connect):
    replies = [None, BUSY, (200, BUSY[1]), (200, {"status": "sandbox_error"}), DONE, BUSY, (202, {"id": "b"}),
               (200, {"results": [PASSED, FAULT]}), (200, {"results": [PASSED]}),
               (429, {"detail": "", "code": "quota_exceeded"}), *[BUSY] * 5]
    with scripted_server(replies) as (url, seen):
        client = connect(url, "hush", attempts=5)
        assert client.execute("")["id"] == "a" and client.submit("judge") == "b"
        assert seen[-1].headers["Idempotency-Key"] == seen[-2].headers["Idempotency-Key"]
        assert client.reward([{"code": "a"}, {"code": "b"}]) == [PASSED] * 2
        assert seen[-1].body == {"items": [{"code": "b"}]}
        with pytest.raises(package.Refused, match="quota_exceeded"):
            client.judge()
        with pytest.raises(package.ProctorError, match="5 times.*queue_full") as raised:
            client.judge()
    assert replies == [] and "hush" not in str(raised.value)


@contextlib.contextmanager
def lossy_proxy(server):
    """Passes requests on, but hangs up in place of every second reply."""
    count = itertools.count()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            reply = server.request(self.command, self.path, headers=dict(self.headers),
                                   data=self.rfile.read(int(self.headers.get("Content-Length", 0))))
            if next(count) % 2:
                self.wfile.write(b"HTTP/1.0 %d \r\n\r\n%s" % (reply.status_code, reply.content))

        do_GET = do_POST

    with listening(Handler) as url:
        yield url


def test_a_lost_reply_starts_nothing_twice(connect, server):
    account = owner(server)
    assert account.request("PUT", "challenges/one", json={"task_seconds": 5, "tasks": CASES}).ok
    with lossy_proxy(server) as url:
        client = connect(url, account.key + "\n", durable=True)
        assert client.execute("print(1)")["stdout"] == "1\n" and client.judge(code=SAME, cases=CASES)["score"] == 1
        results = client.reward([{"code": DOUBLE}, {"code": SAME}], ground_truth=TRUTH)
        assert [each["score"] for each in results] == [1, 0.5] and len(account.records()) == 4
        episode = client.request("POST", "episodes", {"challenge": "one", "code": SAME})
        assert [each["id"] for each in account.get("episodes").json()["episodes"]] == [episode["id"]]
        with pytest.raises(ValueError, match="printable"):
            client.submit("execute", code="", idempotency_key="a\r\nb: c")


def test_threads_and_forks_get_their_own_replies(package, server):
    with package.Client(server.url) as client:
        assert in_parallel(lambda n: client.execute(f"print({n})")["stdout"], range(8), 4) == [
            f"{n}\n" for n in range(8)]
    with scripted_server([DONE] * 3) as (url, seen), package.Client(url) as client:
        client.execute("")
        if not (child := os.fork()):
            try:
                client.execute("")
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        client.execute("")
    assert seen[0].port == seen[2].port != seen[1].port


def test_async_calls_share_their_connections_and_can_be_cancelled(package, server):
    account = owner(server)
    client = package.AsyncClient(server.url, account.key, max_connections=2)

    async def echo():
        return [each["stdout"] for each in await asyncio.gather(*(client.execute(f"print({n})") for n in range(5)))]

    async def give_up():
        call = asyncio.ensure_future(client.execute("import time; time.sleep(60)", timeout=60))
        await asyncio.to_thread(wait_until, lambda: len(account.records()) == 6, "the program to start")
        call.cancel()
        await asyncio.wait([call])

    assert asyncio.run(echo()) == [f"{n}\n" for n in range(5)]
    asyncio.run(give_up())
    wait_until(lambda: account.records()[0]["reason"] == "cancelled", "the program to be stopped")


def test_verls_functions(package, site, server, monkeypatch):
    spec = importlib.util.spec_from_file_location("custom_module", site / "proctor_client/verl.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    monkeypatch.setitem(sys.modules, "verl.utils.reward_score",
                        types.SimpleNamespace(default_compute_score=lambda *_, **__: {"score": -1, "pred": "17"}))
    one = module.compute_score(data_source="taco", solution_str=block(SAME), ground_truth=json.dumps(TRUTH),
                               extra_info={}, url=server.url, reward_router_address=None)
    assert one == {"score": 0.5, "verdict": "wrong_answer", "id": server.get(f"executions/{one['id']}").json()["id"]}
    step = module.compute_scores(data_sources=numpy.array(["taco", "gsm8k", "taco"]), url=server.url,
                                 solution_strs=[block(DOUBLE), "17", block(SAME)], extra_infos=numpy.array([{}] * 3),
                                 ground_truths=[TRUTH, "18", TRUTH], all_or_nothing=True)
    assert [each["score"] for each in step] == [1, -1, 0] and all(each.keys() == one.keys() for each in step)
    with pytest.raises(package.ProctorError, match="runtime_unavailable"):
        module.compute_score("taco", "int main() {}", TRUTH, url=server.url, language="cuda")


def test_each_reward_function_leaves_a_labelled_record_of_every_rollout(package, server):
    verl = importlib.import_module("proctor_client.verl")
    answers, options = [block(SAME), block(DOUBLE), block(SAME)], {"labels": {"run": "a"}, "keep": "failures"}
    extra = {"split": "train", "global_steps": numpy.int64(7), "index": 3}

    def by_trl(key):
        package.trl.CodeReward(package.Client(server.url, key), **options)(
            answers, ground_truth=[TRUTH] * 3, trainer_state=types.SimpleNamespace(global_step=7))

    def by_step(key):
        verl.compute_scores(numpy.array(["taco"] * 3), answers, [TRUTH] * 3, [extra] * 3, url=server.url, key=key,
                            **options)

    def by_file(key):
        for answer, truth in zip(answers, [TRUTH, json.dumps(TRUTH), TRUTH]):
            package.shared.compute_score("taco", answer, truth, extra, url=server.url, key=key, **options)

    of_verl = {"source": "taco", "split": "train"}
    for score, more in [(by_trl, {}), (by_step, of_verl), (by_file, of_verl)]:
        account = owner(server)
        score(account.key)
        records = account.records()
        assert sorted((each["score"], each["kept"]) for each in records) == [(0.5, True), (0.5, True), (1, False)]
        assert [each["labels"] for each in records] == [{"run": "a", "step": "7", **more}] * 3
        name, = {each["problem"] for each in records}
        assert name.startswith("tests-")
        kept = account.get(f"executions/{records[0]['id']}?output=true").json()
        failed, = [case for case in kept["result"]["cases"] if case["verdict"] != "accepted"]
        assert failed["hidden"] and failed["actual"].split() == failed["input"].split() != failed["expected"].split()


def test_trls_function(package, server):
    account = owner(server)
    put(account, "set/7", {"cases": [{"stdin": "0", "expected": "0"}, {"stdin": "1", "expected": "2"}]})

    def scores(columns, **options):
        reward = pickle.loads(pickle.dumps(package.trl.CodeReward(package.Client(server.url, account.key), **options)))
        assert reward.__name__ == "code_reward"
        return reward(prompts=["", ""], completions=[block(DOUBLE), [{"role": "assistant", "content": block(SAME)}]],
                      completion_ids=[[1], [2]], trainer_state=object(), **columns)

    assert scores({"ground_truth": [TRUTH, json.dumps(TRUTH)], "language": ["en"] * 2}) == [1, 0.5]
    assert scores({"tests": [None, TRUTH]}, column="tests", all_or_nothing=True) == [None, 0]
    assert scores({"problem": [numpy.int64(7), "7"]}, dataset="set") == [1, 0.5]
    assert scores({"dataset": ["set"] * 2, "problem": [7, None]}) == [1, None]
    assert scores({"reward_model": [{"ground_truth": '{"dataset": "set", "problem": "7"}'}] * 2}) == [1, 0.5]
    with pytest.raises(package.ProctorError, match="not_found"):
        scores({"problem": [7, 8]}, dataset="set")
    with pytest.raises(ValueError, match="no column 'ground_truth'"):
        scores({"answer": [1, 2]})
