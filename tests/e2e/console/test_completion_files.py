"""Files of completions, as people have them, through the console's reader."""

import base64
import gzip
import json

import pytest

from support.console import evaluator

TEXTS = ['def f():\r\n    return "}{ é \\" NaN"\n', "", "\u2028[1]\U0001f600\\"]
ITEMS = [{"id": name, "completion": text} for name, text in zip(["HumanEval/0", 7, 2**53 + 1], TEXTS)]
ROWS = [{"task_id": item["id"], "completion": item["completion"]} for item in ITEMS]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


@pytest.fixture(scope="module")
def read():
    evaluate = evaluator("episodes/completions")
    return lambda files: evaluate(
        "ui.textOf(new Blob([Buffer.from(it, 'base64')])).then(ui.readCompletions).catch((error) => error.message)",
        [base64.b64encode(file.encode() if isinstance(file, str) else file).decode() for file in files])


def test_every_way_to_save_them_gives_the_same(read):
    files = [LINES, LINES.rstrip(), "\ufeff" + LINES.replace("\n", "\r\n\r\n"), LINES.replace("\n", "\r"),
             LINES.encode("utf-16"), ("\ufeff" + LINES).encode("utf-16-be"), gzip.compress(LINES.encode()),
             "\ufeff".join(LINES.splitlines(True)[:1] + [LINES.split("\n", 1)[1]]), LINES.replace("}\n", "},\n"),
             json.dumps(ROWS), json.dumps(ITEMS, indent=2), "".join(json.dumps(row, indent=1) for row in ROWS),
             json.dumps({"dataset": "any", "completions": ITEMS}), f"```jsonl\n{LINES}```",
             json.dumps([{**row, "id": None, "solution": None, "logprobs": [float("-inf"), {}]} for row in ROWS])]
    assert read(files) == [{"items": ITEMS, "whole": False}] * len(files)


def test_the_layouts_of_other_harnesses(read):
    files = [{"task_id": "a", "solution": "x", "completion": "y"}, {"question_id": "a", "code_list": ["x", None]},
             {"instance_id": "a", "model_patch": None}, {"a": {"model_patch": "x"}}]
    assert read(map(json.dumps, files)) == [
        {"items": [{"id": "a", "completion": text} for text in texts], "whole": True}
        for texts in (["x"], ["x", ""], [""], ["x"])]


def test_a_bad_file_is_refused_with_its_line_and_cause(read):
    files = {LINES + '{"task_id": 1, "completion": "cut': "Line 4 is cut short",
             LINES + '{"task_id": 1}': "Line 4: it has no `completion`",
             '\n{"completion": ""}': "Line 2: it needs a `task_id`",
             '{"id": 1, "completion": ["a"]}': "`completion` must be a string",
             "{'id': 1, 'completion': 'a'}": "Line 1: it is not valid JSON",
             "task_id,completion\n1,a": "Line 1 is not a JSON object", '["a", "b"]': "Line 1 is not a JSON object",
             '{"id": 1, "completion": "é"}'.encode("cp1252"): "not text in UTF-8",
             gzip.compress(LINES.encode())[:-9]: "compression is damaged"}
    for message, cause in zip(read(files), files.values()):
        assert cause in message
