"""A network that walks back through a career, from one known year to the one before."""

from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from saga.config import Config
from saga.forecasters.neural.mixture import OUTPUTS, Mixture, joint_loss
from saga.forecasters.neural.network import Batch, Trainable
from saga.forecasters.neural.scales import MAX_PEOPLE, Scales
from saga.forecasters.neural.splines import age_knots, horizon_knots
from saga.forecasters.neural.step import Step, distance
from saga.forecasters.neural.tokens import Covariates, Smooth, Summary
from saga.forecasters.neural.waves import Waves
from saga.lives.past.examples import Records
from saga.panel.data import Panel

_WITH_EARLIER = 0.4  # of targets are shown the earlier years too, as in a gap
_FURTHER = 0.45  # the chance that the earlier side lies yet one more known year away
_DROPOUT = 0.1
_REACH_LEVEL = 0.9


class Statistics(Scales):
    waves: Waves  # of steps backwards
    reach: int  # the longest record that training saw often

    @classmethod
    def learn(cls, panel: Panel, config: Config) -> Self:
        panel = panel.thinned(MAX_PEOPLE)
        spans = (panel.last_observed - panel.first_observed)[panel.observed.any(axis=1)]
        return cls(
            **dict(Scales.of(panel, config.panel)),
            waves=Waves.learn(panel, backwards=True),
            reach=max(int(np.quantile(spans, _REACH_LEVEL)), 1),
        )


class PastNetwork(Trainable):
    """`saga_plus` turned round in time, and told of the known years beyond a gap.

    Known years are held latest first. Position k follows k of them, and precedes the rest.
    """

    statistics: Statistics

    def __init__(self, statistics: Statistics, config: Config) -> None:
        super().__init__(config)
        width, ages = config.model.width, age_knots(*statistics.ages)
        narrow = 3 * width // 4
        self.statistics = statistics
        self.covariates = Covariates(statistics, width)
        self.earnings = nn.Linear(Summary.FEATURES, width)
        self.pool = nn.Sequential(nn.GELU(), nn.Dropout(_DROPOUT), nn.Linear(2 * width, width))
        self.horizon = Smooth(horizon_knots(statistics.reach), width)
        self.age = Smooth(ages, width)
        self.mix = nn.Sequential(nn.GELU(), nn.Linear(width, width), nn.GELU())
        self.direct = nn.Linear(width, OUTPUTS)
        self.narrow = nn.Linear(width + 2, narrow)
        self.own_age = Smooth(ages, narrow)
        self.earlier = nn.Linear(Summary.FEATURES + 2, narrow)
        self.step = Step(Summary.FEATURES + 1, narrow, config.model.layers)

    def examples(self, panel: Panel, config: Config, name: str) -> Records:
        return Records(panel, config)

    def encode(self, panel: Panel) -> Batch:
        """Covariates are those of the last year that has any, and then of each known year."""
        known, last = panel.observed.sum(axis=1), panel.earnings.shape[1] - 1
        order = np.argsort(~panel.observed[:, ::-1], axis=1, kind="stable")[:, : known.max() + 1]
        earnings, ages = (
            np.take_along_axis(x[:, ::-1], order, axis=1) for x in (panel.earnings, panel.ages)
        )
        if known.max() == earnings.shape[1]:  # one position follows them all
            earnings = np.pad(earnings, ((0, 0), (0, 1)), constant_values=np.nan)
            ages = np.pad(ages, ((0, 0), (0, 1)))
        score = self.tensor(self.statistics.scores(earnings, ages))
        later, earlier = Summary.empty(score), Summary.empty(score)
        features, counts = [], []
        for year in (score[:, 0] * torch.nan, *score.T[:-1]):
            features.append(later.update(year))
            counts.append(later.counts[:, 0].T.clone())
        years = np.column_stack([panel.last_present, (panel.birth_year[:, None] + ages)[:, :-1]])
        columns = np.arange(len(panel))[:, None], (years - panel.start[:, None]).clip(0, last)
        return {
            "score": score,
            "age": self.tensor(ages),
            "later": torch.stack(features, dim=1),
            "counts": torch.stack(counts, dim=1),
            "earlier": torch.stack([earlier.update(x) for x in score.T.flip(0)][::-1], dim=1),
            "numbers": self.tensor(self.statistics.numbers(panel)[columns]),
            "codes": self.tensor(self.statistics.vocabulary.encode(panel)[columns]),
        }

    def origin(self, batch: Batch, person: Tensor, position: Tensor) -> Tensor:
        """(R, width) what the covariates and the later years say, for runs from these positions."""
        cells = person[:, None], torch.stack([0 * position, position], dim=1)
        latest, nearest = self.covariates(batch["numbers"][cells], batch["codes"][cells]).unbind(1)
        own = self.earnings(batch["later"][person, position])
        return latest + self.pool(torch.cat([latest + own, nearest + own], dim=1))

    def context(self, origin: Tensor, horizon: Tensor, age: Tensor) -> Tensor:
        return self.mix(origin + self.horizon(horizon) + self.age(age))

    def predict(
        self,
        context: Tensor,
        age: Tensor,
        later: tuple[Tensor, Tensor],
        earlier: tuple[Tensor, Tensor],
    ) -> Mixture:
        """(N, M) distributions. Each side is a summary, (N, M, F) for the later and (N, F) for the
        earlier, and its distance (N,) in years, or 0 if nothing is known there."""
        (near, step), (far, reach) = later, earlier
        side = self.earlier(torch.cat([far, distance(reach.clamp(min=1))], dim=-1))
        shared = self.narrow(torch.cat([context, distance(step)], dim=-1)) + self.own_age(age)
        shared = shared + side * (reach > 0)[:, None]
        has_level = ((reach > 0) & (far[:, -1] == 0))[:, None]
        share = torch.where(near[..., -1] == 0, (step / (step + reach))[:, None], 1.0) * has_level
        gap = far[:, :1] - near[..., 0]
        contrast = torch.asinh(10 * gap) / 2 * has_level
        features = torch.cat([near.movedim(-1, 0), contrast[None]]).movedim(0, -1)
        return Mixture(self.step(features, shared), near[..., 0] + share * gap)

    def losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each known year ends a run of unknown ones that starts at a random later position."""
        known, ages, later = ~batch["score"].isnan(), batch["age"], batch["later"]
        person, position = known.nonzero(as_tuple=True)
        device, count = known.device, known.sum(1)[person]
        generator = None if self.training else torch.Generator(device).manual_seed(0)
        shown, further, back = torch.rand(3, len(person), generator=generator, device=device)
        side = position + 1 + (further.clamp(min=1e-6).log() / np.log(_FURTHER)).long()
        shown, side = (shown < _WITH_EARLIER) & (side < count), side.minimum(count - 1)
        start = (back * position).long() + (position > 0)
        after = torch.cat([ages[:, :1] + 1, ages[:, :-1]], dim=1)  # the age before each position
        age, score = ages[person, position], batch["score"][person, position, None]

        origin = self.origin(batch, person, start)
        context = self.context(origin, after[person, start] - age, age)
        stepped = self.predict(
            context,
            age,
            (later[person, position, None], after[person, position] - age),
            (batch["earlier"][person, side], (age - ages[person, side]) * shown),
        )
        direct = Mixture(self.direct(context)[:, None], later[person, start, :1])
        loss = joint_loss([stepped, direct], score).mean()
        return loss, loss
