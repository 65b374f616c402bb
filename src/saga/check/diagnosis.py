"""Measuring what a panel holds and what a fit could do with it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from saga.check.guess import Proposal
from saga.check.report import Report
from saga.config import MAX_HORIZON, Config
from saga.conformal.thresholds import bounded
from saga.disclosure import LEAST_PEOPLE
from saga.errors import SagaError
from saga.panel.data import Panel
from saga.panel.reading.build import Reading
from saga.panel.reading.suspects import suspect_codes
from saga.panel.screening.overview import Overview
from saga.panel.selection import (
    assign_splits,
    backtests,
    observed_in_window,
    origins,
    supported_ages,
)

_HORIZON_COLUMNS = ["horizon", "people", "calibrated", "groups", "calibrated_groups"]


def diagnose(reading: Reading, proposal: Proposal, starter: str) -> Report:
    config, full = proposal.config, reading.panel
    groups = {name: full.categorical[name] for name in config.panel.groups}
    panel = replace(full, continuous={}, categorical=groups)  # selections copy every column
    if not panel.observed.any():
        raise SagaError(f"column '{config.panel.columns.earnings}' is missing in every row")
    rows, warnings = int(panel.present.sum()), _covariate_warnings(full)
    split = assign_splits(panel, config, with_test=False)
    sizes = {name: int((split == name).sum()) for name in ("train", "validation", "calibration")}
    if empty := [name for name, size in sizes.items() if not size]:
        warnings.append(f"a fit is impossible: nobody is left for {' or '.join(empty)}")
    train = panel.take(split == "train")
    if len(train) and (train.earnings > 0).any(axis=1).sum() < LEAST_PEOPLE:
        warnings.append(
            f"a fit is impossible: under {LEAST_PEOPLE} people to train on earn anything"
        )
    oldest_age = supported_ages(train if train.observed.any() else panel)[1]
    last_age = config.lifetime.last_age
    if last_age is not None and last_age > oldest_age and not config.lifetime.old_age:
        warnings.append(f"lifetime.last_age is {last_age}; the data support only {oldest_age}")

    span = panel.present.shape[1] - panel.present[:, ::-1].argmax(axis=1)
    first_age = panel.start - panel.birth_year
    weight = None if panel.weight is None else panel.latest_weight().astype(np.float64)
    numeric = {config.panel.columns.earnings: full.earnings, **full.continuous}
    known = {name: int((~np.isnan(values)).sum()) for name, values in numeric.items()}
    known |= {name: int((codes > 0).sum()) for name, codes in full.categorical.items()}
    return Report(
        config=config,
        guesses=proposal.guesses,
        wide=bool(reading.layout.yearly),
        people=len(panel) + len(panel.ageless),
        rows=rows,
        waves=Overview.of(panel).years.tolist(),
        ages=(int(first_age.min()), int((first_age + span - 1).max())),
        zeros=int((panel.earnings == 0).sum()),
        losses=reading.losses,
        missing={name: rows - count for name, count in known.items()},
        gaps=int(span.sum()) - rows,
        top_codes=panel.top_codes,
        notes=panel.notes,
        zero_weights=None if weight is None else int((weight == 0).sum()),
        effective_people=None if weight is None else _effective(weight),
        excluded={"no age in any year": len(panel.ageless)} if panel.ageless else {},
        thin=_thin(panel, config),
        split=sizes,
        horizons=_horizons(panel.take(split == "calibration"), config, oldest_age),
        oldest_age=oldest_age,
        warnings=warnings,
        unused=proposal.continuous + proposal.categorical,
        starter=starter,
    )


def _effective(weight: np.ndarray) -> float:
    return float(weight.sum() ** 2 / (weight @ weight)) if weight.any() else 0.0


def _thin(panel: Panel, config: Config) -> dict[str, int]:
    window = config.window
    seen = observed_in_window(panel, origins(panel, window), window)
    never = ~panel.observed.any(axis=1)
    thin = f"fewer than {window.min_observed} observed years in the {window.years}-year window"
    reasons = {
        "earnings unknown in every year": never,
        "no observed year in the window": ~never & (seen == 0),
        thin: (seen > 0) & (seen < window.min_observed),
    }
    return {reason: int(people.sum()) for reason, people in reasons.items() if people.any()}


def _horizons(people: Panel, config: Config, oldest_age: int) -> pd.DataFrame:
    """Counts the people whom calibration would score, and applies its rules to their weights."""
    found = []
    for selection, horizons in backtests(people, config.window, range(1, MAX_HORIZON + 1), people):
        windows = selection.panel.window(selection.origin, config.window.years)
        known = ~np.isnan(selection.panel.earnings_after(selection.origin, horizons))
        weight = pd.Series(windows.latest_weight())
        labels = [windows.latest_label(name) for name in config.panel.groups]
        for horizon, rows in zip(horizons.tolist(), known.T, strict=True):
            counted = weight.where(windows.ages[:, -1] + horizon <= oldest_age, 0)[rows]
            cells = counted.groupby([label[rows] for label in labels]) if labels else []
            large = [bounded(w.to_numpy()) for _, w in cells]
            enough = bounded(counted.to_numpy())
            found.append((horizon, int(rows.sum()), enough, len(large), sum(large)))
    return pd.DataFrame(found, columns=_HORIZON_COLUMNS).astype({"calibrated": bool})


def _covariate_warnings(panel: Panel) -> list[str]:
    found = {
        name: [suspect.code for suspect in suspect_codes(values.ravel()) if suspect.clear]
        for name, values in panel.continuous.items()
    }
    return [
        f"'{name}' holds {codes}, which look like missing codes; see panel.missing"
        for name, codes in found.items()
        if codes
    ]
