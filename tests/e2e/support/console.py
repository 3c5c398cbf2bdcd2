"""What the tests of several pages share."""

import json
import os
import subprocess
from pathlib import Path

from support.harness import PROCTOR, ROOT
from support.needs import need

MARKUP = '<img src=x onerror="window.ran=1"><b id=injected>&amp;</b></pre><script>window.ran=1</script>'
ENDLESS = "import time\nprint('early', flush=True)\ntime.sleep(200)"


def money(micros):
    return f"{micros / 1e6:.6f}"


def run(page, code, status):
    page.write("Code", code)
    page.click("Run")
    page.see(status, ".output [role=status]")
    return page.text(".terminal")


def evaluator(*modules):
    """For code that needs no page. Gives a function that has Node.js work out an expression for each of some items.
    The expression calls an item `it`, and finds the modules' exports in `ui`."""
    version = subprocess.run(["node", "--version"], capture_output=True, text=True, check=True).stdout
    need(int(version[1:].split(".")[0]) >= 18, "Node.js is too old for the console's code: install 18 or later")
    packages = Path(PROCTOR).with_name("npm") / "node_modules"
    bundle = subprocess.run(
        [packages / ".bin/esbuild", "--bundle", "--global-name=ui", "--tsconfig-raw={}"],
        input="".join(f"export * from './{name}';" for name in ("api/json", *modules)), cwd=ROOT / "fcgi/console/src",
        env={**os.environ, "NODE_PATH": str(packages)}, capture_output=True, text=True, check=True).stdout

    def each(expression, items, zone="UTC"):
        script = (f"{bundle}; Promise.all(ui.parseExact({json.dumps(json.dumps(list(items)))})"
                  f".map(async (it) => {expression})).then((all) => console.log(JSON.stringify(all)))")
        return json.loads(subprocess.run(["node"], input=script, capture_output=True, text=True, check=True,
                                         env={**os.environ, "TZ": zone}).stdout)

    return each
