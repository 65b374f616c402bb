"""The figures that the paper reports, keyed like the rows of our tables."""

from pathlib import Path

import pandas as pd

SOURCE = "Lundström-Imanov and Cömert (2026), arXiv:2605.19014v1"


def reported(table: str) -> pd.DataFrame:
    """The key columns that the paper's version of a table uses, and `paper`."""
    file = Path(__file__).parent / "data" / "reported.csv"
    rows = pd.read_csv(file, comment="#", dtype={"horizon": "Int64"})
    return rows[rows["table"] == table].drop(columns="table").dropna(axis=1, how="all")


def with_paper(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """Add the paper's figure, where it reports one, as the column `paper`."""
    figures = reported(name)
    if figures.empty or not set(figures) - {"paper"} <= set(table):
        return table
    return table.merge(figures, how="left", validate="m:1")
