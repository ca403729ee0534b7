"""Collecting a file's errors, so that all of them are reported at once, each with its line."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from cascade.errors import InputError, Problem

__all__ = ["KeyPath", "Problems", "salvaged", "sound", "suggestion"]

KeyPath = tuple[str | int, ...]

_MOST_SHOWN, _MOST_READ = 40, 200
_MOST_QUOTED = 60
"""Characters of a user's text that a message repeats."""
_KEYS_SUGGESTED = 5
_BOUNDS = {"gt": "more than", "ge": "at least", "lt": "less than", "le": "at most"}
_WRONG_KIND = ("_type", "_parsing", "_from_float")
_KINDS = {
    "float": "must be a number", "int": "must be a whole number", "bool": "must be true or false",
    "string": "must be text", "tuple": "must be a list, such as [a, b]",
}  # fmt: skip
_UNITS = {
    "mm": "mm", "nm": "nm", "um": "µm", "m": "m", "deg": "degrees", "mrad": "mrad", "c": "°C",
    "pct": "per cent", "fraction": "parts of 1",
}  # fmt: skip
_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?+"
_DASHES = ("\N{MINUS SIGN}", "\N{EN DASH}")


def suggestion(word: str, known: Iterable[str]) -> str:
    """The likely spelling of `word`, or else every choice."""
    choices = {name.casefold(): name for name in known}
    starts = [name for name in choices if name.startswith(f"{word.casefold()}_")]
    close = starts or difflib.get_close_matches(word.casefold()[:_MOST_QUOTED], choices, n=1)
    if close:
        return f"Did you mean {choices[close[0]]}?"
    return f"Choose from: {', '.join(choices.values())}"


def sound[Model: BaseModel](model: type[Model], data: Any) -> Model | None:
    """One part of a document, if it is valid. The check of the whole reports it otherwise."""
    try:
        return model.model_validate(data)
    except ValidationError:
        return None


def salvaged[Model: BaseModel](model: type[Model], data: Any) -> Model | None:
    """The part without its invalid keys, so that a fault in one hides none in the others."""
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        invalid = {error["loc"][0] for error in failure.errors() if error["loc"]}
    return sound(model, {k: v for k, v in data.items() if k not in invalid}) if invalid else None


