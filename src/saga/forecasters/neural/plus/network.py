"""The network of `saga_plus`: a context for each person and year, and a step for each path."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from saga.config import Config
from saga.forecasters.neural.mixture import OUTPUTS, Mixture, joint_loss
from saga.forecasters.neural.network import Batch, Network
from saga.forecasters.neural.plus.statistics import Statistics
from saga.forecasters.neural.plus.walk import Walk
from saga.forecasters.neural.splines import age_knots, horizon_knots
from saga.forecasters.neural.step import Step, distance
from saga.forecasters.neural.threads import paths_in_block
from saga.forecasters.neural.tokens import Covariates, Smooth, Summary
from saga.noise import Noise
from saga.panel.data import Panel

_DECAYS = (0.01, 0.6, 1.0)  # of the means over the window: its last year, recent ones, and all
_DROPOUT = 0.2
_NEAR = 6  # extra weight of the next year, which covariates say most about and is one among many
_PERSON_IN_PATHS = 5  # the memory that a person's own states take


class PlusNetwork(Network):
    statistics: Statistics

    def __init__(self, statistics: Statistics, config: Config) -> None:
        super().__init__(config)
        width, ages = config.model.width, age_knots(*statistics.ages)
        narrow = max(3 * width // 4, 2)
        self.statistics = statistics
        self.earnings = nn.Linear(Summary.FEATURES, width)
        self.covariates = Covariates(statistics, width)
        self.pool = nn.Sequential(
            nn.Dropout(config.model.dropout or _DROPOUT),
            nn.Linear((len(_DECAYS) + 1) * width, width),
        )
        self.horizon = Smooth(horizon_knots(statistics.reach), width)
        self.age = Smooth(ages, width)
        self.slack = nn.Parameter(torch.zeros(2, width))
        self.mix = nn.Sequential(nn.GELU(), nn.Linear(width, width), nn.GELU())
        self.direct = nn.Linear(width, OUTPUTS)
        self.narrow = nn.Linear(width + 2, narrow)
        self.own_age = Smooth(ages, narrow)
        self.step = Step(Summary.TIMELESS, narrow, config.model.layers)

    def encode(self, panel: Panel) -> Batch:
        return self.encoded(panel)[0]

    def encoded(self, panel: Panel) -> tuple[Batch, Summary]:
        """With the summary of the last year."""
        statistics = self.statistics
        score = self.tensor(statistics.scores(panel.earnings, panel.ages))
        summary, column = Summary.empty(score), np.arange(score.shape[1])
        features = torch.stack([summary.update(year) for year in score.T], dim=1)
        latest = self.tensor(np.maximum.accumulate(np.where(panel.observed, column, 0), axis=1))
        windows = panel.window(panel.start + self.window - 1, self.window)
        return {
            "score": score,
            "summary": features.take_along_dim(latest[..., None], dim=1),
            "latest": latest,
            "age": self.tensor(panel.ages),
            "slack": self.tensor(statistics.slack_in(panel.years)),
            "present": self.tensor(windows.present),
            "numbers": self.tensor(statistics.numbers(windows)),
            "codes": self.tensor(statistics.vocabulary.encode(windows)),
        }, summary

    def origin(self, batch: Batch) -> Tensor:
        """(N, width) all that the window says."""
        tokens = self.earnings(batch["summary"][:, : self.window])
        tokens = tokens + self.covariates(batch["numbers"], batch["codes"])
        lag = torch.arange(self.window - 1, -1, -1, device=tokens.device)
        logs = tokens.new_tensor(_DECAYS).log()[:, None] * lag
        weights = logs.masked_fill(~batch["present"][:, None], -1e4).softmax(-1)
        means = [weights @ F.gelu(tokens), weights[:, :1] @ tokens]
        return self.pool(torch.cat(means, dim=1).flatten(1))

    def context(self, origin: Tensor, horizon: Tensor, age: Tensor, slack: Tensor) -> Tensor:
        """(N, width) what the window says of one later year."""
        return self.mix(origin + self.horizon(horizon) + self.age(age) + slack @ self.slack)

    def next_year(self, context: Tensor, age: Tensor, years: Tensor, paths: Tensor) -> Mixture:
        """(N, M) distributions, `years` (N,) after those that the features `paths` sum up."""
        shared = self.narrow(torch.cat([context, distance(years)], dim=-1)) + self.own_age(age)
        return Mixture(self.step(paths[..., : Summary.TIMELESS], shared), paths[..., 0])

    def losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each known year after the window is forecast twice: from the one before, and straight
        from the origin. The second is never sampled, but teaches the context the long run."""
        person, ahead = (~batch["score"][:, self.window :].isnan()).nonzero(as_tuple=True)
        column = self.window + ahead
        score, age, slack = (batch[key][person, column] for key in ("score", "age", "slack"))
        context = self.context(self.origin(batch).index_select(0, person), ahead + 1, age, slack)
        years = column - batch["latest"][person, column - 1]
        stepped = self.next_year(context, age, years, batch["summary"][person, column - 1, None])
        direct = Mixture(
            self.direct(context)[:, None], batch["summary"][person, self.window - 1, :1]
        )
        losses = joint_loss([stepped, direct], score[:, None])[:, 0]
        weights = 1 + _NEAR / (ahead + 1) ** 2
        return weights @ losses / weights.sum(), losses.mean()

    def people_at_once(self, paths: int) -> int:
        return paths_in_block(self.hardware) // (paths + _PERSON_IN_PATHS)

    def roll_out(self, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
        walk = Walk(self, windows, noise)
        return np.stack([walk.advance() for _ in range(horizon)], axis=1)
