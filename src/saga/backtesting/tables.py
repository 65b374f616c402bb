"""The long tables of accuracy and coverage, and their repetition for each group."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from saga.backtesting.careers import career_table
from saga.backtesting.designs import Design
from saga.backtesting.estimates import Estimate, Sample
from saga.backtesting.scoring import losses
from saga.backtesting.trial import Trial
from saga.conformal.draws import quantiles
from saga.conformal.thresholds import LEVELS
from saga.disclosure import LEAST_PEOPLE
from saga.lives.population.table import FEW, suppressed
from saga.panel.data import Panel
from saga.scales import paper_scale

EVERYONE = "everyone"
YEAR, YEARS, SUM = "year", "years", "sum"  # one horizon, those pooled, and the sum of all waves

_ROUNDING = 1e-6  # an outcome on the edge of an interval is inside it
_NUMBERS = ["value", "se", "gain", "gain_se", "gap", "gap_se", "width", "calibrated", "people"]


def tables(
    design: Design, trials: Mapping[str, Trial], by: Sequence[str] = ()
) -> dict[str, pd.DataFrame]:
    """For everyone and for each group. The first of the `trials` is the model under test."""
    people, scored, seed = design.test.panel, design.scored, design.config.seed
    weight, horizons = people.latest_weight(), design.years[scored] - design.origin
    found: dict[str, list[pd.DataFrame]] = {"accuracy": [], "coverage": [], "careers": []}
    for keys, rows in _groups(people, by):
        real, sample = design.real[rows], Sample(weight[rows], seed)
        own = {name: trial.take(rows) for name, trial in trials.items()}
        draws = {name: trial.draws for name, trial in own.items()}
        made = (
            accuracy_table(real, draws, scored, horizons, sample),
            coverage_table(real, own, scored, horizons, sample),
            career_table(real, draws, design.years, design.ages[rows], sample.weight, seed),
        )
        for parts, table in zip(found.values(), made, strict=True):
            parts.append(table.assign(**keys)[[*keys, *table]])
    return {name: _hide(pd.concat(parts, ignore_index=True)) for name, parts in found.items()}


def accuracy_table(
    real: np.ndarray,
    draws: Mapping[str, np.ndarray],
    scored: np.ndarray,
    horizons: np.ndarray,
    sample: Sample,
) -> pd.DataFrame:
    """Of (N, K) outcomes and (N, K, M) draws. `gain` is the percentage by which the first
    model's score lies below that of the row's."""
    rows = []
    first: dict[tuple[int, str], Estimate] = {}
    for model, paths in draws.items():
        outcome, own = _with_sum(real, paths, scored)
        known, outcome = ~np.isnan(outcome), np.nan_to_num(outcome)
        scores = {"crps": crps(own, outcome), "log_crps": crps(*map(paper_scale, (own, outcome)))}
        error = own.mean(axis=2) - outcome
        for k, (key, counted) in enumerate(_targets(known, horizons)):
            for metric, values in scores.items():
                score = sample.mean(values, counted)
                gain = {}
                if (best := first.setdefault((k, metric), score)) is not score:
                    gain = percent(score - best, score).columns("gain", "gain_se")
                rows.append(_row(model, key | {"metric": metric}, score) | gain)
            bias = percent(sample.mean(error, counted), sample.mean(outcome, counted))
            rows.append(_row(model, key | {"metric": "bias"}, bias))
    columns = ["model", "target", "horizon", "metric", "value", "se", "gain", "gain_se", "people"]
    return pd.DataFrame(rows, columns=columns).astype({"horizon": "Int64"})


def coverage_table(
    real: np.ndarray,
    trials: Mapping[str, Trial],
    scored: np.ndarray,
    horizons: np.ndarray,
    sample: Sample,
) -> pd.DataFrame:
    """The share of outcomes inside the intervals. A sum's are its draws' central quantiles."""
    rows = []
    for model, trial in trials.items():
        outcome, own = _with_sum(real, trial.draws, scored)
        calibrated = np.pad(trial.calibrated, ((0, 0), (0, 1)))
        for k, level in enumerate(LEVELS):
            low, high = quantiles(own[:, -1], ((1 - level) / 2, (1 + level) / 2))
            lower = np.column_stack([trial.lower[..., k], low])
            upper = np.column_stack([trial.upper[..., k], high])
            inside = (lower * (1 - _ROUNDING) <= outcome) & (outcome <= upper * (1 + _ROUNDING))
            for key, counted in _targets(~np.isnan(outcome), horizons):
                keys = key | {"level": level, "metric": "coverage"}
                about = {"width": upper - lower, "calibrated": calibrated}
                means = {x: sample.mean(v, counted).columns()["value"] for x, v in about.items()}
                rows.append(_row(model, keys, sample.mean(inside, counted)) | means)
    return pd.DataFrame(rows).astype({"horizon": "Int64"})


def crps(draws: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """(N, H) of sorted draws (N, H, M)."""
    years = zip(draws.swapaxes(0, 1), outcome.T, strict=True)
    return np.column_stack([losses(*year)["crps"] for year in years])


def percent(part: Estimate, whole: Estimate) -> Estimate:
    with np.errstate(divide="ignore", invalid="ignore"):
        return Estimate(100 * part.values / whole.values, part.people)


def _with_sum(real: np.ndarray, draws: np.ndarray, scored: np.ndarray) -> tuple[np.ndarray, ...]:
    """Outcomes (N, H + 1) and sorted draws (N, H + 1, M): the scored years, and then the sum
    over all of a person's known years."""
    total = draws.sum(axis=1, keepdims=True, where=~np.isnan(real)[..., None])
    outcome = np.column_stack([real[:, scored], np.nansum(real, axis=1)])
    return outcome, np.sort(np.concat([draws[:, scored], total], axis=1))


