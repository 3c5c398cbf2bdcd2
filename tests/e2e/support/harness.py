"""Starts a real service, with its private nginx, and calls it."""

import base64
import contextlib
import glob
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests

from support.host import descendants, free_port, is_alive, is_listening, open_files, read_proc, status_field

ROOT = Path(__file__).resolve().parents[3]
PROCTOR = os.environ.get("PROCTOR", str(ROOT / "build" / "proctor"))
# How much slower than real hardware this machine is; emulation sets it.
SLOWNESS = float(os.environ.get("PROCTOR_TEST_SLOWNESS", "1"))
# Languages that `make test` left out.
TOO_OLD = os.environ.get("PROCTOR_TEST_TOO_OLD", "").split()
# Where every process of a build with sanitizers writes their reports; see tests/sanitize/reports.c.
SANITIZER_REPORTS = Path(PROCTOR).with_name("reports")
SANITIZED = SANITIZER_REPORTS.exists()


def wait_until(condition, what, seconds=30):
    deadline = time.monotonic() + seconds * SLOWNESS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def in_parallel(function, items, workers=None):
    items = list(items)
    with ThreadPoolExecutor(workers or len(items)) as pool:
        return list(pool.map(function, items))


def b64(data):
    return base64.b64encode(data.encode() if isinstance(data, str) else data).decode()


def proctor(*args, **options):
    options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
    return subprocess.run([PROCTOR, *map(str, args)], capture_output=True, text=True, timeout=600, **options)


def prepare_only(*languages):
    """An operator's table under which the other built-in languages have nothing to prepare."""
    sections = re.findall(r"^\[(\S+)\]\n((?:.+\n)*)", (ROOT / "conf/languages.conf").read_text(), re.M)
    return "".join(f"[{name}]\nprepare =\n" for name, keys in sections
                   if re.search("^prepare =", keys, re.M) and name not in languages)


def set_options(settings):
    return [f"--set={key}={value}" for key, value in settings.items()]


class Client:
    """A new connection for each request, and 30 s of patience with silence, as verl has."""

    def __init__(self, url, key=None):
        self.url = url
        self.key = key
        self.defaults = {}  # for the fields of run_code()

    def request(self, method, route, headers=None, timeout=30 * SLOWNESS, **options):
        if isinstance(body := options.get("json"), dict) and body.get("language") in TOO_OLD:
            pytest.skip(f"this distribution's toolchain for {body['language']} is too old: put micromamba on the PATH")
        path = route if route.startswith("/") else "/api/sandbox/" + route
        headers = {**({"Authorization": f"Bearer {self.key}"} if self.key else {}), **(headers or {})}
        with requests.Session() as session:
            session.trust_env = False
            return session.request(method, self.url + path, headers=headers, timeout=timeout, **options)

    def get(self, route, **options):
        return self.request("GET", route, **options)

    def post(self, route, body=None, **options):
        return self.request("POST", route, json=body, **options)

    def send(self, data):
        """Returns the connection, for a test that reads late or hangs up."""
        connection = socket.create_connection(("127.0.0.1", urlsplit(self.url).port), 300)
        connection.sendall(data)
        return connection

    def begin_post(self, path, body):
        text, key = json.dumps(body), f"Authorization: Bearer {self.key}\r\n" if self.key else ""
        head = f"POST {path} HTTP/1.0\r\nHost: localhost\r\n{key}Content-Length: {len(text)}"
        return self.send(f"{head}\r\n\r\n{text}".encode())

    def call(self, route, body):
        reply = self.post(route, body)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def run_code(self, code, language="python", **fields):
        if SLOWNESS > 1:
            fields = {"run_timeout": 300, "compile_timeout": 300, **fields}
        return self.call("/run_code", {"code": code, "language": language, **self.defaults, **fields})

    def execute(self, code, **fields):
        return self.call("execute", {"code": code, **fields})

    def output(self, code, language="python", **fields):
        """The stdout of a program that must succeed."""
        reply = self.run_code(code, language, **fields)
        assert reply["status"] == "Success", reply
        return reply["run_result"]["stdout"]

    def records(self):
        found, cursor = [], ""
        while cursor is not None:
            page = self.get("executions", params={"limit": 1000, "cursor": cursor}).json()
            found += page["executions"]
            cursor = page["next"]
        return found


