"""Are whole lifetimes right when a panel shows only a slice of each career?

    python benchmarks/lives.py [CASE ...] [--seed N] [--survey FILE]

Each model has default settings, and is not told the growth of wages. The lifetimes of new people,
of every age at the last wave, are compared with the lives that those same people really have.
"""

import argparse
import logging
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from harness import ROOT
from worlds import AGES, LAST_YEAR, WORLDS

import saga
from saga.backtesting.scoring import losses
from saga.config import load_config
from saga.lives.population import Population
from saga.synthetic.register import Register

TRAINING_PEOPLE, NEW_PEOPLE = 20_000, 6_000
DESIGNS = {"annual": np.arange(-11, 1), "biennial": np.arange(-10, 1, 2)}  # years from the last


def world(name, people, seed):
    """Every year of every life, and the last year of the panel."""
    rng, (process, _, growth) = np.random.default_rng(seed), WORLDS[name]
    born = rng.integers(LAST_YEAR - 11 - AGES[-1], LAST_YEAR - AGES[0] + 1, (people, 1))
    years = born + AGES
    columns = {
        "person_id": np.arange(people).repeat(len(AGES)),
        "birth_year": born.repeat(len(AGES)),
        "year": years.ravel(),
        "earnings": (process(rng, people) * (1 + growth) ** (years - LAST_YEAR)).ravel(),
    }
    return pd.DataFrame(columns), LAST_YEAR


def register(_, people, seed):
    cohorts = range(1960, 1991)
    shards = list(Register(dict.fromkeys(cohorts, people // len(cohorts)), seed, 0.015).shards())
    frame = pd.concat([part for shard in shards for part in shard])
    return frame[["person_id", "birth_year", "year", "earnings", "sex", "education"]], 2022


def verdict(sums, true):
    """From (N, M) simulated sums and (N,) true ones."""
    ours, real = (Population.of(np.ones(len(true)), x=x).gini("x") for x in (sums, true[:, None]))
    lower, upper = np.quantile(sums, [0.05, 0.95], axis=1, method="hazen")
    anyone = np.tile(np.quantile(true, (np.arange(200) + 0.5) / 200), (len(true), 1))
    gini, sums = ours.mean() - real.mean(), np.sort(sums)
    crps = losses(sums, true)["crps"].mean() / losses(anyone, true)["crps"].mean()
    return (
        f"{len(true):,} people; mean {100 * (sums.mean() / true.mean() - 1):+.1f}%; "
        f"Gini {gini:+.3f}; covered {100 * np.mean((lower <= true) & (true <= upper)):.1f}%; "
        f"CRPS {100 * crps:.1f}% of no information"
    )


def simulated(name, design, seed):
    make = register if name == "register" else world
    (train, last), (new, _) = (
        make(name, TRAINING_PEOPLE, 2 * seed),
        make(name, NEW_PEOPLE, 2 * seed + 1),
    )
    waves = last + DESIGNS[design]
    covariates = {"categorical": ["sex", "education"]} if name == "register" else {}
    settings = {"seed": seed, "panel": covariates}
    model = saga.fit(train[train["year"].isin(waves)], settings)
    true = new.pivot(index="person_id", columns="year", values="earnings")
    sums, truths = [], []
    present = new["person_id"].isin(new.loc[new["year"] == last, "person_id"])
    for lives in model.forecast(new[present & new["year"].isin(waves)]).lives():
        columns = true.columns.get_indexer(lives.years.ravel()).reshape(lives.years.shape)
        own = np.take_along_axis(true.loc[lives.ids].to_numpy(), columns, axis=1)
        whole = lives.in_population & ((columns >= 0) & ~np.isnan(own)).all(axis=1)
        sums.append(lives.present_value()[whole])
        truths.append(lives.present_value(own[..., None])[whole, 0])
    return verdict(np.concat(sums), np.concat(truths))


def survey(path, seed):
    """Held-out people are shown from 1997, and their waves of 1984-95 are imputed."""
    frame = pd.read_parquet(path)
    ids = np.random.default_rng(seed).permutation(frame["person_id"].unique())
    held_out = frame["person_id"].isin(ids[: len(ids) // 4])
    changes = {"seed": seed, "window": {"origin": "last"}}
    model = saga.fit(frame[~held_out], load_config(ROOT / "examples/nlsy79.yaml").override(changes))
    true = frame[held_out].pivot(index="person_id", columns="year", values="earnings")
    true = true.loc[true.loc[:, 1997:].notna().any(axis=1), 1984:1995].dropna()
    for year, code in model.predictor.top_codes.items():
        if year in true:
            true[year] = true[year].mask(np.isclose(true[year], code.amount), code.mean)
    shown = frame[frame["person_id"].isin(true.index) & (frame["year"] >= 1997)]
    sums = [
        (lives.earnings * np.isin(lives.years, true.columns)[..., None]).sum(axis=1)
        for lives in model.forecast(shown).lives()
    ]
    print("NLSY79, imputed:", verdict(np.concat(sums), true.sum(axis=1).to_numpy()))
    last_wave = set(frame.loc[frame["year"] == frame["year"].max(), "person_id"])
    summed = last_wave & set(model.forecast(frame, paths=1).lifetime["person_id"])
    print(f"NLSY79: {len(summed):,} of the last wave's {len(last_wave):,} people get a lifetime")


if __name__ == "__main__":
    cases = ["-".join(case) for case in product(["walk", "ladder", "gkos", "register"], DESIGNS)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=", ".join(cases))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--survey", type=Path, help="the NLSY79 panel")
    arguments = parser.parse_args()
    logging.disable()
    if arguments.survey:
        survey(arguments.survey, arguments.seed)
    for case in arguments.cases or ([] if arguments.survey else cases):
        print(f"{case}:", simulated(*case.split("-"), arguments.seed), flush=True)