def _targets(
    known: np.ndarray, horizons: np.ndarray
) -> Iterator[tuple[dict[str, object], np.ndarray]]:
    """Each target, and the entries of `_with_sum` that count for it."""
    column = np.arange(known.shape[1])
    for k, horizon in enumerate(horizons.tolist()):
        yield {"target": YEAR, "horizon": horizon}, known & (column == k)
    yield {"target": YEARS, "horizon": None}, known & (column < len(horizons))
    yield {"target": SUM, "horizon": None}, known & (column == len(horizons))


def _row(model: str, keys: Mapping[str, object], found: Estimate) -> dict[str, object]:
    return {"model": model, **keys, **found.columns(), "people": found.people}


def labels(people: Panel, name: str) -> np.ndarray:
    """(N,) each person's group in a column."""
    return people.birth_year.astype(str) if name == "birth_year" else people.latest_label(name)


def _groups(people: Panel, by: Sequence[str]) -> Iterator[tuple[dict[str, str], np.ndarray]]:
    yield {"by": EVERYONE, "group": ""}, np.ones(len(people), bool)
    for name in by:
        found = labels(people, name)
        for label in sorted(set(found.tolist())):
            yield {"by": name, "group": label or "(none)"}, found == label


def _hide(table: pd.DataFrame) -> pd.DataFrame:
    """Empty the cells of few people, and those that would give them away beside the total."""
    numbers = table.columns.intersection(_NUMBERS)
    people, note = table["people"].to_numpy(int), np.full(len(table), "", object)
    groups, keys = table[["group"]], table.drop(columns=[*numbers, "group"])
    for rows in keys.groupby(list(keys), dropna=False).indices.values():
        if people[rows].min() < LEAST_PEOPLE and len(rows := rows[people[rows] > 0]):
            note[rows] = suppressed(groups.iloc[rows], people[rows])
    note[people == 0] = FEW
    table = table.astype({"people": "Int64"})
    table.loc[note != "", numbers] = np.nan
    note[(note == "") & table["value"].isna()] = "too few people, or too little variation"
    return table.assign(note=note.astype(str))
