"""Lives that are long enough for a pension or a loan, or a refusal that says what is missing."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

from saga.errors import SagaError
from saga.forecasters.predictor import Predictor
from saga.lives import Lives
from saga.tax import Flows, Schedule

_CAREERS_BEGIN, _CAREERS_END = 25, 66  # shorter lives lack years in which most people earn
_LIFE_TABLES = {"USD": "us-2019", "SEK": "sweden-2019"}  # the last years before the pandemic


@dataclass(frozen=True)
class Span:
    changes: dict[str, Any]  # to the `lifetime` settings
    last_earning: int  # the last age whose earnings are known or simulated
    work_ends: bool  # the user has said that nobody earns after it
    work_begins: bool  # and that nobody earns before the first age
    notes: list[str]  # on what was derived

    @classmethod
    def of(
        cls, predictor: Predictor, given: Mapping[str, Any], schedules: Collection[Schedule]
    ) -> Self:
        """`given` holds the `lifetime` settings of this run, which are never overruled."""
        lifetime, old_age = predictor.config.lifetime, predictor.config.lifetime.old_age
        schedule = next((x for x in schedules if x.last_age), None)
        if schedule is None:
            return cls({}, predictor.last_age, True, True, [])
        ends = bool(old_age and (old_age.last_working_age or not old_age.employment[old_age.end]))
        described = max(predictor.oldest_age, old_age.end if old_age else 0)
        earning = described if ends else max(described, predictor.last_age)
        # A loan can do without deaths, as a tax can; what is paid for life cannot.
        paid = max((x if lifetime.life_table else x.definition).last_age or 0 for x in schedules)
        changes: dict[str, Any] = {"last_age": max(earning, paid)}
        asked = None if given.get("last_age") is None else lifetime.last_age
        if asked is not None and asked < changes["last_age"]:
            raise SagaError(
                f"lifetime.last_age is {asked}, but {schedule.name} needs lives that run to "
                f"{changes['last_age']}; leave it out, and they will"
            )
        stop = min(old_age.end, earning) if old_age and ends else earning
        notes = [f"No earnings are simulated before age {predictor.first_age} or after {stop}."]
        if paid > earning and not ends:  # `require_covered` refuses if these zeros would count
            profile = old_age.model_dump() if old_age else {}
            changes["old_age"] = profile | {"last_working_age": earning}
        if paid and lifetime.life_table is None:
            if schedule.currency not in _LIFE_TABLES:
                raise SagaError(
                    f"{schedule.name} pays for as long as people live; set lifetime.life_table"
                )
            changes["life_table"] = _LIFE_TABLES[schedule.currency]
            notes.append(
                f"No lifetime.life_table was given, so {changes['life_table']} is used. It assumes "
                "that mortality stops falling, and so understates what the young will draw."
            )
        return cls(changes, earning, ends, lifetime.first_age is not None, notes)

    def require_covered(self, schedule: Schedule, lives: Lives, flows: Flows) -> None:
        """Refuse if earnings count at an age that neither the panel nor the user describes."""
        first, last = _counted_ages(schedule, lives, flows)
        if first < lives.first_age and not self.work_begins:
            raise SagaError(
                f"{schedule.name} depends on earnings from age {first}, but the model's lives "
                f"begin at {lives.first_age}; to count none before, set lifetime.first_age"
            )
        if last > self.last_earning and not self.work_ends:
            raise SagaError(
                f"{schedule.name} depends on earnings up to age {last}, but the model's lives end "
                f"at {self.last_earning}; say when work ends, with a config such as "
                f"'lifetime: {{old_age: {{last_working_age: {min(last, _CAREERS_END)}}}}}'"
            )


def _counted_ages(schedule: Schedule, lives: Lives, flows: Flows) -> tuple[int, int]:
    """The first and last age at which these people's earnings matter."""
    if flows.pension:
        return _CAREERS_BEGIN, int((flows.pension.first_year - lives.birth_year).max()) - 1
    if flows.loan and len(owing := flows.ages[flows.loan.balance.any(axis=(0, 2))]):
        return int(owing[0]), int(owing[-1]) + 1
    return lives.first_age, min(schedule.definition.last_age or 0, _CAREERS_END)
