"""Forecasts for a few simulated people, beside what they went on to earn."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from saga.calibration.annual import Calibration
from saga.conformal.draws import quantiles
from saga.conformal.thresholds import LEVELS
from saga.forecasters.predictor import Block
from saga.report.charts import canvas, legend_below
from saga.report.fan import central_ends, draw_fan
from saga.study.figures import look, nothing
from saga.study.figures.examples import PRIVATE, at_percentiles, some_test_people
from saga.study.names import model_name
from saga.study.run import Run

_PERCENTILES = (5, 25, 45, 65, 85, 97)
_BANDS = (90, 50)
_PATHS = 1_000


def draw(runs: list[Run]) -> Figure:
    if not runs or runs[0].config.panel.path:
        return nothing(PRIVATE)
    (run,) = runs
    predictor = run.predictor().with_config(run.config.override({"sampling": {"paths": _PATHS}}))
    candidates = some_test_people(run, predictor, 2_000)
    truth = run.truth(candidates.people).select(candidates.people.ids)
    last_age = truth.last_observed - truth.birth_year
    followed = last_age == last_age.max(initial=0)  # so that every chart has its outcomes
    candidates = Block(candidates.people.take(followed), candidates.windows.take(followed))
    if len(candidates.people) < 100 // _PERCENTILES[0]:
        return nothing("too few test people can be forecast")
    block = at_percentiles(candidates, _PERCENTILES)
    age = block.origin - block.people.birth_year
    horizons = np.arange(1, max(predictor.last_age - age.min(), 1) + 1)
    draws = predictor.marginals(block, horizons)
    stored = (run.files["release"] / "calibration.json").read_bytes()
    intervals = Calibration.model_validate_json(stored).intervals(
        run.config.calibration.score, block, horizons, draws
    )
    (medians,) = quantiles(draws, (0.5,))
    truth = truth.select(block.people.ids)

    figure, colour = canvas(5.6), look(run.model)["color"]
    panels = figure.subplots(2, 3, sharex=True)
    for k, axes in enumerate(panels.flat):
        annual = pd.DataFrame({"q0.5": medians[k], "calibrated": intervals.calibrated[k]})
        for level in _BANDS:
            annual[f"lower_{level}"] = intervals.lower[LEVELS.index(level / 100), k]
            annual[f"upper_{level}"] = intervals.upper[LEVELS.index(level / 100), k]
        annual = central_ends(annual, draws[k], run.config.calibration.score)
        annual = annual.set_axis(age[k] + horizons).loc[: predictor.last_age]
        career = pd.Series(truth.earnings[k], truth.ages[k])
        outcomes = career.loc[age[k] + 1 :]
        axes.plot(outcomes, "ko", mfc="white", ms=2.5, mew=0.7, label="Outcome", clip_on=False)
        median = f"Median of {model_name(run.model)}"
        draw_fan(axes, career.loc[: age[k]], annual, _BANDS, colour, median)
        axes.set_title(f"Income percentile {_PERCENTILES[k]}")
    for axes in panels[-1]:
        axes.set_xlabel("Age")
    for axes in panels[:, 0]:
        axes.set_ylabel("Annual earnings")
    legend_below(figure, 4)
    return figure
