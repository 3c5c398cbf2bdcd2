"""The longest that a client waits during `proctor upgrade`, against the longest in as much time without one."""

import statistics
import time

from support.harness import Server
from support.host import public_directory
from support.upgrades import Crowd, begin_upgrade, install, succeeded, with_migration

CLIENTS = 16


def longest_wait(server, action):
    def call():
        began = time.monotonic()
        server.output("print(1)")
        return time.monotonic() - began

    with Crowd([call] * CLIENTS) as crowd:
        action()
        crowd.await_progress()
    return max(map(max, crowd.results))


def upgrade(_url, rounds, _server):
    waits = {"no upgrade": [], "an upgrade": [], "one with a migration": []}
    with public_directory() as directory:
        for _ in range(rounds):
            with Server(program=install(directory / "proctor")) as server:
                longest_wait(server, lambda: time.sleep(0.3))  # starts the warm interpreter
                waits["no upgrade"].append(longest_wait(server, lambda: time.sleep(1.5)))
                for name, program in [("an upgrade", None),
                                      ("one with a migration", with_migration("CREATE TABLE added (n);"))]:
                    install(server.program, program)
                    waits[name].append(longest_wait(server, lambda: succeeded(begin_upgrade(server))))
    usual = statistics.median(waits["no upgrade"])
    print(f"the longest wait of {CLIENTS} busy clients, none of whose requests failed: " + "; ".join(
        f"{name} {1000 * statistics.median(seconds):.0f} ms ({statistics.median(seconds) / usual:.1f}x)"
        for name, seconds in waits.items()))
