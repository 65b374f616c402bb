"""Does saga_plus, with default settings, recover lifetime earnings in unrelated worlds?

    python benchmarks/worlds.py [WORLD ...] [--seed N]

Each world is fitted on a panel that ends in 2020. New people, young in 2020, are then forecast
to age 60 and compared with the lives that they go on to have.
"""

import argparse

import numpy as np
import pandas as pd

import saga
from saga.gkos_process import published_process, simulate_earnings
from saga.lives.population import Population

AGES = np.arange(25, 61)
LAST_YEAR = 2020
HUMP = 0.05 * (AGES - 25) - 0.001 * (AGES - 25) ** 2
TRAINING_PEOPLE, TEST_PEOPLE, FORECAST_PEOPLE = 30_000, 300_000, 5_000


def walk(rng, people):
    """A random walk with Student-t shocks, and spells out of work."""
    steps = 0.07 * rng.standard_t(5, (people, len(AGES)))
    logs = 10 + HUMP + rng.normal(0, 0.4, (people, 1)) + steps.cumsum(axis=1)
    idle = np.zeros(logs.shape, bool)
    for t in range(1, len(AGES)):
        idle[:, t] = rng.random(people) < np.where(idle[:, t - 1], 0.6, 0.04)
    return np.exp(logs + rng.normal(0, 0.15, logs.shape)) * ~idle


def ladder(rng, people):
    """Workers climb a ladder of Pareto wage offers, fall off it, and in the end retire."""
    ability, wage = rng.normal(0, 0.3, people), np.ones(people)
    retired, earnings = np.zeros(people, bool), []
    for age, hump in zip(AGES, HUMP, strict=True):
        offer = 1 + rng.pareto(3.5, people)
        fired = rng.random(people) < 0.06 * np.exp(-ability)
        wage = np.where(fired, offer, np.maximum(wage, offer * (rng.random(people) < 0.3)))
        retired |= rng.random(people) < 0.003 * np.exp(0.25 * max(age - 50, 0))
        worked = np.where(fired, rng.uniform(-0.3, 1, people).clip(0), 1) * ~retired
        earnings.append(worked * wage * np.exp(10 + ability + hump / 2))
    return np.column_stack(earnings)


def gkos(rng, people):
    return simulate_earnings(published_process(), people, AGES, rng)


# The process, the years in which the panel is collected, and the growth of wages.
WORLDS = {
    "walk": (walk, np.arange(1991, 2021), 0.02),
    "walk, 12-year panel": (walk, np.arange(2009, 2021), 0.02),
    "ladder": (ladder, np.arange(1996, 2021), 0.0),
    "ladder, every other year": (ladder, np.arange(1990, 2021, 2), 0.01),
    "gkos": (gkos, np.arange(1991, 2021), 0.01),
}


def lives(name, rng, birth_year):
    process, waves, growth = WORLDS[name]
    years = birth_year[:, None] + AGES
    earnings = process(rng, len(birth_year)) * (1 + growth) ** (years - LAST_YEAR)
    person, age = np.isin(years, waves).nonzero()
    panel = {"year": years[person, age], "earnings": earnings[person, age]}
    return pd.DataFrame({"person_id": person, "birth_year": birth_year[person], **panel}), earnings


def compare(name, seed):
    rng, (_, waves, growth) = np.random.default_rng(seed), WORLDS[name]
    panel, _ = lives(name, rng, rng.integers(waves[0] - 55, LAST_YEAR - 26, TRAINING_PEOPLE))
    lifetime = {"first_age": 25, "last_age": 60}
    settings = {"seed": seed, "economy": {"growth": growth}, "lifetime": lifetime}
    model = saga.fit(panel, settings | {"sampling": {"paths": 50}})

    # The truth takes many more people than the forecast. Choosing the forecast people evenly
    # along their earnings so far keeps most sampling error out of the comparison.
    panel, earnings = lives(name, rng, np.full(TEST_PEOPLE, LAST_YEAR - 35))
    discount = 1.02 ** (25 - AGES)
    totals = earnings @ discount
    step = TEST_PEOPLE // FORECAST_PEOPLE
    chosen = np.argsort(earnings[:, :11] @ discount[:11])[step // 2 :: step]
    forecast = model.forecast(panel[panel["person_id"].isin(chosen)])
    drawn = list(forecast.lives())
    sums = np.concat([block.present_value() for block in drawn])
    paths = np.concat([block.earnings[:, 11:] for block in drawn])
    ours = Population.of(np.ones(FORECAST_PEOPLE), sum=sums)
    true = Population.of(np.ones(TEST_PEOPLE), sum=totals[:, None])
    return {
        "world": name,
        "mean, % off": 100 * (ours.mean("sum").mean() / true.mean("sum").item() - 1),
        "Gini, off": ours.gini("sum").mean() - true.gini("sum").item(),
        "zero share, points off": 100 * ((paths == 0).mean() - (earnings[:, 11:] == 0).mean()),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", nargs="*", default=list(WORLDS))
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    for world in arguments.worlds:
        found = compare(world, arguments.seed)
        print(
            *(f"{k}: {v:+.3f}" if k != "world" else v for k, v in found.items()),
            sep="; ",
            flush=True,
        )
