"""The manual's examples run, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
IN_ONE_PROCESS = """
def run_commands():
    import contextlib, os, sys
    from cascade.cli import main

    for words in {commands!r}:
        arguments, out = (words[:-2], words[-1]) if ">" in words else (words, os.devnull)
        sys.argv = ["cascade", *arguments]
        with open(out, "w") as file, contextlib.redirect_stdout(file):
            try:
                main()
            except SystemExit as end:
                assert not end.code, (words, end.code)

run_commands()
"""
"""Starting Python and torch for each command would take longer than the commands do."""


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    text = "".join(code for kind, code in blocks(page) if kind == "sh").replace("\\\n", " ")
    return [
        shlex.split(line, comments=True)[1:]
        for line in text.splitlines()
        if line.startswith("cascade ")
    ]


def program(page):
    return "\n".join(code for kind, code in blocks(page) if kind == "python")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if commands(p) or program(p)], ids=lambda p: p.name
)
def test_the_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "systems", tmp_path / "systems")
    for kind, code in blocks(page):  # a block that starts with a file's name is that file
        if kind == "yaml" and (name := re.match(r"# (\S+\.yaml)\n", code)):
            (tmp_path / name[1]).write_text(code, "utf-8")
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"}
    script = IN_ONE_PROCESS.format(commands=commands(page)) + program(page)
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True
    )
    assert run.returncode == 0, run.stderr.decode()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
