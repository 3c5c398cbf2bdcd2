"""POST execute/stream, through nginx."""

import os
import random
import signal

import pytest

from support.harness import in_parallel, wait_until
from support.host import status_field
from support.interview_tools import LANGUAGES, events, gather, joined, programs, stream, turns
from support.language_programs import PROGRAMS

# No newline and no flush, then a sleep that outlasts the client's patience.
SPEAK_AND_SLEEP = programs(
    python='import time; print("hi", end=""); time.sleep(250)',
    nodejs='process.stdout.write("hi"); setTimeout(() => {}, 250000)',
    bash="printf hi; sleep 250",
    java='System.out.print("hi"); Thread.sleep(250000);',
    c='printf("hi"); sleep(250);',
    cpp='std::cout << "hi"; sleep(250);',
    go='fmt.Print("hi"); time.Sleep(250 * time.Second)',
)
ALTERNATE = programs(
    python='import sys\nfor _ in range(300): print("o"); print("e", file=sys.stderr)',
    nodejs='for (let n = 0; n < 300; n++) { console.log("o"); console.error("e"); } process.exit(1)',
    bash="for _ in {1..300}; do echo o; echo e >/dev/stderr; done",
    java='for (int n = 0; n < 300; n++) { System.out.println("o"); System.err.println("e"); }',
    c='for (int n = 0; n < 300; n++) { puts("o"); fputs("e\\n", stderr); }',
    cpp='for (int n = 0; n < 300; n++) { std::cout << "o\\n"; std::cerr << "e\\n"; }',
    go='for n := 0; n < 300; n++ { fmt.Println("o"); println("e") }; time.Sleep(0)',
)


@pytest.mark.parametrize("language", LANGUAGES)
def test_output_comes_while_the_program_runs_and_hanging_up_stops_it(server, language):
    client = server.account(f"stream-{language}")
    with stream(client, SPEAK_AND_SLEEP[language], language=language, timeout=300) as reply:
        assert next(events(reply)) == ("stdout", {"text": "hi"})
    wait_until(lambda: [(each["reason"], each["cleanup_status"]) for each in client.records()] == [
        ("cancelled", "done")], "the job to be cancelled")
    server.wait_until_idle()


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_stream_ends_with_the_reply_of_execute(server, language):
    for code, status in ((PROGRAMS[language].echo, "completed"), (PROGRAMS[language].broken, "error")):
        fields = {"language": language, "stdin": "21\n", "timeout": 60}
        result, plain = gather(events(stream(server, code, **fields))), server.execute(code, **fields)
        assert result["status"] == status and result.keys() == plain.keys()
        assert all(result[key] == plain[key] for key in ("reason", "stdout", "exit_code"))
        assert bool(result["stderr"]) == (status == "error")


@pytest.mark.parametrize("seed", range(3))
def test_no_character_is_split_and_invalid_bytes_are_replaced_as_in_the_result(server, seed):
    chooser = random.Random(seed)
    parts = [text.encode() for text in ("a", "\n\n", "\0", "é", "語", "😀", "€" * 9000)] + [b"\xff", b"\xf0\x9f", b"\x80"]
    data = b"".join(chooser.choices(parts, k=60)) + b"\xe8\xaa"
    cuts = [0, *sorted(chooser.sample(range(len(data)), 80)), len(data)]
    code = f"""
import os, time
data, cuts = {data!r}, {cuts}
for start, end in zip(cuts, cuts[1:]):
    os.write(1, data[start:end]), os.write(2, data[start:end]), time.sleep(0.002)
"""
    result = gather(events(stream(server, code)))
    assert result["stdout"] == result["stderr"] == data.decode(errors="replace")


def test_limits_end_a_stream_as_they_end_execute(server):
    late = gather(events(stream(server, "print('so far')\nwhile True: pass", timeout=1)))
    assert (late["status"], late["stdout"]) == ("timeout", "so far\n")
    flood = gather(events(stream(server, "while True: print('x' * 99999)", timeout=60)))
    assert (flood["reason"], len(flood["stdout"])) == ("output_limit", 16 << 20)


def test_a_bad_body_is_an_ordinary_refusal(server):
    reply = stream(server, "", timeout=301)
    assert (reply.status_code, reply.headers["Content-Type"]) == (422, "application/json")


