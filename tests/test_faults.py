"""Faults around a run: interrupts, full disks, unusable caches, and runs side by side."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import cascade
from cascade.files import atomic, read_text
from cascade.proposals.store import load_model
from tests.conftest import DATA, LIDAR, ROOT, run_cli, solved

STORED = DATA / "format1"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def report_of(name):
    return solved(DATA / "specs" / f"{name}.yaml").to_dict()


@pytest.fixture
def quick(tmp_path):
    path = tmp_path / "quick.yaml"
    path.write_text(LIDAR.read_text("utf-8").replace("grade: precision", "grade: none"), "utf-8")
    return path


def start(*arguments, **options):
    command = [sys.executable, ROOT / "cli.py", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, encoding="utf-8", **pipes, **options)


def test_threads_and_spawned_processes_give_the_same_reports():
    names = ["paper_01", "fibre_01", "general_02", "paper_01"]
    alone = list(map(report_of, names))
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(report_of, names)) == alone
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
        assert list(processes.map(report_of, names[:2])) == alone[:2]


@posix
def test_ctrl_c_stops_without_a_traceback_or_a_file(tmp_path):
    run = start("train", "H_PC", "--rows", 2000, cwd=tmp_path)
    assert "Tracing" in run.stderr.readline()
    run.send_signal(signal.SIGINT)
    assert "Traceback" not in run.communicate(timeout=60)[1]
    assert run.returncode == 130
    assert not list(tmp_path.iterdir())


@posix
def test_a_full_disk_is_named_and_leaves_the_earlier_result_whole(quick, tmp_path):
    import resource

    out = tmp_path / "out"
    assert run_cli("design", quick, "--top", 1, "--out", out).returncode == 0
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    run = start(
        "design", quick, "--out", out, "--force",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )  # fmt: skip
    message = run.communicate()[1]
    assert (run.returncode, "File too large" in message, "Traceback" in message) == (1, True, False)
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before


def test_a_first_run_that_cannot_write_its_cache_gives_what_a_later_run_does(quick):
    blocked = run_cli("design", quick, "--json", env={"CASCADE_CACHE": str(quick / "cache")})
    assert "Compiling" in blocked.stderr
    assert json.loads(blocked.stdout) == cascade.design(quick).to_dict()
    later = run_cli("design", quick, "--json")
    assert (later.stdout, later.stderr) == (blocked.stdout, "")


KERNEL = """
import logging, sys
from cascade.tracing.jit import kernel
logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="%(message)s")
@kernel
def square(x):
    return x * x
print(square(3), square(1.5), "compiled", sum(square.stats.cache_misses.values()))
"""


def test_first_runs_at_once_share_a_cache_and_a_later_one_reuses_it(tmp_path):
    (tmp_path / "square.py").write_text(KERNEL)
    environment = os.environ | {"CASCADE_CACHE": str(tmp_path), "PYTHONPATH": str(ROOT)}
    command, options = [sys.executable, tmp_path / "square.py"], {"env": environment, "text": True}
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, **options) for _ in range(3)]
    assert all("9 2.25 compiled" in run.communicate()[0] for run in runs)
    assert subprocess.check_output(command, **options) == "9 2.25 compiled 0\n"


def test_a_damaged_kernel_cache_is_compiled_again_and_mended(tmp_path):
    (tmp_path / "square.py").write_text(KERNEL)
    environment = os.environ | {"CASCADE_CACHE": str(tmp_path), "PYTHONPATH": str(ROOT)}

    def output():
        command = [sys.executable, tmp_path / "square.py"]
        return subprocess.check_output(command, env=environment, text=True).splitlines()

    assert output()[-1] == "9 2.25 compiled 2"
    for damage in (
        lambda code: b"",
        lambda code: code[: len(code) // 2],
        lambda code: code[:1000] + bytes(500) + code[1500:],
    ):
        for path in tmp_path.glob("kernels/*/*"):
            path.write_bytes(damage(path.read_bytes()))
        message, answer = output()
        assert "damaged" in message and answer == "9 2.25 compiled 2"
    assert output() == ["9 2.25 compiled 0"]


WRITER = """
import pathlib, sys
from cascade.files import atomic
with atomic(pathlib.Path(sys.argv[1])) as partial:
    partial.write_text("whole")
    print(flush=True)
    input()
