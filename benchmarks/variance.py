"""The Monte Carlo variance of a person's mean lifetime earnings, against independent paths.

With M independent paths it would be the variance of one path's sum over M.
"""

import numpy as np
from harness import config_with, register, show

from saga.forecasters.predictor import Predictor
from saga.panel.reading.build import build_panel
from saga.panel.selection import select

PEOPLE, SEEDS, PATHS = 32, 24, 500
CASES = [(2022, 20), (2022, 40), (2003, 30)]  # the panel's last year, and the years summed


def ratios(predictor, people, years):
    """(N,) independent variance over ours."""
    sums = []
    for seed in range(SEEDS):
        seeded = predictor.with_config(predictor.config.override({"seed": seed}))
        (block,) = seeded.blocks(select(people, seeded.config.window), years, "")
        paths = seeded.paths(block, np.full(len(block.people), years))
        sums.append(1.02 ** -np.arange(years) @ paths)
    return np.var(sums, axis=(0, 2)) / PATHS / np.mean(sums, axis=2).var(axis=0, ddof=1)


def main(folder):
    config, rows, fitted = config_with(sampling={"paths": PATHS}), [], {}
    whole = build_panel(register(3_000), config.panel)
    for last_year, years in CASES:
        panel = whole.until(last_year)
        part = np.arange(len(panel)) % 10
        if last_year not in fitted:
            fitted[last_year] = Predictor.fit(panel.take(part > 1), panel.take(part == 1), config)
        found = ratios(fitted[last_year], panel.take(part == 0).thinned(PEOPLE), years)
        reach = fitted[last_year].sampler.network.statistics.reach
        summary = {"median": np.median(found), "lowest tenth": np.quantile(found, 0.1)}
        rows.append({"years": years, "years seen in training": reach} | summary)
    show("Variance of independent sampling over ours, by person", rows)
