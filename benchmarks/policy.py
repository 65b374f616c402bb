"""What a pension and alignment add to the time of simulating lives, for few people and for many.

The lives alone end with work. A pension's time is all of `saga.compare`: the years after work,
the rules, and every statistic with its errors.
"""

import numpy as np
import pandas as pd
from harness import config_with, register, seconds, show

import saga

PEOPLE, PATHS, STEPS = 1_000, 100, 200  # the length of the fit does not change these times
RETIRING = {"lifetime": {"last_age": None, "old_age": {"last_working_age": 66}}}
PENSIONS = {"sweden-pension": 1.0, "us-social-security": 0.1}  # worth of a krona


def times(model, frame, paths):
    def lives(scenario=None):
        forecast = model.forecast(frame, paths=paths, scenario=scenario)
        for _ in forecast.lives():
            pass

    def cost(name):
        saga.compare(
            model, frame, name, earnings_scale=PENSIONS[name], price_year=2022, paths=paths
        )

    last = frame[frame["year"] == frame["year"].max()]
    rates = (last["earnings"] > 0).mean() - np.array([0.04, 0.06, 0.04])
    targets = pd.DataFrame({"year": last["year"].max() + np.arange(1, 4), "employment_rate": rates})
    found = {"lives": seconds(lives)} | {name: seconds(cost, name) for name in PENSIONS}
    return pd.Series(found | {"aligned for three years": seconds(lives, {"targets": targets})})


def main(_, people=PEOPLE, paths=PATHS, steps=STEPS):
    frame = register(10 * people)
    few = frame[frame["person_id"].isin(frame["person_id"].unique()[::10])]
    model = saga.fit(few, config_with(training={"steps": steps}, **RETIRING))
    times(model, few, 2)  # the first calls import and compile
    tenth, whole = times(model, few, paths), times(model, frame, paths)
    table = {
        f"seconds, {people:,} people": tenth,
        f"seconds, {10 * people:,}": whole,
        "ten times the people": whole / tenth,
        "added to the lives, %": 100 * (whole / whole["lives"] - 1),
    }
    show(f"Pensions and alignment, {paths} paths", pd.DataFrame(table).reset_index(names="work"))
