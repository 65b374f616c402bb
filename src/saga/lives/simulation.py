"""Making the lives of a panel's people, a block at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from saga.config import MAX_HORIZON, LifetimeConfig
from saga.errors import SagaError
from saga.forecasters.predictor import Block, Predictor
from saga.lives import FORECAST, IMPUTED, OBSERVED, OUTSIDE, Lives
from saga.lives.alignment import Alignment
from saga.lives.gradient import rank_spans
from saga.lives.life_tables import life_table
from saga.lives.old_age import Retirement
from saga.lives.past import Imputer
from saga.lives.scenario import Scenario, Wages
from saga.lives.survival import Survival
from saga.lives.unseen import Unseen
from saga.panel.data import LIVING, Panel
from saga.panel.selection import Selection, origins

MAX_PATHS_IN_ALL = 2_000_000_000  # people times paths
AGE_MARGIN = 3  # years beyond the training ages, over which their profile is continued
NEEDS_REFIT = "this model was saved by a release that cannot draw unseen years; fit it again"


@dataclass(frozen=True)
class Part:
    """A block of people with their forecast, which is conditional on survival."""

    simulation: Simulation
    block: Block
    horizon: np.ndarray  # (N,)
    draws: np.ndarray  # (N, H, M)
    baseline: np.ndarray  # the same without a scenario, up to any handover to old age

    @property
    def wanted(self) -> np.ndarray:
        """(N, H) true for the years within each person's horizon."""
        return np.arange(self.draws.shape[1]) < self.horizon[:, None]

    @property
    def living(self) -> Part:
        """Those of these people who have a lifetime. Caching `self` would keep it in memory."""
        block = self.block
        rows = self.simulation.obstacles(block.people, block.origin) == ""
        if rows.all():
            return self
        draws = self.draws[rows]
        baseline = draws if self.baseline is self.draws else self.baseline[rows]
        return Part(self.simulation, block.take(rows), self.horizon[rows], draws, baseline)

    @cached_property
    def lives(self) -> Lives:
        """Those of `living`."""
        return self.simulation.lives_of(self.living)


