"""Comparing each year with its neighbours, and the trend with what real wages can do."""

import numpy as np

from saga.config import MAX_AGE, PanelConfig
from saga.errors import Doubt
from saga.panel.screening.overview import Overview

_STRAY_YEARS, _STRAY_SHARE, _STRAY_AMONG = 10, 0.02, 100
_THIN, _THIN_AFTER, _THIN_WAVES = 0.15, 30, 2
_NO_ZEROS, _HOLES, _LEAST_HOLES, _LEAST_CELLS, _MISSED_ZEROS = 0.005, 0.02, 10, 200, 20
_STEP = 0.15  # in logs: more than a deep recession or its rebound
_TREND = 0.05  # a year
_ZERO_STEP, _ZERO_STEP_AT_EITHER_END = 0.15, 0.6
_PRIME_AGES = (22, 58)
_Z = 3

# The most that age alone raises and lowers typical log earnings, summed from birth.
_AGES = np.arange(MAX_AGE + 1)
_RISE = np.interp(_AGES, [15, 20, 25, 45], [1.2, 0.5, 0.07, 0]).cumsum()
_FALL = np.interp(_AGES, [52, 60, 65], [0, 0.06, 0.4]).cumsum()


def check_rows(overview: Overview, config: PanelConfig) -> None:
    """Refuse a few rows far from the rest, and last years that most people have not reached."""
    years, rows = overview.years, overview.rows
    for k in range(1, len(years)):
        side = slice(k) if rows[:k].sum() < rows[k:].sum() else slice(k, None)
        few = rows.sum() >= _STRAY_AMONG and rows[side].sum() < _STRAY_SHARE * rows.sum()
        if few and years[k] - years[k - 1] > _STRAY_YEARS:
            problem = f"lie {years[k] - years[k - 1]} years from all others"
        elif len(years) - k <= _THIN_WAVES and _THIN_AFTER <= rows[k - 1] > rows[k:].max() / _THIN:
            side, problem = slice(k, None), f"follow {rows[k - 1]:,} in {years[k - 1]}"
        else:
            continue
        if not set(listed := years[side].tolist()) <= set(config.confirmed):
            raise Doubt(
                f"only {rows[side].sum():,} rows are dated {listed}, and they {problem}. If they "
                "are misdated or incomplete, list the years under panel.skip_years; if they are "
                "right, under panel.confirmed",
                {"panel.skip_years": [listed], "panel.confirmed": [listed]},
            )


def check_absence(overview: Overview, config: PanelConfig) -> None:
    """Where nobody has zero earnings, the years that people lack may be their years without pay."""
    known, present = ~np.isnan(overview.earnings), overview.present
    if config.absent is not None or known.sum() < _LEAST_CELLS:
        return
    begun, unfinished = (np.logical_or.accumulate(x, axis=1) for x in (present, present[:, ::-1]))
    holes = (begun & unfinished[:, ::-1] & ~known).sum(axis=0)
    rows, zeros = known.sum(axis=0), (overview.earnings == 0).sum(axis=0)
    usual = np.quantile(zeros / rows.clip(1), 0.75)
    bare = (zeros == 0) & (usual * rows > _MISSED_ZEROS)
    bare |= zeros.sum() < _NO_ZEROS * rows.sum()
    if holes[bare].sum() >= max(_LEAST_HOLES, _HOLES * rows[bare].sum()):
        share = holes[bare].sum() / (holes + rows)[bare].sum()
        where = "" if bare.all() else f" in {overview.years[bare].tolist()}"
        raise Doubt(
            f"almost nobody has zero earnings{where}, yet {share:.0%} of the years within people's "
            "histories have no row or a blank. Set panel.absent to 'zero' if those are years "
            "without pay, as in tax records, or to 'unknown'",
            {"panel.absent": ["zero", "unknown", "zero_if_blank"]},
        )


