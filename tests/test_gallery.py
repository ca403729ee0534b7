import re

from tests.conftest import ROOT


def test_the_manual_lists_every_example():
    listed = re.findall(r"\.\./systems/(\w+\.yaml)", (ROOT / "docs/examples.md").read_text("utf-8"))
    assert sorted(listed) == sorted(path.name for path in (ROOT / "systems").glob("*.yaml"))
