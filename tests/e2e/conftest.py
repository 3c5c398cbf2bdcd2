import os

import pytest

from harness import Server


def pytest_sessionstart():
    if os.geteuid() != 0:
        pytest.exit("sandboxes need root: use `make test`", 2)


@pytest.fixture(scope="session")
def server():
    """One service with the default settings, shared by the tests that do not disturb it."""
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def cold_server():
    with Server(warm_python=False) as running:
        yield running


@pytest.fixture
def start_server():
    """Starts services for one test; the arguments are Server's."""
    started = []

    def start(**settings):
        started.append(Server(**settings))
        return started[-1].start()

    yield start
    for running in reversed(started):
        running.close()
