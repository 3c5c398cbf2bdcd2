"""One wrong program, sent by each route that runs code."""

from typing import Callable, NamedTuple

from support.episode_tools import put as put_challenge
from support.harness import wait_until
from support.stored_problems import put

WRONG = "print(2 + 3)"
CASES = [{"stdin": "2", "expected": "4"}]
TRUTH = {"inputs": ["2"], "outputs": ["4"]}


def fenced(code):
    return f"Here it is.\n\n```python\n{code}\n```\n"


def record(client, id_):
    reply = client.get(f"executions/{id_}", params={"output": "true"})
    assert reply.status_code == 200, reply.text
    return reply.json()


def judged(client, code=WRONG, cases=CASES, **fields):
    return record(client, client.call("judge", {"code": code, "cases": cases, **fields})["id"])


class Route(NamedTuple):
    path: str
    body: dict
    judges: bool = False
    has_fields: bool = True
    replays: bool = True
    prepare: Callable = lambda client: None

    def send(self, client, fields, **options):
        path, body = self.path.format(self.prepare(client)), {**self.body, **fields}
        if path == "mcp":
            name = "judge" if self.judges else "run_code"
            body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": body}}
        reply = client.post(path, body, **options)
        assert reply.ok, reply.text

    def find(self, client):
        return wait_until(lambda: [each for each in client.records() if each["labels"] and each["status"] != "running"],
                          "the record")[0]


def store(client):
    put(client, "set/p", {"cases": CASES})


CODE, JUDGE = {"code": WRONG}, {"code": WRONG, "cases": CASES}
REWARD = {"items": [{"completion": fenced(WRONG), "ground_truth": TRUTH}]}
JUDGE0 = {"source_code": WRONG, "language_id": 71, "stdin": "2"}
ROUTES = {
    "execute": Route("execute", CODE),
    "async execute": Route("execute", {**CODE, "async": True}),
    "stream": Route("execute/stream", CODE),
    "batch": Route("execute/batch", {"executions": [CODE]}),
    "session": Route("sessions/{}/execute", CODE, replays=False,
                     prepare=lambda client: client.post("sessions").json()["id"]),
    "judge": Route("judge", JUDGE, True),
    "stored judge": Route("judge", {"dataset": "set", "problem": "p", **CODE}, True, prepare=store),
    "challenge": Route("judge", {"challenge": "c", **CODE}, True, prepare=lambda client: put_challenge(client, CASES)),
    "reward": Route("reward", REWARD, True),
    "async reward": Route("reward", {**REWARD, "async": True}, True),
    "episode": Route("episodes", {"challenge": "c", **CODE}, True, prepare=lambda client: put_challenge(client, CASES)),
    "dataset episode": Route("episodes", {"dataset": "set", "completions": [{"id": "p", "completion": fenced(WRONG)}]},
                             True, prepare=store),
    "run_code": Route("/run_code", {**CODE, "language": "python"}),
    "submit": Route("/submit", {"dataset": "set", "id": "p", "completion": fenced(WRONG)}, True, prepare=store),
    "openrlhf": Route("reward/openrlhf", {"query": [fenced(WRONG)], "labels": [TRUTH]}, True, has_fields=False),
    "slime": Route("reward/slime", {"response": fenced(WRONG), "label": TRUTH}, True),
    "open-instruct": Route("test_program_stdio", {"program": WRONG, "tests": [{"input": "2", "output": "4"}]}, True),
    "judge0": Route("judge0/submissions", JUDGE0),
    "judge0 with an answer": Route("judge0/submissions", {**JUDGE0, "expected_output": "4"}, True),
    "judge0 batch": Route("judge0/submissions/batch", {"submissions": [JUDGE0]}),
    "mcp run_code": Route("mcp", CODE),
    "mcp judge": Route("mcp", JUDGE, True),
}