class Simulation:
    """Forecasts run to the last age, or for exactly `horizon` years, but not past a known death."""

    def __init__(
        self,
        predictor: Predictor,
        imputer: Imputer | None,
        panel: Panel,
        horizon: int | None,
        scenario: Scenario | None = None,
    ) -> None:
        if horizon is not None and not 1 <= horizon <= MAX_HORIZON:
            raise SagaError(f"the horizon must be from 1 to {MAX_HORIZON} years, not {horizon}")
        if (total := len(panel) * predictor.config.sampling.paths) > MAX_PATHS_IN_ALL:
            raise SagaError(
                f"that makes {total:,} paths, and the limit is {MAX_PATHS_IN_ALL:,}; "
                "use fewer paths, or forecast the people in parts"
            )
        self.predictor, self.imputer, self.horizon = predictor, imputer, horizon
        check_ages(predictor.config.lifetime, predictor.youngest_age, predictor.oldest_age)
        self.wave = self._wave(panel)
        origin = origins(panel, predictor.config.window)
        reasons = np.full(len(panel), "", object)
        if imputer is None:
            reasons[~self.informed(panel, origin)] = NEEDS_REFIT
        reasons[panel.first_present > origin] = "no row up to the origin"
        kept = reasons == ""
        if not kept.any():
            raise SagaError(f"nobody can be forecast; person {panel.ids[0]}: {reasons[0]}")
        self.selection = Selection(panel if kept.all() else panel.take(kept), origin[kept])
        reasons[kept] = self.obstacles(self.selection.panel, self.selection.origin)
        left = reasons != ""
        self.excluded = pd.DataFrame(
            {
                "person_id": panel.ids[left].append(pd.Index(panel.ageless, panel.ids.dtype)),
                "reason": pd.array(
                    [*reasons[left], *["no age in any year"] * len(panel.ageless)], "str"
                ),
            }
        )
        weight = self.standing(panel, origin)[1]
        self.population_weight = float(weight.sum())
        self.excluded_weight = float(weight[left].sum())

        config, people, origin = predictor.config, self.selection.panel, self.selection.origin
        self.retirement = self.survival = None
        if profile := config.lifetime.old_age:
            horizons = self.horizons(people, origin)
            needed = (origin - people.birth_year + horizons).max(initial=0, where=horizons > 0)
            self.retirement = Retirement.of(profile, predictor.oldest_age, int(needed))
        if table := life_table(config):
            self.survival = Survival(
                table, config, people, (predictor.first_age, predictor.last_age)
            )
        # Lives are drawn at the baseline's wages and then moved, so that no past can change.
        self.scenario, self.baseline, self.wages = scenario, predictor, None
        if scenario:
            observed = int(np.minimum(people.last_present, origin).max())
            self.wages = Wages(scenario, predictor, observed, int(origin.max()))
            self.predictor = replace(predictor, economy=self.wages.economy)

    def horizons(self, people: Panel, origin: np.ndarray) -> np.ndarray:
        """(N,) years to forecast."""
        left = self.last_alive(people, origin) - origin
        return np.minimum(self._asked(people, origin), left).clip(0)

    def last_alive(self, people: Panel, origin: np.ndarray) -> np.ndarray:
        """(N,) the last year of a life that is known to have ended, or `LIVING`.

        A forecast from an earlier origin knows no more of later deaths than of later earnings.
        """
        if (died := people.death_year) is None:
            return np.full(len(people), LIVING)
        known = died < LIVING if self.predictor.config.window.origin == "last" else died <= origin
        unpaid = ~people.at(people.present, died[:, None], False)[:, 0]
        return np.where(known, died - unpaid, LIVING)

    def obstacles(self, people: Panel, origin: np.ndarray) -> np.ndarray:
        """(N,) why a person who is forecast has no lifetime, or ""."""
        predictor, age = self.predictor, origin - people.birth_year
        reasons = np.full(len(people), "", object)
        if self.imputer is None:
            counted = (people.ages >= predictor.first_age) & (people.ages <= predictor.last_age)
            known = (people.observed & counted & (people.years <= origin[:, None])).sum(axis=1)
            lived = np.minimum(origin, self.last_alive(people, origin)) - people.birth_year
            reasons[known <= lived.clip(max=predictor.last_age) - predictor.first_age] = NEEDS_REFIT
        too_old = people.first_present - people.birth_year > predictor.oldest_age + AGE_MARGIN
        reasons[too_old] = f"first seen well after age {predictor.oldest_age}, the model's oldest"
        too_young = age + self._asked(people, origin) < predictor.first_age
        reasons[too_young] = f"the horizon ends before age {predictor.first_age}"
        return reasons

    @cached_property
    def alignment(self) -> Alignment | None:
        targets = self.scenario.targets if self.scenario else None
        return Alignment(self, targets) if targets else None

    @property
    def first_moved(self) -> float:
        """The first year that a scenario may change."""
        targets = self.scenario.targets if self.scenario else None
        aligned = targets.rows["year"].min() if targets else np.inf
        return min(aligned, self.wages.first_moved if self.wages else np.inf)

    def parts(self, selection: Selection | None = None) -> Iterator[Part]:
        return self.drawn(selection or self.selection, self.alignment)

    def drawn(self, selection: Selection, alignment: Alignment | None) -> Iterator[Part]:
        predictor = self.baseline
        longest = int(self.horizons(selection.panel, selection.origin).max())
        for block in predictor.blocks(selection, max(longest, predictor.last_age), "forecasting"):
            horizon = self.horizons(block.people, block.origin)
            records, informed = block.records, block.windows.observed.any(axis=1)
            steps = self.retirement.simulated(records, horizon) if self.retirement else horizon
            length = max(int(horizon.max()), 1)
            if alignment:
                baseline, draws, exact = alignment.paths(block, steps * informed, length)
            else:
                baseline = draws = predictor.paths(block, steps * informed, length)
                exact = []
            if (blind := ~informed & (steps > 0)).any():
                future = self._unseen(records.take(blind)).future(steps[blind])
                baseline[blind, : future.shape[1]] = draws[blind, : future.shape[1]] = future
            if self.retirement:
                self.retirement.complete(predictor, records, draws)
            for place, earnings in exact:
                draws[place] = earnings
            if self.wages:
                years = block.origin[:, None] + np.arange(1, length + 1)
                draws = draws * self.wages.ratio(years, draws.shape[2])
            yield Part(self, block, horizon, draws, baseline)

    def lives_of(self, part: Part) -> Lives:
        predictor, people, origin = self.predictor, part.block.people, part.block.origin
        ages, paths = np.arange(predictor.first_age, predictor.last_age + 1), part.draws.shape[2]
        years = people.birth_year[:, None] + ages
        ahead, known = years - origin[:, None], people.at(people.earnings, years)
        dead = years > self.last_alive(people, origin)[:, None]
        source = np.select(
            [ahead > self._asked(people, origin)[:, None], dead, ahead > 0, np.isnan(known)],
            [OUTSIDE, OBSERVED, FORECAST, IMPUTED],
            OBSERVED,
        ).astype(np.int8)
        earnings = np.where((source == OBSERVED) & ~dead, known, 0)[..., None].repeat(paths, axis=2)
        person, column = (source == FORECAST).nonzero()
        earnings[person, column] = part.draws[person, ahead[person, column] - 1]
        records, missing = part.block.records, source == IMPUTED
        steps = part.horizon
        if self.retirement:  # the imputer would read its zeros as a weak career
            steps = steps.clip(max=self.retirement.handover - (origin - people.birth_year)).clip(0)
            missing &= self.retirement.employment(ages) > 0
        if (rows := missing.any(axis=1)).any():
            past = self._unseen(records.take(rows)).past(part.baseline[rows], steps[rows])
            person, column = missing[rows].nonzero()
            earnings[missing] = past[person, ages[column]]
            if self.wages:
                earnings[missing] *= self.wages.ratio(years[missing], paths)
        alive = ages[:, None] <= self.last_ages(records, paths)[:, None]
        earnings *= alive
        present, weight = self.standing(people, origin)
        return Lives(
            ids=people.ids,
            birth_year=people.birth_year,
            in_population=present,
            weight=weight,
            labels={name: records.latest_label(name) for name in records.categorical},
            earnings=earnings,
            source=source,
            alive=alive,
            first_age=predictor.first_age,
            discount_rate=predictor.config.lifetime.discount_rate,
            mortal=self.survival is not None,
        )

    def _asked(self, people: Panel, origin: np.ndarray) -> np.ndarray:
        """(N,) years to forecast, were nobody dead."""
        if self.horizon is None:
            return (self.predictor.last_age - (origin - people.birth_year)).clip(0)
        return np.full(len(people), self.horizon)

    def last_ages(self, records: Panel, paths: int) -> np.ndarray:
        """(N, M) the last age alive."""
        known = self.last_alive(records, records.end)
        last = (known - records.birth_year)[:, None].repeat(paths, axis=1)
        if self.survival and (rows := known == LIVING).any():
            own = self.selection.panel.ids.get_indexer(records.ids[rows])
            year, ranks = self._seen_alive[own], self._ranks[own]
            last[rows] = self.survival.last_ages(records.take(rows), year, ranks, paths)
        return last

    @cached_property
    def _seen_alive(self) -> np.ndarray:
        """(N,) the origin, or the population's wave for those who are in it, if that is later."""
        people, origin = self.selection.panel, self.selection.origin
        return np.maximum(origin, self.standing(people, origin)[0] * (self.wave or 0))

    @cached_property
    def _ranks(self) -> np.ndarray:
        """(N, 2) for the whole selection, spans of rank among the living of one age and group."""
        predictor, people, origin = self.predictor, self.selection.panel, self.selection.origin
        if not (self.survival and predictor.config.lifetime.income_gradient):
            return np.broadcast_to([0.0, 1.0], (len(people), 2))
        blocks = predictor.blocks(self.selection, 1, "ranking earnings")
        found = [
            (x.income, x.windows.observed.any(axis=1), x.windows.latest_weight()) for x in blocks
        ]
        income, informed, own_weight = map(np.concat, zip(*found, strict=True))
        present, weight = self.standing(people, origin)
        living = self.last_alive(people, origin) == LIVING
        cells = [self.survival.group_numbers(people), origin - people.birth_year]
        # Leavers are ranked apart, so that the population's own average is the table's.
        weight = np.where(present, weight, own_weight)
        return rank_spans([*cells, informed, living, present], income, weight)

    def _unseen(self, records: Panel) -> Unseen:
        assert self.imputer  # without one, these people are excluded
        return Unseen(self.baseline, self.imputer, records)

    def informed(self, people: Panel, origin: np.ndarray) -> np.ndarray:
        years = origin[:, None] - np.arange(self.predictor.config.window.years)
        return people.at(people.observed, years, False).any(axis=1)

    def _wave(self, panel: Panel) -> int | None:
        """The year whose people and weights make the population. None: everyone, at the origin."""
        chosen = self.predictor.config.lifetime.population
        if chosen == "last":
            seen = panel.observed.any(axis=1)
            return int(panel.last_observed[seen].max() if seen.any() else panel.last_present.max())
        if chosen == "all":
            return None
        if isinstance(origin := self.predictor.config.window.origin, int) and chosen > origin:
            raise SagaError(
                f"lifetime.population is {chosen}, but nothing after the origin, {origin}, is "
                "known; choose an earlier wave, or a later origin"
            )
        if not panel.at(panel.present, np.full((len(panel), 1), chosen), False).any():
            raise SagaError(f"lifetime.population is {chosen}, but nobody has a row in that year")
        return chosen

    def standing(self, people: Panel, origin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N,) who is in the population, and their weight there."""
        year = origin.clip(people.start, people.end) if self.wave is None else self.wave
        years = np.broadcast_to(year, len(people))[:, None]
        present = people.at(people.present, years, False)[:, 0] | (self.wave is None)
        weight = 1.0 if people.weight is None else people.at(people.weight, years, 0)[:, 0]
        return present, np.where(present, weight, 0).astype(np.float64)


def check_ages(config: LifetimeConfig, youngest: int, oldest: int) -> None:
    """Refuse a lifetime that reaches well beyond the ages that the training panel supports."""
    first, last = config.ages(youngest, oldest)
    if first < youngest - AGE_MARGIN:
        raise SagaError(
            f"lifetime.first_age is {first}, but the training panel starts at age {youngest}; "
            "raise it, or set it to null"
        )
    if config.old_age:
        Retirement.of(config.old_age, oldest, last)
    elif last > oldest + AGE_MARGIN:
        raise SagaError(
            f"lifetime.last_age is {last}, but the training panel ends at age {oldest}; "
            "lower it, or describe the later ages under lifetime.old_age"
        )
    if last < first:
        raise SagaError(f"lifetimes would run from age {first} to {last}; set lifetime.first_age")
