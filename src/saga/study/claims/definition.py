"""The schema of data/claims.yaml, and the quantity that a claim is about."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from saga.config import Section, read_yaml

type Keys = dict[str, Any]


class Claim(Section):
    text: str
    measure: str
    table: str
    cells: Keys
    """A list, or a text with *, selects several cells. The claim is then about all of them."""
    minus: Keys = {}
    """The keys that differ in a cell to subtract."""
    closer_than: Keys = {}
    """A rival. The quantity is then its distance from `minus`, less the cell's own."""
    percent_of: Keys = {}
    from_nominal: bool = False
    """Subtract the level in the name of a coverage metric."""
    centre: float = 0
    within: float | None = None
    """The paper says that the quantity lies this close to `centre`; by default, above it."""
    fits: int = 0
    """Random fits in the comparison. A cell with several seeds holds the spread of one of them,
    and each other adds the variance between SAGA's seeds in the ablations."""
    ablation: bool = False
    """One fit against the mean over seeds. Without their spread it cannot be tested."""
    calibrated: bool = False
    """Add the variance that the choice of calibration people causes."""
    stated: Keys = {}
    """The paper's own figure for the quantity, where it cannot be worked out from its cells."""
    untestable: str = ""
    caveat: str = ""

    @property
    def bounds(self) -> tuple[float, float]:
        if self.within is None:
            return self.centre, np.inf
        return self.centre - self.within, self.centre + self.within

    @property
    def rule(self) -> str:
        low, high = self.bounds
        return f"above {low:g}" if self.within is None else f"{low:g} to {high:g}"

    def quantities(self, table: pd.DataFrame) -> pd.DataFrame:
        """The selected rows, with `value` and `se` turned into those of the quantity.

        Cells are combined as if independent. For cells on the same people that overstates the
        error, since the tables do not hold their covariance.
        """
        rows = select(table, self.cells)
        if rows.empty:
            return rows
        value, se = rows["value"].to_numpy(float), rows["se"].to_numpy(float)

        def beside(changes: Keys) -> np.ndarray:
            wanted = rows[list(self.cells)].assign(**changes)
            return wanted.merge(table, how="left")[["value", "se"]].to_numpy(float).T

        if self.from_nominal:
            value = value - rows["metric"].str.removeprefix("coverage_").to_numpy(float)
        if self.closer_than:
            (truth, truth_se), (rival, rival_se) = beside(self.minus), beside(self.closer_than)
            # The truth cancels where both miss it on the same side.
            sides = np.sign(rival - truth) - np.sign(value - truth)
            value = np.abs(rival - truth) - np.abs(value - truth)
            se = np.sqrt(se**2 + rival_se**2 + (sides * truth_se) ** 2)
        elif self.minus:
            other, other_se = beside(self.minus)
            value, se = value - other, np.hypot(se, other_se)
        if self.percent_of:
            base = np.abs(beside(self.percent_of)[0]) / 100
            value, se = (x / np.where(base > 0, base, np.nan) for x in (value, se))
        return rows.assign(value=value, se=se)

    def least_favourable(self, values: pd.Series) -> int:
        """The position of the value that does the claim least credit."""
        distance = values if self.within is None else -(values - self.centre).abs()
        return int(distance.argmin())


def select(table: pd.DataFrame, keys: Keys) -> pd.DataFrame:
    for key, wanted in keys.items():
        if key not in table:
            return table.iloc[:0]
        values = wanted if isinstance(wanted, list) else [wanted]
        patterns = [x for x in values if isinstance(x, str)]
        present = table[key].dropna().unique()
        chosen = [x for x in present if any(fnmatchcase(str(x), p) for p in patterns)]
        table = table[table[key].isin(values + chosen)]
    return table


def load_claims() -> dict[str, dict[str, Claim]]:
    """By topic and name."""
    topics = read_yaml(Path(__file__).parent / "data" / "claims.yaml")
    return {
        topic: {name: Claim(**fields) for name, fields in claims.items()}
        for topic, claims in topics.items()
    }
