"""The host outside the service: its processes, ports and files."""

import contextlib
import glob
import http.server
import os
import signal
import socket
import subprocess
import tempfile
import threading
from pathlib import Path


def run(*command):
    subprocess.run([*map(str, command)], check=True, capture_output=True)


def read_proc(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


def status_field(pid, name):
    lines = [line for line in read_proc(pid, "status").splitlines() if line.startswith(name + ":")]
    return lines[0].split()[1:] if lines else []


def open_files(pids):
    links = []
    for fd in [fd for pid in pids for fd in glob.glob(f"/proc/{pid}/fd/*")]:
        with contextlib.suppress(OSError):
            links.append(os.readlink(fd))
    return links


def is_alive(pid):
    return status_field(pid, "State")[:1] not in ([], ["Z"])


def descendants(pid):
    children = {}
    for entry in filter(str.isdigit, os.listdir("/proc")):
        parent = read_proc(entry, "stat").rpartition(")")[2].split()[1:2]
        if parent:
            children.setdefault(int(parent[0]), []).append(int(entry))
    found = list(children.get(pid, []))
    for child in found:
        found += children.get(child, [])
    return found


def kill(pids, number=signal.SIGKILL):
    """Some may have ended since they were listed."""
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def in_cgroup(path):
    """A prefix that starts a command there."""
    return ["sh", "-c", f'echo 0 > {path}/cgroup.procs && exec "$@"', "sh"]


def preloading(library):
    """A prefix that loads it into a command, even one that was built with sanitizers."""
    return ["env", f"LD_PRELOAD={library}", "ASAN_OPTIONS=verify_asan_link_order=0"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def make_certificate(directory, name, address):
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2",
        "-subj", "/CN=test", "-addext", f"subjectAltName=IP:{address}", "-keyout", directory / f"{name}.key",
        "-out", directory / f"{name}.crt")
    return directory / f"{name}.crt"


@contextlib.contextmanager
def public_directory(parent=None):
    """A temporary directory that, unlike tmp_path, the service's users can enter."""
    with tempfile.TemporaryDirectory(prefix="proctor-test-", dir=parent) as path:
        os.chmod(path, 0o755)
        yield Path(path)


@contextlib.contextmanager
def listening(handler):
    """Serves HTTP on loopback, and gives the URL."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{listener.server_port}"
        finally:
            listener.shutdown()
