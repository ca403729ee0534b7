"""`design --watch`, with an editor's saves, a browser and a folder for its files."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect

import cascade
from cascade.cli.watch import loop
from cascade.cli.watch.inputs import Inputs
from cascade.cli.watch.out_folder import OutFolder
from cascade.cli.watch.page import served_page
from cascade.report.html import render_html
from tests.conftest import DATA, LIDAR, ROOT, run_cli, solved
from tests.report.test_browser import LAPTOP, browser, shown  # noqa: F401 (a fixture)

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

HUNG_S = 300
"""Only so that a broken watch fails its test in the end."""
QUICK = LIDAR.read_text("utf-8").replace("grade: precision", "grade: none")
GLASS = "CC\nNM MINE 1 0 {} 60 0 0\nCD {} 0 0 0 0 0\nLD 0.3 2.5\n"
"""Schott's formula with its first term alone, which is the index squared."""


def named(name):
    return QUICK.replace("name: lidar_module", f"name: {name}")


def files_in(folder):
    return sorted(path.name for path in folder.glob("[!.]*"))


class Watch:
    def __init__(self, process):
        self.process = process
        self.address = re.search(r"http://\S+", self.until("The report will be"))[0]

    def until(self, words="Watching for a save"):
        """What it prints, up to the line with these words."""
        text = ""
        while words not in text:
            line = self.process.stdout.readline()
            assert line, text
            text += line
        return text


@pytest.fixture
def system(tmp_path):
    path = tmp_path / "system.yaml"
    path.write_text(named("first"), "utf-8")
    return path


@pytest.fixture
def start(system):
    started = []

    def watching(*options):
        command = [sys.executable, ROOT / "cli.py", "design", system.name, "--watch", *options]
        process = subprocess.Popen(
            command, cwd=system.parent, env=os.environ | {"PYTHONUTF8": "1"}, encoding="utf-8",
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip
        guard = threading.Timer(HUNG_S, process.kill)
        guard.start()
        started.append((process, guard))
        return Watch(process)

    yield watching
    for process, guard in started:
        guard.cancel()
        process.kill()
        process.communicate()


@posix
def test_each_kind_of_save_is_designed_and_an_error_leaves_no_result(start, system):
    watch, out = start("--top", "1", "--out", "out"), system.parent / "out"
    assert "first: 1 design meets" in watch.until()

    spare = system.with_suffix(".tmp")
    spare.write_text(named("renamed"), "utf-8")
    spare.replace(system)
    printed = watch.until()
    assert printed.index("out of date") < printed.index("renamed: 1 design meets")
    assert cascade.load_report(out / "report.json").system.name == "renamed"

    for spoil, cause in [(lambda: system.write_text(""), "is empty"), (system.unlink, "be read")]:
        spoil()
        printed = watch.until()
        assert cause in printed and "no result" in printed
        assert files_in(out) == []

    system.write_text(named("again"), "utf-8")
    assert "again: 1 design meets" in watch.until()
    watch.process.send_signal(signal.SIGINT)
    assert "Traceback" not in watch.process.stdout.read()
    assert watch.process.wait() == 130
    assert (out / "report.html").read_text("utf-8") == render_html(cascade.design(system, top=1))


def test_a_changed_glass_gives_what_a_new_process_gives(start, system):
    glasses = system.with_name("mine.agf")
    text = QUICK.replace("[PC, HZF6]", "MINE") + "catalogues: [mine.agf]\n"
    system.write_text(text, "utf-8")
    watch, reports = start("--top", "1", "--out", "out"), []
    assert "mine.agf: cannot be read" in watch.until()
    for index in (1.6, 1.7):
        glasses.write_text(GLASS.format(index, index**2))
        watch.until()
        reports.append(json.loads((system.parent / "out" / "report.json").read_text("utf-8")))
    fresh = json.loads(run_cli("design", system, "--top", 1, "--json").stdout)
    assert reports[0] != reports[1] == fresh


@pytest.mark.parametrize("heeds_cancel", [True, False])
def test_a_save_during_a_run_cancels_it(heeds_cancel, system, monkeypatch, capsys):
    designed = []

    def design(loaded, *arguments, cancel, progress):
        designed.append(loaded.name)
        if loaded.name == "second":
            raise KeyboardInterrupt
        system.write_text(named("second"), "utf-8")
        assert cancel.wait(HUNG_S)
        return cascade.design(loaded, *arguments, cancel=cancel if heeds_cancel else None)

    monkeypatch.setattr(loop, "design", design)
    with pytest.raises(KeyboardInterrupt):
        loop.watch_system(system, top=1, seed=0, out=system.parent / "out", force=False)
    assert designed == ["first", "second"]
    assert "meets" not in capsys.readouterr().out
    assert not (system.parent / "out").exists()


@pytest.mark.parametrize(
    ("text", "name", "is_followed"),
    [
        ("catalogues: [a.agf, b.agf]", "b.agf", True),
        ("manufacturing: {process_file: shop.yaml}", "shop.yaml", True),
        ("stages: [{file: lenses/a.zmx}]", "lenses/a.zmx", True),
        ("stages: [{model: a.safetensors}]", "a.safetensors", True),
        ("stages: [{from: drawer.csv}]", "drawer.csv", True),
        ("stages: [{from: [standard, 'lenses [1]']}]", "lenses [1]/new/A.ZMX", True),
        ("stages: [{from: lenses/LA*.zmx}]", "lenses/LA1.zmx", True),
        ("stages: [{from: lenses/LA*.zmx}]", "lenses/LB1.zmx", False),
        ("stages: [{from: .}]", "run.log", False),
        ('stages: [{from: "a\\0", file: "b\\0"}]', "notes.txt", False),
    ],
)
def test_the_files_that_a_system_names_are_followed(text, name, is_followed, system):
    system.write_text(text)
    path = system.parent / name
    path.parent.mkdir(parents=True, exist_ok=True)
    for change in (path.touch, lambda: path.write_text("more"), path.unlink):
        inputs = Inputs(system)
        assert not inputs.have_changed()
        change()
        assert inputs.have_changed() == is_followed
        assert not inputs.have_changed(ignored=[path])


@pytest.fixture(scope="module")
def result():
    return solved(top=1)


def test_withdrawing_a_result_keeps_the_users_work(result, tmp_path):
    out = OutFolder(tmp_path, force=False)
    out.write(result)
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "design_1.zmx").write_text("edited")
    out.withdraw()
    assert [(tmp_path / name).read_text() for name in files_in(tmp_path)] == ["edited", "mine"]
    out.write(result)
    shutil.rmtree(tmp_path)
    out.withdraw()
    assert not tmp_path.exists()


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("other", ["an export", "another run"])
def test_what_another_command_wrote_is_replaced_only_with_force(other, force, result, tmp_path):
    out = OutFolder(tmp_path, force)
    out.write(result)
    if other == "an export":
        cascade.export_files(result, tmp_path, "csv")
    else:
        earlier = cascade.load_report(DATA / "format1" / "report.json")
        cascade.export_files(earlier, tmp_path, "json", force=True)
    before = files_in(tmp_path)
    out.withdraw()
    assert files_in(tmp_path) == ([] if force else before)
    if not force:
        with pytest.raises(cascade.InputError, match="--force"):
            out.write(result)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["system.yaml", "--json"], "not both"),
        (["absent.yaml"], "absent.yaml: is not a file"),
        (["system.yaml", "--top", "0"], "top must be"),
        (["system.yaml", "--out", "."], "report.html already exists"),
    ],
)
def test_what_no_save_could_mend_is_refused(arguments, cause, system):
    system.with_name("report.html").write_text("mine")
    run = run_cli("design", "--watch", *arguments, cwd=system.parent)
    assert (run.returncode, run.stdout) == (2, "")
    assert cause in run.stderr


