import re
import runpy

import pytest

import cascade
from cascade.studies import load_study
from tests.conftest import ROOT


def check_design_a_module(printed):
    saved = cascade.load_report("lidar_module.json")
    assert saved.meets_targets and len(saved.candidates) == 3
    scans = [float(scan) for scan in re.findall(r"scan ([\d.]+) deg", printed)]
    assert scans == pytest.approx([30] * 3, abs=0.5)


def check_evaluate_a_lens(printed):
    # The source lies 5, 10 and 15 mm, reduced, from a face whose focal length is 20 mm.
    widths = [float(width) for width in re.findall(r"([\d.]+) deg", printed)]
    assert widths == pytest.approx([3, 2, 1], rel=0.02)


def check_study_the_scan(printed):
    statuses = load_study("scan_study").table["status"].tolist()
    assert (statuses[0], statuses[-1]) == ("met", "missed")  # étendue forbids a 70° scan
    assert "Widest scan" in printed


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.stem)
def test_an_example_runs(path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(path), run_name="__main__")
    globals()[f"check_{path.stem}"](capsys.readouterr().out)
