"""What labels and keeping cost the job rate, with room in the quota and with none."""

from drive import TRIVIAL, alternate, through, verdict
from support.harness import Server

LABELS = {"labels": {"run": "bench", "step": 12}}
ALL = {**LABELS, "keep": "all"}


def compare(server, name, fields, target, rounds):
    through(server.url, TRIVIAL, 8, 32, **fields)
    theirs, ours, (ratio, low, high) = alternate(
        lambda: through(server.url, TRIVIAL, 8, 400), lambda: through(server.url, TRIVIAL, 8, 400, **fields), rounds)
    print(f"{name}: {ratio:.2f}x the job rate without ({low:.2f}-{high:.2f}; must reach {target}); "
          f"{ours['rate']:.0f} against {theirs['rate']:.0f} jobs/s" + verdict(ratio >= target))


def keeping(_url, rounds, server):
    if not server:
        print("keeping: skipped, since it needs a server of its own")
        return
    with Server(account_kept_mb=2) as own:
        compare(own, "labels", LABELS, 0.97, 2 * rounds - 1)
        compare(own, "labels and keep: all", ALL, 0.85, 2 * rounds - 1)
        while not own.get("executions", params={"kept": "false", "limit": 1, "label.run": "fill"}).json()["executions"]:
            through(own.url, TRIVIAL, 8, 400, keep="all", labels={"run": "fill"})
        compare(own, "the same with a full quota", ALL, 0.85, 2 * rounds - 1)
