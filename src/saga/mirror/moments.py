"""How closely a mirror's earnings follow the source's, by age band and by subgroup."""

from collections.abc import Iterator
from math import comb

import numpy as np
import pandas as pd

from saga.disclosure import LEAST_PEOPLE
from saga.mirror.population import AGE_BAND
from saga.panel.data import Panel

COLUMNS = ["variant", "group", "metric", "value", "se", "n"]

_Estimate = tuple[float, float, float]  # value, se, n
_SUPPRESSED = (np.nan, np.nan, np.nan)
_SHAPE = ("mean", "sd", "skewness", "kurtosis")
_NO_SPREAD = 1e-12


def compare_moments(source: Panel, mirror: Panel, groups: tuple[str, ...]) -> pd.DataFrame:
    """Moments of both panels and the gap, mirror less source, with errors clustered by person.

    Subgroups go by a person's latest label. A band or label that fewer than ten of the source's
    people have is left out, and any other cell that small is empty.
    """
    bands = source.ages // AGE_BAND
    ages = [int(band) for band in np.flatnonzero(np.bincount(bands[source.observed]))]
    ages = [b for b in ages if ((bands == b) & source.observed).any(axis=1).sum() >= LEAST_PEOPLE]
    labels = {}
    for name in groups:
        people = pd.Series(source.latest_label(name)).value_counts()
        labels[name] = [x for x in source.levels[name] if people.get(x, 0) >= LEAST_PEOPLE]

    real, made = (dict(_estimates(panel, ages, labels)) for panel in (source, mirror))
    gaps = {
        key: (made[key][0] - value, np.hypot(made[key][1], se), np.minimum(made[key][2], n))
        for key, (value, se, n) in real.items()
    }
    variants: dict[str, dict] = {"source": real, "mirror": made, "gap": gaps}
    rows = [(name, *key, *cells[key]) for key in real for name, cells in variants.items()]
    return pd.DataFrame(rows, columns=COLUMNS)


def _estimates(
    panel: Panel, ages: list[int], labels: dict[str, list[str]]
) -> Iterator[tuple[tuple[str, str], _Estimate]]:
    weight, bands = panel.latest_weight().astype(float), panel.ages // AGE_BAND
    logs = np.log(np.where(panel.earnings > 0, panel.earnings, np.nan))
    series: dict[tuple[str, ...], np.ndarray] = {
        ("zero_share",): np.where(panel.observed, panel.earnings == 0, np.nan),
        _SHAPE: logs,
        # Only the second moment of changes; two years is the shortest in a biennial panel.
        **{("", f"change_{k}_sd"): logs - panel.at(logs, panel.years - k) for k in (1, 2)},
    }

    def sums(where: np.ndarray) -> dict[tuple[str, ...], np.ndarray]:
        person = where.nonzero()[0]
        return {names: _power_sums(x[where], person, len(panel)) for names, x in series.items()}

    def cell(
        group: str, totals: dict[tuple[str, ...], np.ndarray], people: np.ndarray | slice
    ) -> Iterator[tuple[tuple[str, str], _Estimate]]:
        for names, total in totals.items():
            estimates = _moments(total[:, people], weight[people])
            yield from (((group, n), e) for n, e in zip(names, estimates, strict=False) if n)

    whole = sums(panel.observed)
    yield from cell("all", whole, slice(None))
    for band in ages:
        name = f"age {band * AGE_BAND}-{(band + 1) * AGE_BAND - 1}"
        yield from cell(name, sums(bands == band), slice(None))
    for name, wanted in labels.items():
        latest = panel.latest_label(name)
        for label in wanted:
            yield from cell(f"{name}: {label}", whole, latest == label)


def _power_sums(values: np.ndarray, person: np.ndarray, people: int) -> np.ndarray:
    """(5, N) each person's sums of the powers 0 to 4 of their known values."""
    known = ~np.isnan(values)
    powers = np.vander(values[known], 5, increasing=True).T
    return np.array([np.bincount(person[known], power, people) for power in powers])


def _moments(sums: np.ndarray, weight: np.ndarray) -> list[_Estimate]:
    """Mean, standard deviation, skewness and kurtosis, with errors from influence functions."""
    used = (sums[0] > 0) & (weight > 0)
    if (n := int(used.sum())) < LEAST_PEOPLE:
        return [_SUPPRESSED] * 4
    shares = sums[:, used] * weight[used] / (sums[0] @ weight)
    mean = shares[1].sum()
    centring = [[comb(k, j) * (-mean) ** max(k - j, 0) for j in range(5)] for k in range(5)]
    central = np.array(centring) @ shares
    m = central.sum(axis=1)
    if m[2] < _NO_SPREAD:
        return [(mean, 0.0, n), (0.0, 0.0, n), (np.nan, np.nan, n), (np.nan, np.nan, n)]
    pull = {k: central[k] - m[k] * central[0] - k * m[k - 1] * central[1] for k in (2, 3, 4)}
    sd = np.sqrt(m[2])
    estimates = [
        (mean, central[1]),
        (sd, pull[2] / (2 * sd)),
        *((m[k] / sd**k, (pull[k] - k / 2 * m[k] / m[2] * pull[2]) / sd**k) for k in (3, 4)),
    ]
    return [(value, np.sqrt(x @ x * n / (n - 1)), n) for value, x in estimates]