def test_the_page_is_only_at_its_own_address():
    fetch = build_opener(ProxyHandler({})).open
    with served_page("the design") as page:
        assert fetch(page.address).read() == b"the design"
        with pytest.raises(HTTPError, match="404"):
            fetch(re.match(r"http://127\.0\.0\.1:\d+/", page.address)[0])


def test_an_ordinary_report_follows_nothing(result):
    assert not re.search("fetch|connect-src|watch", render_html(result))


def test_a_browser_follows_and_keeps_its_view(browser, start, system):  # noqa: F811
    system.write_text("")
    watch, page, faults = start("--top", "3"), browser.new_page(viewport=LAPTOP), []
    page.on("pageerror", lambda error: faults.append(error))
    banner, patience = page.locator("#watch"), {"timeout": HUNG_S * 1000}
    page.goto(watch.address)
    expect(banner).to_contain_text("is empty", **patience)

    def save(name):
        system.write_text(named(name), "utf-8")
        expect(page.locator("h1")).to_have_text(name, **patience)
        expect(banner).to_contain_text("Up to date", **patience)
        expect(page.locator("main")).to_have_css("opacity", "1")

    def view():
        heading = page.locator("th[aria-sort]")
        sorting = heading.text_content(), heading.get_attribute("aria-sort")
        plot = page.locator("#trade-off select").input_value()
        return shown(page), sorting, plot, page.evaluate("scrollY")

    save("first")
    page.locator(".ranking th").nth(2).dblclick()
    page.locator("#trade-off select").select_option(index=1)
    page.locator("#shown").select_option("3")
    page.locator("#beside").select_option("2")
    page.evaluate("scrollTo(0, 700)")
    before = view()

    system.write_text(QUICK + "<img src=x>: 1\n", "utf-8")
    expect(banner).to_contain_text("<img src=x>: unknown key", **patience)
    expect(banner).to_contain_text("Out of date")
    expect(page.locator("main")).not_to_have_css("opacity", "1")

    save("second")
    assert view() == before
    assert (before[0], before[1][1], before[3]) == ([3, 2], "descending", 700)

    watch.process.kill()
    expect(banner).to_contain_text("No longer following", **patience)
    expect(page.locator("main")).not_to_have_css("opacity", "1")
    page.close()
    assert faults == []
