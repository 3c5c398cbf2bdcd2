"""Where the service puts itself on cgroup v2. `make test-cgroup2` runs these where the host has only v1."""

import os
import subprocess
from pathlib import Path

import pytest

from support.fleet import only
from support.harness import PROCTOR, SLOWNESS, wait_until
from support.host import in_cgroup, read_proc
from support.upgrades import begin_upgrade, succeeded

HIERARCHY = Path("/sys/fs/cgroup")
pytestmark = pytest.mark.skipif(
    not (HIERARCHY / "cgroup.controllers").exists() or read_proc("self", "cgroup") != "0::/\n",
    reason="needs the root group of cgroup v2: run `make test-cgroup2`")


@pytest.fixture
def group(server):
    """A group such as systemd delegates. The shared server has turned the controllers on above it."""
    path = HIERARCHY / f"proctor-test-{os.getpid()}"
    path.mkdir()
    yield path
    path.rmdir()


def test_a_delegated_group_is_subdivided_and_left_as_it_was(group, start_server):
    server = start_server(prefix=in_cgroup(group))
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
        server = start_server(prefix=in_cgroup(group))
        reply = server.post("/run_code", {"code": ""})
        assert reply.status_code == 503 and "Delegate=yes" in reply.json()["detail"]
        assert not [path for path in group.iterdir() if path.is_dir()]
        server.stop()
    finally:
        shell.kill()
        shell.wait()


def test_a_kill_for_memory_above_the_job_is_our_fault(group, start_server):
    (group / "memory.max").write_text(str(200 << 20))
    reply = start_server(prefix=in_cgroup(group), warm_python=False).run_code("b'x' * (400 << 20)")
    assert reply["status"] == "SandboxError" and "out of memory" in reply["message"]


@pytest.fixture
def login_shell(group, tmp_path):
    """Boots systemd in namespaces of its own. Gives a prefix that starts a command where a login shell would be:
    beside other processes, in a group that has only the memory and pids controllers."""
    units = tmp_path / "units"
    units.mkdir()
    (units / "login.service").write_text("[Unit]\nDefaultDependencies=no\n[Service]\nExecStart=/bin/sleep infinity\n")
    (tmp_path / "system.conf").write_text("[Manager]\nDefaultCPUAccounting=no\n")
    boot = ("umount /sys/fs/cgroup && mount -t cgroup2 cgroup2 /sys/fs/cgroup && mkdir -p /run/systemd && "
            f"mount -t tmpfs run /run/systemd && mount --bind {tmp_path}/system.conf /etc/systemd/system.conf && "
            "exec /lib/systemd/systemd --system --unit=login.service")
    machine = subprocess.Popen(
        ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", *in_cgroup(group), "unshare", "--cgroup", "sh",
         "-c", boot],
        env={"PATH": os.environ["PATH"], "container": "test", "SYSTEMD_UNIT_PATH": f"{units}:/run/systemd/transient",
             "SYSTEMD_GENERATOR_PATH": "/nonexistent"}, stdin=subprocess.DEVNULL)
    try:
        login = group / "system.slice/login.service"
        shell = wait_until(lambda: login.exists() and (login / "cgroup.procs").read_text().strip(), "systemd")
        enter = ["nsenter", "--target", shell, "--mount", "--pid", "--cgroup"]
        assert (login / "cgroup.controllers").read_text() == "memory pids\n"
        yield [*in_cgroup(login), *enter]
    finally:
        (group / "cgroup.kill").write_text("1")
        machine.kill()
        machine.wait()
        wait_until(lambda: "populated 0" in (group / "cgroup.events").read_text(), "systemd to end")
        for path, _, _ in list(os.walk(group, topdown=False))[:-1]:
            os.rmdir(path)


def test_from_a_login_shell_it_serves_in_a_scope_of_its_own(login_shell, start_server, tmp_path):
    link = tmp_path / "current"
    link.symlink_to(PROCTOR)
    server = start_server(prefix=login_shell, program=link)
    assert server.output("echo 1", "bash") == "1\n"
    assert ".scope/proctor-" in read_proc(server.pids()[0], "cgroup")
    assert f"now runs {link}." in succeeded(begin_upgrade(server)) and server.output("echo 1", "bash") == "1\n"


def test_from_a_login_shell_doctor_works_and_leaves_nothing(login_shell, tmp_path):
    # Asking every toolchain for its version would take an emulator too long.
    (tmp_path / "table").write_text(only(["python"]))
    before = set(Path("/tmp").glob("proctor-*"))
    done = subprocess.run([*login_shell, PROCTOR, "doctor", "--set=runsc=", f"--set=languages_file={tmp_path}/table"],
                          capture_output=True, text=True, timeout=300 * SLOWNESS)
    assert done.returncode == 0 and "cgroup v2" in done.stdout, done.stdout + done.stderr
    assert set(Path("/tmp").glob("proctor-*")) == before


def test_without_systemd_a_missing_controller_is_named(group, start_server):
    (group / "cgroup.subtree_control").write_text("+memory +pids")
    (group / "login").mkdir()
    server = start_server(prefix=in_cgroup(group / "login"))
    reply = server.post("/run_code", {"code": ""})
    server.stop()
    (group / "login").rmdir()
    assert reply.status_code == 503 and "not given all the controllers" in reply.json()["detail"]
    assert "Delegate=yes" in reply.json()["detail"]
