"""Collecting a file's errors, so that all of them are reported at once, each with its line."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from cascade.errors import InputError

__all__ = ["KeyPath", "Problems", "suggestion"]

KeyPath = tuple[str | int, ...]
Model = TypeVar("Model", bound=BaseModel)

_MOST_SHOWN = 40
_BOUNDS = {"gt": "more than", "ge": "at least", "lt": "less than", "le": "at most"}


def suggestion(word: str, known: Iterable[str]) -> str:
    """The likely spelling of `word`, or else every choice."""
    choices = {name.casefold(): name for name in known}
    starts = [name for name in choices if name.startswith(f"{word.casefold()}_")]
    close = starts or difflib.get_close_matches(word.casefold(), choices, n=1)
    if close:
        return f"Did you mean {choices[close[0]]}?"
    return f"Choose from: {', '.join(choices.values())}"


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


def _not_a_number(text: str) -> str:
    if re.fullmatch(r"[-+]?[\d.]+,\d+", text):
        return f"{text} has a comma. Write a decimal point, and no separator between thousands"
    if number := re.fullmatch(r"([-+±]?[\d.]+(?:[eE][-+]?\d+)?)\s*[^\d\s.].*", text):
        return f"write {number[1]} alone, not {text!r}: the key sets the unit"
    return f"must be a finite number, not {text!r}"


def _cause(error: ErrorDetails, model: type[BaseModel]) -> str:
    kind, given, key = error["type"], error["input"], str((error["loc"] or ("",))[-1])
    context = error.get("ctx", {})
    if kind == "extra_forbidden":
        if key[:1].isdigit():
            return "this looks like a decimal comma, which splits a number. Write a decimal point"
        if ":" in key:
            return f"put a space after the colon, as in {key.replace(':', ': ')}"
        return f"unknown key. {suggestion(key, _keys_at(model, error['loc'][:-1]))}"
    if kind == "missing":
        return "is missing. Add it"
    if kind in ("value_error", "assertion_error"):
        return str(context["error"])
    if given is None:
        return "has no value. Give one, or remove the key"
    if kind in ("float_parsing", "finite_number"):
        return _not_a_number(str(given).strip())
    if kind in ("model_type", "dict_type"):
        return f"must hold keys and values, such as {{{_keys_at(model, error['loc'])[0]}: ...}}"
    for name, words in _BOUNDS.items():
        if name in context:
            return f"must be {words} {context[name]:,.10g}, not {given}"
    cause = error["msg"].replace("Input should", "must").replace("Tuple", "the list")
    return cause.replace("tuple", "list") + (f", not {given!r}" if isinstance(given, str) else "")


@dataclass
class Problems:
    """The errors found so far in the document that `origin` names."""

    origin: str
    lines: Mapping[KeyPath, int] = field(default_factory=dict)
    found: list[tuple[int, str]] = field(default_factory=list)

    def add(self, path: KeyPath, cause: str, line: int | None = None) -> None:
        nearest = (path[:depth] for depth in range(len(path), -1, -1))
        line = line or next((self.lines[known] for known in nearest if known in self.lines), 0)
        key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
        place = f"{self.origin}, line {line}" if line else self.origin
        self.found.append((line, ": ".join(filter(None, (place, key.lstrip("."), cause)))))

    @contextmanager
    def at(self, *path: str | int) -> Iterator[None]:
        """Record an `InputError` from the block against `path`, and carry on after the block."""
        try:
            yield
        except InputError as error:
            for cause in str(error).splitlines():
                self.add(self._as_written(path), cause)

    def validate(self, model: type[Model], data: Any, *path: str | int) -> Model | None:
        try:
            return model.model_validate(data)
        except ValidationError as failure:
            errors = failure.errors()
            for error in errors:
                place = error["loc"]
                # A list whose only entries were refused is not worth a second message.
                inside = (e["loc"][: len(place)] == place and e is not error for e in errors)
                if not (error["type"] == "too_short" and any(inside)):
                    self.add(self._as_written(path + place), _cause(error, model))
            return None

    def _as_written(self, path: KeyPath) -> KeyPath:
        """Without the positions in a list that the schema made from a single value."""
        written: KeyPath = ()
        for step in path:
            if not (isinstance(step, int) and self.lines and (*written, step) not in self.lines):
                written += (step,)
        return written

    def raise_any(self) -> None:
        messages = [message for _, message in sorted(dict.fromkeys(self.found), key=itemgetter(0))]
        if len(messages) > _MOST_SHOWN:
            messages[_MOST_SHOWN:] = [f"... and {len(messages) - _MOST_SHOWN} more"]
        if messages:
            raise InputError("\n".join(messages))
