"""Forecasts for a few simulated people, beside what they went on to earn."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from saga.calibration.annual import Calibration
from saga.conformal.draws import quantiles
from saga.conformal.thresholds import LEVELS
from saga.forecasters.predictor import Block
from saga.study.figures import GREY, canvas, legend_below, look, nothing
from saga.study.figures.examples import PRIVATE, at_percentiles, some_test_people
from saga.study.names import model_name
from saga.study.run import Run

_PERCENTILES = (5, 25, 45, 65, 85, 97)
_BANDS = {0.9: 0.15, 0.5: 0.3}  # level and opacity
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
        ages = age[k] + horizons
        shown = ages <= predictor.last_age
        for level, opacity in _BANDS.items():
            band = (ends[LEVELS.index(level), k] for ends in (intervals.lower, intervals.upper))
            style = {"color": colour, "alpha": opacity, "linewidth": 0}
            axes.fill_between(ages, *band, where=shown, label=f"{level:.0%} interval", **style)
        median = f"Median of {model_name(run.model)}"
        axes.plot(ages[shown], medians[k, shown], color=colour, label=median)
        before = truth.ages[k] <= age[k]
        past, future = ((truth.ages[k, x], truth.earnings[k, x]) for x in (before, ~before))
        axes.plot(*past, ".-", color="black", label="Before the forecast")
        axes.plot(
            *future,
            "o",
            color="black",
            mfc="white",
            ms=2.5,
            mew=0.7,
            clip_on=False,
            label="Outcome",
        )
        if len(raw := ages[shown & ~intervals.calibrated[k]]):
            strip = {"transform": axes.get_xaxis_transform(), "color": GREY, "marker": "|"}
            axes.plot(raw, np.full(len(raw), 0.985), ls="", label="Not calibrated", **strip)
        axes.set(title=f"Income percentile {_PERCENTILES[k]}", ylim=(0, 1.05 * axes.get_ylim()[1]))
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    for axes in panels[-1]:
        axes.set_xlabel("Age")
    for axes in panels[:, 0]:
        axes.set_ylabel("Annual earnings")
    legend_below(figure)
    return figure
