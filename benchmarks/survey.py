"""saga_plus, with default settings, against strong peers on held-out people of a real survey.

    python benchmarks/survey.py nlsy79.parquet [--config FILE] [--all-folds] [--chronos]

The score is the CRPS of log(max(y, 1)) over 19 quantiles, unweighted. The people held out are
the workflow's test people; `--all-folds` goes on to hold out everyone else, a fifth at a time.
`--chronos` needs the `benchmarks` extra, and downloads Chronos-2.
"""

import argparse
import time

import lightgbm
import numpy as np
import pandas as pd
lazy from chronos import Chronos2Pipeline

import saga
from saga.config import load_config
from saga.panel.reading.build import build_panel
from saga.panel.selection import assign_splits, select

FOLDS = 5
LEVELS = np.arange(1, 20) / 20
TREES = {"learning_rate": 0.05, "num_leaves": 12, "min_data_in_leaf": 40, "verbosity": -1}
TREES |= {"feature_fraction": 0.4, "bagging_fraction": 0.8, "bagging_freq": 1, "max_bin": 63}


def logs(earnings):
    return np.log(np.maximum(earnings, 1))


def crps(quantiles, outcome):
    error = logs(outcome)[:, None] - np.sort(quantiles)
    return 2 * (error * (LEVELS - (error < 0))).mean(axis=1)


def features(windows):
    earnings = pd.DataFrame(logs(windows.earnings))
    positive = earnings.where(earnings > 0)
    summaries = [x.iloc[:, -k:].mean(axis=1) for x in (earnings, positive) for k in (3, 5, 10)]
    summaries += [positive.std(axis=1), positive.max(axis=1), positive.ffill(axis=1).iloc[:, -1]]
    covariates = [*windows.continuous.values(), *windows.categorical.values()]
    return np.column_stack([windows.ages[:, -1], earnings, *summaries, *covariates])


def two_part_trees(known, held_out, horizon):
    """A classifier of zeros and 19 quantiles of positive earnings, each stopped early."""
    x, y = features(known.windows), known.outcomes[horizon]
    stopping = np.random.default_rng(0).random(len(y)) < 0.15

    def predict(rows, target, **goal):
        train = lightgbm.Dataset(x[rows & ~stopping], target[rows & ~stopping])
        check = train.create_valid(x[rows & stopping], target[rows & stopping])
        early = [lightgbm.early_stopping(40, verbose=False)]
        return lightgbm.train(TREES | goal, train, 2000, [check], callbacks=early).predict(new)

    new = features(held_out.windows)
    p_zero = predict(~np.isnan(y), y == 0, objective="binary")
    curves = np.sort([predict(y > 0, logs(y), objective="quantile", alpha=q) for q in LEVELS], 0)
    within = (LEVELS - p_zero[:, None]) / (1 - p_zero[:, None])
    return np.array(
        [np.interp(u, LEVELS, c) * (u > 0) for u, c in zip(within, curves.T, strict=True)]
    )


def chronos(held_out, horizons):
    """Zero-shot, from the window's earnings in levels."""
    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2")
    quantiles, _ = pipeline.predict_quantiles(
        held_out.windows.earnings[:, None].astype(np.float32),
        prediction_length=max(horizons),
        quantile_levels=LEVELS.round(2).tolist(),
    )
    return {h: logs(np.stack([person[0, h - 1] for person in quantiles])) for h in horizons}


class People:
    def __init__(self, panel, config):
        chosen = select(panel, config.window)
        self.windows = chosen.panel.window(chosen.origin, config.window.years)
        horizons = config.evaluation.horizons
        outcomes = chosen.panel.earnings_after(chosen.origin, np.array(horizons))
        self.outcomes = dict(zip(horizons, outcomes.T, strict=True))


def mean_and_error(values):
    return f"{values.mean():+.4g} ({values.std() / len(values) ** 0.5:.2g})"


def held_out_scores(frame, panel, is_test, config, with_chronos):
    """One row for each held-out person and horizon with a known outcome."""
    known, held_out = People(panel.take(~is_test), config), People(panel.take(is_test), config)
    in_test = frame[config.panel.columns.person].isin(panel.ids[is_test])
    horizons, began = config.evaluation.horizons, time.perf_counter()
    model = saga.fit(frame[~in_test], config)
    print(f"saga.fit: {time.perf_counter() - began:.0f} s", flush=True)
    annual = model.forecast(frame[in_test], horizon=max(horizons), quantiles=LEVELS).annual
    peers = {"two-part LightGBM": {h: two_part_trees(known, held_out, h) for h in horizons}}
    if with_chronos:
        peers["Chronos-2"] = chronos(held_out, horizons)

    rows = []
    for h, outcome in held_out.outcomes.items():
        own = annual[annual["horizon"] == h]
        scores = {name: crps(quantiles[h], outcome) for name, quantiles in peers.items()}
        scores["saga_plus"] = crps(logs(own.filter(regex=r"^q0").to_numpy()), outcome)
        rows.append(own[["horizon", "mean", "p_zero"]].assign(outcome=outcome, **scores))
    return pd.concat(rows).dropna(subset="outcome")


def summary(scores):
    outcome, own = scores["outcome"], scores["saga_plus"]
    row = {"people": len(scores), "saga_plus": f"{own.mean():.4f}"}
    for name, rival in scores.filter(["two-part LightGBM", "Chronos-2"]).items():
        row[name] = f"{rival.mean():.4f}"
        row[f"gain over {name}, %"] = mean_and_error(100 * (rival - own) / rival.mean())
    row["mean, % off"] = mean_and_error(100 * (scores["mean"] - outcome) / outcome.mean())
    row["zero share, points off"] = mean_and_error(100 * (scores["p_zero"] - (outcome == 0)))
    return pd.Series(row)


def main(path, config, folds, with_chronos):
    frame = pd.read_parquet(path)
    panel = build_panel(frame, config.panel)
    fold = np.random.default_rng(config.seed).integers(1, FOLDS, len(panel))
    fold[assign_splits(panel, config, with_test=True) == "test"] = 0
    scores = []
    for k in range(folds):
        scores.append(held_out_scores(frame, panel, fold == k, config, with_chronos))
        if k in (0, folds - 1):
            print(pd.concat(scores).groupby("horizon").apply(summary).T.to_string(), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("panel")
    parser.add_argument("--config", default="examples/nlsy79.yaml")
    parser.add_argument("--chronos", action="store_true")
    parser.add_argument("--all-folds", action="store_true")
    arguments = parser.parse_args()
    folds = FOLDS if arguments.all_folds else 1
    main(arguments.panel, load_config(arguments.config), folds, arguments.chronos)
