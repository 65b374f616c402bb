"""Coverage of saga_plus with 100,000 synthetic people each in calibration and test.

    python benchmarks/coverage.py [--people N] [--splits K]

Cohorts 1980-85 are forecast once and then split at random, again and again. Prints the mean
coverage minus the nominal level, in points, for everyone and for the worst subgroup.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from saga.calibration.annual import Calibration, Scope
from saga.conformal.scores import RankScore
from saga.conformal.thresholds import LEVELS, Thresholds, quintile, quintile_edges
from saga.forecasters.predictor import Block, Predictor
from saga.panel.reading.build import build_panel
from saga.panel.selection import assign_splits, select
from saga.study.workflow.settings import Settings
from saga.synthetic.register import Register
from saga.synthetic.worlds import world_seed

ROOT = Path(__file__).parents[1]
HORIZONS = np.array([1, 5, 10])


def shards(config, cohorts):
    for observed, _ in Register(cohorts, world_seed(config), config.synthetic.growth).shards():
        yield observed


def forecast(config, people):
    """For each block of held-out people: the block, its sorted draws, and the outcomes."""
    frame = pd.concat(shards(config, dict.fromkeys(range(1960, 1980), 1_900)))
    panel = build_panel(frame, config.panel)
    split = assign_splits(panel, config, with_test=True)
    predictor = Predictor.fit(*(panel.take(split == x) for x in ("train", "validation")), config)
    for frame in shards(config, dict.fromkeys(range(1980, 1986), people // 3)):
        selection = select(build_panel(frame, config.panel), config.window)
        for block in predictor.blocks(selection, len(HORIZONS), "forecasting"):
            outcomes = block.people.earnings_after(block.origin, HORIZONS)
            known = ~np.isnan(outcomes).any(axis=1)
            block = Block(block.windows.take(known), block.windows.take(known))
            yield block, predictor.marginals(block, HORIZONS), outcomes[known]


def main(people, splits):
    config = Settings(ROOT, {"sampling": {"paths": 500}}, ROOT).resolve({})
    blocks, draws, outcomes = zip(*forecast(config, round(1.16 * people)), strict=True)
    names = config.panel.groups
    groups = np.concat([block.windows.latest_groups(names) for block in blocks])
    income = np.concat([block.income for block in blocks])
    labels = {n: np.concat([block.windows.latest_label(n) for block in blocks]) for n in names}
    labels |= {"quintile": quintile(income, quintile_edges(income)), "all": np.zeros(len(income))}
    scores = np.concat(
        [
            np.stack([RankScore(x).of(y, level) for level in LEVELS], axis=-1)
            for x, y in zip(draws, outcomes, strict=True)
        ]
    )

    rng, found = np.random.default_rng(config.seed), []
    for _ in range(splits):
        held_out, test = rng.permutation(len(income))[: 2 * people].reshape(2, people)
        about = np.ones(people), groups[held_out], income[held_out]
        fitted = {h: Thresholds.fit(scores[held_out, k], *about) for k, h in enumerate(HORIZONS)}
        calibration = Calibration(
            scope=Scope(groups=names, oldest_age=64), thresholds={"rank": fitted}
        )
        covered = []
        for block, x, y in zip(blocks, draws, outcomes, strict=True):
            intervals = calibration.intervals("rank", block, HORIZONS, x)
            covered.append((intervals.lower <= y) & (y <= intervals.upper))
        gaps = 100 * (np.concat(covered, axis=1)[:, test].transpose(1, 2, 0) - LEVELS)
        columns = pd.MultiIndex.from_product([HORIZONS, LEVELS], names=["horizon", "level"])
        gaps = pd.DataFrame(gaps.reshape(people, -1), columns=columns)
        found.append(pd.concat({n: gaps.groupby(x[test]).mean() for n, x in labels.items()}))

    mean = pd.concat(found).groupby(level=[0, 1], sort=False).mean()
    subgroups = mean.drop("all").drop("", level=1, errors="ignore").abs()
    summary = {"all": mean.loc["all"].iloc[0], "worst": subgroups.max(), "in": subgroups.idxmax()}
    print(pd.DataFrame(summary).round(2).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=100_000)
    parser.add_argument("--splits", type=int, default=20)
    arguments = parser.parse_args()
    main(arguments.people, arguments.splits)
