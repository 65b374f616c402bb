"""The schedules of a comparison, and the money that they are in."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from saga.config import PanelConfig
from saga.disclosure import LEAST_PEOPLE
from saga.errors import SagaError
from saga.panel.selection import Selection
from saga.tax import Schedule, load_schedule

type ScheduleLike = Schedule | str | Path
type Reforms = Sequence[ScheduleLike] | Mapping[str, ScheduleLike]

BASELINE = "baseline"

_SUSPECT_RATIO = 4  # of the panel's mean earnings to the schedule's average wage, either way


def named_schedules(schedule: ScheduleLike, reforms: Reforms) -> dict[str, Schedule]:
    """By scenario, the baseline first."""
    baseline = schedule if isinstance(schedule, Schedule) else load_schedule(schedule)
    listed = [reforms] if isinstance(reforms, Schedule | str | Path) else reforms
    if isinstance(listed, Mapping):
        named = list(listed.items())
    else:
        named = [(x.name if isinstance(x, Schedule) else Path(x).stem, x) for x in listed]
    schedules = {BASELINE: baseline}
    for name, reform in named:
        if name in schedules:
            raise SagaError(f"{reform}: there is already a scenario '{name}'; rename it")
        if not isinstance(reform, Schedule):
            if isinstance(schedule, Schedule):
                raise SagaError(
                    f"{reform}: a reform file changes a schedule's name or file, not an object; "
                    "give load_schedule(schedule, reform) in its place"
                )
            reform = load_schedule(schedule, reform)
        if unit_of(reform) != unit_of(baseline):
            raise SagaError(
                f"'{name}' is in {unit_of(reform)}, and the baseline in {unit_of(baseline)}"
            )
        schedules[name] = reform
    return schedules


def unit_of(schedule: Schedule) -> str:
    return f"{schedule.currency} of {schedule.year}"


def prices_of(panel: PanelConfig, given: int | None, schedule: Schedule) -> int | None:
    """The year whose prices the panel is in, for a schedule that can convert them."""
    known = panel.prices.base_year if panel.prices else given
    if given not in (None, known):
        raise SagaError(f"the price year is {given}, but panel.prices.base_year is {known}")
    if schedule.nominal and known is None:
        raise SagaError(
            f"{schedule.name} works in each year's own money, so it must know whose prices the "
            "panel is in; give that year with --price-year, or price_year="
        )
    if not schedule.nominal and given not in (None, schedule.year):
        raise SagaError(
            f"{schedule.name} has no price index to convert prices of {given} with; "
            f"give their worth in {unit_of(schedule)} as the earnings scale, and no price year"
        )
    return known if schedule.nominal else None


def unit_warning(selection: Selection, scale: float, schedule: Schedule) -> str | None:
    """A panel does not say what its unit is, so only a gross mismatch can be noticed."""
    latest, wage = selection.panel.window(selection.origin, 1), schedule.definition.average_wage
    earnings, weight = latest.earnings[:, 0], latest.latest_weight()
    earners = (earnings > 0) & (weight > 0)
    if wage is None or earners.sum() < LEAST_PEOPLE:
        return None
    mean = scale * np.average(earnings[earners], weights=weight[earners])
    if 1 / _SUSPECT_RATIO < mean / wage < _SUSPECT_RATIO:
        return None
    return (
        f"Earners in the panel average {mean:,.0f} at the origin, after scaling, but the average "
        f"wage of the schedule is {wage:,.0f} {schedule.currency}. If the panel is in another "
        "unit, currency or price level, these results are wrong: set the earnings scale."
    )
