"""The report's tables as text, for the terminal, the page and the notebook alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from cascade.report import job
from cascade.report.cases import Cases, as_at, case_name, is_outside
from cascade.report.columns import beam_columns, columns
from cascade.report.console import number
from cascade.report.wording import check_name, check_title, key_words, mount_words, process_words
from cascade.results import Candidate, CheckResult, Result, StageResult
from cascade.spec.manufacturing import SOURCE

__all__ = [
    "LONGEST_WORD", "Table", "achieved", "best_for", "candidates", "corners",
    "longest_word", "making", "tolerances",
]  # fmt: skip

LONGEST_WORD = 20
"""Of our own, in a table. A user's longer name may be broken across lines."""
_FIGURE_DIGITS = (4, 5, 6, 7)
"""Of a traced figure: from what is usually shown, to all that a report holds."""
_LIMITS_ALWAYS_SHOWN = (
    "min_core_fraction",
    "min_passed_fraction",
    "min_transmission",
    "min_thickness_mm",
    "min_gap_mm",
    "max_length_mm",
    "min_horizontal_channel_separation",
    "min_vertical_channel_separation",
)


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    """A second line gives the unit."""
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)
    """The columns that hold words, which may wrap. The rest hold numbers, which never do."""
    missed: Sequence[int] = ()
    """The rows that show a miss."""


def longest_word(cells: Iterable[str]) -> int:
    return max((cell_len(word) for cell in cells for word in cell.split()), default=1)


def _verdict(met: bool) -> str:
    return "met" if met else "MISS"


def _made_of(stage: StageResult) -> str:
    if stage.part:
        return f"{stage.part} reversed" if stage.reversed else stage.part
    return stage.material or ""


def _choices(result: Result, candidate: Candidate) -> str:
    """Its materials and, where the system leaves them open too, its stages and their types."""
    slots = {slot.name: slot for slot in result.system.slots}
    if not any(slot.optional or len(slot.kinds) > 1 for slot in slots.values()):
        return ", ".join(filter(None, map(_made_of, candidate.stages)))

    def described(stage: StageResult) -> str:
        words = [f"{stage.name}:"]
        if stage.material:
            words.append(_made_of(stage))
        if not stage.material or (len(slots[stage.name].kinds) > 1 and not stage.part):
            words.append(stage.type)
        return " ".join(words)

    open_stages = (s for s in candidate.stages if not s.is_plane or slots[s.name].optional)
    return ", ".join(map(described, open_stages))


def candidates(result: Result, most: int | None = None) -> Table:
    shown, listed = columns(result).values(), result.candidates[:most]
    rows = [
        [str(c.rank), _verdict(c.meets_targets), _choices(result, c)]
        + [column.text(c) for column in shown]
        for c in listed
    ]
    missed = [at for at, candidate in enumerate(listed) if not candidate.meets_targets]
    chosen = "parts" if any(candidate.bill_of_materials for candidate in listed) else "materials"
    return Table(["#", "met?", chosen, *(c.heading for c in shown)], rows, (2,), missed)


def best_for(result: Result) -> Table | None:
    rows = [[str(rank), words] for rank, words in enumerate(result.best_for, 1) if words]
    return Table(["#", "best for"], rows, (1,)) if rows else None


def _asked(check: CheckResult) -> str:
    if check.min is not None and check.max is not None:
        if check.where == "centre":
            return f"{(check.min + check.max) / 2:.6g} ± {(check.max - check.min) / 2:.4g}"
        return f"{check.min:g} to {check.max:g}"
    return f"min {check.min:g}" if check.max is None else f"max {check.max:g}"


def _judged(check: CheckResult) -> str:
    """The figure, with enough digits that a miss does not read as its limit."""
    texts = [number(check.achieved, digits) for digits in _FIGURE_DIGITS]
    if check.met or check.achieved is None:
        return texts[0]
    return next((text for text in texts if is_outside(check, float(text))), texts[-1])


def _is_shown(check: CheckResult) -> bool:
    """A clearance has no figure where nothing could meet."""
    is_room = check.key in job.CLEARANCE_KEYS and check.achieved is not None
    return check.is_target or not check.met or is_room or check.key in _LIMITS_ALWAYS_SHOWN


def achieved(result: Result, candidate: Candidate) -> Table:
    """Each target and main limit, and any other that is missed, with the figure that was judged."""
    cases, rows = Cases(result, candidate), []
    checks = list(filter(_is_shown, candidate.checks))
    for check in checks:
        figures = [_judged(check)]
        if candidate.environment:
            nominal = number(cases.figure(check, candidate.metrics))
            figures = [nominal, *figures, "; ".join(map(case_name, cases.worst(check)))]
        title = check_title(check, check_name(result.system, check))
        rows.append([title, _asked(check), *figures, _verdict(check.met)])
    missed = [at for at, check in enumerate(checks) if not check.met]
    if candidate.environment:
        return Table(["", "asked", "nominal", "worst", "worst at", ""], rows, (0, 4), missed)
    return Table(["", "asked", "achieved", ""], rows, missed=missed)


def corners(result: Result, candidate: Candidate) -> Table:
    shown = beam_columns(result).values()
    cases = Cases(result, candidate).coldest_first()
    headings = ["", *(column.heading for column in shown)]
    rows = [
        [case_name(case), *(column.text(as_at(candidate, case)) for column in shown)]
        for case in cases
    ]
    missed = [at for at, case in enumerate(cases) if case.missed]
    if not missed:
        return Table(headings, rows, words=())
    for row, case in zip(rows, cases, strict=True):
        row.append(", ".join(map(key_words, case.missed)))
    return Table([*headings, "misses"], rows, (len(headings),), missed)


def making(result: Result, candidate: Candidate) -> Table:
    rows = [
        [
            stage.name,
            stage.type,
            stage.material or "-",
            process_words(stage, lens),
            "-" if stage.is_plane else stage.model or "-",
        ]
        for stage, lens in zip(candidate.stages, candidate.manufacturability.lenses, strict=True)
    ]
    headings = ["stage", "type", "material", "process", "proposed by"]
    mounts = [result.system.options[stage.name, stage.type].mount for stage in candidate.stages]
    if any(mounts):
        headings.append("mounted on")
        for row, mount in zip(rows, mounts, strict=True):
            row.append(mount_words(mount) if mount else "the housing")
    return Table(headings, rows, words=range(len(headings)))


def tolerances(candidate: Candidate, most: int | None = None) -> Table:
    """The costliest first. A design that misses even if built exactly has only their sizes."""
    made = candidate.manufacturability
    if not made.sensitivities:
        parts = {SOURCE: made.source_tolerances} | {p.name: p.tolerances for p in made.lenses}
        rows = [
            [part, name, f"±{size:g}"]
            for part, sizes in parts.items()
            for name, size in sizes.items()
            if size
        ]
        return Table(["part", "tolerance", "size"], rows[:most], words=(0, 1))
    rows = [
        [
            entry.part,
            entry.tolerance,
            f"±{entry.value:g}",
            f"{100 * entry.yield_cost:.1f}",
            f"{entry.margin_share:.0%}",
            key_words(entry.check),
        ]
        for entry in made.sensitivities[:most]
    ]
    headings = ["part", "tolerance", "size", "yield lost\npoints", "margin used", "tightest check"]
    return Table(headings, rows, words=(0, 1, 5))
