"""Runs the curl examples of the manual, and follows its links.

In a page's `sh` blocks, the commands that mention curl run in order in one shell, so a variable carries over. Whatever
host they name, they reach a new server, with KEY, $KEY and $PROCTOR_KEY as an admin's key. Each reply must be a
success, unless a `json` block straight after shows an error. What that block shows must be in the block's replies.
"""

import os
import re
import subprocess

import pytest

from support.harness import ROOT

PAGES = ["README.md", "docs/environments.md",
         "docs/api.md", "docs/fusion.md", "docs/guards.md", "docs/judging.md", "docs/sessions.md",
         "docs/streams.md", "docs/trainers.md", "docs/background.md", "docs/judge0.md", "docs/agents.md",
         "docs/browsers.md", "docs/repositories.md", "docs/records.md", "docs/accounts.md"]
EXAMPLE = re.compile(r"^```(?:sh|bash)\n((?s:.*?))^```\n(?:\s*```json\n((?s:.*?))^```)?", re.M)
FIELD = re.compile(r'"(\w+)":\s*("(?:[^"\\]|\\.)*"|[\w.+-]*)')
VARIES = re.compile(r"^(id|key|next|version)$|_at$|time|_ms$|_kb$")
PRELUDE = r'''set -euo pipefail
curl() {
    command curl --silent --show-error --noproxy '*' --connect-to "::127.0.0.1:$PORT" --dump-header "$OUT.headers" \
        "${@/https:/http:}" | tee -a "$OUT.body"
    grep ^HTTP/ "$OUT.headers" | tail -n 1 | cut -d' ' -f2 >>"$OUT.status"
}
'''


def commands(block):
    """A command ends at the first line after which the shell finds it complete."""
    text = ""
    for line in block.splitlines(keepends=True):
        text += line
        check = subprocess.run(["bash", "-n"], input=text, capture_output=True, text=True)
        if not check.stderr and not line.endswith("\\\n"):
            yield text
            text = ""
    assert not text, f"unfinished command: {text}"


def run_examples(text, server, directory):
    """Returns how many examples there were."""
    server.command("account", "add", "reader")
    key = server.command("key", "add", "reader", "--scope", "admin")
    examples = [("".join(command for command in commands(block) if re.search(r"\bcurl ", command)), shown)
                for block, shown in EXAMPLE.findall(text) if re.search(r"\bcurl ", block)]
    script = "".join(f"OUT=example{index}\n{code}" for index, (code, _) in enumerate(examples))
    done = subprocess.run(["bash", "-c", PRELUDE + re.sub(r"(?<![\w${])KEY\b", key, script)], cwd=directory,
                          env={"PATH": os.environ["PATH"], "PORT": str(server.port), "KEY": key, "PROCTOR_KEY": key},
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    for index, (code, shown) in enumerate(examples):
        check_replies(code, shown, (directory / f"example{index}.status").read_text().split(),
                      (directory / f"example{index}.body").read_text())
    return len(examples)


def check_replies(code, shown, statuses, body):
    context, fields = f"{code}gave {statuses}: {body[:2000]}", FIELD.findall(body)
    assert '"detail"' in shown or all(status.startswith("2") for status in statuses), context
    assert not {'"SandboxError"', '"sandbox_error"'} & {value for name, value in fields if name == "status"}, context
    for name, value in FIELD.findall(shown):
        values = [found for other, found in fields if other == name]
        assert values and (value in values or "..." in value or VARIES.search(name)), f"no {name}: {value} in {context}"


@pytest.mark.parametrize("page", PAGES)
def test_the_curl_examples_work(page, start_server, tmp_path):
    text = (ROOT / page).read_text()
    assert run_examples(text, start_server(), tmp_path) > 0


@pytest.mark.parametrize("route, shown", [
    ("run_cod", '{}'), ("run_code", '{"stdout": "2\\n"}'), ("run_code", '{"output": "1\\n"}')])
def test_a_wrong_example_is_caught(start_server, tmp_path, route, shown):
    text = f"```sh\ncurl localhost:8080/{route} \\\n -d '{{\"code\":\n\"print(1)\"}}'\n```\n\n```json\n{shown}\n```\n"
    with pytest.raises(AssertionError, match="gave"):
        run_examples(text, start_server(), tmp_path)


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", prose, re.M)}


def test_every_link_leads_somewhere():
    links = [(page, *link.partition("#")[::2]) for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
             for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`]*`", "", page.read_text()))]
    broken = [f"{page.name}: {path}#{anchor}" for page, path, anchor in links
              if not (target := page.parent / (path or page.name)).exists() or anchor and anchor not in anchors(target)]
    assert links and not broken
