"""A glance at each build, by a few rays: further terms for the response surface of a costly trace.

A polynomial in the errors misses what alignment leaves, how each field defocuses, and where an
aperture begins to clip. A few rays through the build itself show all three.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement

import numpy as np

from cascade.assembly import Assembly
from cascade.manufacturing.alignment import signals
from cascade.manufacturing.perturbations import Error, built
from cascade.manufacturing.response import Basis, leading_mixes
from cascade.optics.types import Floats
from cascade.tracing.fields import scan_fields
from cascade.tracing.footprints import passed_shares
from cascade.tracing.matching import blur_terms
from cascade.tracing.sampling import beamlets, few_rays

__all__ = ["glanced_terms", "is_worth_a_glance"]

_COSTLY_RAYS = 1500
"""At one temperature. A build that takes fewer is traced about as quickly as it is glanced at."""
_MIXES = 5
"""Of the blur's terms, whose products are terms too."""
_AT_ONCE = 5000


def is_worth_a_glance(assembly: Assembly) -> bool:
    """A coupling has a peak of its own, which the blur does not show."""
    rays = beamlets(assembly.batch.source, False).rays.shape[1]
    fields = scan_fields(assembly.batch, "corners")
    return len(fields) * rays > _COSTLY_RAYS and not assembly.system.sink


def _blurs(builds: Assembly) -> Iterator[Floats]:
    """[build, field, axis, term], for each observer of a width."""
    figures = [each.figure for each in builds.system.requirements_as_built]
    observers = [figure.observer for figure in figures if figure.metric.is_width]
    for observer in dict.fromkeys(observers or [builds.system.figure("divergence").observer]):
        batch = observer.sees(builds, builds.batch)
        yield blur_terms(batch, scan_fields(batch, "corners"), observer.range_mm)


def _glance(builds: Assembly) -> tuple[Floats, Floats, Floats]:
    """[build, ...]: the signals and the pointing, the blur, and the share passed at each field."""
    batch = builds.batch
    passed: Floats = np.empty((len(builds), 0))
    if builds.has_stated_apertures:
        launch = batch.launch(scan_fields(batch, "corners"))
        last = max(part.stop for stage, part in builds.parts if stage.has_stated_aperture) - 1
        passed = passed_shares(batch.up_to(last), launch, few_rays(batch.source))
    chief = batch.trace(np.zeros((4, 1)), exit_only=True).direction[:, 0, 0, :2, 0]
    seen = np.hstack([signals(builds), np.nan_to_num(chief)])
    return seen, np.hstack(list(_blurs(builds))), passed


def _standardised(columns: Floats) -> Floats:
    return np.divide(columns - columns.mean(axis=0), columns.std(axis=0) + 1e-9)


def glanced_terms(
    assembly: Assembly, errors: Sequence[Error], shares: Floats, *, align: bool
) -> Floats:
    """[build, term]"""
    pieces = np.array_split(shares, -(-len(shares) // _AT_ONCE))
    glances = [_glance(built(assembly, errors, some, align=align)) for some in pieces]
    seen, blur, passed = (np.concatenate(parts) for parts in zip(*glances, strict=True))
    seen, sizes = _standardised(seen), np.linalg.norm(blur, axis=-1).reshape(len(shares), -1)
    mixes = _standardised(leading_mixes(blur.reshape(len(shares), -1), _MIXES))
    products = [a * b for a, b in combinations_with_replacement(mixes.T, 2)]
    sizes = _standardised(sizes)
    return np.column_stack([
        np.ones(len(shares)), shares, seen, Basis.of_sums(seen), mixes, *products, sizes, sizes**2,
        _standardised(passed),
    ])  # fmt: skip
