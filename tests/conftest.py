import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from ruamel.yaml import YAML

import cascade

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
LIDAR = ROOT / "systems" / "lidar_module.yaml"
OUTSIDE = ROOT.parent / "shared" / "outside"

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=40, database=None,
    suppress_health_check=[HealthCheck.too_slow],
)  # fmt: skip
settings.load_profile("quick")


def document(path=LIDAR, **sections):
    """A system file's contents, with some sections replaced."""
    return YAML(typ="safe").load(Path(path)) | sections


def solved(path=LIDAR, top=3, **sections):
    """Designs for a system file, without tolerances unless `manufacturing` is given."""
    sections = {"manufacturing": {"grade": "none"}} | sections
    return cascade.design(cascade.load(document(path, **sections)), top=top)


def evaluated(source, *stages, **sections):
    """The one candidate of a system of fixed stages, as the report has it."""
    stages = [{"name": f"L{at}", "type": "fixed", **stage} for at, stage in enumerate(stages)]
    system = {"source": source, "stages": stages, "manufacturing": {"grade": "none"}} | sections
    return cascade.evaluate(cascade.load(system)).to_dict()["candidates"][0]


def run_cli(*arguments, cwd=ROOT, env=None):
    """The command line in a process of its own, as a user runs it."""
    command = [sys.executable, str(ROOT / "cli.py"), *map(str, arguments)]
    environment = os.environ | {"PYTHONUTF8": "1", "COLUMNS": "80"} | (env or {})
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8")


@pytest.fixture(scope="session")
def lidar():
    return cascade.design(cascade.load(LIDAR))
