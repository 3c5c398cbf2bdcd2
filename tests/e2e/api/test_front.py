"""What a worker keeps or sends early to save time is bounded, and given back."""

from concurrent.futures import ThreadPoolExecutor

from support.harness import Client, in_parallel, server_fixture, wait_until
from support.host import is_alive, kill, open_files, status_field

# With so few descriptors, a worker may hand 16 steps over ahead of their turn.
AHEAD = 16
narrow = server_fixture(prefix=["prlimit", "--nofile=512"], workers=1, account_concurrency=1)


def gauge(server, name):
    return next(float(line.split()[1]) for line in server.get("metrics").text.splitlines()
                if line.startswith("proctor_" + name))


def judge(client, first):
    cases = [{"stdin": f"{n}\n", "expected": f"{n}\n"} for n in range(first, first + 36)]
    return client.call("judge", {"language": "bash", "code": "read n; echo $n", "cases": cases})["passed"]


def test_cases_handed_over_early_are_bounded_and_their_room_comes_back(narrow):
    narrow.key = narrow.command("key", "add", "local", "--scope", "operator")
    for _ in range(2):
        with ThreadPoolExecutor() as pool:
            with narrow.begin_post("/run_code", {"code": "sleep 60", "language": "bash", "run_timeout": 60}):
                wait_until(lambda: gauge(narrow, "sandboxes_running") == 1, "the job that holds the others up")
                replies = [pool.submit(judge, narrow, first) for first in (0, 100)]
                wait_until(lambda: gauge(narrow, "queue_depth") == 64, "both calls to queue")
                parcels = sum("memfd:parcel" in link for link in open_files(narrow.pids("scheduler")))
            assert [reply.result() for reply in replies] == [36, 36]
        # Each call's first step is beside the bound, and two threads may take its last place at once.
        assert AHEAD + 2 <= parcels <= AHEAD + 3


def test_kept_threads_and_connections_hold_no_place_and_go_when_idle(narrow):
    narrow.key = narrow.command("key", "add", "local", "--scope", "operator")
    worker, = narrow.pids("worker")
    in_parallel(lambda _: narrow.output("true", "bash"), range(12))
    wait_until(lambda: gauge(narrow, "requests_admitted") == 0, "every place to be given back")
    # The others are the main thread, and the one that takes passed connections.
    wait_until(lambda: status_field(worker, "Threads") == ["3"], "all but one accepting thread to end")
    wait_until(lambda: sum("socket:" in link for link in open_files([worker])) == 3,
               "only the listener and the ends of the queue to be left")


def test_a_kept_connection_to_a_dead_scheduler_fails_no_request(narrow):
    in_parallel(lambda _: narrow.output("true", "bash"), range(4))
    old = narrow.pids("scheduler")
    kill(old)
    wait_until(lambda: not any(map(is_alive, old)), "the scheduler to go")
    assert in_parallel(lambda n: narrow.output(f"echo {n}", "bash"), range(4)) == [f"{n}\n" for n in range(4)]


def test_a_body_that_is_left_unread_spoils_no_other_request_on_its_connection(narrow):
    stranger = Client(narrow.url, "pk_unknown")

    def mixed(size):
        for _ in range(5):
            assert stranger.post("execute", {"code": "#" * size}).json()["code"] == "invalid_key"
            assert stranger.request("POST", "datasets/x/import", data=b"#" * min(size, 1000)).status_code == 401
            assert narrow.request("HEAD", "/v1/ping").status_code == 200
            assert narrow.get("/v1/ping", data=b"#" * size).json() == "pong"

    in_parallel(mixed, [0, 100, 9000, 100_000, 150_000, 3_000_000])
    # This reply starts to leave before the body has all arrived.
    assert "paths" in narrow.get("/openapi.json", data=b"#" * 3_000_000).json()
    assert narrow.output("echo 1", "bash") == "1\n"
