"""Splitting and scaling a table."""

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from lens_models.card import Card, Column, Table, encoded

__all__ = ["scaled", "split"]


def split(table: Table, seed: int) -> tuple[Table, Table]:
    """A shuffled 80/20 split into training and test rows."""
    rows = np.arange(len(next(iter(table.values()))))
    train, test = (
        {name: values[part] for name, values in table.items()}
        for part in train_test_split(rows, test_size=0.2, random_state=seed % 2**32)
    )
    return train, test


def scaled(card: Card, train: Table) -> Card:
    """The card with every column standardised on the training rows."""

    def fit(column: Column) -> Column:
        plain = column.model_copy(update={"mean": 0.0, "scale": 1.0})
        scaler = StandardScaler().fit(encoded((plain,), train))
        found = {"mean": float(scaler.mean_[0]), "scale": float(scaler.scale_[0])}
        return column.model_copy(update=found)

    groups = ("features", "labels", "conditions")
    return card.model_copy(update={g: tuple(map(fit, getattr(card, g))) for g in groups})