class Server(Client):
    """Keyword arguments are configuration keys. `prefix` is a command to start it under, and `table` the text of an
    operator's language table. `options` are more words for its command line."""

    READY = r"(\S+) is ready|nothing can run"

    def __init__(self, state_dir=None, host="127.0.0.1", prefix=(), table=None, program=None, options=(),
                 **settings):
        self.directory = Path(tempfile.mkdtemp(prefix="proctor-test-"))
        self.directory.chmod(0o755)
        self.state_dir = Path(state_dir or self.directory / "state")
        self.log_path = self.directory / "log"
        self.port = free_port()
        self.prefix, self.program, self.options = list(prefix), program or PROCTOR, list(options)
        self.settings = {"prepare_languages": False, "listen": f"{host}:{self.port}", **settings}
        if table is not None:
            self.settings["languages_file"] = self.directory / "languages.conf"
            self.settings["languages_file"].write_text(table)
        self.process = None
        self.cgroups = []
        self.in_gvisor = self.in_image = False
        super().__init__(f"http://127.0.0.1:{self.port}")

    def arguments(self):
        return ["serve", *set_options(self.settings)]

    def launch(self):
        if self.process:
            wait_until(lambda: not is_listening(self.port), "the processes that were killed to give up the port")
        self.seen = len(self.log())
        with open(self.log_path, "ab") as log:
            self.process = subprocess.Popen([*self.prefix, self.program, *self.arguments(), *self.options,
                                             "--state-dir", self.state_dir],
                                            stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        return self

    def wait_until_ready(self):
        def ready():
            assert self.process.poll() is None, self.log()
            return re.search(self.READY, self.log()[self.seen:])

        self.name = wait_until(ready, "the service to start", 60)[1]

    def start(self):
        self.launch().wait_until_ready()
        links = open_files(self.pids("spawner"))
        self.cgroups = sorted({link for link in links if link.startswith("/sys/fs/cgroup")})
        return self

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
            self.process.wait(60 * SLOWNESS)

    def close(self):
        self.stop()
        shutil.rmtree(self.directory)

    def __enter__(self):
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.close)
            self.start()
            on_failure.pop_all()
        return self

    def __exit__(self, *_):
        self.close()

    def log(self):
        return self.log_path.read_text(errors="replace") if self.log_path.exists() else ""

    def command(self, *args):
        """Runs an administrative command that must succeed, and returns its output."""
        done = proctor(*args, "--state-dir", self.state_dir)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def use_gvisor(self):
        """For the requests that have no key."""
        self.command("account", "set", "local", "isolation=gvisor")
        self.in_gvisor = True
        if SLOWNESS > 1:
            wait_until(lambda: self.get("health").json()["isolation"]["gvisor"]["available"], "gVisor's trial")

    def account(self, name):
        return Client(self.url, self.command("account", "add", name))

    @property
    def database(self):
        return self.state_dir / "data" / "proctor.db"

    def pids(self, role=None):
        """All of the service's processes, or those of one role."""
        found = descendants(self.process.pid)
        if role is None:
            return found
        name = role if role == "nginx" else f"proctor-{role}"[:15]
        found = [pid for pid in found if read_proc(pid, "comm").strip() == name]
        # A sandbox's init is a copy of its keeper, but has a PID namespace of its own.
        return [pid for pid in found if is_alive(pid) and len(status_field(pid, "NSpid")) == len(
            status_field("self", "NSpid"))]

    def job_cgroups(self):
        return [path for parent in self.cgroups for path in glob.glob(parent + "/job-*")]

    def job_pids(self):
        return [pid for pid in self.pids() if "/job-" in read_proc(pid, "cgroup")]

    def descriptors(self):
        """Open descriptors by role, less those that the bounded caches hold."""
        kept = ("mnt:", "/memfd:files", "/memfd:output", "/state/proctor.db")
        counts = {}
        for role in ("worker", "scheduler", "spawner", "housekeeper"):
            counts[role] = sum(not any(mark in link for mark in kept) for link in open_files(self.pids(role)))
        # The spawner has a socket for each warm interpreter.
        counts["spawner"] -= len(self.pids("warm"))
        return counts

    def wait_until_idle(self):
        wait_until(lambda: not self.job_cgroups() and not self.pids("keeper") and not self.pids("spare")
                   and not self.job_pids(), "every sandbox to be gone")


def server_fixture(scope="module", **settings):
    """A fixture that gives the tests in its scope one running Server. Assign it to the name that they use."""
    @pytest.fixture(scope=scope)
    def fixture():
        with Server(**settings) as running:
            yield running

    return fixture
