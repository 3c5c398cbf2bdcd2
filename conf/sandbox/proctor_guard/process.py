"""What the judge gives a sandbox, and what it gets back. The other end is datasets/judge/harness.c."""
import os
import sys
import traceback
from typing import NoReturn

REPORT = "/work/.proctor-report"
HERE = os.path.dirname(__file__)

# Exit codes, apart from the 1 with which Python itself would report a bug of ours.
PASSED = 0
ASSERTION_FAILED = 70
RAISED = 71
PROGRAM_LOST = 72
NEEDS_ONE_PROCESS = 73
TESTS_BROKEN = 74


def read_fields() -> list[bytes]:
    """Reads length-prefixed fields from standard input, and leaves nothing there for the program to reread."""
    with open(0, "rb", closefd=False) as source:
        fields = [source.read(int(size)) for size in iter(source.readline, b"")]
    null = os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, 0)
    os.close(null)
    return fields


def write_report(data: bytes) -> None:
    with open(REPORT, "wb") as report:
        report.write(data)


def describe(error: BaseException) -> str:
    """The traceback, without our own frames."""
    summary = traceback.TracebackException.from_exception(error)
    summary.stack[:] = [frame for frame in summary.stack if not frame.filename.startswith(HERE)]
    return "".join(summary.format())


def finish(status: int, message: str = "") -> NoReturn:
    """Ends the process in a way that no `except`, thread or exit hook can undo."""
    for stream, text in (sys.stdout, ""), (sys.__stdout__, ""), (sys.stderr, ""), (sys.__stderr__, message):
        try:
            stream.write(text)
            stream.flush()
        except Exception:  # The program may have closed or replaced it.
            pass
    os._exit(status)