"""


@posix
@pytest.mark.parametrize("is_killed", [True, False])
def test_a_killed_runs_partial_file_is_cleared_but_not_a_live_runs(is_killed, tmp_path):
    (tmp_path / ".my.partial.txt").write_text("mine")
    command = [sys.executable, "-c", WRITER, tmp_path / "theirs.txt"]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        if is_killed:
            run.kill()
            run.wait()
        with atomic(tmp_path / "ours.txt") as partial:
            partial.write_text("whole")
        run.communicate(b"\n")
    expected = {".my.partial.txt": "mine", "ours.txt": "whole"}
    if not is_killed:
        expected["theirs.txt"] = "whole"
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == expected


@pytest.mark.parametrize(
    ("arguments", "written"),
    [
        (["design", "quick.yaml", "--top", "1"], "report.html"),
        (["evaluate", STORED / "report.json", "--json"], "design_1.zmx"),
        (["study", "quick.yaml", "--vary", "targets.scan_deg.value=30"], "table.csv"),
    ],
    ids=["design", "evaluate", "study"],
)
def test_a_closed_pipe_loses_no_file_and_changes_no_status(arguments, written, quick):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, ROOT / "cli.py", *arguments, "--out", "out"]
    status = subprocess.call(command, cwd=quick.parent, stdout=writer, stderr=writer)
    os.close(writer)
    assert status == 0
    assert (quick.parent / "out" / written).stat().st_size > 0


def test_init_with_force_keeps_an_edited_system_file(quick):
    edited = quick.read_bytes()
    for _ in range(2):
        assert run_cli("init", quick, "--force").returncode == 0
    assert sorted(path.read_bytes() for path in quick.parent.iterdir()) == sorted(
        [edited, LIDAR.read_bytes()]
    )


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "file.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(path) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("file.txt", "old")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_reads_the_same_in_each_encoding(tmp_path, encoding):
    text = "name: 斧扼扶镣 \N{MINUS SIGN} µ°\n"
    (tmp_path / "file").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "file", 1000) == text


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda report: report.update(candidates=[]), "candidates"),
        (lambda report: report.update(format=99), "not 99"),
        (lambda report: report["candidates"][0]["surfaces"].pop(), "each of its surfaces"),
        (lambda report: report["candidates"][0]["surfaces"][1].update(radius_mm=0), "radius_mm"),
        (lambda report: report["candidates"][0]["stages"][0].update(material="PMMA"), "stage V"),
    ],
)
def test_a_damaged_report_is_refused_with_its_cause(edit, cause):
    report = json.loads((STORED / "report.json").read_text("utf-8"))
    edit(report)
    with pytest.raises(cascade.InputError, match=cause):
        cascade.evaluate(cascade.Result.from_dict(report))


def test_limits_of_zero_switch_their_checks_off(quick):
    zeros = "limits:\n  min_core_fraction: 0\n  min_passed_fraction: 0\n  min_gap_mm: 0"
    quick.write_text(quick.read_text("utf-8").replace("limits:", zeros), "utf-8")
    run = run_cli("design", quick, "--top", 1)
    assert (run.returncode, run.stdout.count("min 0 ")) == (0, 3)


def holds(whole, part):
    """Whether everything in `part` is in `whole`, to which a later format may add keys."""
    if isinstance(part, dict):
        return all(key == "format" or holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part, strict=True))
    return whole == part


def test_a_format_1_report_opens_whole_and_traces_to_its_figures():
    stored = json.loads((STORED / "report.json").read_text("utf-8"))
    result = cascade.load_report(STORED / "report.json")
    assert holds(result.to_dict(), stored)
    for again, was in zip(cascade.evaluate(result).candidates, stored["candidates"], strict=True):
        # A format 1 report's wavefront error is not that on the exit plane.
        expected = {key: value for key, value in was["metrics"].items() if "wavefront" not in key}
        assert {key: again.metrics[key] for key in expected} == pytest.approx(
            expected, rel=0.01, abs=1e-4
        )


def test_a_format_1_model_opens_and_still_inverts_its_sum():
    found = load_model(STORED / "model.safetensors").invert(
        {"sum": np.full(100, 3.2)}, np.random.default_rng(0)
    )
    assert np.median(found["a"] + found["b"]) == pytest.approx(3.2, abs=0.03)


def test_a_result_shows_itself_in_a_notebook(lidar):
    assert "10 designs meet the targets" in lidar._repr_html_()
