"""Do rules with memory cost the same on simulated careers as on real ones?

    python benchmarks/rules.py nlsy79.parquet [MODEL ...] [--trial]

Each model has default settings, and forecasts the workflow's test people from 1989. Those who were
seen in all of `WAVES` count, without weights. Real and simulated careers alike are read at those
waves alone, and a wave stands for the years since the one before, which gives 1990 to 2009.

The loan is 30,000 dollars, repaid at 9% of earnings over 20,000 for at most 20 years, with interest
and discounting of 2%. The best years are 10 of the 20. The standard error of a gap is that of the
paired differences, which is the stricter test. `--trial` only checks the script: it trains for a
few steps, and never reads a test person's outcome.
"""

import argparse
import logging
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import ROOT, show, write_yaml

import saga
from saga.config import load_config
from saga.panel.reading.build import build_panel
from saga.panel.screening import load_panel
from saga.panel.selection import assign_splits
from saga.tax import Careers

ORIGIN, PATHS, RATE, FIRST_AGE = 1989, 200, 0.02, 30
WAVES = np.array([1990, 1992, 1993, *range(1995, 2010, 2)])
YEARS = np.arange(ORIGIN + 1, WAVES[-1] + 1)
LOAN = {
    "amounts": {"due": {"of": "earnings", "minus": 20_000, "rate": 0.09}},
    "loan": {
        "amount": 30_000,
        "first_year": ORIGIN + 1,
        "years": len(YEARS),
        "interest_rate": RATE,
        "due": "due",
    },
}
BEST = {"taxes": {"best_years": {"of": "earnings / 10", "best": 10}}}


def flows(rules, careers):
    with tempfile.TemporaryDirectory() as folder:
        file = write_yaml({"currency": "USD", "year": 2010} | rules, Path(folder, "rules.yaml"))
        return saga.load_schedule(file).flows(careers)


def outcomes(earnings):
    """Each (N,), the mean over the paths of (N, waves, M) earnings."""
    born = np.full(len(earnings), YEARS[0] - FIRST_AGE)  # neither rule reads an age
    careers = Careers(earnings[:, WAVES.searchsorted(YEARS)], FIRST_AGE, born)
    loan = flows(LOAN, careers)
    discount = (1 + RATE) ** (FIRST_AGE - loan.ages)
    return {
        "share lost, %": 100 - 100 * (discount @ loan.revenue / (discount @ loan.outlay)).mean(1),
        "mean of the best years": flows(BEST, careers).revenue[:, -1].mean(axis=1),
    }


def compared(name, known, held_out, config):
    model = saga.fit(known, config.override({"model": {"name": name}}))
    truth = load_panel(held_out, config.panel, model.predictor.top_codes)
    real = pd.DataFrame(truth.at(truth.earnings, np.tile(WAVES, (len(truth), 1))), truth.ids)
    ids = real.dropna().index.intersection(held_out.query("year <= @ORIGIN")["person_id"].unique())
    shown = held_out[held_out["person_id"].isin(ids)]
    paths = model.forecast(shown, origin=ORIGIN, horizon=len(YEARS), paths=PATHS).paths
    drawn = paths[paths["year"].isin(WAVES)].sort_values(["person_id", "year", "path"])
    simulated = outcomes(drawn["earnings"].to_numpy().reshape(len(ids), len(WAVES), PATHS))
    for rule, true in outcomes(real.loc[ids.sort_values()].to_numpy()[..., None]).items():
        gap = simulated[rule] - true
        error = gap.std(ddof=1) / len(gap) ** 0.5
        yield {
            "rule": rule,
            "model": name,
            "people": len(ids),
            "real": f"{true.mean():,.2f}",
            "se of real": true.std(ddof=1) / len(true) ** 0.5,
            "simulated": f"{simulated[rule].mean():,.2f}",
            "gap": gap.mean(),
            "se of gap": error,
            "within 2 se": abs(gap.mean()) <= 2 * error,
        }


def main(path, models, trial):
    frame, config = pd.read_parquet(path), load_config(ROOT / "examples/nlsy79.yaml")
    panel = build_panel(frame, config.panel)
    sets = frame["person_id"].map(pd.Series(assign_splits(panel, config, True), panel.ids))
    held_out = sets == "test"
    if trial:
        frame, held_out = frame[~held_out], (sets == "validation")[~held_out]
        config = config.override({"training": {"steps": 10}})
    rows = [x for name in models for x in compared(name, frame[~held_out], frame[held_out], config)]
    show(
        "Rules on simulated and real careers", pd.DataFrame(rows).sort_values("rule", kind="stable")
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("panel")
    parser.add_argument("models", nargs="*", default=["saga_plus", "gkos", "ar1"])
    parser.add_argument("--trial", action="store_true")
    arguments = parser.parse_args()
    logging.disable()
    main(arguments.panel, arguments.models, arguments.trial)
