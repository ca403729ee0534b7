"""The kinds of value that a system file holds, in each form that people type them."""

import os
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    WithJsonSchema,
    WrapSerializer,
)

from cascade.optics.materials import name_key
from cascade.optics.measures import Measure
from cascade.spec.problems import suggestion

__all__ = [
    "MOST_LENGTH_MM",
    "AxisName", "FileName", "Length", "MeasureName", "Name", "NonNegative", "Number",
    "NumberOrRange", "Pair", "PerAxis", "Positive", "Scan", "Section", "Whole", "choice",
    "one_or_more", "same_on_both",
]  # fmt: skip


_SCRIPT_SPACING = dict.fromkeys([0x200C, 0x200D, 0x3000])
"""The joiners of Persian and emoji, and the wide space of Chinese, which Python does not print."""


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def choice(options: Any) -> BeforeValidator:
    """Accept any letter case or separator for the words of a Literal, or of a list."""
    words = {name_key(word): word for word in get_args(options) or options}

    def match(value: Any) -> str:
        if not isinstance(value, str):
            raise ValueError(f"must be one word. Choose from: {', '.join(words.values())}")
        if name_key(value) not in words:
            raise ValueError(f"{value[:60]!r} is not a choice. {suggestion(value, words.values())}")
        return str(words[name_key(value)])

    gap = r"[\s_-]*"
    spelt = (gap.join(f"[{c}{c.upper()}]" for c in re.sub(r"\W", "", key)) for key in words)
    loosely = {"type": "string", "pattern": f"^{gap}({'|'.join(spelt)}){gap}$"}
    schema = WithJsonSchema({"anyOf": [{"enum": list(words.values())}, loosely]})
    return BeforeValidator(match, json_schema_input_type=Annotated[str, schema])


def _shortened(shorten: Callable[[Any], Any]) -> WrapSerializer:
    return WrapSerializer(lambda value, plain: shorten(plain(value)))


def one_or_more(item: Any) -> tuple[BeforeValidator, WrapSerializer]:
    """A single value stands for a list of one."""
    return (
        BeforeValidator(
            lambda value: value if isinstance(value, list | tuple) else [value],
            json_schema_input_type=item | list[item],
        ),
        _shortened(lambda values: values[0] if len(values) == 1 else values),
    )


def _whole(value: Any) -> Any:
    is_scientific = isinstance(value, str) and re.fullmatch(r"[\d.]+[eE]\+?\d{1,2}", value)
    return float(value) if is_scientific and value.count(".") < 2 else value


def _pair(value: Any) -> Any:
    if isinstance(value, dict):
        raise ValueError("must be a number, or a range written as [low, high]")
    if not isinstance(value, list | tuple):
        return value, value
    if len(value) != 2:
        advice = " Is there a decimal comma in it? Write a decimal point" if len(value) > 2 else ""
        raise ValueError(f"must be [low, high], but has {len(value)} entries.{advice}")
    return value


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError(f"the low end is above the high end. Write [{ends[1]:g}, {ends[0]:g}]")
    return ends


def _measure(value: Any) -> str:
    text = str(value)[:60].casefold().replace("²", "2").replace("σ", "sigma")
    try:
        measure = Measure.named(name_key(text).replace("^", ""))
    except KeyError, ValueError:
        raise ValueError(
            f"{value!r} is not a measure. Choose fwhm, 1/e2, d4sigma, "
            "or a share of power like 86.5%"
        ) from None
    if measure.kind == "enclosed" and not 0.1 <= measure.level <= 0.99:
        raise ValueError(f"an enclosed share must be from 10% to 99%, not {value}")
    return measure.name


def _printable(name: str) -> str:
    if not name.translate(_SCRIPT_SPACING).isprintable():
        raise ValueError("must be one line of text, without control characters")
    return name


Whole = Annotated[int, BeforeValidator(_whole)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
MOST_LENGTH_MM = 100_000
Length = Annotated[float, Field(gt=0, le=MOST_LENGTH_MM)]
Number = Annotated[float, Field(ge=-1e15, le=1e15)]
Pair = Annotated[
    tuple[Number, Number],
    BeforeValidator(_pair, json_schema_input_type=float | tuple[float, float]),
    AfterValidator(_ordered),
]
NumberOrRange = Annotated[Pair, _shortened(lambda ends: ends[0] if ends[0] == ends[1] else ends)]
Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_printable)]
FileName = Annotated[
    str,
    Field(min_length=1, max_length=1000),
    BeforeValidator(lambda value: os.fspath(value) if isinstance(value, os.PathLike) else value),
    AfterValidator(_printable),
    AfterValidator(lambda path: path.replace("\\", "/")),  # as a file from Windows has them
]
MeasureName = Annotated[str, BeforeValidator(_measure), Field(examples=["fwhm", "1/e2", "d4sigma"])]
_Axis = Literal["vertical", "horizontal", "both"]
AxisName = Annotated[_Axis, choice(_Axis)]


class PerAxis[T](Section):
    vertical: T | None = None
    horizontal: T | None = None

    def on(self, axis: int) -> T | None:
        return (self.horizontal, self.vertical)[axis]


def _one_value_for(axes: tuple[str, ...], item: Any) -> BeforeValidator:
    def spread(value: Any) -> Any:
        if value is None or isinstance(value, list | tuple):
            raise ValueError("must be one full figure, or {vertical: ..., horizontal: ...}")
        return value if isinstance(value, dict | PerAxis) else dict.fromkeys(axes, value)

    return BeforeValidator(spread, json_schema_input_type=item | PerAxis[item])


def same_on_both(item: Any) -> BeforeValidator:
    """A single value stands for both axes."""
    return _one_value_for(("vertical", "horizontal"), item)


_ScanRange = Annotated[float, Field(ge=0, le=160)]
Scan = Annotated[
    PerAxis[_ScanRange],
    _one_value_for(("horizontal",), _ScanRange),
    _shortened(lambda scan: scan if scan.get("vertical") else scan.get("horizontal", 0)),
]
"""A full scan range: one number is horizontal."""
