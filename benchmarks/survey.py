"""saga_plus, with default settings, against strong peers on held-out people of a real survey.

    python benchmarks/survey.py nlsy79.parquet [--paths 8] [--short] [--seed N]
                                [--config FILE] [--all-folds] [--chronos]

Single years are scored by the CRPS of log(max(y, 1)) over 19 quantiles. Careers and their
undiscounted sums are those of the people seen in all of `WAVES`. Only coverage is also weighted.
The people held out are the workflow's test people, whatever `--seed` is; `--all-folds` goes on to
hold out everyone else, a fifth at a time. `--short` shows the models at most 12 years of each
other person, which leaves the trees nothing to learn a sum from. `--chronos` needs the
`benchmarks` extra, and downloads Chronos-2.
"""

import argparse
import time
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
lazy from chronos import Chronos2Pipeline

from saga.backtesting.careers import TITLES, career_table
from saga.backtesting.designs import Design
from saga.backtesting.estimates import Sample
from saga.backtesting.tables import accuracy_table, coverage_table, percent
from saga.backtesting.trial import Trial
from saga.config import load_config
from saga.conformal.draws import quantiles
from saga.panel.screening import load_panel
from saga.panel.selection import Sets, assign_splits, select
from saga.scales import paper_scale as logs

FOLDS = 5
SHORT = 12  # years
WAVES = np.array([1990, 1992, *range(1993, 2010, 2)])  # 1991 has extreme top codes
LEVELS = np.arange(1, 20) / 20
TREES = {"learning_rate": 0.05, "num_leaves": 12, "min_data_in_leaf": 40, "verbosity": -1}
TREES |= {"feature_fraction": 0.4, "bagging_fraction": 0.8, "bagging_freq": 1, "max_bin": 63}


def crps(curves, outcome):
    """(N,) of the (N, 19) quantiles."""
    error = outcome[:, None] - np.sort(curves)
    return 2 * (error * (LEVELS - (error < 0))).mean(axis=1)


def features(windows):
    earnings = pd.DataFrame(logs(windows.earnings))
    positive = earnings.where(earnings > 0)
    summaries = [x.iloc[:, -k:].mean(axis=1) for x in (earnings, positive) for k in (3, 5, 10)]
    summaries += [positive.std(axis=1), positive.max(axis=1), positive.ffill(axis=1).iloc[:, -1]]
    covariates = [*windows.continuous.values(), *windows.categorical.values()]
    return np.column_stack([windows.ages[:, -1], earnings, *summaries, *covariates])


def trees(x, target, rows, new, **goal):
    """Fitted on these `rows` and stopped early; the prediction for `new`."""
    stopping = np.random.default_rng(0).random(len(x)) < 0.15
    train = lightgbm.Dataset(x[rows & ~stopping], target[rows & ~stopping])
    check = train.create_valid(x[rows & stopping], target[rows & stopping])
    early = [lightgbm.early_stopping(40, verbose=False)]
    return lightgbm.train(TREES | goal, train, 2000, [check], callbacks=early).predict(new)


def quantile_trees(x, target, rows, new):
    found = [trees(x, target, rows, new, objective="quantile", alpha=q) for q in LEVELS]
    return np.sort(np.column_stack(found))


def two_part_trees(x, y, new):
    """A classifier of zeros and 19 quantiles of positive log earnings."""
    p_zero = trees(x, y == 0, ~np.isnan(y), new, objective="binary")
    within = (LEVELS - p_zero[:, None]) / (1 - p_zero[:, None])
    curves = quantile_trees(x, logs(y), y > 0, new)
    return np.array(
        [np.interp(u, LEVELS, c) * (u > 0) for u, c in zip(within, curves, strict=True)]
    )


def chronos(windows, horizons):
    """Zero-shot, from the window's earnings in levels."""
    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2")
    found, _ = pipeline.predict_quantiles(
        windows.earnings[:, None].astype(np.float32),
        prediction_length=int(max(horizons)),
        quantile_levels=LEVELS.round(2).tolist(),
    )
    return logs(np.stack([person[0].numpy()[horizons - 1] for person in found]))


