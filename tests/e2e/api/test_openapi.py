"""openapi.json against the route table, and against real replies of every operation."""

import re
from collections import defaultdict

import jsonschema
import pytest

from support.episode_tools import PRICES, finished
from support.harness import ROOT, Client, Server, b64


def closed(schema):
    """The document lets replies gain fields. Here a field that it does not know is a mistake."""
    if isinstance(schema, list):
        return [closed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    extra = {"additionalProperties": False} if "properties" in schema else {}
    return {**extra, **{key: closed(value) for key, value in schema.items()}}


class Checker:
    def __init__(self, client):
        self.client = client
        self.document = closed(Client(client.url).get("openapi.json").json())
        self.operations = {f"{method.upper()} {path}": operation for path, methods in self.document["paths"].items()
                           for method, operation in methods.items()}
        self.succeeded = set()

    def validate(self, value, schema):
        jsonschema.Draft202012Validator({**schema, "components": self.document["components"]}).validate(value)

    def examples(self, name):
        schema = self.operations[name]["requestBody"]["content"]["application/json"]["schema"]
        schema = self.document["components"]["schemas"].get(schema.get("$ref", "").split("/")[-1], schema)
        return schema.get("examples", [])

    def fields_read(self, name, body, part, candidates):
        """Of `part`, an object in the body. It goes by dozens, because a reply's headers hold only so many warnings."""
        (method, path), found = name.split(), set()
        for start in range(0, len(candidates), 12):
            added = set(candidates[start:start + 12]) - set(part)
            part.update(dict.fromkeys(added))
            unique = {"name": f"probe{start}"} if name == "POST /accounts" else {}
            reply = self.client.request(method, path[1:], json={**body, **unique}, timeout=120)
            assert reply.ok, reply.text
            found |= set(part) - set(re.findall(r"(\w+) was ignored", reply.headers.get("X-Warning", "")))
            for key in added:
                del part[key]
        return found

    def __call__(self, name, *arguments, body=None, status=None, **options):
        """A body that is needed and not given is the document's example."""
        operation, (method, path), arguments = self.operations[name], name.split(), list(arguments)
        takes = operation.get("requestBody", {}).get("content", {}).get("application/json")
        if takes and status is None:
            body = body or self.examples(name)[0]
            self.validate(body, takes["schema"])
        path = re.sub(r"{\w+}", lambda _: arguments.pop(0), path)
        reply = self.client.request(method, path[1:], json=body, timeout=120, **options)
        assert reply.status_code == (status or int(min(operation["responses"]))), reply.text
        described = operation["responses"].get(str(reply.status_code), operation["responses"]["default"])
        media_type = reply.headers["Content-Type"].split(";")[0]
        value = reply.json() if media_type == "application/json" else reply.text
        self.validate(value, described["content"][media_type]["schema"])
        self.succeeded |= {name} if reply.ok else set()
        return value


@pytest.fixture(scope="module")
def check():
    with Server(**PRICES) as server:
        server.command("account", "credit", "local", "5000000")
        yield Checker(Client(server.url, server.command("key", "add", "local", "--scope", "admin")))


def test_the_document_has_every_route_with_its_scope_and_no_other(check):
    table = re.findall(r'\{"([A-Z]+)",\s+"(\S+)",\s+SCOPE_(\w+)',
                       "".join(path.read_text() for path in ROOT.glob("fcgi/routes/**/*.c")))
    scopes = {re.sub(r"{\w+}", "*", name): re.findall(r"scope `(\w+)`", operation["description"]) or ["none"]
              for name, operation in check.operations.items()}
    assert scopes == {f"{method} /{path}": [scope.lower()] for method, path, scope in table}
    assert check.document["openapi"].startswith("3.1.")
    assert len({each["operationId"] for each in check.operations.values()}) == len(table)


def test_every_schema_is_well_formed_and_every_reference_resolves(check):
    schemas = check.document["components"]["schemas"]
    assert set(re.findall(r"#/components/schemas/(\w+)", str(check.document))) <= set(schemas)
    inline = [each["schema"] for operation in check.operations.values()
              for part in (operation.get("requestBody", {}), *operation["responses"].values())
              for each in part.get("content", {}).values()]
    for schema in [*schemas.values(), *inline]:
        jsonschema.Draft202012Validator.check_schema(schema)


# Bodies that reach the fields which the document's examples do not.
CONTESTS = [{"groups": [{"id": 1}], "interactor": {"code": ""}}, {"groups": [{"id": 1}], "io_files": {}}]
TASK = {"tests": {"command": "echo PASSED a::b", "results": "log", "fail_to_pass": ["a::b"]}}
FURTHER_BODIES = {
    "POST /execute/batch": [{"executions": [{"code": ""}]}],
    "POST /judge": [{"completion": "print(1)", "function": "f", "checker": {"code": ""},
                     "cases": [{"args": [1], "expected": 1}, {"test": "assert f(1)"}]},
                    *({"code": "", "cases": [{"stdin": "", "expected": "", "group": 1}], **each} for each in CONTESTS),
                    {"code": "", "function": "f", "signature": {"params": [], "returns": "int"},
                     "cases": [{"args": [], "expected": 1}]},
                    {"dataset": "starter", "problem": "sum-of-line", "code": ""}, {"challenge": "double", "code": ""},
                    {"patch": "", **TASK}, {"dataset": "tasks", "problem": "a", "patch": ""}],
    "PUT /datasets/{name}/problems/{id}": [
        {"function": "f", "checker": {"code": ""}, "cases": [{"args": [1], "expected": 1}, {"test": "assert f(1)"}]},
        {"from": {"dataset": "starter", "problem": "sum-of-line"}}, TASK,
        *({"cases": [{"stdin": "", "expected": "", "group": 1}], **each} for each in CONTESTS)],
    "PUT /challenges/{name}": [{"task_seconds": 1, "function": "f", "checker": {"code": ""},
                                "tasks": [{"args": [1], "expected": 1}, {"test": "assert f(1)"}]},
                               *({"task_seconds": 1, "tasks": [{"stdin": "", "expected": "", "group": 1}], **each}
                                 for each in CONTESTS)],
    **dict.fromkeys(["POST /episodes", "POST /episodes/price"], [
        {"dataset": "starter", "config": {}, "completions": [{"id": "sum-of-line", "completion": ""}]}]),
}


def objects_in(value, schema, schemas, path=""):
    """Each object of a body whose fields the document lists: its path, itself, and those fields."""
    schema = schemas.get(schema.get("$ref", "").split("/")[-1], schema)
    if "properties" in schema:
        yield path, value, set(schema["properties"])
        for name in value:
            yield from objects_in(value[name], schema["properties"][name], schemas, f"{path}{name}.")
    for each in value if "items" in schema else ():
        yield from objects_in(each, schema["items"], schemas, path)


def test_the_document_has_the_fields_that_each_route_reads_and_no_other(check):
    """Sends as null every name in the C tables or the document. A route reads those that it does not warn of."""
    source = "".join(path.read_text() for top in ("fcgi", "datasets") for path in ROOT.glob(f"{top}/**/*.c")
                     if path.parent.name != "mcp")  # whose arguments `tools/list` describes
    in_tables = set(re.findall(r'[{(]"(\w+)",\s+field_', source))
    session, read, listed = check("POST /sessions")["id"], defaultdict(set), {}
    check("PUT /datasets/{name}/problems/{id}", "tasks", "a", body=TASK)
    check("POST /accounts", body={"name": "probe"})
    # An episode reads `language` only where the challenge has `languages`.
    check("PUT /challenges/{name}", "double",
          body={**check.examples("PUT /challenges/{name}")[0], "languages": ["python"]})
    kept = check("POST /execute", body={"code": "", "keep": "all"})["id"]
    for name, operation in check.operations.items():
        takes = operation.get("requestBody", {}).get("content", {}).get("application/json")
        if name == "POST /reward":
            continue  # It passes its fields on to `judge`, and takes a null for a field that is not there
        if "/judge0/" in name:
            continue  # it warns of nothing; run_judge0() compares its fields
        for body in (FURTHER_BODIES.get(name, []) + check.examples(name)) if takes else ():
            for path, part, fields in objects_in(body, takes["schema"], check.document["components"]["schemas"]):
                if path == "results.":
                    continue  # Fusion's clients send whole results, so nothing in one is warned of
                listed[name, path] = fields
                # A case takes these for `stdin` and `expected`, and a null would take away a copied problem's cases.
                untried = {"input", "output"} if "stdin" in fields else {"cases"} if "from" in part else set()
                route = name.format(id=kept if "replay" in name else session, name="probe")
                read[name, path] |= check.fields_read(route, body, part, sorted((in_tables | fields) - untried))
    assert read == listed
    of_reward = check.operations["POST /reward"]["requestBody"]["content"]["application/json"]["schema"]["properties"]
    assert in_tables <= set().union(*listed.values(), of_reward, {"accepted", "absolute", "relative"})


def run_programs(check):
    outcomes = [{"code": "exit(3)"}, {"code": "while True: pass", "timeout": 0.1}, {"code": "?", "language": "c"}]
    check("POST /execute/batch", body={"executions": [*outcomes, {"code": "", "language": "cuda"}]})
    check("POST /run_code", body={"code": "int main() { for (;;); }", "language": "c", "run_timeout": 0.1,
                                  "files": {"a": b64("x")}, "fetch_files": ["a"]})
    check("POST /run_jupyter", body={"cells": ["6 * 7", "1 / 0"], "total_timeout": 100})
    check("POST /judge", body={"code": "def f(n): return n", "function": "f", "stop_on_failure": True, "cases": [
        {"args": [1], "expected": 1}, {"test": "assert f(1)", "hidden": True}, {"test": "assert f(0)"},
        {"stdin": "", "expected": ""}]})
    session = check("POST /sessions")["id"]
    check("PUT /sessions/{id}/files/{path}", session, "a/b", data=b"x")
    check("GET /sessions/{id}/files/{path}", session, "a/b")
    check("GET /sessions/{id}/files", session)
    check("DELETE /sessions/{id}", check("POST /sessions/{id}/fork", session)["id"])
    check("DELETE /sessions/{id}/files/{path}", session, "a/b")
    check("GET /sessions")
    for name in ("POST /sessions/{id}/execute", "POST /sessions/{id}/install", "GET /sessions/{id}",
                 "DELETE /sessions/{id}"):
        check(name, session)
    check("GET /sessions/{id}", session, status=409)
    check("GET /executions/{id}", session)


def run_episodes(check):
    check("PUT /challenges/{name}", "double")
    check("PUT /challenges/{name}", "quiz", body={"runtime": "none", "title": "Quiz", "compare": "tokens",
                                                  "tasks": [{"id": "one", "expected": "1"}]})
    check("GET /challenges")
    for body in (None, {"challenge": "quiz", "answers": ["1"]},
                 {"dataset": "starter", "completions": [{"id": "sum-of-line", "completion": "print(0)"}]}):
        episode = finished(check.client, check("POST /episodes", body=body)["id"])["id"]
        check("GET /episodes/{id}", episode, params={"output": "true"})
    check("POST /episodes/{id}/cancel", episode)
    check("POST /episodes/price")
    check("GET /challenges/{name}", "quiz")
    check("GET /challenges/{name}/definition", "quiz")
    check("DELETE /challenges/{name}", "quiz")


def run_in_background(check):
    submission = check("POST /execute", body={"code": "import time; time.sleep(9)", "async": True}, status=202)["id"]
    check("GET /executions/{id}/result", submission, status=202)
    check("POST /executions/{id}/cancel", submission)
    check("GET /executions/{id}/result", submission, params={"wait": 30})
    check("GET /executions/{id}", submission)
    for group_by in ("time", "problem", "language"):
        check("GET /executions/summary", params={"group_by": group_by})


def run_kept(check):
    for body in ({"code": "1 / 0", "stdin": "x" * 99_999}, {"code": "?", "language": "c"}):
        kept = check("POST /execute", body={**body, "keep": "all"})["id"]
        check("GET /executions/{id}", kept, params={"output": "true"})
    kept = check("POST /judge", body={"completion": "print(1)", "keep": "all", "labels": {"step": 1},
                                      "cases": [{"stdin": "", "expected": "2", "id": 1, "hidden": True}]})["id"]
    check("POST /executions/{id}/replay", kept)
    check("DELETE /executions/{id}/output", kept)
    check("DELETE /executions/output")


def run_datasets(check):
    for method in ("PUT", "GET", "DELETE"):
        check(method + " /datasets/{name}/problems/{id}", "mine", "a/b")
        check("GET /datasets/{name}/problems", "mine")
    check("GET /datasets/{name}", "mine")
    assert check("GET /datasets/{name}/problems", "starter", params={"q": "initials", "brief": "true"})["exact"]
    check("DELETE /datasets/{name}", "mine")


def run_judge0(check):
    done = check("POST /judge0/submissions", params={"wait": "true", "fields": "*"})
    assert set(done) == set(check.document["components"]["schemas"]["Judge0Submission"]["properties"])
    check("POST /judge0/submissions", body={"language_id": 1}, status=422)
    check("GET /judge0/submissions/batch", params={"tokens": done["token"] + ",none"})
    check("GET /judge0/languages/{id}", "71")
    for method in ("GET", "DELETE"):
        check(method + " /judge0/submissions/{token}", done["token"])


def run_admin(check):
    name = check("POST /accounts")["name"]
    check("DELETE /accounts/{name}/keys/{id}", name, check("POST /accounts/{name}/keys", name)["id"])
    for operation in sorted(set(check.operations) - check.succeeded, reverse=True):
        if "/accounts/" in operation:
            check(operation, name)
    check("GET /service/usage", params={"group_by": "account"})


def test_every_operation_answers_as_the_document_says(check):
    run_programs(check)
    run_episodes(check)
    run_in_background(check)
    run_kept(check)
    check("POST /datasets/{name}/import", "imported", data='{"id": 1, "prompt": "", "cases": [{"test": "pass"}]}')
    run_datasets(check)
    for method in ("PUT", "GET", "DELETE"):
        check(method + " /environments/{name}", "numbers")
        check("GET /environments")
    run_judge0(check)
    run_admin(check)
    check("DELETE /keys/{id}", check("POST /keys")["id"])
    for query in ({"group_by": "language"}, {"group_by": "key"}, {"format": "csv"}):
        check("GET /usage", params=query)
    check("POST /execute", body={"timeout": 999, "language": "algol"}, status=422)
    check("GET /executions/{id}", "none", status=404)
    for name in sorted(set(check.operations) - check.succeeded):
        assert "{" not in name, f"nothing calls {name}"
        check(name)
    assert check.succeeded == set(check.operations)
