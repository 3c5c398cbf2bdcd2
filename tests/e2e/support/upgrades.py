"""A service that runs from a file of its own, and the programs that tests install in that file's place."""

import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.harness import PROCTOR, SLOWNESS, proctor, wait_until
from support.host import read_proc

# More than any step of an upgrade needs on a loaded machine.
PATIENT = int(120 * SLOWNESS)
SPARE_ASSET = b"datasets/import/proctor_import/layouts/apps.py\0"
COUNTED = "CREATE TABLE counted AS SELECT count(*) AS n FROM executions;"


def original():
    return Path(PROCTOR).read_bytes()


def altered(old, new):
    program = original()
    assert len(old) == len(new) and old in program
    return program.replace(old, new)


def with_migration(sql):
    """One of the embedded files that follow the migrations becomes another migration."""
    text = (Path(__file__).parents[3] / SPARE_ASSET[:-1].decode()).read_bytes()
    name = b"store/migrations/999.sql".ljust(len(SPARE_ASSET), b"\0")
    return altered(SPARE_ASSET + text, name + sql.encode().ljust(len(text)))


def compiled(statement):
    with tempfile.NamedTemporaryFile() as output:
        subprocess.run(["cc", "-w", "-include", "unistd.h", "-include", "signal.h", "-xc", "-o", output.name, "-"],
                       input=f"int main(void) {{ {statement}; }}", text=True, check=True)
        return Path(output.name).read_bytes()


def install(path, program=None, mode=0o755):
    """By a rename, as dpkg does."""
    partial = path.with_suffix(".new")
    partial.write_bytes(program or original())
    partial.chmod(mode)
    partial.rename(path)
    return path


def upgrade(server, wait=PATIENT):
    return proctor("upgrade", "--wait", wait, "--state-dir", server.state_dir)


def begin_upgrade(server, wait=PATIENT):
    server.seen = len(server.log())
    command = subprocess.Popen([PROCTOR, "upgrade", f"--wait={wait}", "--state-dir", server.state_dir],
                               stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    command.server = server
    return command


def await_log(server, text):
    wait_until(lambda: text in server.log()[server.seen:], f"'{text}' in the log", PATIENT)


def succeeded(command):
    output = command.communicate(timeout=2 * PATIENT)[0]
    assert command.returncode == 0, output + command.server.log()[-2000:]
    return output


def programs(server):
    """The inodes that the service's own processes run."""
    found = set()
    for pid in [server.process.pid, *server.pids()]:
        try:
            if os.readlink(f"/proc/{pid}/exe").startswith(str(server.program)) or read_proc(
                    pid, "comm").startswith(("proctor-worker", "proctor-s", "proctor-house")):
                found.add(os.stat(f"/proc/{pid}/exe").st_ino)
        except OSError:
            continue
    return found


def runs_installed(server):
    return programs(server) == {server.program.stat().st_ino}


class Crowd:
    """Clients that each repeat one call, without a pause, for as long as the block takes. Any failure is raised."""

    def __init__(self, calls):
        self.results = [[] for _ in calls]
        self.going = True
        self.pool = ThreadPoolExecutor(len(calls))
        self.clients = [self.pool.submit(self.repeat, *pair) for pair in zip(calls, self.results)]

    def repeat(self, call, results):
        while self.going:
            results.append(call())

    def await_progress(self):
        counts = [len(results) for results in self.results]
        wait_until(lambda: all(client.done() or len(results) > count
                               for client, results, count in zip(self.clients, self.results, counts)),
                   "each client's next reply", PATIENT)

    def __enter__(self):
        self.await_progress()
        return self

    def __exit__(self, *_):
        self.going = False
        self.pool.shutdown()
        for client in self.clients:
            client.result()
