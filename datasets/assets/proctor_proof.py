"""Proves that a whole Python script's tests, or pytest's, ran to their end. Runs in the program's sandbox."""
import os
import sys
from typing import Any, NoReturn

passed = 0
skipped = 0


def prove() -> None:
    if os.path.exists("/tmp/.proctor-secret"):
        os.rename("/tmp/.proctor-secret", "/tmp/.proctor-proof")


def leave(status: Any = None) -> NoReturn:
    """Stands in for the tests' own sys.exit()."""
    if not status:
        prove()
    sys.exit(status)


def unittest_main(*args: Any, **options: Any) -> Any:
    """Stands in for the tests' own unittest.main(), which succeeds even when every test was skipped."""
    import unittest
    exits = options.get("exit", True)
    options["exit"] = False
    program = unittest.main(*args, **options)
    if not program.result.wasSuccessful() or program.result.testsRun <= len(program.result.skipped):
        sys.exit(1)
    if exits:
        leave()
    return program


def pytest_addoption(parser: Any) -> None:
    parser.addoption("--proctor-allow-skips", action="store_true")


def pytest_runtest_logreport(report: Any) -> None:
    global passed, skipped
    passed += report.when == "call" and report.passed
    skipped += report.skipped


def pytest_sessionfinish(session: Any) -> None:
    excused = skipped if session.config.getoption("proctor_allow_skips") else 0
    if passed and not session.testsfailed and passed + excused >= session.testscollected:
        prove()