def peers(others, design, with_chronos):
    """Each one's quantiles: (N, H, 19) of logs for single years, and (N, 19) of the sum."""
    window, horizons = design.config.window, design.years[design.scored] - design.origin
    known = select(others, window)
    windows = design.test.panel.window(design.test.origin, window.years)
    x, new = features(known.panel.window(known.origin, window.years)), features(windows)
    years = known.panel.earnings_after(known.origin, horizons).T
    sums = known.panel.earnings_after(known.origin, WAVES - design.origin).sum(axis=1)
    return {
        "two-part LightGBM": np.stack([two_part_trees(x, y, new) for y in years], axis=1),
        **({"Chronos-2": chronos(windows, horizons)} if with_chronos else {}),
        "LightGBM on the sum": quantile_trees(x, sums, ~np.isnan(sums), new),
    }


def shortened(panel, seed):
    """Each person in `SHORT` years, from a random start within their record."""
    first, latest = panel.first_observed, panel.last_observed - SHORT + 1
    start = np.random.default_rng(seed).integers(first, np.maximum(first, latest) + 1)
    people = panel.window(start + SHORT - 1, SHORT)
    return people.take(people.observed.any(axis=1))


def run_fold(panel, is_test, config, short, with_chronos):
    others, test = panel.take(~is_test), replace(panel.take(is_test), weight=None)
    origin = config.window.origin
    if short:  # few records then span the origin, so calibration starts from their own years
        others = shortened(others, config.seed)
        config = config.override({"window": {"origin": "last"}})
    sets = Sets.divide(others, config, with_test=False)
    known = {name: sets[name] for name in ("train", "validation", "calibration")}
    design, trials = Design.of(known | {"test": test}, test, origin, config), {}
    for name in (config.model.name, "splice"):
        began = time.process_time()
        trials[name] = Trial.run(design, name)
        print(f"{name}: {time.process_time() - began:.0f} s of CPU time", flush=True)
    return design, trials, {} if short else peers(sets.panel, design, with_chronos)


def shown(value, se, digits=1):
    return f"{value:,.{digits}f} ({se:,.{digits}f})"


def against(scores, known, sample, digits):
    """Each model's mean of (N, H) `scores`, and the first one's gain, as a mean over H."""
    means = {
        name: [sample.mean(*year) for year in zip(values.T, known.T, strict=True)]
        for name, values in scores.items()
    }
    (own, *rivals), row = means, {"people": known.any(axis=1).sum()}
    row |= {name: f"{np.mean([y.values[0] for y in x]):,.{digits}f}" for name, x in means.items()}
    for name in rivals:
        gains = [percent(b - a, b).values for a, b in zip(means[own], means[name], strict=True)]
        gain = np.mean(gains, axis=0)
        row[f"gain over {name}, %"] = shown(gain[0], gain[1:].std(ddof=1))
    return row


def print_years(real, draws, rivals, horizons, sample):
    curves = {name: np.moveaxis(quantiles(np.sort(x), LEVELS), 0, 2) for name, x in draws.items()}
    curves = {name: logs(x) for name, x in curves.items()} | rivals
    scores = {
        name: np.column_stack([crps(x[:, k], logs(y)) for k, y in enumerate(real.T)])
        for name, x in curves.items()
    }
    own, known, table = next(iter(draws.values())), ~np.isnan(real), {}
    for k, horizon in enumerate(horizons):
        row = against({name: x[:, [k]] for name, x in scores.items()}, known[:, [k]], sample, 4)
        y, mean, zeros = real[:, k], own[:, k].mean(axis=1), (own[:, k] == 0).mean(axis=1)
        bias = percent(sample.mean(mean - y, known[:, k]), sample.mean(y, known[:, k]))
        row["mean, % off"] = shown(**bias.columns())
        points = sample.mean(100 * (zeros - (y == 0)), known[:, k])
        table[f"h = {horizon}"] = row | {"zero share, points off": shown(**points.columns())}
    table["mean"] = against(scores, known, sample, 4)
    show("Single years", pd.DataFrame(table).fillna(""))