def test_a_reader_that_stalls_holds_no_sandbox_and_only_a_few_copies_of_the_output(start_server):
    server = start_server(workers=1)
    gather(events(stream(server, "print(1)")))
    worker, = server.pids("worker")
    before_kb = int(status_field(worker, "VmRSS")[0])
    reply = stream(server, "import os\nfor _ in range(15000): os.write(1, b'x' * 1000)", timeout=60)
    server.wait_until_idle()
    assert int(status_field(worker, "VmRSS")[0]) - before_kb < 3 * 15_000
    result = gather(events(reply))
    assert (result["status"], len(result["stdout"])) == ("completed", 15_000_000)


def test_a_failure_after_output_is_reported_and_never_run_again(start_server):
    server = start_server()
    remaining = events(stream(server, SPEAK_AND_SLEEP["python"], timeout=300))
    assert next(remaining) == ("stdout", {"text": "hi"})
    os.kill(server.pids("keeper")[0], signal.SIGKILL)
    (name, result), = remaining
    assert (name, result["status"]) == ("result", "sandbox_error")
    server.wait_until_idle()


def test_fifty_streams_run_at_once_beside_other_work(start_server):
    server = start_server()
    code = "trap 'echo done; exit' USR1; echo {}; sleep 100 & wait"
    streams = in_parallel(lambda n: events(stream(server, code.format(n), language="bash", timeout=300)), range(50))
    assert [next(each) for each in streams] == [("stdout", {"text": f"{n}\n"}) for n in range(50)]
    assert len(server.pids("keeper")) == 50
    assert in_parallel(lambda n: server.output(f"print({n})"), range(40), 8) == [f"{n}\n" for n in range(40)]
    for pid in server.job_pids():
        if status_field(pid, "NSpid")[-1:] == ["2"]:
            os.kill(pid, signal.SIGUSR1)
    assert [gather(each, f"{n}\n")["stdout"] for n, each in enumerate(streams)] == [f"{n}\ndone\n" for n in range(50)]
    server.wait_until_idle()
    assert {(each["status"], each["cleanup_status"]) for each in server.records()} == {("completed", "done")}


@pytest.mark.parametrize("language", LANGUAGES)
def test_an_ordered_stream_has_quick_alternating_writes_in_their_order(server, language):
    assert turns(server, ALTERNATE[language], language=language) == [("stdout", "o\n"), ("stderr", "e\n")] * 300


@pytest.mark.parametrize("seed", range(2))
def test_the_order_holds_for_writes_of_any_size_and_manner_and_a_reader_that_lags(server, seed):
    chooser = random.Random(seed)
    writes = [(chooser.choice([1, 2]), chooser.choice([1, 7, 4096, 8192, 70_000, 200_000]),
               chooser.choice(["plain"] * 5 + ["reopened", "polled", "spliced", "late"])) for _ in range(120)]
    code = f"""
import os, select, time
for fd, size, manner in {writes}:
    if manner == "polled": select.select([], [fd], [])
    if manner == "late": time.sleep(0.003)
    if manner == "spliced":
        source, done = os.memfd_create(""), 0
        os.write(source, b"x" * size)
        while done < size: done += os.sendfile(fd, source, done, size)
    else:
        os.write(os.open(f"/dev/fd/{{fd}}", os.O_WRONLY) if manner == "reopened" else fd, b"x" * size)
os.abort()
"""
    reply = stream(server, code, ordered=True, timeout=60)
    server.wait_until_idle()
    expected = joined((("stdout", "stderr")[fd - 1], {"text": "x" * size}) for fd, size, _ in writes)
    assert joined(list(events(reply))[:-1]) == expected


def test_an_ordered_stream_loses_nothing_to_concurrent_writers_or_limits(server):
    both = gather(events(stream(server, "seq 200000 & seq 200000 >&2; wait", language="bash", ordered=True)))
    assert both["stdout"] == both["stderr"] == "".join(f"{n + 1}\n" for n in range(200_000))
    flood = gather(events(stream(server, "echo first; yes >&2", language="bash", ordered=True, timeout=60)))
    assert (flood["reason"], flood["stdout"], len(flood["stderr"])) == ("output_limit", "first\n", 16 << 20)
    late = gather(events(stream(server, "echo a; echo b >&2; sleep 100", language="bash", ordered=True, timeout=0.5)))
    assert (late["status"], late["stdout"], late["stderr"]) == ("timeout", "a\n", "b\n")
    assert server.output("import signal; print(signal.pthread_sigmask(signal.SIG_BLOCK, []))") == "set()\n"
    assert stream(server, "", ordered="sometimes").status_code == 422
