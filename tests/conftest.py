"""How the suite runs. With no path given, pytest reads the conftest.py below too late for options to be there."""

from collections import Counter

# Begun first, so that no worker is left with one of them after the others have finished. `--durations=0` shows them.
LONGEST_FILES = """test_guard_agreement test_isolation test_dataset_answers test_gvisor test_load
    test_fleet_faults test_languages test_clock test_contest test_dataset_samples""".split()


def pytest_addoption(parser):
    parser.addoption("--pythons", metavar="DIR", help="compare warm and plain starts with each Python in DIR/VERSION")
    parser.addoption("--gvisor", action="store_true", help="run the shared server's keyless requests under gVisor")


def pytest_collection_modifyitems(items):
    place = {name: index for index, name in enumerate(LONGEST_FILES)}
    items.sort(key=lambda item: place.get(item.location[0].rpartition("/")[2].removesuffix(".py"), len(place)))


def pytest_terminal_summary(terminalreporter):
    """The table of skipped tests. It is made from the reports, which xdist's workers send to this process."""
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    rows = [(count, *reason.removeprefix("Skipped: ").partition(": ")[::2]) for reason, count in reasons.most_common()]
    if rows:
        terminalreporter.section("skipped")
        width = max(len(why) for _, why, _ in rows)
        for count, why, how in [("Tests", "Why", "To run them"), *rows]:
            terminalreporter.line(f"{count:>5}  {why:{width}}  {how}")
