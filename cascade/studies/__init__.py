"""Studies: one design for each point of a sweep over a system file's keys."""

from cascade.studies.run import study
from cascade.studies.sweep import Span
from cascade.studies.table import Study, load_study

__all__ = ["Span", "Study", "load_study", "study"]