def print_sums(real, draws, rivals, sample):
    curves = {name: quantiles(np.sort(x.sum(axis=1)), LEVELS).T for name, x in draws.items()}
    scores = {name: crps(x, real.sum(axis=1))[:, None] for name, x in (curves | rivals).items()}
    row = against(scores, np.ones((len(real), 1), bool), sample, 0)
    show("CRPS of the sum, over 19 quantiles", pd.Series(row))
    none = np.array([], int)
    table = accuracy_table(real, draws, none, none, sample).query("target == 'sum'")
    show("The sum, over all draws", table.dropna(axis=1, how="all").round(2))


def print_estimates(title, table, rows, columns, digits):
    text = [shown(*x, digits) for x in zip(table["value"], table["se"], strict=True)]
    table = table.astype("object").fillna("").assign(text=text)
    show(title, table.pivot_table("text", rows, columns, "first", sort=False).fillna(""))


def show(title, table):
    print(f"\n{title}\n{table.to_string()}", flush=True)


def report(folds, panel):
    designs, trials, rivals = zip(*folds, strict=True)
    design, real = designs[0], np.concat([x.real for x in designs])
    trials = {
        name: Trial(*map(np.concat, zip(*(vars(x[name]).values() for x in trials), strict=True)))
        for name in trials[0]
    }
    rivals = {name: np.concat([x[name] for x in rivals]) for name in rivals[0]}
    scored, everyone = design.scored, Sample(np.ones(len(real)))
    horizons = design.years[scored] - design.origin
    draws = {name: x.draws[:, scored] for name, x in trials.items()}
    annual = {name: x for name, x in rivals.items() if x.ndim == 3}
    print_years(real[:, scored], draws, annual, horizons, everyone)

    people = panel.take(np.concat([panel.ids.get_indexer(x.test.panel.ids) for x in designs]))
    weighted = Sample(people.window(np.full(len(real), design.origin), 1).latest_weight())
    for title, sample in {"unweighted": everyone, "weighted": weighted}.items():
        table = coverage_table(real, trials, scored, horizons, sample)
        print_estimates(f"Coverage, {title}", table, ["model", "target", "horizon"], "level", 3)

    waves = np.isin(design.years, WAVES)
    rows = ~np.isnan(real[:, waves]).any(axis=1)
    real, draws = real[rows][:, waves], {n: x.draws[rows][:, waves] for n, x in trials.items()}
    sums = {name: x[rows] for name, x in rivals.items() if x.ndim == 2}
    print_sums(real, draws, sums, Sample(np.ones(len(real))))
    table = career_table(real, draws, WAVES, seed=design.config.seed)
    table = table[table["metric"].isin(TITLES)]
    print_estimates(f"Careers of {len(real):,} people", table, ["metric", "years"], "model", 3)


def main(arguments):
    config = load_config(arguments.config)
    panel = load_panel(arguments.panel, config.panel)
    fold = np.random.default_rng(config.seed).integers(1, FOLDS, len(panel))
    fold[assign_splits(panel, config, with_test=True) == "test"] = 0
    seed = config.seed if arguments.seed is None else arguments.seed
    paths = arguments.paths or config.sampling.paths
    config, folds = config.override({"seed": seed, "sampling": {"paths": paths}}), []
    for k in range(FOLDS if arguments.all_folds else 1):
        folds.append(run_fold(panel, fold == k, config, arguments.short, arguments.chronos))
        if k in (0, FOLDS - 1):
            report(folds, panel)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("panel")
    parser.add_argument("--config", default="examples/nlsy79.yaml")
    parser.add_argument("--paths", type=int)
    parser.add_argument("--short", action="store_true")
    parser.add_argument("--seed", type=int)
    parser.add_argument("--chronos", action="store_true")
    parser.add_argument("--all-folds", action="store_true")
    main(parser.parse_args())
