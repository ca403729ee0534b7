"""The folder that an export writes: what goes in, what is refused and what is kept."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cascade
from cascade.files import read_text
from cascade.folder import Folder
from cascade.formats.writers import bundle
from cascade.formats.writers.bundle import check_free, export_files, write_bundle
from cascade.formats.writers.module import sag_stations
from cascade.formats.writers.text import slug
from cascade.text import one_line
from tests.conftest import DATA, LIDAR, run_cli, solved
from tests.formats.exported import ARRAY, MODULES, fixed, lens, module


@pytest.fixture(scope="module")
def two():
    return solved(top=2)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def names(folder):
    """With a star for the digest in a catalogue's name."""
    return sorted(re.sub(r"[0-9a-f]{8}\.agf", "*.agf", path.name) for path in folder.glob("[!.]*"))


def test_export_needs_only_the_report_and_never_loads_torch(two, tmp_path):
    (tmp_path / "saved.json").write_text(two.to_json())
    arguments = ("export", "saved.json", "--rank", 2, "--format", "zemax,CSV", "--format", "html")
    done = run_cli(*arguments, cwd=tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0
    assert re.search(r"\| +numpy$", done.stderr, re.MULTILINE)
    assert not re.search(r"\| +torch$", done.stderr, re.MULTILINE)
    assert names(tmp_path / "saved_export") == [
        "design_2.zmx", "design_2_*.agf", "design_2_prescription.csv", "design_2_sag.csv",
        "report.html",
    ]  # fmt: skip
    again = run_cli(*arguments, cwd=tmp_path)
    assert (again.returncode, "--force" in again.stderr) == (2, True)


def test_design_refuses_a_used_folder_before_it_solves(tmp_path):
    (tmp_path / "report.json").write_text("mine")
    done = run_cli("design", LIDAR, "--out", tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert contents(tmp_path) == {"report.json": b"mine"}


def test_a_saved_report_adds_to_its_own_folder_but_another_does_not(two, tmp_path):
    first = write_bundle(two, tmp_path, force=False)
    export_files(cascade.load_report(tmp_path / "report.json"), tmp_path, "csv", ranks=[1, 2])
    assert (len(first), len(names(tmp_path))) == (6, 10)
    before = contents(tmp_path)
    with pytest.raises(cascade.InputError, match="--force"):
        export_files(module("cylinders"), tmp_path, "drawing")
    assert contents(tmp_path) == before
    export_files(module("cylinders"), tmp_path, "zemax", force=True)
    assert names(tmp_path) == ["design_1.zmx", "design_1_*.agf", "report.json"]
    assert cascade.load_report(tmp_path / "report.json").system.name == "bench"


@pytest.mark.parametrize("name", ["design_1.zmx", "design_2.zmx", "report.html"])
def test_force_clears_the_earlier_result_and_keeps_what_is_the_users(two, name, tmp_path):
    write_bundle(two, tmp_path, force=False)
    export_files(two, tmp_path, "csv")
    (tmp_path / name).write_text("edited")
    (tmp_path / "design_2_notes.csv").write_text("mine")
    fresh = write_bundle(module("cylinders"), tmp_path, force=True)
    (edited,) = tmp_path.glob(f"{name}.earlier-*")
    assert edited.read_text() == "edited"
    assert set(tmp_path.glob("[!.]*")) == {*fresh, edited, tmp_path / "design_2_notes.csv"}


def test_force_keeps_each_edit_to_the_same_result_and_a_file_that_was_never_ours(tmp_path):
    for text in ("never ours", "first edit", "second edit"):
        (tmp_path / "design_1.zmx").write_text(text)
        export_files(module("cylinders"), tmp_path, "zemax", force=True)
    export_files(module("cylinders"), tmp_path, "zemax", force=True)
    kept = sorted(path.read_text() for path in tmp_path.glob("*.earlier-*"))
    assert kept == ["first edit", "never ours", "second edit"]


def test_catalogues_that_differ_can_share_zemaxs_one_folder(tmp_path):
    catalogues = set()
    for at, index in enumerate((1.5, 1.6)):
        result = fixed(ARRAY, lens("L", {"name": "resin", "index": index}))
        zmx, agf = export_files(result, tmp_path / str(at), "zemax")
        assert f"GCAT {agf.stem}" in zmx.read_text().splitlines()
        catalogues.add(agf.name.lower())
    assert len(catalogues) == 2


def test_a_folder_from_an_earlier_release_takes_more_files_of_its_own_report(tmp_path):
    report = (DATA / "format1" / "report.json").read_bytes()
    Folder(tmp_path).store("as that release knew it", {"report.json": report}, force=False)
    export_files(cascade.load_report(tmp_path / "report.json"), tmp_path, "csv")
    assert names(tmp_path) == ["design_1_prescription.csv", "design_1_sag.csv", "report.json"]
    assert (tmp_path / "report.json").read_bytes() == report


def test_a_file_that_only_looks_like_ours_is_kept_and_pointed_out(tmp_path, caplog):
    (tmp_path / "design_7.zmx").write_text("mine")
    write_bundle(module("cylinders"), tmp_path, force=True)
    assert (tmp_path / "design_7.zmx").read_text() == "mine"
    assert "design_7.zmx is not part of this result" in caplog.text


def test_an_emptied_folder_is_free_again(tmp_path):
    for path in export_files(module("tilted"), tmp_path, "csv"):
        with pytest.raises(cascade.InputError, match="already exists"):
            check_free(tmp_path, force=False)
        path.unlink()
    assert len(write_bundle(module("cylinders"), tmp_path, force=False)) == 4


def test_a_full_disk_leaves_the_earlier_result_whole(two, tmp_path, monkeypatch):
    export_files(two, tmp_path, "zemax", ranks=[1, 2])
    before, write = contents(tmp_path), Path.write_bytes

    def filling(path, data):
        write(path, data[:5])
        if path.suffix == ".agf":
            raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", filling)
    with pytest.raises(OSError, match="No space"):
        export_files(module("cylinders"), tmp_path, "zemax", force=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("place", "message"),
    [("file", "not a folder"), ("file/under", "as a folder"), ("x" * 300, "as a folder"),
     ("taken", "is a folder"), ("damaged", "is damaged")],
    ids=lambda text: text[:12],
)  # fmt: skip
def test_a_place_that_cannot_be_used_is_refused_even_with_force(place, message, tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "taken" / "report.html").mkdir(parents=True)
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged" / ".cascade-files.json").write_text("{")
    with pytest.raises(cascade.InputError, match=message):
        check_free(tmp_path / place, force=True)


def test_a_read_only_folder_is_refused(tmp_path):
    tmp_path.chmod(0o555)
    if os.access(tmp_path, os.W_OK):
        pytest.skip("this user may write anywhere")
    with pytest.raises(cascade.InputError, match="cannot be written to"):
        check_free(tmp_path / "new", force=False)


@pytest.mark.parametrize(
    ("choice", "message"),
    [({"formats": "dxf"}, "no format 'dxf'"), ({"ranks": [1, 2]}, "no candidate 2"),
     ({"formats": []}, "nothing to write")],
)  # fmt: skip
def test_a_bad_choice_writes_nothing(choice, message, tmp_path):
    with pytest.raises(cascade.InputError, match=message):
        export_files(module("cylinders"), tmp_path / "new", **{"formats": "csv"} | choice)
    assert not (tmp_path / "new").exists()


def test_without_the_cad_extra_step_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "find_spec", lambda name: None)
    with pytest.raises(cascade.InputError, match=r"pip install .build123d"):
        export_files(module("aspheres"), tmp_path, "step")
    ends = {path.suffix for path in export_files(module("aspheres"), tmp_path)}
    assert ends == {".zmx", ".agf", ".pdf", ".csv"}


def test_an_index_that_is_not_the_materials_is_refused(tmp_path):
    report = module("cylinders").to_dict()
    report["candidates"][0]["surfaces"][0]["index_after"] = 1.72
    with pytest.raises(cascade.InputError, match=r"1\.72 behind surface 1, but H-ZF6"):
        export_files(cascade.Result.from_dict(report), tmp_path, "zemax")


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
@pytest.mark.parametrize("most_deg", [0.01, 40])
def test_a_miss_is_marked_in_every_file_and_its_name(most_deg, tmp_path):
    result = fixed(
        *MODULES["cylinders"][:2], targets={"vertical_divergence_deg": {"max": most_deg}}
    )
    for path in export_files(result, tmp_path):
        if path.suffix == ".pdf":
            pages = subprocess.check_output(["pdftotext", path, "-"], text=True).split("\f")[:-1]
        else:
            pages = [read_text(path, 10**7)]
        assert {"MISS" in text for text in (path.name, *pages)} == {most_deg < 1}


def test_names_stay_inside_the_folder_and_on_their_own_lines(tmp_path):
    odd = ["../L: 'a'", "..\\l A", "镜 SURF 9"]
    result = fixed(ARRAY, *(lens(name, {"name": name, "index": 1.5}) for name in odd), name="µ/x")
    paths = export_files(result, tmp_path / "out", ["zemax", "drawing"])
    assert names(tmp_path) == ["out"]
    assert len({path.name.lower() for path in paths}) == 5
    lines = [line.strip() for line in paths[0].read_text("utf-16").splitlines()]
    assert {"NAME µ/x, design 1", *(f"COMM {name}" for name in odd)} <= set(lines)
    assert sum(line.startswith("SURF") for line in lines) == 9


@given(st.text())
def test_any_text_makes_one_line_and_a_safe_file_name(text):
    assert len(f"a{one_line(text)}a".splitlines()) == 1
    assert re.fullmatch(r"[A-Za-z0-9-]{0,32}", slug(text))


@given(st.floats(1e-3, 1e4), st.integers(2, 50))
def test_a_sag_table_runs_from_the_vertex_to_the_edge(edge, most):
    stations = sag_stations(edge, most)
    assert (stations[0], stations[-1]) == (0, edge)
    assert stations == sorted(set(stations))
    assert most / 2 <= len(stations) - 1 <= most
