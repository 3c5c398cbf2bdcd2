"""--version, --help, the manual page and completion, for every command that the program lists."""

import os
import re
import subprocess

import pytest

from support.harness import PROCTOR, ROOT, proctor

COMMANDS = re.findall(r"^  ([a-z]+(?: [a-z]+(?![a-z|]))?)", proctor("--help").stdout, re.M)
# Each prints the candidates for the line in $1. zsh completes only in a terminal, so its `compadd` is replaced.
SHELLS = {
    "bash": 'source <(proctor completion bash); COMP_LINE=$1 COMP_POINT=${#1}; _proctor; echo "${COMPREPLY[@]}"',
    "zsh": 'compdef() {}; _files() {}; compadd() { echo ${@[$@[(i)--]+1,-1]} }; source <(proctor completion zsh); '
           'words=("${(@s: :)1}"); CURRENT=$#words PREFIX=$words[-1]; _proctor',
    "fish": "proctor completion fish | source; complete -C $argv[2]",
}


def flags_in(text):
    return set(re.findall(r"^ +(--[a-z-]+)", text, re.M))


@pytest.fixture(scope="module")
def manual():
    done = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=999n"], input=proctor("manual").stdout,
                          capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_version():
    version = re.search(r'"(\d+\.\d+\.\d+)"', (ROOT / "core/base/version.h").read_text())[1]
    assert proctor("--version").stdout == proctor("serve", "--version").stdout == f"proctor {version}\n"


def test_an_unknown_command_is_named():
    done = proctor("sevre")
    assert done.returncode == 2 and "no command 'sevre'" in done.stderr and "account add" in done.stderr
    assert "serve" not in proctor("account").stderr and {"serve", "key revoke", "completion"} <= set(COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_the_manual_and_completion_agree(manual, command):
    *group, last = words = command.split()
    done = proctor(*words, "--help")
    assert done.returncode == 0 and done.stdout.startswith(f"Usage: proctor {command} ")
    section = re.search(rf"^   proctor {command}\b.*\n((?:(?:    .*)?\n)*)", manual, re.M)[1]
    own = flags_in(done.stdout.partition("Options of every command")[0].partition("\nOptions:")[2])
    assert own <= flags_in(section) and "--state-dir" in flags_in(manual)
    assert own | {"--state-dir"} <= set(proctor("complete", *words, "--").stdout.split())
    assert last in proctor("complete", *group, "").stdout.split()


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("line, expected", [
    ("acc", "account"), ("--state-dir /x key r", "revoke"), ("serve --li", "--listen"),
    ("key add a --scope ", "admin full operator run"), ("serve --set allow_l", "allow_local="),
    ("runtime install c go_", "go_test"), ("completion bash x", ""), ("nonsense words -- x", "")])
def test_completion(tmp_path, shell, line, expected):
    environment = {"PATH": f"{os.path.dirname(PROCTOR)}:/usr/bin:/bin", "HOME": str(tmp_path)}
    done = subprocess.run([shell, "-c", SHELLS[shell], shell, f"proctor {line}"], env=environment, cwd=tmp_path,
                          capture_output=True, text=True)
    assert (sorted(done.stdout.split()), done.stderr) == (expected.split(), "")
