"""Drawing a run of unknown years, backwards from the known year after it."""

from dataclasses import dataclass, fields, replace
from typing import Self

import torch
from torch import Tensor

from saga.forecasters.neural.tokens import Summary
from saga.lives.past.network import PastNetwork


@dataclass(frozen=True)
class Walks:
    """P walks, each through one run of unknown years on one path."""

    person: Tensor
    path: Tensor
    age: Tensor  # the last that is known or drawn
    lowest: Tensor  # age to draw
    state: Tensor
    traits: Tensor
    later: Tensor  # the features of a `Summary`
    counts: Tensor  # and its counts
    earlier: Tensor
    earlier_age: Tensor  # negative if no earlier year is known

    def take(self, rows: Tensor) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


def walk(network: PastNetwork, walks: Walks, luck: Tensor, scores: Tensor) -> None:
    """Fill `scores` (N, ages, M) with the help of the uniforms `luck` (2, N, ages, M).

    The network knows only the panel's own rhythm of waves. So it steps from wave to wave, and a
    year between two waves is drawn as if both were a whole step away, and is not fed back.
    """

    def draw(some: Walks, age: Tensor, step: Tensor, earlier: Tensor, reach: Tensor) -> Tensor:
        cell = some.person, age.clamp(min=0), some.path
        sides = (some.later, step), (earlier, reach)
        drawn = network.predict(some.state, some.traits, age, *sides).draw(*luck[:, *cell])
        scores[cell] = torch.where(age >= some.lowest, drawn, scores[cell])
        return drawn

    while len(walks.age):
        step = network.strides[walks.age - 1]
        age, bounded = walks.age - step, walks.earlier_age >= 0
        reach = (age - walks.earlier_age).maximum(step) * bounded
        drawn = draw(walks, age, step, walks.earlier, reach)
        if (longest := int(step.max())) > 1:
            passed = (bounded & (age <= walks.earlier_age))[:, None]
            wave = torch.where(passed, walks.earlier, Summary.empty(drawn).update(drawn))
            for back in range(1, longest):
                rows = ((back < step) & (walks.age - back >= walks.lowest)).nonzero()[:, 0]
                draw(walks.take(rows), walks.age[rows] - back, step[rows], wave[rows], step[rows])
        walks = replace(walks, age=age)
        if not (going := age > walks.lowest).all():
            rows = going.nonzero()[:, 0]
            walks, drawn, step = walks.take(rows), drawn[rows], step[rows]
        summary = Summary.resumed(walks.later, walks.counts)
        later = summary.update(drawn)
        state = network.advance(walks.state, later, step, walks.age)
        walks = replace(walks, state=state, later=later, counts=summary.counts[:, 0].T)
