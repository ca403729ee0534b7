"""Models' ranges and scores."""

import json
import sys
from collections.abc import Sequence

from cascade.proposals.store import Card
from cascade.report.console import console, number, table

__all__ = ["print_cards"]


def print_cards(cards: Sequence[Card], *, as_json: bool = False) -> None:
    if as_json:
        sys.stdout.write(
            json.dumps([card.model_dump(mode="json") for card in cards], indent=1) + "\n"
        )
        return
    out = console()
    for card in cards:
        shape, scores = card.architecture, card.scores
        out.print(f"\n{card.name}", style="bold")
        out.print(
            f"{shape.blocks} Glow blocks, {shape.width} wide; "
            f"{card.latents} latents; seed {card.seed}"
        )
        groups = {"X": card.features, "Y": card.labels, "given": card.conditions}
        rows = [
            (role, c.name, number(c.low), number(c.high))
            + tuple(
                number(scores.get(f"{c.name}_{kind}_error_pct"), 2) for kind in ("mean", "median")
            )
            * (role == "Y")
            for role, columns in groups.items()
            for c in columns
        ]
        out.print(table(["", "", "from", "to", "mean error %", "median %"], rows, left=2))
        if "untraceable_pct" in scores:
            out.print(
                f"Of {scores['rows']:,.0f} held-out targets, re-traced: "
                f"{scores['untraceable_pct']:.2g}% "
                f"untraceable, {scores['out_of_range_pct']:.2g}% outside default ranges"
            )
        else:
            out.print(
                "Not traced: these errors are the network's own, predicting Y from held-out X."
            )
