"""`make bench`: each figure is a ratio to a baseline measured in alternating rounds of the same run."""

import argparse
import contextlib
import glob
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from backlog import backlog
from builds import cached_c, cpp_cases, go_test
from cases import CASE_PARTS
from clock import clock
from drive import CPUS, TRIVIAL, alternate, bare, through, timed, verdict
from environments import environments
from evaluation import evaluation, extraction
from front import front
from gateway import fleet
from gvisor import gvisor
from importing import importing
from interactive import interaction
from interviews import forks, idle_sessions, sessions, streams
from keeping import keeping
from large_tests import stored_inputs, stored_memory
from peers import peers
from problems import comparison, problems
from records import records
from repository import repository
from rewards import reward_step, reward_truth
from stored import stored_call
from suites import pytest_file
from support.harness import Client, Server, in_parallel, wait_until
from support.host import read_proc
from support.judging import PREAMBLE
from support.prepared import prepared_server
from upgrading import upgrade

# name, program, jobs in a round of the baseline and of the service, the ratio to reach
THROUGHPUT = [
    ("trivial Python", TRIVIAL, 200, 800, 4.5),
    ("verl's imports", PREAMBLE + TRIVIAL, 80, 600, 8),
    ("import numpy", "import numpy\n" + TRIVIAL, 24, 500, 20),
]


def throughput(url, rounds, _server):
    for name, code, bare_jobs, jobs, target in THROUGHPUT:
        through(url, code, 8, 32)
        theirs, ours, (ratio, low, high) = alternate(
            lambda: bare(code, CPUS, bare_jobs), lambda: through(url, code, 8, jobs), rounds)
        print(f"{name}: {ratio:.1f}x bare ({low:.1f}-{high:.1f}; must reach {target}x); {ours['rate']:.0f} against "
              f"{theirs['rate']:.0f} jobs/s; p50 {ours['p50']:.1f} ms, p99 {ours['p99']:.1f} ms"
              + verdict(ratio >= target))


def cpu_bound(url, rounds, _server):
    code = "def f():\n    t = 0\n    for i in range(8000000):\n        t += i * i % 7\nf()\n" + TRIVIAL
    theirs, ours, (ratio, low, high) = alternate(
        lambda: bare(code, CPUS, 2 * CPUS), lambda: through(url, code, 8, 4 * CPUS), 2 * rounds + 1)
    print(f"CPU-bound Python: {ratio:.3f}x bare ({low:.2f}-{high:.2f}; must reach 0.97); {ours['rate']:.2f} against "
          f"{theirs['rate']:.2f} jobs/s" + verdict(ratio >= 0.97))


def scaling(url, rounds, _server):
    code = "import sys\nsys.stdin.read()\n" + TRIVIAL
    for clients, size in [(1, 0), (8, 0), (80, 0), (8, 100_000), (8, 1_000_000)]:
        runs = [through(url, code, clients, 400, stdin="x" * size) for _ in range(rounds)]
        rate, p50, p99 = (statistics.median(run[name] for run in runs) for name in ("rate", "p50", "p99"))
        print(f"{clients} clients, {size:,} bytes of stdin: {rate:.0f} jobs/s; p50 {p50:.1f} ms, p99 {p99:.1f} ms")


def under_load(url, _rounds, server):
    client = Client(url)
    seconds = 1 / timed(lambda: in_parallel(lambda _: client.output("import time; time.sleep(1)"), range(32)))["rate"]
    print(f"32 one-second sleepers: {seconds:.2f} s (must be within 4)" + verdict(seconds <= 4))

    jobs = 32 * CPUS
    spin = "import time\nwhile time.process_time() < 2.2: pass\nprint(input())"
    started = time.monotonic()
    replies = in_parallel(lambda n: client.output(spin, stdin=str(n)), range(jobs))
    assert replies == [f"{n}\n" for n in range(jobs)]
    print(f"a backlog of {time.monotonic() - started:.0f} s: all {jobs} replies right, to a client that allows 30 s of "
          "silence")
    if not server:
        return
    hog, neighbour = server.account("hog"), server.account("neighbour")
    neighbour.output("pass")
    with ThreadPoolExecutor(16) as pool:
        loops = [pool.submit(hog.run_code, "while True: pass", run_timeout=2) for _ in range(16)]
        times = []
        while not all(loop.done() for loop in loops):
            times.append(1000 / timed(lambda: neighbour.output("print(1)"))["rate"])
            time.sleep(0.05)
    assert all(loop.result()["run_result"]["status"] == "TimeLimitExceeded" for loop in loops)
    p95 = statistics.quantiles(times, n=20)[-1]
    print(f"beside 16 endless loops, which all timed out: p95 {p95:.0f} ms over {len(times)} jobs (must be under 250)"
          + verdict(p95 < 250))


def pss_kb(server):
    lines = "".join(read_proc(pid, "smaps_rollup") for pid in [server.process.pid, *server.pids()]).splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))


def memory(_url, _rounds, server):
    if not server:
        return
    waiting = 1500
    with Server(warm_python=False, account_concurrency=1) as fresh, ThreadPoolExecutor(waiting + 1) as pool:
        fresh.output("print(1)")
        idle = pss_kb(fresh)
        blocker = pool.submit(fresh.run_code, "sleep 12", "bash", run_timeout=20)
        wait_until(fresh.job_pids, "the first job")
        replies = [pool.submit(fresh.output, "echo 1", "bash") for _ in range(waiting)]
        wait_until(lambda: sum(len(glob.glob(f"/proc/{pid}/task/*")) for pid in fresh.pids("worker")) > waiting,
                   "the queue to fill")
        each = (pss_kb(fresh) - idle) / waiting
        assert not blocker.done() and all(reply.result() == "1\n" for reply in replies)
    print(f"memory: {idle / 1024:.1f} MiB idle (must be under 60); {each:.0f} KiB for each of {waiting} waiting "
          "requests (must be under 150)" + verdict(idle < 60 * 1024 and each < 150))


PARTS = [throughput, *CASE_PARTS, peers, pytest_file, cpp_cases, go_test, cached_c, cpu_bound, scaling, under_load,
         clock, memory, problems, comparison, reward_step, reward_truth, stored_call, stored_inputs, stored_memory,
         interaction, evaluation, extraction, importing, records, keeping, streams, sessions, forks, idle_sessions,
         front, backlog, fleet, gvisor, repository, environments, upgrade]
# The parts that wait for a language's prepared files.
PREPARED = {"cpp_cases": "cpp", "go_test": "go_test", "cases_nodejs": "nodejs"}


def main():
    names = [part.__name__ for part in PARTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", help="measure this server, as http://[name:key@]host:port, instead of starting one")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    prepared = [language for part, language in PREPARED.items() if part in options.only]
    with contextlib.nullcontext() if options.url else prepared_server(*prepared) as server:
        for part in PARTS:
            if part.__name__ in options.only:
                part((options.url or server.url).removesuffix("/run_code"), options.rounds, server)


if __name__ == "__main__":
    main()
