"""Reading YAML into plain lists, dictionaries and text, with the line of every key.

Scalars stay text until the schema says what they are, so a stage called `NO` or `001` keeps its
name, and `1e-3` and `"20"` are numbers. No tag is ever acted on.
"""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from cascade.errors import InputError
from cascade.files import read_text
from cascade.spec.problems import KeyPath, Problems

__all__ = ["read_document"]

MOST_BYTES = 200_000
MOST_DEPTH = 20
MOST_VALUES = 50_000


def _compose(text: str, problems: Problems) -> Node | None:
    reader = YAML(typ="safe", pure=True)
    reader.max_depth = MOST_DEPTH
    try:
        root: Node | None = reader.compose(text)
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        if "\\t" in str(error.problem):
            for number, content in enumerate(text.splitlines(), 1):
                if "\t" in content.partition("#")[0]:
                    problems.add((), "has a tab, which YAML forbids. Use spaces", number)
        elif "depth" in str(error.problem):
            problems.add((), f"nests deeper than the limit of {MOST_DEPTH} levels", line)
        else:
            since = (
                f" ({error.context}, line {error.context_mark.line + 1})"
                if error.context_mark
                else ""
            )
            advice = "Check the indentation, brackets, colons and quotes"
            problems.add((), f"is not YAML: {error.problem}{since}. {advice}", line)
    except YAMLError as error:
        problems.add((), f"is not YAML: {str(error).splitlines()[0]}")
    else:
        return root
    return None


def read_document(path: Path) -> tuple[Any, Problems]:
    """The file's contents, and its problems so far. Raises if it is not YAML at all."""
    lines: dict[KeyPath, int] = {}
    problems = Problems(str(path), lines)
    root = _compose(read_text(path, MOST_BYTES), problems)
    if root is None and not problems.found:
        problems.add((), "is empty")
    problems.raise_any()
    budget = MOST_VALUES

    def plain(node: Any, at: KeyPath, depth: int) -> Any:
        nonlocal budget
        budget -= 1
        if budget < 0 or depth > MOST_DEPTH:
            raise InputError(
                f"{path}, line {node.start_mark.line + 1}: with its aliases written out, the file "
                f"is over the limit of {MOST_VALUES:,} values or {MOST_DEPTH} levels"
            )
        lines.setdefault(at, node.start_mark.line + 1)
        if isinstance(node, SequenceNode):
            return [plain(item, (*at, i), depth + 1) for i, item in enumerate(node.value)]
        if not isinstance(node, MappingNode):
            return None if str(node.tag).endswith(":null") else node.value
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            name, line = key.value if isinstance(key.value, str) else "?", key.start_mark.line + 1
            if name == "<<":
                bases = plain(value, at, depth + 1)
                for base in bases if isinstance(bases, list) else [bases]:
                    merged = (base if isinstance(base, dict) else {name: base}) | merged
            elif name in own and not name[:1].isdigit():
                first = lines[*at, name]
                problems.add((*at, name), f"is given twice, first on line {first}. Keep one", line)
            else:
                lines[*at, name] = line
                own[name] = plain(value, (*at, name), depth + 1)
        return merged | own

    return plain(root, (), 0), problems
