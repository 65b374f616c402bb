"""Aligning simulated years to targets, from inside the year, so that later years remember it.

A pilot, small enough to hold in memory, finds each year's shifts before it steps to the next.
Paths remember those shifts. If the pilot was not the whole forecast, one more pass finds the
shifts that meet the targets exactly, and the targets' own years show these instead.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from saga.errors import SagaError
from saga.forecasters.base import Proposal, Stepper, Stepping
from saga.forecasters.predictor import Block, Predictor
from saga.lives import FORECAST, OUTSIDE
from saga.lives.shifts import Totals
from saga.lives.targets import MEASURES, NONE, Cells, Targets
from saga.noise import keyed_uniform, person_keys
from saga.panel.selection import Selection

if TYPE_CHECKING:
    from saga.lives.simulation import Simulation

_PILOT_PATHS = 400_000
_PILOT_STREAM = 2**41  # far from the streams that paths use
_YEARS_HELD = 40  # a path's state is as large as this many of its draws


class Aligned(NamedTuple):
    """(N, H, M) earnings of a block."""

    baseline: np.ndarray
    draws: np.ndarray  # as the paths remember them
    exact: list[tuple[tuple[np.ndarray, int], np.ndarray]]  # what to show instead, by index


class Alignment:
    def __init__(self, simulation: Simulation, targets: Targets) -> None:
        predictor, selection = simulation.baseline, simulation.selection
        if not (isinstance(predictor.sampler, Stepping) and predictor.sampler.can_step):
            raise SagaError(
                f"{targets.name}: this {predictor.config.model.name} model cannot be aligned to "
                "targets; fit a new one with model.name: saga_plus, or give only growth"
            )
        people, origin = selection.panel, selection.origin
        self.simulation, self._targets, self._sampler = simulation, targets, predictor.sampler
        self._cells = Cells(targets, people, origin, (predictor.first_age, predictor.last_age))
        self._years = targets.rows["year"].to_numpy()
        self._horizon = simulation.horizons(people, origin)
        self._informed = simulation.informed(people, origin)
        self._weight = simulation.standing(people, origin)[1]
        self._weight *= simulation.obstacles(people, origin) == ""
        # Both have a last row of zeros, for `NONE`.
        self._remembered, self._shown = np.zeros((2, len(targets) + 1, 2), np.float32)
        self._reached = np.empty((len(targets), 2))
        self._solve()

    @property
    def assumptions(self) -> list[dict[str, Any]]:
        """Each target, with what was reached and the shifts that it took."""
        return [
            self._targets.record(row)
            | {
                "reached": {
                    name: None if np.isnan(x) else x
                    for name, x in zip(MEASURES, self._reached[row].tolist(), strict=True)
                },
                "shifts": dict(zip(("zero_logit", "log_earnings"), shifts, strict=True)),
            }
            for row, shifts in enumerate(self._shown[:-1].tolist())
        ]

    def paths(self, block: Block, steps: np.ndarray, years: int) -> Aligned:
        """As `Predictor.paths`."""
        predictor, exact = self.simulation.baseline, []
        shape = len(steps), years, predictor.config.sampling.paths
        baseline, draws = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        order = np.argsort(-steps, kind="stable")[: np.count_nonzero(steps)]
        for rows, run in self._runs(predictor, block, order):
            for step in range(steps[rows].max()):
                proposal, cells = run.propose(), run.open[:, step]
                baseline[rows, step] = proposal.baseline
                draws[rows, step] = proposal.under(self._remembered[cells])
                if (moved := (self._shown[cells] != self._remembered[cells]).any(axis=1)).any():
                    shown = run.money(proposal.under(self._shown[cells]))
                    exact.append(((rows[moved], step), shown[moved]))
                run.settle(proposal, self._remembered)
        horizons = np.arange(1, years + 1)
        baseline, draws = (predictor.in_money(x, block, horizons) for x in (baseline, draws))
        return Aligned(baseline, draws, exact)

    def _solve(self) -> None:
        paths, counted = self.simulation.baseline.config.sampling.paths, self._weight > 0
        origin, first, last = self.simulation.selection.origin, self._years[0], self._years[-1]
        fixed = self._fixed(np.flatnonzero(counted & (~self._informed | (origin >= first))))
        counted &= self._informed & (origin < last) & (origin + self._horizon >= first)
        people = np.flatnonzero(counted)
        whole = len(people) * paths <= _PILOT_PATHS
        pilot = [(people, paths, self._weight)] if whole else self._sample(people, paths)
        self._pilot([x for part in pilot for x in self._weighed(*part)], fixed, whole)
        if whole:
            self._shown = self._remembered
            return
        totals = self._totals(fixed)
        for run, weight in self._weighed(people, paths, self._weight):
            while run.step < run.needed:
                run.settle(run.count(totals, weight), self._remembered)
        for row in range(len(self._targets)):
            self._shown[row], self._reached[row] = totals.solve(row, strict=True)

    def _pilot(self, runs: list[tuple[Run, np.ndarray]], fixed: np.ndarray, whole: bool) -> None:
        totals, shifts = self._totals(fixed), self._remembered
        for year in np.unique(self._years):
            waiting = []
            for run, weight in runs:
                if run.step <= (step := year - run.block.origin[0] - 1) < run.needed:
                    while run.step < step:
                        run.settle(run.propose(), shifts)
                    waiting.append((run, run.count(totals, weight)))
            for row in np.flatnonzero(self._years == year).tolist():
                shifts[row], self._reached[row] = totals.solve(row, strict=whole)
            for run, proposal in waiting:
                run.settle(proposal, shifts)

    def _sample(
        self, people: np.ndarray, paths: int
    ) -> Iterator[tuple[np.ndarray, int, np.ndarray]]:
        """People, their paths, and everyone's weights. Each group and birth year gets an equal
        share of the pilot: by fewer paths, and only then by fewer people."""
        panel, seed = self.simulation.selection.panel, self.simulation.baseline.config.seed
        strata = pd.Series(people).groupby([self._cells.group[people], panel.birth_year[people]])
        share = _PILOT_PATHS / strata.ngroups / strata.transform("size").to_numpy()
        counts = np.minimum(4 ** (np.log2(share.clip(1)) // 2), paths).astype(int)
        kept = keyed_uniform(person_keys(panel.ids[people], seed), _PILOT_STREAM) < share
        weight = self._weight.copy()
        weight[people] /= share.clip(max=1)
        return ((people[kept & (counts == x)], int(x), weight) for x in np.unique(counts[kept]))

    def _fixed(self, people: np.ndarray) -> np.ndarray:
        """`Totals.fixed` for the years that are observed or imputed, or forecast from nothing."""
        totals = Totals(self._targets)
        for part in self.simulation.drawn(self._selection(people), None) if len(people) else ():
            lives = part.lives
            own = self._positions(lives.ids)
            cells = self._cells.of(own, lives.years)
            fixed = (lives.source != FORECAST) | ~self._informed[own, None]
            at = ((cells != NONE) & fixed & (lives.source != OUTSIDE)).nonzero()
            weight = lives.alive[at] * lives.weight[at[0], None] / lives.alive.shape[2]
            totals.add_fixed(cells[at], weight, lives.earnings[at])
        return totals.fixed

    def _totals(self, fixed: np.ndarray) -> Totals:
        totals = Totals(self._targets)
        totals.fixed += fixed
        return totals

    def _weighed(
        self, people: np.ndarray, paths: int, weight: np.ndarray
    ) -> Iterator[tuple[Run, np.ndarray]]:
        """Runs whose people share an origin, with the (N,) weight of each of their paths."""
        if not len(people):
            return
        predictor = self.simulation.baseline
        predictor = predictor.with_config(predictor.config.override({"sampling": {"paths": paths}}))
        # Those whose forecasts end together are simulated together.
        people = people[
            np.lexsort([self._horizon[people], self.simulation.selection.origin[people]])
        ]
        for block in predictor.blocks(self._selection(people), _YEARS_HELD, "aligning"):
            for origin in np.unique(block.origin):
                for _, run in self._runs(predictor, block, np.flatnonzero(block.origin == origin)):
                    yield run, weight[self._positions(run.block.people.ids)] / paths

    def _runs(
        self, predictor: Predictor, block: Block, rows: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Run]]:
        windows = block.windows.take(rows)
        for part, stepper in self._sampler.steppers(windows, predictor.noise(windows)):
            some = block.take(rows[part])
            own = self._positions(some.people.ids)
            ahead = np.arange(1, self._horizon[own].max() + 1)
            cells = self._cells.of(own, some.origin[:, None] + ahead)
            beyond = ahead > self._horizon[own, None]
            cells[beyond] = NONE
            yield rows[part], Run(self.simulation, predictor, some, stepper, cells)

    def _positions(self, ids: pd.Index) -> np.ndarray:
        return self.simulation.selection.panel.ids.get_indexer(ids)

    def _selection(self, people: np.ndarray) -> Selection:
        selection = self.simulation.selection
        return Selection(selection.panel.take(people), selection.origin[people])


class Run:
    """Some people on their way through the years. `cells` (N, H) are their rows of the targets."""

    def __init__(
        self,
        simulation: Simulation,
        predictor: Predictor,
        block: Block,
        stepper: Stepper,
        cells: np.ndarray,
    ) -> None:
        self._simulation, self._predictor, self._stepper = simulation, predictor, stepper
        self.block, self.step, self._cells = block, 0, cells
        self._paths, self._age = (
            predictor.config.sampling.paths,
            block.origin - block.people.birth_year,
        )
        self.open = cells.copy()  # those that a shift can move
        self._handover = np.full(len(cells), -1)  # the step that a person's old age starts from
        if retirement := simulation.retirement:
            late = self._age[:, None] + np.arange(cells.shape[1]) >= retirement.handover
            self.open[late] = NONE
            if (self.open != cells).any():
                self._handover = retirement.base_step(self.block.records)
        self._base = np.zeros((len(cells), self._paths), np.float32)
        self._shifted = np.logical_or.accumulate((self.open != NONE).any(axis=0))
        self.needed = int(np.flatnonzero((cells != NONE).any(axis=0)).max(initial=-1)) + 1

    def propose(self) -> Proposal:
        if self._shifted[self.step]:
            return self._stepper.propose()
        draws = self._stepper.advance()
        return Proposal(draws, draws, np.zeros((len(draws), 1), np.float32))

    def settle(self, proposal: Proposal, shifts: np.ndarray) -> None:
        """End the year under `shifts`, by row of the targets."""
        own = shifts[self.open[:, self.step]]
        if self._shifted[self.step]:
            self._stepper.settle(own)
        if (rows := self._handover == self.step).any():
            self._base[rows] = self.money(proposal.under(own))[rows]
        self.step += 1

    def money(self, draws: np.ndarray) -> np.ndarray:
        """(N, M) of this year, at the baseline's wages."""
        horizons = np.array([self.step + 1])
        return self._predictor.in_money(draws[:, None].copy(), self.block, horizons)[:, 0]

    def count(self, totals: Totals, weight: np.ndarray) -> Proposal:
        """Propose a year, and add it to `totals`, with the (N,) `weight` of a path."""
        proposal, cells, years = self.propose(), self._cells[:, self.step], self.block.origin
        if (cells == NONE).all():
            return proposal
        assert self._simulation.wages
        years, free = years + self.step + 1, self.open[:, self.step] != NONE
        ratio, pay = self._simulation.wages.ratio(years, self._paths), self.money(proposal.pay)
        weight = weight[:, None] * (self._last_ages > (self._age + self.step)[:, None])
        if free.any():
            totals.add_open(cells[free], weight[free], (pay * ratio)[free], proposal.margin[free])
        if (retirement := self._simulation.retirement) and (late := (cells != NONE) & ~free).any():
            # A year that stands in for an unseen handover is itself one of old age.
            now = (self._handover == self.step)[:, None]
            base = np.where(now, pay * (proposal.margin >= 0), self._base)
            earnings = retirement.following(self._predictor, self.block.records, base)(years, late)
            totals.add_fixed(cells[late], weight[late], earnings * ratio[late])
        return proposal

    @cached_property
    def _last_ages(self) -> np.ndarray:
        return self._simulation.last_ages(self.block.records, self._paths)
