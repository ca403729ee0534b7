"""The reported designs as a trade-off, and what each is said to be best for."""

import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import cascade
from cascade.designs import Designs
from cascade.report.html import render_html
from cascade.report.terminal import print_result
from cascade.solver.best_for import best_for
from cascade.solver.front import USELESS_PENALTY, Contender, spanning
from cascade.solver.verify import Standing
from tests.conftest import LIDAR, solved

SYSTEM = cascade.load(LIDAR)
STAGE = SYSTEM.slots[0].options[0]


def contender(number, penalty, cost, length_mm, standing=Standing.SURE):
    """Designs with different numbers are clearly different."""
    values = np.full((1, len(STAGE.parameters)), 3.0**number)
    design = Designs.empty(SYSTEM).extended(STAGE, 0, values, None)
    return Contender(design, penalty, penalty, 0.0, cost, length_mm, standing)


def figures_of(candidate):
    """Lower is better."""
    making = candidate.manufacturability
    return {"yield": -making.yield_, "cost": making.cost, "length": candidate.length_mm}


def test_a_cheap_and_a_short_design_go_before_more_of_the_best():
    alike = [contender(at, 0.01 + 0.001 * at, 10, 30) for at in range(8)]
    cheap, short = contender(8, 0.1, 2, 30), contender(9, 0.1, 10, 12)
    chosen = spanning([*alike, cheap, short], 4)
    assert chosen[0] is alike[0]
    assert {id(cheap), id(short)} <= set(map(id, chosen))


def test_a_design_that_hardly_yields_or_is_less_sure_earns_no_place_by_its_size():
    alike = [contender(at, 0.01 + 0.001 * at, 10, 30) for at in range(4)]
    useless = contender(4, 0.02 + USELESS_PENALTY, 1, 5)
    unsure = contender(5, 0.0, 1, 5, Standing.SAFE)
    assert list(map(id, spanning([useless, unsure, *alike], 4))) == list(map(id, alike))


TRADES = st.tuples(st.integers(0, 7), st.floats(0, 1), st.floats(1, 30), st.floats(2, 100))


@given(st.lists(TRADES, min_size=1, max_size=20), st.integers(1, 10))
def test_the_chosen_are_distinct_and_as_many_as_can_be_with_the_best_first(rows, count):
    contenders = [contender(*row) for row in rows]
    chosen = spanning(contenders, count)
    numbers = [each.design.values[0, 0] for each in chosen]
    assert len(numbers) == len(set(numbers)) == min(count, len({row[0] for row in rows}))
    assert chosen[0].score == min(each.score for each in contenders)


def test_the_lidar_designs_span_yield_cost_and_length(lidar):
    figures = [figures_of(candidate) for candidate in lidar.candidates]
    costs, lengths = ([each[key] for each in figures] for key in ("cost", "length"))
    assert max(costs) > 2 * min(costs)
    assert max(lengths) > 1.5 * min(lengths)
    assert len({tuple(s.material for s in c.stages) for c in lidar.candidates}) >= 3
    beaten = [
        any(other is not own and all(other[key] <= own[key] for key in own) for other in figures)
        for own in figures
    ]
    assert sum(beaten) <= 3


CLAIMS = {"the highest yield": "yield", "the lowest cost": "cost", "the shortest": "length"}
BUDGETS = {"with yield": "yield", "at a cost up to": "cost", "within": "length"}
FIGURES = st.tuples(st.integers(90, 100), st.integers(1, 4), st.integers(10, 14))


@given(rows=st.lists(FIGURES, min_size=2, max_size=8))
def test_whatever_a_design_is_said_to_be_best_for_is_true(lidar, rows):
    candidates = []
    for rank, (percent, cost, length_mm) in enumerate(rows, 1):
        base = lidar.candidates[0]
        making = base.manufacturability.model_copy(update={"yield_": percent / 100, "cost": cost})
        last = base.surfaces[-1].model_copy(update={"z_mm": length_mm})
        surfaces = (*base.surfaces[:-1], last)
        changes = {"rank": rank, "manufacturability": making, "surfaces": surfaces}
        candidates.append(base.model_copy(update=changes))
    figures = [figures_of(candidate) for candidate in candidates]
    assert [each["length"] for each in figures] == [row[2] for row in rows]
    for own, words in zip(figures, best_for(lidar.system, candidates), strict=True):
        if other := re.search(r"design (\d+)", words):
            better = figures[int(other[1]) - 1]
            assert better is not own
            assert all(better[key] <= own[key] for key in own)
            continue
        held = [key for phrase, key in BUDGETS.items() if phrase in words]
        rivals = [each for each in figures if all(each[key] <= own[key] for key in held)]
        claimed = [key for phrase, key in CLAIMS.items() if phrase in words]
        assert claimed
        assert all(own[key] == min(each[key] for each in rivals) for key in claimed)


def test_the_words_reach_the_terminal_the_page_and_a_saved_report(lidar, capsys):
    assert lidar.best_for[0].startswith("the highest yield")
    assert cascade.Result.from_dict(lidar.to_dict()).best_for == lidar.best_for
    print_result(lidar)
    printed, page = " ".join(capsys.readouterr().out.split()), render_html(lidar)
    assert all(words in printed and words in page for words in lidar.best_for)


def test_a_report_from_before_the_words_gains_them_when_it_is_evaluated():
    result = solved()
    report = result.to_dict()
    del report["best_for"]
    assert cascade.evaluate(cascade.Result.from_dict(report)).best_for == result.best_for
    assert all(result.best_for)
