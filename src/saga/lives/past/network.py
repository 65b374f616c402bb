"""A recurrent network that walks back through a career, from one known year to the one before."""

from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from saga.config import Config
from saga.forecasters.neural.mixture import OUTPUTS, Mixture
from saga.forecasters.neural.network import Batch, Trainable
from saga.forecasters.neural.scales import MAX_PEOPLE, Scales
from saga.forecasters.neural.splines import DOMAIN, age_knots
from saga.forecasters.neural.tokens import Covariates, Smooth, Summary
from saga.lives.past.examples import Records
from saga.panel.data import Panel

_USUAL_SHARE, _USUAL_PEOPLE = 0.2, 10  # of the steps from an age have at least its stride
_WITH_EARLIER = 0.4  # of targets are shown the earlier years too, as in a gap
_FURTHER = 0.45  # the chance that the earlier side lies yet one more known year away
_ZERO_WEIGHT = 2.0


class Statistics(Scales):
    strides: list[int]  # by age, the fewest years to a next known one that training often saw

    @classmethod
    def learn(cls, panel: Panel, config: Config) -> Self:
        panel = panel.thinned(MAX_PEOPLE)
        person, column = panel.observed.nonzero()
        linked = np.diff(person) == 0
        steps, ages = np.diff(column)[linked], panel.ages[person, column][:-1][linked]
        common = np.flatnonzero(np.bincount(ages) >= _USUAL_PEOPLE)
        usual = [np.quantile(steps[ages == x], _USUAL_SHARE, method="lower") for x in common]
        strides = np.interp(np.arange(DOMAIN), common, usual) if usual else np.ones(DOMAIN)
        scales = dict(Scales.of(panel, config.panel))
        return cls(**scales, strides=strides.round().astype(int).tolist())


class PastNetwork(Trainable):
    """Known years are held latest first. Position k follows k of them, and precedes the rest."""

    statistics: Statistics
    strides: Tensor

    def __init__(self, statistics: Statistics, config: Config) -> None:
        super().__init__(config)
        width, side = config.model.width, Summary.FEATURES + 2
        self.statistics = statistics
        self.register_buffer("strides", torch.tensor(statistics.strides), persistent=False)
        self.covariates = Covariates(statistics, width)
        self.first_state = nn.Linear(width, width)
        self.age = Smooth(age_knots(*statistics.ages), width)
        self.token = nn.Linear(side, width)
        self.recurrence = nn.GRUCell(width, width)
        self.sides = nn.Linear(width + 2 * side + 1, width)
        self.output = nn.Sequential(
            nn.GELU(), nn.Linear(width, width), nn.GELU(), nn.Linear(width, OUTPUTS)
        )

    def examples(self, panel: Panel, config: Config, name: str) -> Records:
        return Records(panel, config)

    def encode(self, panel: Panel) -> Batch:
        """Covariates are those of the last year that has any."""
        known = panel.observed.sum(axis=1)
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
        latest = panel.window(panel.last_present, 1)
        return {
            "score": score,
            "age": self.tensor(ages),
            "later": torch.stack(features, dim=1),
            "counts": torch.stack(counts, dim=1),
            "earlier": torch.stack([earlier.update(x) for x in score.T.flip(0)][::-1], dim=1),
            "numbers": self.tensor(self.statistics.numbers(latest)),
            "codes": self.tensor(self.statistics.vocabulary.encode(latest)),
        }

    def steps(self, batch: Batch) -> Tensor:
        """(N, K) years from the position before."""
        age = batch["age"]
        return torch.cat([self.strides[age[:, :1].clamp(min=0)], -age.diff()], dim=1).clamp(min=1)

    def states(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """(N, K, width) at each position, and (N, width) what the covariates add to a head."""
        traits = self.covariates(batch["numbers"], batch["codes"])[:, 0]
        states = [self.first_state(traits).tanh()]
        tokens = self._tokens(
            batch["later"][:, 1:], self.steps(batch)[:, :-1], batch["age"][:, :-1]
        )
        for token in tokens.unbind(1):
            states.append(self.recurrence(token, states[-1]))
        return torch.stack(states, dim=1), traits

    def advance(self, state: Tensor, later: Tensor, step: Tensor, age: Tensor) -> Tensor:
        """The state after one more year, which `later` already sums up."""
        return self.recurrence(self._tokens(later, step, age), state)

    def _tokens(self, later: Tensor, step: Tensor, age: Tensor) -> Tensor:
        return self.token(_side(later, step)) + self.age(age)

    def predict(
        self,
        state: Tensor,
        traits: Tensor,
        age: Tensor,
        later: tuple[Tensor, Tensor],
        earlier: tuple[Tensor, Tensor],
    ) -> Mixture:
        """Each side is a summary and its distance in years, or 0 if nothing is known there."""
        (near, step), (far, reach) = later, earlier
        has_level = (reach > 0) & (far[..., -1] == 0)
        share = torch.where(near[..., -1] == 0, step / (step + reach), 1.0) * has_level
        anchor = torch.lerp(near[..., 0], far[..., 0], share)
        contrast = torch.asinh(10 * (far[..., 0] - near[..., 0])) / 2 * has_level
        far = _side(far, reach.clamp(min=1)) * (reach > 0)[..., None]
        inputs = torch.cat([state, _side(near, step), far, contrast[..., None]], dim=-1)
        return Mixture(self.output(self.sides(inputs) + self.age(age) + traits), anchor)

    def losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        known = ~batch["score"].isnan()
        batch = batch | {
            key: batch[key][:, : int(known.sum(1).max())] for key in ("age", "later", "earlier")
        }
        states, traits = self.states(batch)
        person, position = known.nonzero(as_tuple=True)
        device, count = known.device, known.sum(1)[person]
        generator = None if self.training else torch.Generator(device).manual_seed(0)
        shown, further = torch.rand(2, len(person), generator=generator, device=device)
        side = position + 1 + (further.clamp(min=1e-6).log() / np.log(_FURTHER)).long()
        shown, side = (shown < _WITH_EARLIER) & (side < count), side.minimum(count - 1)
        age = batch["age"][person, position]
        zero, positive = self.predict(
            states[person, position],
            traits[person],
            age,
            (batch["later"][person, position], self.steps(batch)[person, position]),
            (batch["earlier"][person, side], (age - batch["age"][person, side]) * shown),
        ).losses(batch["score"][person, position])
        loss = (_ZERO_WEIGHT * zero + positive).mean()
        return loss, loss


def _side(summary: Tensor, years: Tensor) -> Tensor:
    distance = years[..., None].float()
    return torch.cat([summary, distance.log(), 1 / distance], dim=-1)