def _models(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for part in get_args(annotation):
        yield from _models(part)


def _keys_at(model: type[BaseModel], path: KeyPath) -> list[str]:
    for step in path:
        if step in model.model_fields:
            model = next(_models(model.model_fields[str(step)].annotation), model)
    return [entry.alias or name for name, entry in model.model_fields.items()]


def _not_a_number(text: str, path: KeyPath) -> str:
    if re.fullmatch(r"[-+]?[\d.]+[, ']\d+(?:[.eE][-+]?\d+)?", text):
        return f"{text} is not one number. Write a decimal point, and nothing between thousands"
    if text.startswith(("±", "+/-", "+-")):
        return "write the number without ±. A tolerance holds either way; a scan is the full range"
    if text.startswith(_DASHES):
        return f"{text} starts with a dash from a word processor. Type a plain minus, -"
    if ends := re.fullmatch(
        rf"({_NUMBER})\s*(?:[-{''.join(_DASHES)}]|\.\.+|to)\s*({_NUMBER})", text
    ):
        return f"{text} is not a number. A range is written [{ends[1]}, {ends[2]}]"
    if re.fullmatch(rf"{_NUMBER}\s*[^\d\s.].*", text):
        units = [_UNITS.get(str(step).rpartition("_")[2]) for step in reversed(path)]
        unit = next((f", in {unit}" for unit in units if unit), "")
        return f"{text!r} has a unit. Write the number alone{unit}"
    return f"must be a finite number, not {text!r}"


def _unknown_key(key: str, given: Any, known: list[str]) -> str:
    if ":" in key:
        return f"put a space after the colon, as in {key.replace(':', ': ')}"
    if given is None and key.casefold() not in known:
        return "unknown key. If it is a further value of the key before, write a list: [a, b]"
    return f"unknown key. {suggestion(key, known)}"


def _cause(error: ErrorDetails, model: type[BaseModel]) -> str:
    kind, given, path = error["type"], error["input"], error["loc"]
    context = error.get("ctx", {})
    if kind == "extra_forbidden":
        return _unknown_key(str(path[-1]), given, _keys_at(model, path[:-1]))
    if kind == "missing":
        return "is missing. Add it"
    if given is None:
        return "has no value. Give one, or remove the key"
    if kind in ("value_error", "assertion_error"):
        return str(context["error"])
    if kind in ("float_parsing", "finite_number"):
        return _not_a_number(str(given).strip()[:_MOST_QUOTED], path)
    if kind in ("model_type", "dict_type"):
        keys = (
            ", ".join(_keys_at(model, path)[:_KEYS_SUGGESTED]) if kind == "model_type" else "a name"
        )
        return f"must hold keys with values. Write key: value, for a key such as {keys}"
    if kind in ("too_long", "too_short"):
        limit = context.get("max_length") or context["min_length"]
        return f"must have at {'most' if kind == 'too_long' else 'least'} {limit:,} entries"
    for name, words in _BOUNDS.items():
        if name in context:
            return f"must be {words} {context[name]:,.10g}, not {str(given)[:_MOST_QUOTED]}"
    cause = _KINDS.get(kind.partition("_")[0]) if kind.endswith(_WRONG_KIND) else None
    cause = cause or error["msg"].replace("Input should", "must")
    return cause + (f", not {given[:_MOST_QUOTED]!r}" if isinstance(given, str) else "")


@dataclass
class Problems:
    """The errors found so far in the document that `origin` names."""

    origin: str
    lines: Mapping[KeyPath, int] = field(default_factory=dict)
    found: list[Problem] = field(default_factory=list)

    def add(self, path: KeyPath, cause: str, line: int | None = None) -> None:
        nearest = (path[:depth] for depth in range(len(path), -1, -1))
        line = line or next((self.lines[known] for known in nearest if known in self.lines), None)
        key = "".join(
            f"[{step}]" if isinstance(step, int) else f".{step[:_MOST_QUOTED]}" for step in path
        )
        self.found.append(Problem(cause, key.lstrip(".") or None, line, self.origin or None))

    @contextmanager
    def at(self, *path: str | int) -> Iterator[None]:
        """Record an `InputError` from the block against `path`, and carry on after the block."""
        try:
            yield
        except InputError as error:
            for cause in str(error).splitlines():
                self.add(self.as_written(path), cause)

    def validate[Model: BaseModel](
        self, model: type[Model], data: Any, *path: str | int
    ) -> Model | None:
        try:
            return model.model_validate(data)
        except ValidationError as failure:
            errors = failure.errors()[:_MOST_READ]
            for error in errors:
                place = error["loc"]
                # A list whose only entries were refused is not worth a second message.
                inside = (e["loc"][: len(place)] == place and e is not error for e in errors)
                if not (error["type"] == "too_short" and any(inside)):
                    self.add(self.as_written(path + place), _cause(error, model))
            return None

    def as_written(self, path: KeyPath) -> KeyPath:
        """Without the positions in a list, or the axes, that the schema made of a single value."""
        written: KeyPath = ()
        for step in path:
            is_made = isinstance(step, int) or step in ("vertical", "horizontal")
            if not (is_made and self.lines and (*written, step) not in self.lines):
                written += (step,)
        return written

    def raise_any(self) -> None:
        problems = sorted(dict.fromkeys(self.found), key=lambda problem: problem.line or 0)
        if len(problems) > _MOST_SHOWN:
            problems[_MOST_SHOWN:] = [Problem("... and more")]
        if problems:
            raise InputError.of(problems)