def check_changes(overview: Overview, config: PanelConfig) -> None:
    """People are compared with themselves, so entry and attrition move nothing."""
    confirmed = np.isin(overview.years, [x for x in config.confirmed if isinstance(x, int)])
    doubted = ~(confirmed | np.append(False, confirmed[:-1]))  # a real dip also has its rebound
    _check_zeros(overview, doubted)

    logs = np.log(np.where(overview.earnings > 0, overview.earnings, np.nan), dtype=np.float32)
    before, change = _since_last_known(logs)
    paired = ~np.isnan(change) & doubted
    gap = overview.years - overview.years[before]
    age, then = overview.ages.clip(0, MAX_AGE), (overview.ages - gap).clip(0, MAX_AGE)
    rise, fall = change - _RISE[age] + _RISE[then], -change - _FALL[age] + _FALL[then]

    span = max(np.ptp(overview.years), 1)
    for excess, usual in ((rise, _TREND / 2), (fall, 0)):
        steps = _most(excess > _STEP + usual * gap, paired)
        if steps.any() and not steps.sum() > max(2, len(steps) / 2):  # or else it is a trend
            k = int(steps.argmax())
            raise _step(overview.years, k, np.median(change[paired[:, k], k]), "the same people's")
    _check_new_samples(overview.years, logs, doubted & (paired.sum(axis=0) <= _Z**2))

    followed = paired.any(axis=1)
    for excess in (rise, fall) if "trend" not in config.confirmed else ():
        total = (excess - max(_TREND, _STEP / span) * gap).sum(axis=1, where=paired)
        if _most(total > 0, followed):
            rate = change.sum(1, where=paired)[followed] / gap.sum(1, where=paired)[followed]
            raise Doubt(
                f"people's earnings typically change by {np.expm1(np.median(rate)):+.1%} a year, "
                "more than real wages and age explain. Amounts must be in constant prices: check "
                "panel.prices, or add 'trend' to panel.confirmed if this is real",
                {"panel.confirmed": [["trend"]]},
            )


def _since_last_known(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(n, Y) each person's previous column with a value, and the change since; NaN without one."""
    latest = np.maximum.accumulate(~np.isnan(values) * np.arange(values.shape[1]), axis=1)
    before = np.roll(latest, 1, axis=1)
    change = values - values.take(before + values.shape[1] * np.arange(len(values))[:, None])
    change[:, 0] = np.nan
    return before, change


def _most(holds: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Whether it holds for more than half of the people, beyond chance."""
    people = counted.sum(axis=0)
    return 2 * (holds & counted).sum(axis=0) - people > _Z * np.sqrt(people)


def _check_zeros(overview: Overview, doubted: np.ndarray) -> None:
    change = _since_last_known(np.sign(overview.earnings))[1]
    paired = ~np.isnan(change) & doubted
    prime = (overview.ages >= _PRIME_AGES[0]) & (overview.ages <= _PRIME_AGES[1])
    allowed = np.where(prime, _ZERO_STEP, _ZERO_STEP_AT_EITHER_END).sum(axis=0, where=paired)
    net, people = change.sum(axis=0, where=paired), paired.sum(axis=0)
    if (sudden := np.abs(net) - allowed > _Z * np.sqrt(people) / 2).any():
        k = sudden.argmax()
        raise _about_year(
            f"the share without earnings {'falls' if net[k] > 0 else 'rises'} by "
            f"{abs(net[k]) / people[k]:.0%} of the people in {overview.years[k]}.",
            overview.years,
            k,
            net[k],
        )


def _check_new_samples(years: np.ndarray, logs: np.ndarray, unlinked: np.ndarray) -> None:
    """A year that shares too few people with earlier ones can show only a gross break."""
    for k in (np.flatnonzero(unlinked[1:]) + 1).tolist():
        old, new = (column[~np.isnan(column)] for column in logs.T[k - 1 : k + 1])
        if min(len(old), len(new)) >= _THIN_AFTER:
            step = np.median(new) - np.median(old)
            error = 1.25 * np.sqrt(old.var() / len(old) + new.var() / len(new))
            if abs(step) - _Z * error > 2 * _STEP + _TREND * (years[k] - years[k - 1]):
                raise _step(years, k, step, "other people's")


def _step(years: np.ndarray, k: int, step: float, whose: str) -> Doubt:
    return _about_year(
        f"earnings in {years[k]} are typically {np.exp(step):.3g} times {whose} in the wave "
        "before. If the currency or unit changed, set panel.currency.",
        years,
        k,
        step,
    )


def _about_year(finding: str, years: np.ndarray, k: int, change: float) -> Doubt:
    partial = int(years[k] if change < 0 else years[k - 1])
    return Doubt(
        f"{finding} If {partial} is incomplete, list it under panel.skip_years; if the change is "
        f"real, add {years[k]} to panel.confirmed",
        {"panel.skip_years": [[partial]], "panel.confirmed": [[int(years[k])]]},
    )
