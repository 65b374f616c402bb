"""What each model costs on this machine."""

import time

import numpy as np
import pandas as pd

from saga.panel.selection import Selection, select
from saga.study.run import Run

_PEOPLE, _PATHS, _YEARS = 24, 500, 20


def _forecast_ms(run: Run, selection: Selection) -> float:
    predictor = run.predictor().with_config(run.config.override({"sampling": {"paths": _PATHS}}))
    block = next(predictor.blocks(selection, _YEARS, "timing"))
    predictor.paths(block, np.full(len(block.people), 2))  # the first call compiles kernels
    began = time.perf_counter()
    predictor.paths(block, np.full(len(block.people), _YEARS))
    return 1000 * (time.perf_counter() - began) / len(block.people)


def build(runs: list[Run]) -> pd.DataFrame:
    richest = max(
        runs, key=lambda run: len(run.config.panel.continuous + run.config.panel.categorical)
    )
    test = select(richest.people("test")[0], richest.config.window)
    few = Selection(test.panel.take(slice(_PEOPLE)), test.origin[:_PEOPLE])
    rows = []
    for run in runs:
        fit, predictor = run.files["fit"], run.predictor()
        measured = pd.read_csv(fit.parents[1] / "benchmarks" / "fit" / f"{fit.name}.tsv", sep="\t")
        found = {
            "fit_seconds": (measured["s"].iloc[0], predictor.people),
            "fit_memory_mb": (measured["max_rss"].iloc[0], predictor.people),
            "forecast_ms": (_forecast_ms(run, few), len(few.panel)),
        }
        rows += [
            {"model": run.model, "metric": metric, "value": value, "se": np.nan, "n": n}
            | {"converged": predictor.sampler.converged}
            for metric, (value, n) in found.items()
        ]
    return pd.DataFrame(rows)
