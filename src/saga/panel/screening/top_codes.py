"""Finding top codes, and giving each the mean of the Pareto tail that it hides."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from saga.config import PanelConfig
from saga.panel.data import Panel, TopCode
from saga.panel.reading.money import to_real
from saga.panel.screening.overview import Overview

_LEAST_TIED, _LEAST_TIED_IN_CODED_PANEL, _CODED_YEARS = 5, 2, 3
_STRAGGLERS = 0.05  # amounts above a code, as a share of those at it
_LEAST_BELOW = 20  # distinct amounts; a short pay scale has a top, but no top code
_TAIL_PEOPLE = 30
_TAIL_SLOPES, _USUAL_SLOPE = (0.1, 0.5), 1 / 3  # one over the Pareto index
_FAR = 3
_ALREADY_A_MEAN = (1.25, 2.2)  # times the start of the tail
_ROUNDING = 1e-6


def replace_top_codes(
    panel: Panel, overview: Overview, config: PanelConfig, known: Mapping[int, TopCode]
) -> Panel:
    """A year among the `known` keeps that treatment, whoever else is in the file."""
    if config.top_code == "none":
        return panel
    if config.top_code == "auto":
        amounts = _found(panel, overview) | {year: code.amount for year, code in known.items()}
        reach = 1 + _ROUNDING  # the few amounts above a found code were let through
    else:
        amounts, reach = _declared(overview, config), np.inf
    if not amounts:
        return panel
    earnings, coded, below = panel.earnings.copy(), {}, {}
    for year, amount in sorted(amounts.items()):
        column = year - panel.start
        person = np.flatnonzero((column >= 0) & (column < earnings.shape[1]))
        values = earnings[person, column[person]]
        if (top := (values >= amount * (1 - _ROUNDING)) & (values <= amount * reach)).any():
            coded[year] = person[top], column[person[top]]
            below[year] = values[~top & (values > 0) & (values < amount)]
    people = {year: len(cells[0]) for year, cells in coded.items()}
    means = _tail_means(amounts, people, below)
    means |= {year: code.mean for year, code in known.items() if code.amount == amounts.get(year)}
    for year, cells in coded.items():
        earnings[cells] = means[year]
    codes = {year: TopCode(amounts[year], means[year], people[year]) for year in coded}
    return replace(panel, earnings=earnings, top_codes=codes)


def describe(codes: Mapping[int, TopCode]) -> str:
    if not codes:
        return "no top code was found or declared"
    years = f"{len(codes)} years of {min(codes)}-{max(codes)}" if len(codes) > 1 else min(codes)
    return (
        f"{sum(code.people for code in codes.values()):,} amounts in {years} are top-coded, and "
        "count as the mean of a Pareto tail fitted to the amounts below them (panel.top_code)"
    )


def _declared(overview: Overview, config: PanelConfig) -> dict[int, float]:
    years, given = overview.years.tolist(), config.top_code
    by_year = given if isinstance(given, dict) else dict.fromkeys(years, float(given))
    factors = dict(zip(years, to_real(config, overview.years).tolist(), strict=True))
    return {year: amount * factors[year] for year, amount in by_year.items() if year in factors}


def _found(panel: Panel, overview: Overview) -> dict[int, float]:
    """Years in which more people share an amount at the top than heaping explains."""
    person, column = overview.highest
    year, amounts = panel.start[person] + column, panel.earnings[person, column]
    ties = {}
    for k, wave in enumerate(overview.years.tolist()):
        values, counts = np.unique(amounts[year == wave], return_counts=True)
        above = counts.sum() - counts.cumsum()
        at_top = (counts >= _LEAST_TIED_IN_CODED_PANEL) & (above <= _STRAGGLERS * counts)
        if not at_top.any():
            continue
        code, tied = values[at_top.argmax()], counts[at_top.argmax()]
        sample = overview.earnings[:, k]
        heaps = np.unique(sample[(sample > 0) & (sample < code)], return_counts=True)[1]
        holders = person[(year == wave) & (amounts == code)]
        if len(heaps) >= _LEAST_BELOW and _earn_well(panel.earnings[holders], code, sample):
            nearby = heaps[-3:].min() * overview.rows[k] / (~np.isnan(sample)).sum()
            ties[wave] = float(code), tied, tied > nearby or heaps[-3:].min() == 1
    clear = {y: code for y, (code, tied, sharp) in ties.items() if sharp and tied >= _LEAST_TIED}
    if len(clear) < _CODED_YEARS:
        return clear
    return {year: code for year, (code, *_) in ties.items()}


def _earn_well(histories: np.ndarray, code: float, year: np.ndarray) -> bool:
    """Far above all other amounts may also lie a code for a missing value. That falls on anyone,
    and a top code on people who often earn well in other years."""
    others, below = (
        histories[(histories > 0) & (histories != code)],
        year[(year > 0) & (year < code)],
    )
    if code < _FAR * below.max() or not len(others):
        return True
    return np.quantile(others, 0.75) > np.quantile(below, 0.9)


def _tail_means(
    amounts: Mapping[int, float], people: Mapping[int, int], below: Mapping[int, np.ndarray]
) -> dict[int, float]:
    """Log amounts fall in a line with log rank, whose slope all years share.

    The tail starts where that line reaches the coded people's ranks, since a code may be any
    number. Some surveys publish the tail's mean as its code, which no estimate can better.
    """
    lines = {}
    for year, values in below.items():
        count = min(max(people[year] // 2, _TAIL_PEOPLE), len(values) // 3)
        if count >= _LEAST_TIED:
            logs = np.log(np.sort(values)[::-1][:count])
            lines[year] = np.log1p((np.arange(count) + 0.5) / people[year]), logs
    slope = _USUAL_SLOPE
    if lines:
        ranks, logs = (
            np.concat([x - x.mean() for x in xs]) for xs in zip(*lines.values(), strict=True)
        )
        slope = float(np.clip(-(ranks @ logs) / (ranks @ ranks), *_TAIL_SLOPES))
    starts = {year: np.exp(np.median(logs + slope * rank)) for year, (rank, logs) in lines.items()}
    means = {}
    for year in people:
        code, start = amounts[year], min(amounts[year], starts.get(year, np.inf))
        published = _ALREADY_A_MEAN[0] < code / start < _ALREADY_A_MEAN[1]
        means[year] = code if published else float(f"{start / (1 - slope):.3g}")
    return means
