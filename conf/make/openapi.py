"""Usage: openapi.py VERSION PART.yaml...    Prints the OpenAPI 3.1 document.

A part has a `tag` with its `about`, unless each operation names another part's; `operations` by "METHOD /path"; and
`schemas`. Schemas are JSON Schema, with these short forms:

    $Name              a reference
    string|null        a type, or several
    [ITEM]             an array
    {is: SCHEMA, ...}  that schema, with more keywords
    {fields: {...}}    an object. A name that ends in "?" is optional. `extends` adds another schema's fields first.
                       `first` names fields that go before all others.

An operation that `runs` code gets the headers and the fields for labels and keeping. So does, for the fields, an object
that has `notes`.
An operation's `worked` are examples of its body, by title, and its `path` has examples of its path's parameters.
Its `needs` names the query parameters that are required.
An operation that may answer 202 in place of its `reply` has that schema as `accepted`.
Every object that an operation answers with gets `warnings`, unless its part is `foreign`: another product's.
An operation that is `like` another takes from it what it does not say itself.
An operation whose 422 has a form of its own gives that as `invalid`.
"""

import json
import re
import sys
from typing import Any

import yaml

JSON = "application/json"
SHORT_KEYS = ("is", "fields", "extends", "notes", "first")
Node = dict[str, Any]
NOTES = {"labels?": "$Labels", "keep?": "$Keep", "problem_id?": "$ProblemName"}
NOTE_HEADERS = {"Proctor-Labels": "$LabelList", "Proctor-Keep": "$Keep"}
WARNING_HEADER = {"X-Warning": {"description": "Each of the first few `warnings`", "schema": {"type": "string"}}}


def expand(short: Any, schemas: Node) -> Node:
    if isinstance(short, list):
        return {"type": "array", "items": expand(short[0], schemas)}
    if isinstance(short, str):
        choices = short.split("|")
        if short.startswith("$"):
            reference = {"$ref": "#/components/schemas/" + choices[0][1:]}
            return {"anyOf": [reference, {"type": "null"}]} if choices[1:] else reference
        return {} if short == "any" else {"type": choices if choices[1:] else short}
    full = expand(short["is"], schemas) if "is" in short else {}
    if "fields" in short:
        fields = fields_of(short, schemas)
        full = {"type": "object", "required": [name for name in fields if not name.endswith("?")],
                "properties": {name.rstrip("?"): expand(each, schemas) for name, each in fields.items()}}
    return {**full, **{key: value for key, value in short.items() if key not in SHORT_KEYS}}


def fields_of(short: Node, schemas: Node) -> Node:
    inherited = fields_of(schemas[short["extends"]], schemas) if "extends" in short else {}
    own = {**inherited, **short["fields"]}
    own = {**{name: own[name] for first in short.get("first", []) for name in (first, first + "?") if name in own},
           **own}
    notes = NOTES if short.get("notes") else {}
    return {**own, **{name: each for name, each in notes.items() if name.rstrip("?") not in own}}


def with_notes(short: Node, schemas: Node) -> Node:
    body = short.get("body", {"fields": {}})
    body = schemas[body[1:]] if isinstance(body, str) else body
    return {**short, "header": {**short.get("header", {}), **NOTE_HEADERS}, "body": {**body, "notes": True}}


def content(short: Any, media_type: str, schemas: Node) -> Node:
    return {media_type: {"schema": expand(short, schemas)}}


def add_warnings(reply: Any, schemas: Node) -> None:
    if isinstance(reply, str) and reply.startswith("$"):
        add_warnings(schemas[reply[1:]], schemas)
    elif isinstance(reply, dict) and "fields" in reply:
        reply["fields"]["warnings?"] = "$Warnings"


def operation(part: Node, path: str, short: Node, schemas: Node) -> Node:
    parameters = [{"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
                  for name in re.findall(r"{(\w+)}", path)]
    parameters += [{"name": name, "in": place, "schema": expand(each, schemas)}
                   for place in ("query", "header") for name, each in short.get(place, {}).items()]
    for each in parameters:
        if each["name"] in short.get("needs", []):
            each["required"] = True
        if each["in"] == "path" and each["name"] in short.get("path", {}):
            each["example"] = short["path"][each["name"]]
    if not part.get("foreign"):
        add_warnings(short["reply"], schemas)
    replies = content(short["reply"], short.get("reply_type", JSON), schemas)
    replies.update({other: {"schema": {"type": "string"}} for other in short.get("also", [])})
    invalid = short.get("invalid", "$Invalid")
    needs = f"Needs a key of scope `{short['scope']}`." if short["scope"] else "Needs no key."
    full = {"operationId": short["id"], "tags": [short.get("tag") or part["tag"]], "summary": short["summary"],
            "description": f"{short.get('description', '').strip()} {needs}".strip(), "parameters": parameters,
            "responses": {str(short.get("status", 200)): {"description": "Success", "headers": WARNING_HEADER,
                                                          "content": replies},
                          "422": {"description": "Invalid input", "content": content(invalid, JSON, schemas)},
                          "default": {"description": "Refused", "content": content("$Error", JSON, schemas)}}}
    if "accepted" in short:
        full["responses"]["202"] = {"description": "In the background, and not finished",
                                    "content": content(short["accepted"], JSON, schemas)}
    if "body" in short:
        full["requestBody"] = {"required": not short.get("body_optional"),
                               "content": content(short["body"], short.get("body_type", JSON), schemas)}
    if "worked" in short:
        full["requestBody"]["content"][JSON]["examples"] = {
            re.sub(r"\W+", "_", title.lower()): {"summary": title, "value": body}
            for title, body in short["worked"].items()}
    return full if short["scope"] else {**full, "security": []}


def document(version: str, parts: list[Node]) -> Node:
    schemas = {name: short for part in parts for name, short in part.get("schemas", {}).items()}
    operations = {name: short for part in parts for name, short in part["operations"].items()}
    paths: Node = {}
    for part in parts:
        for name, short in part["operations"].items():
            method, path = name.split()
            whole = {**operations[short["like"]], **short} if "like" in short else short
            whole = with_notes(whole, schemas) if whole.get("runs") else whole
            paths.setdefault(path, {})[method.lower()] = operation(part, path, whole, schemas)
    schemes = {"bearer": {"type": "http", "scheme": "bearer"},
               "basic": {"type": "http", "scheme": "basic", "description": "The key is the password."},
               "apiKey": {"type": "apiKey", "in": "header", "name": "X-API-Key"}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Proctor", "version": version, "license": {"name": "Apache-2.0", "identifier": "Apache-2.0"},
                 "description": "Runs untrusted code and judges it. A field's name matches in any letter case, and "
                                "null leaves an optional one unset. Unknown fields and query parameters are accepted, "
                                "and named in `warnings`. Replies may gain fields."},
        "servers": [{"url": "/api/sandbox"}],
        "security": [{name: []} for name in schemes],
        "tags": [{"name": part["tag"], "description": part["about"]} for part in parts if "tag" in part],
        "paths": paths,
        "components": {"schemas": {name: expand(short, schemas) for name, short in schemas.items()},
                       "securitySchemes": schemes},
    }


def read(path: str) -> Any:
    with open(path, encoding="utf-8") as file:
        return yaml.safe_load(file)


json.dump(document(sys.argv[1], [read(path) for path in sys.argv[2:]]), sys.stdout, separators=(",", ":"))
