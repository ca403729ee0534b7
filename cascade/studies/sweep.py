"""The points of a sweep, and the system file that each stands for."""

import copy
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
from scipy.stats import qmc

from cascade.errors import InputError
from cascade.spec.problems import KeyPath, suggestion

__all__ = ["MOST_POINTS", "Span", "Vary", "paths_of", "points_of", "varied"]

MOST_POINTS = 100_000


@dataclass(frozen=True)
class Span:
    """The numbers from `low` to `high`: `steps` evenly spaced ones, or in a sample any at all."""

    low: float
    high: float
    steps: int | None = None

    def __post_init__(self) -> None:
        if not math.isfinite(self.high - self.low) or self.low == self.high:
            raise InputError(f"a span needs two different ends, not {self.low} and {self.high}")
        if self.steps is not None and not 2 <= self.steps <= MOST_POINTS:
            raise InputError(f"a span has 2 to {MOST_POINTS:,} steps, not {self.steps:,}")

    def at(self, share: float) -> float:
        """Rounded at ten digits of the span's length, so that 0.3 is not 0.30000000000000004."""
        length = self.high - self.low
        digits = 10 - math.floor(math.log10(abs(length)))
        return round(float(self.low + share * length), digits) + 0.0


Vary = Mapping[str, Span | Iterable[Any]]


def _choices(key: str, given: Span | Iterable[Any]) -> Span | list[Any]:
    if isinstance(given, Span):
        steps = given.steps
        return [given.at(step / (steps - 1)) for step in range(steps)] if steps else given
    if isinstance(given, str | Mapping | set) or not isinstance(given, Iterable):
        raise InputError(f"{key}: give a list of values or a Span, not {given!r}")
    try:
        values = json.loads(json.dumps(list(given), allow_nan=False, default=lambda v: v.tolist()))
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{key}: values must be finite numbers, text, lists or keys") from error
    if not values:
        raise InputError(f"{key}: has no values")
    return values


def _grid(axes: Mapping[str, Any]) -> Iterable[Sequence[Any]]:
    for key, axis in axes.items():
        if isinstance(axis, Span):
            raise InputError(f"{key}: give the span a number of steps, or ask for samples")
    if (count := math.prod(map(len, axes.values()))) > MOST_POINTS:
        raise InputError(
            f"the grid has {count:,} points, over the limit of {MOST_POINTS:,}. "
            "Take fewer steps, or ask for samples"
        )
    return product(*axes.values())


def _sample(axes: Mapping[str, Any], samples: int, seed: int) -> Iterable[Sequence[Any]]:
    if not 1 <= samples <= MOST_POINTS:
        raise InputError(f"samples must be from 1 to {MOST_POINTS:,}, not {samples:,}")
    shares = qmc.LatinHypercube(len(axes), rng=np.random.default_rng(seed)).random(samples)
    columns = (
        [axis.at(u) if isinstance(axis, Span) else axis[int(u * len(axis))] for u in column]
        for axis, column in zip(axes.values(), shares.T, strict=True)
    )
    return zip(*columns, strict=True)


def points_of(vary: Vary, samples: int | None, seed: int) -> list[list[Any]]:
    """[point][key], without repeats: a grid, its last key fastest, or a Latin hypercube.

    >>> points_of({"a": Span(0, 0.3, 2), "b": ["PC", "HZF6"]}, None, 0)
    [[0.0, 'PC'], [0.0, 'HZF6'], [0.3, 'PC'], [0.3, 'HZF6']]
    """
    if not vary:
        raise InputError("a study needs at least one key to vary")
    axes = {key: _choices(key, given) for key, given in vary.items()}
    points = _grid(axes) if samples is None else _sample(axes, samples, seed)
    return list({json.dumps(point): list(point) for point in points}.values())


def _children(node: Any) -> dict[str, str | int]:
    """The words that lead into a mapping, or into a list: an entry's position or its name."""
    if isinstance(node, dict):
        return {key: key for key in node}
    named = {e["name"]: at for at, e in enumerate(node) if isinstance(e, dict) and "name" in e}
    return {**{str(at): at for at in range(len(node))}, **named}


def _path(document: Any, key: str) -> KeyPath:
    path: KeyPath = ()
    node, rest = document, re.sub(r"\[(\d+)\]", r".\1", key) + "."
    while rest:
        if not isinstance(node, dict | list):
            raise InputError(
                f"{key}: {path[-1]} is a single value in the system file, with no parts. "
                "Vary it whole, or write its parts out"
            )
        children = _children(node)
        known = [name for name in children if rest.startswith(f"{name}.")]  # names may hold dots
        word = max(known, key=len, default=rest.partition(".")[0])
        if not word:
            raise InputError(f"{key!r} is not a key. Write one like targets.scan_deg.value")
        if not known and isinstance(node, list):
            raise InputError(f"{key}: {path[-1]} has no {word!r}. {suggestion(word, children)}")
        path += (children.get(word, word),)
        node, rest = node[path[-1]] if known else {}, rest[len(word) + 1 :]  # type: ignore[index]
    return path


def paths_of(document: Mapping[str, Any], keys: Iterable[str]) -> list[KeyPath]:
    """Where dotted keys lead in a document. Those of mappings need not be there yet."""
    paths = {key: _path(dict(document), key) for key in keys}
    for (first, a), (second, b) in combinations(paths.items(), 2):
        if a[: len(b)] == b[: len(a)]:
            raise InputError(f"{first} and {second} set the same thing. Keep one")
    return list(paths.values())


def varied(
    document: Mapping[str, Any], paths: Sequence[KeyPath], values: Sequence[Any]
) -> dict[str, Any]:
    """A copy with each value in its place. None removes a key."""
    changed = copy.deepcopy(dict(document))
    for (*parents, last), value in zip(paths, values, strict=True):
        node: Any = changed
        for step in parents:
            if isinstance(node, dict) and step not in node:
                node = {} if value is None else node.setdefault(step, {})
            else:
                node = node[step]
        if value is None and isinstance(node, dict):
            node.pop(last, None)
        else:
            node[last] = copy.deepcopy(value)
    return changed
