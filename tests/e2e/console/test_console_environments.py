"""Building environments, and reading their logs."""

from support.environments import run_in, wheel
from support.stored_problems import owner


def test_a_build_fails_is_corrected_and_is_deleted(page, shop, tmp_path):
    client = owner(shop)
    name, data = wheel("tiny", "VALUE = 42")
    (tmp_path / name).write_bytes(data)
    (tmp_path / "large.bin").write_bytes(bytes(range(256)) * 1000)
    page.open(client, "environments")
    page.click("New environment")
    page.fill("Name", "lab")
    page.attach("Files", tmp_path / name, tmp_path / "large.bin")
    page.see("250 KiB", ".files")
    page.fill("Packages", "# mine\n\ntiny  # from the wheel\n")
    page.write("Setup script", "echo '<b>before</b>'\nexit 3")
    page.fill("Time limit (s)", "9999")
    page.click("Build")
    page.see("timeout: Input should be less than", "[role=alert]")
    page.fill("Time limit (s)", "")
    page.click("Build")
    page.see("Build failed", "[role=status]")
    assert "<b>before</b>\nThe build exited with 3." in page.text("[aria-label='Build log']")
    page.see("No version is ready")

    page.click("Rebuild")
    page.write("Setup script", "wc -c < large.bin > size")
    page.click("Build")
    page.see("Ready", "[role=status]")
    assert run_in(client, "lab", "import tiny; print(tiny.VALUE, open('size').read())", "python") == "42 256000\n\n"

    page.click("Rebuild")
    page.see("choose it again", ".files")
    page.click("Build")
    page.see("Choose large.bin again", "[role=alert]")
    page.click("Remove large.bin")
    page.fill("Packages", "")
    page.write("Setup script", "sleep 200")
    page.click("Build")
    page.wait(lambda: client.get("environments/lab").json()["status"] == "building", "the build to start")
    page.click("Environments")
    assert [page.table("Environments")[0][title] for title in ("Latest build", "Usable")] == ["Building", "Yes"]
    page.click("lab")
    page.click("Cancel build")
    page.see("Ready", "[role=status]")

    page.open(client, "environments?new=1")
    page.fill("Name", "lab")
    page.click("Build")
    page.see("You have an environment named lab already", "[role=alert]")
    page.open(client.runner, "environments/lab")
    page.see("Successfully installed tiny")
    assert not any(map(page.has_control, ["Rebuild", "Delete"])) and "Built from" not in page.text()
    page.open(client, "environments/lab")
    page.click("Delete")
    page.click("Delete environment")
    page.see("No environments yet")
