"""Draw docs/gallery.png from the first design of twelve examples.

    python docs/gallery.py FOLDER

Designing them takes a few minutes. Each report is kept in FOLDER as NAME.json and used again, so
give an empty folder once the examples or the solver have changed.
"""

import argparse
import io
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from PIL import Image

import cascade
from cascade.report.chart import GREY, INK, Chart
from cascade.report.layout import layout_charts

DOCS = Path(__file__).parent
TILES = [
    ("lidar_module", "Top", "Phased-array lidar"),
    ("wide_scan_lidar", "Top", "90° scan"),
    ("mems_transmitter", "Top", "MEMS scanner"),
    ("eight_channels", "Top", "Eight-channel bar"),
    ("vcsel_flash", "Top", "VCSEL flash"),
    ("receiver", "Side", "Lidar receiver"),
    ("diode_to_fibre", "Side", "Diode to fibre"),
    ("pump_coupler", "Top", "Pump coupler"),
    ("rgb_collimator", "Side", "RGB collimator"),
    ("prism_pair", "Top", "Prism pair"),
    ("line_generator", "Top", "Line generator"),
    ("f_theta", "Top", "F-theta lens"),
]
"""Each example's name, the view that shows it best, and its caption."""
ROWS, COLUMNS = 2, 6
SIZE_INCHES, DPI = (11, 3.7), 150
COLOURS = 48
"""In the picture's palette, which is what keeps its file small."""


def designed(name: str, folder: Path) -> cascade.Result:
    path = folder / f"{name}.json"
    if not path.exists():
        print(f"Designing {name}")
        result = cascade.design(DOCS.parent / "systems" / f"{name}.yaml", top=1)
        path.write_text(result.to_json(), encoding="utf-8")
    return cascade.load_report(path)


def draw(axes: Axes, chart: Chart) -> None:
    """The parts and the rays to scale, without the names or the grey lines that lead to them."""
    for mark in chart.marks:
        x, y = chart.points(mark)
        if mark.kind == "area":
            axes.fill(x, y, facecolor=to_rgba(mark.colour, 0.45), linewidth=0)
        elif mark.kind in ("line", "thin") and mark.colour != GREY:
            axes.plot(x, y, color=mark.colour, linewidth=0.6)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_axis_off()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    figure = Figure(SIZE_INCHES, DPI, layout="constrained")
    for axes, (name, view, caption) in zip(figure.subplots(ROWS, COLUMNS).flat, TILES, strict=True):
        result = designed(name, folder)
        if not result.meets_targets:
            raise SystemExit(f"{name} misses its targets, so it has no place in the gallery")
        charts = layout_charts(result, result.candidate(1))
        draw(axes, next(chart for chart in charts if chart.title.startswith(view)))
        axes.set_title(caption, size=11, color=INK)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    Image.open(picture).convert("RGB").quantize(COLOURS).save(DOCS / "gallery.png", optimize=True)


if __name__ == "__main__":
    main()
