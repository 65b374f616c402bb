"""Drawing runs of unknown years, backwards from the known year after each."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import torch
from torch import Tensor

from saga.forecasters.neural.network import Batch
from saga.forecasters.neural.step import related
from saga.forecasters.neural.tokens import Summary
from saga.lives.past.network import PastNetwork
from saga.panel.data import Panel


@dataclass(frozen=True)
class Runs:
    """R runs of unknown years, the longest first."""

    person: np.ndarray
    position: np.ndarray  # among the person's known years, latest first
    birth_year: np.ndarray
    start: np.ndarray  # the age after the run
    lowest: np.ndarray  # age to draw
    earlier_age: np.ndarray  # of the known year before the run; negative if there is none

    @classmethod
    def of(cls, records: Panel, batch: Batch, lowest: np.ndarray) -> Self:
        earlier = batch["age"].where(~batch["score"].isnan(), -1).cpu().numpy()
        start = np.column_stack([records.end - records.birth_year + 1, earlier[:, :-1]])
        floor = np.maximum(earlier + 1, lowest[:, None])
        cell = person, position = (start > floor).nonzero()
        runs = cls(
            person, position, records.birth_year[person], start[cell], floor[cell], earlier[cell]
        )
        return runs.take(np.argsort(runs.lowest - runs.start, kind="stable"))

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


def walk(network: PastNetwork, batch: Batch, runs: Runs, luck: Tensor, out: np.ndarray) -> None:
    """Fill `out` (N, ages, M) with earnings, with the help of the uniforms `luck` (2, N, ages, M).

    As in a forecast, a path steps from wave to wave, and a year between two waves borrows the
    distribution of the one that it leads to. A known year counts as at least a whole step away.
    """
    tensor, statistics = network.tensor, network.statistics
    person, position = tensor(runs.person), tensor(runs.position)
    later, counts, earlier = (
        batch[key][person, position] for key in ("later", "counts", "earlier")
    )
    origin = network.origin(batch, person, position)
    summary = Summary.resumed(later, counts).branch(luck.shape[3])
    features, latest = later[:, None].expand(-1, luck.shape[3], -1), runs.start
    for back in range(1, int(runs.start[0] - runs.lowest[0]) + 1):
        going = slice(np.count_nonzero(runs.start - back >= runs.lowest))
        runs, latest, age = runs.take(going), latest[going], runs.start[going] - back
        summary = Summary(summary.means[:, :, going], summary.counts[:, :, going])
        stride = statistics.waves.stride(runs.birth_year + latest, runs.birth_year)
        wave = (latest - stride).clip(0)
        reach = np.maximum(wave - runs.earlier_age, stride) * (runs.earlier_age >= 0)
        context = network.context(origin[going], tensor(runs.start - wave), tensor(wave))
        mixture = network.predict(
            context,
            tensor(wave),
            (features[going], tensor(stride)),
            (earlier[going], tensor(reach)),
        )
        # A wave that is known, or not wanted, has no draw to agree with.
        choice, level = luck[:, person[going], tensor(np.maximum(wave, runs.lowest))]
        if (leading := age > np.maximum(wave, runs.lowest)).any():
            own = related(level, luck[1, person[going], tensor(age)])
            level = own.where(tensor(leading)[:, None], level)
        scores = mixture.draw(choice, level)
        out[runs.person, age] = statistics.money(scores.cpu().numpy(), age)
        if (arrived := age == wave).any():
            between = tensor(~arrived)[:, None]
            fed = summary.update(scores.masked_fill(between, torch.nan))
            features = fed if arrived.all() else features[going].where(between[..., None], fed)
            latest = np.where(arrived, age, latest)
