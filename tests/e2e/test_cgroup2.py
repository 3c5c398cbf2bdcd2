"""Where the service puts itself on cgroup v2. `make test-cgroup2` runs these where the host has only v1."""

import os
import subprocess
from pathlib import Path

import pytest

from harness import read_proc

HIERARCHY = Path("/sys/fs/cgroup")
pytestmark = pytest.mark.skipif(
    not (HIERARCHY / "cgroup.controllers").exists() or read_proc("self", "cgroup") != "0::/\n",
    reason="needs to run in the root group of cgroup v2: use `make test-cgroup2`")


@pytest.fixture
def group(server):
    """A group such as systemd delegates. The shared server has turned the controllers on above it."""
    path = HIERARCHY / f"proctor-test-{os.getpid()}"
    path.mkdir()
    yield path
    path.rmdir()


def inside(group):
    return ["sh", "-c", f'echo 0 > {group}/cgroup.procs && exec "$@"', "sh"]


def test_a_delegated_group_is_subdivided_and_left_as_it_was(group, start_server):
    server = start_server(prefix=inside(group))
    assert server.get("health").json()["isolation"]["cgroups"] == "v2" and server.output("echo 1", "bash") == "1\n"
    assert [Path(path).parent for path in server.cgroups] == [group]
    assert read_proc(server.process.pid, "cgroup").endswith("/service\n")
    server.stop()
    assert not [path for path in group.iterdir() if path.is_dir()]
    assert (group / "cgroup.subtree_control").read_text().strip() == ""


def test_a_shared_group_runs_nothing_and_names_the_fix(group, start_server):
    shell = subprocess.Popen(["sleep", "600"])
    try:
        (group / "cgroup.procs").write_text(str(shell.pid))
        server = start_server(prefix=inside(group))
        reply = server.post("/run_code", {"code": ""})
        assert reply.status_code == 503 and "Delegate=yes" in reply.json()["detail"]
        assert not [path for path in group.iterdir() if path.is_dir()]
        server.stop()
    finally:
        shell.kill()
        shell.wait()


def test_a_kill_for_memory_above_the_job_is_our_fault(group, start_server):
    (group / "memory.max").write_text(str(200 << 20))
    reply = start_server(prefix=inside(group), warm_python=False).run_code("b'x' * (400 << 20)")
    assert reply["status"] == "SandboxError" and "out of memory" in reply["message"]
