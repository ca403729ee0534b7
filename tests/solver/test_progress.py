"""Following a design's progress, and cancelling it."""

from threading import Event

import pytest

import cascade
from cascade.errors import Cancelled
from cascade.solver.solve import solve
from tests.conftest import document


def lidar_within(length_mm):
    limits = {"max_length_mm": length_mm}
    return cascade.load(document(manufacturing={"grade": "none"}, limits=limits))


@pytest.mark.parametrize("length_mm", [40, 4], ids=["met", "missed"])
def test_progress_rises_to_its_total_and_leaves_the_result_alone(length_mm):
    system, calls = lidar_within(length_mm), []
    followed = solve(system, 2, 0, progress=lambda *call: calls.append(call), cancel=Event())
    done, totals = zip(*calls, strict=True)
    assert list(done) == sorted(done)
    assert done[0] == 0
    assert 0 < done[1] < 30  # it moves while the search runs
    assert set(totals) == {done[-1]}
    assert followed.to_dict() == solve(system, 2, 0).to_dict()


@pytest.mark.parametrize("at", [0, 60, 80], ids=["searching", "chosen", "between candidates"])
def test_a_cancelled_design_stops_before_it_makes_more_progress(at):
    cancel, calls = Event(), []

    def progress(done, total):
        calls.append(done)
        if done == at:
            cancel.set()

    with pytest.raises(Cancelled):
        solve(lidar_within(40), 2, 0, progress=progress, cancel=cancel)
    assert calls[-1] == at
