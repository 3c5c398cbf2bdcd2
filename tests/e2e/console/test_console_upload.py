"""Uploading and deleting datasets."""

import gzip

from support.import_tools import lines, own_row, package, parquet, zipped
from support.needs import data_file, need_thorough
from support.stored_problems import owner, used_bytes


def written(path, data):
    path.write_bytes(data)
    return path


def report(page):
    page.see("Imported into")
    return [page.facts()[name] for name in ("Imported", "Replaced or removed", "Left out", "Problems now")]


def test_a_published_file_is_dropped_added_to_replaced_and_deleted(page, shop, tmp_path):
    client = owner(shop)
    whole = data_file("HumanEval.jsonl").read_bytes()
    page.open(client, "upload")
    page.control("Dataset name")
    page.drop(tmp_path)
    page.see("is a folder", "[role=alert]")
    page.drop(written(tmp_path / "humaneval.jsonl.gz", gzip.compress(whole)))
    page.click("Import")
    assert report(page) == ["164", "0", "0", "164"]
    page.click("Open the dataset")
    page.click("Problem HumanEval/2")
    page.driver.refresh()
    page.see("truncate_number", ".prompt")

    two = written(tmp_path / "two.jsonl", b"\xef\xbb\xbf" + b"\r\n".join(whole.splitlines()[:2]))
    for choice, button, outcome in [
            ("Add to it, and replace the problems that have the same ids", "Import", "2 2 0 164"),
            ("Replace it, and delete all of its problems", "Replace dataset", "2 164 0 2")]:
        page.open(client, "upload")
        page.attach("Files of problems", two)
        page.fill("Dataset name", "humaneval")
        page.see("You have a dataset humaneval_python already, with 164 problems")
        page.click("Import")
        page.click(choice)
        page.click(button)
        assert report(page) == outcome.split()
    page.click("Open the dataset")
    page.click("Delete")
    page.see("its 2 problems", "dialog")
    page.click("Delete dataset")
    assert page.column("Datasets", "Name") == ["starter"]


def test_a_file_of_ones_own_is_refused_corrected_and_mapped(page, shop, tmp_path):
    client = owner(shop)
    row = {"task": "Sum.", "io": [{"input": "1 2", "output": "3"}], "url": "<b>x</b>"}
    path = written(tmp_path / "My problems (1).jsonl", lines([row]))
    page.open(client, "upload")
    page.attach("Files of problems", path)
    page.click("Import")
    page.see("line 1: field 'cases' is missing", "[role=alert]")
    page.see("The first row has: task, io, url")
    for number, (old, new) in enumerate([("#", "id"), ("task", "prompt"), ("io", "cases")], 1):
        page.click("Rename a column")
        page.fill(f"Column {number}", old)
        page.fill(f"New name {number}", new)
    page.click("Leave out bad rows, and list them")
    path.write_bytes(lines([row, {**row, "io": []}, row]))
    page.click("Import")
    page.see("has been changed or moved", "[role=alert]")
    page.attach("Files of problems", path)
    page.click("Import")
    assert report(page) == ["2", "0", "1", "2"]
    assert "url" in page.text("[aria-label='Columns that were ignored']") and "line 2" in page.text()
    assert client.get("datasets/My-problems-1").json()["rows"] == 2


def test_files_of_several_kinds_make_one_dataset(page, shop, tmp_path):
    need_thorough("test-datasets")
    client = owner(shop)
    paths = [written(tmp_path / "train-00000-of-00002.parquet", parquet([own_row(1), own_row(2)])[0]),
             written(tmp_path / "train-00001-of-00002.json", b"[" + lines([own_row(3)]) + b"]"),
             written(tmp_path / "und Ärger.zip", zipped(package("sum/")))]
    page.open(client, "upload")
    page.attach("Files of problems", *reversed(paths))
    page.see("3 files", "form footer")
    page.click(page.text("form footer button"))
    assert report(page) == ["4", "0", "0", "4"]
    assert client.call("/list_ids", {"dataset": "train"}) == [1, 2, 3, "sum"]


def test_a_large_upload_shows_its_progress_outlasts_the_page_and_is_cancelled(page, shop, tmp_path):
    client = owner(shop, max_storage_mb=30)
    page.open(client, "upload")
    page.attach("Files of problems", written(tmp_path / "huge.jsonl", bytes(31 << 20)))
    page.see("larger than the account's storage quota of 30 MiB")
    page.click("Remove huge.jsonl")
    page.attach("Files of problems", written(tmp_path / "large.jsonl", lines([own_row(1)]) + b"\n" * (20 << 20)))
    page.driver.set_network_conditions(latency=0, download_throughput=-1, upload_throughput=100_000)
    try:
        page.click("Import")
        page.wait(lambda: page.script("return document.querySelector('progress')?.value > 0"), "progress")
        page.click("Datasets")
        page.see("of 20 MiB sent")
        page.click("Cancel upload")
    finally:
        page.driver.delete_network_conditions()
    page.wait(lambda: "Importing" not in page.text(), "the upload to end")
    assert page.column("Datasets", "Name") == ["starter"] and used_bytes(client) == 0


def test_an_upload_that_fails_behind_another_page_says_so(page, shop, tmp_path):
    need_thorough("test-datasets")
    page.open(owner(shop), "upload")
    page.attach("Files of problems", written(tmp_path / "bad.jsonl", b"not JSON\n" * 100_000))
    page.driver.set_network_conditions(latency=0, download_throughput=-1, upload_throughput=10_000)
    try:
        page.click("Import")
        page.control("Cancel upload")
        page.click("Datasets")
        page.control("starter")
    finally:
        page.driver.delete_network_conditions()
    page.click("See why")
    page.see("bad.jsonl: line 1", "[role=alert]")
