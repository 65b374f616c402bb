"""The `saga_plus` of model formats 1 and 2, which is read and sampled but no longer fitted.

A transformer simulates each year, and its draws only order the paths. They take their values
from a direct forecast of that year, with shifts for the upper tail and the birth cohort.
"""

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor, nn
from torch.nn import functional as F

from saga.config import Config
from saga.forecasters.neural.mixture import MAX_SCORE, OUTPUTS, ZERO, Mixture
from saga.forecasters.neural.network import Batch, Sampled
from saga.forecasters.neural.plus.statistics import Outlook
from saga.forecasters.neural.splines import age_knots, horizon_knots
from saga.forecasters.neural.tokens import Covariates, Smooth, Summary
from saga.forecasters.neural.transformer import Transformer
from saga.noise import Noise
from saga.panel.data import Panel

_MEMORY = 4
_LEAST_PATHS = 32  # ranks among fewer paths would lose the dependence between years
_PHASE_IN_YEARS = 4
_GOLDEN = 0.618034


class Levels(BaseModel):
    """Shifts of log earnings: by their excess over the typical for the age, and by birth year."""

    tail: list[float] = [0.0]
    tail_shifts: list[float] = [0.0]
    first_cohort: int = 0
    cohort_shifts: list[float] = [0.0]

    def shift(self, excess: np.ndarray, birth_year: np.ndarray, horizons: np.ndarray) -> np.ndarray:
        cohort = np.take(self.cohort_shifts, birth_year - self.first_cohort, mode="clip")
        tail = np.interp(excess, self.tail, self.tail_shifts)
        return (tail + cohort[:, None, None]) * -np.expm1(-horizons / _PHASE_IN_YEARS)[:, None]


class Stored(Outlook):
    stride: int
    pull: float = 0.0
    levels: Levels = Levels()


class Head(nn.Module):
    """From a year's state to the distribution any number of years later."""

    def __init__(self, statistics: Stored, width: int) -> None:
        super().__init__()
        self.state = nn.Linear(width, width)
        self.horizon = Smooth(horizon_knots(statistics.reach), width)
        self.age = Smooth(age_knots(*statistics.ages), width)
        self.slack = nn.Parameter(torch.zeros(2, width))
        self.output = nn.Sequential(
            nn.GELU(), nn.Linear(width, width), nn.GELU(), nn.Linear(width, OUTPUTS)
        )

    def target(self, horizon: Tensor, age: Tensor, slack: Tensor) -> Tensor:
        return self.horizon(horizon) + self.age(age) + slack @ self.slack


class RankedNetwork(Sampled):
    statistics: Stored

    def __init__(self, statistics: Stored, config: Config) -> None:
        super().__init__(config)
        width = config.model.width
        self.statistics = statistics
        self.earnings = nn.Linear(Summary.FEATURES, width)
        self.age = Smooth(age_knots(*statistics.ages), width)
        self.slack = nn.Parameter(torch.zeros(2, width))
        self.covariates = Covariates(statistics, width)
        self.carried = nn.Linear(2 * width, width)
        self.backbone = Transformer(config.model, self.window, _MEMORY)
        self.head = Head(statistics, width)

    def people_at_once(self, paths: int) -> int:
        return super().people_at_once(max(paths, _LEAST_PATHS))

    def _encode(self, panel: Panel, years_ahead: int) -> tuple[Batch, Summary]:
        statistics = self.statistics
        score = self.tensor(statistics.scores(panel.earnings, panel.ages))
        summary = Summary.empty(score)
        windows = panel.window(panel.start + self.window - 1, self.window)
        years = panel.start[:, None] + np.arange(score.shape[1] + years_ahead)
        return {
            "score": score,
            "summary": torch.stack([summary.update(year) for year in score.T], dim=1),
            "age": self.tensor(years - panel.birth_year[:, None]),
            "slack": self.tensor(statistics.slack_in(years)),
            "numbers": self.tensor(statistics.numbers(windows)),
            "codes": self.tensor(statistics.vocabulary.encode(windows)),
        }, summary

    def _context(self, batch: Batch, years: int) -> Tensor:
        """(N, years, width) the part of each token that does not depend on earnings."""
        window = self.covariates(batch["numbers"], batch["codes"])
        carried = self.carried(torch.cat([window[:, -1], window.mean(1)], dim=-1))
        later = carried[:, None].expand(-1, years - self.window, -1)
        calendar = self.age(batch["age"][:, :years]) + batch["slack"][:, :years] @ self.slack
        return torch.cat([window, later], dim=1) + calendar

    def _levels(self, noise: Noise, horizons: np.ndarray) -> Tensor:
        """(N, len(horizons), M) evenly spaced levels. A random offset removes any bias, and
        turning it by the golden ratio each year makes the errors of a sum cancel."""
        offsets = self.tensor((noise.offset() + _GOLDEN * horizons) % 1)
        return (torch.arange(noise.paths, device=offsets.device) + offsets[..., None]) / noise.paths

    def _direct(self, state: Tensor, batch: Batch, horizons: Tensor, levels: Tensor) -> Tensor:
        """(N, len(horizons), M) scores at these levels."""
        wanted = len(horizons)
        levels = F.pad(levels, (0, 0, 0, -wanted % 4))
        horizons = F.pad(horizons, (0, -wanted % 4), value=1)  # see `NeuralForecaster.blocks`
        column = self.window - 1 + horizons
        target = self.head.target(horizons, batch["age"][:, column], batch["slack"][:, column])
        outputs = self.head.output(self.head.state(state)[:, None] + target)
        mixture = Mixture(outputs, batch["summary"][:, -1:, 0])
        return mixture.quantiles(levels)[:, :wanted].clamp(max=MAX_SCORE)

    def roll_out(self, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
        """Simulate year by year. A year's draws only decide the order of the paths, which then
        take the values of a direct forecast, so that errors cannot pile up.

        Within reach that forecast is the origin's. Beyond, it pools the forecasts from each
        path's own state at the start of the current leg.
        """
        wanted, noise = noise.paths, noise.with_paths(max(noise.paths, _LEAST_PATHS))
        batch, summary = self._encode(windows, horizon)
        window, later = self._context(batch, self.window + horizon).split([self.window, horizon], 1)
        tokens = self.earnings(batch["summary"]) + window
        state, caches = self.backbone.prefill(tokens, noise.paths, horizon)
        reach, stride = self.statistics.reach, self.statistics.stride
        years = self.tensor(np.arange(horizon))
        levels = self._levels(noise, np.arange(1, horizon + 1))
        direct = self._direct(state, batch, years[:reach] + 1, levels[:, :reach])
        leg = stride * max(reach // (2 * stride), 1)
        age, slack = (batch[key][:, self.window :] for key in ("age", "slack"))
        next_year = self.head.target(torch.ones_like(years), age, slack)
        in_leg = self.head.target((years - reach) % leg + 1, age, slack)
        # With one type throughout, no sum in the loop needs a conversion.
        state, dtype = self.head.state(state), self.hardware.dtype
        state, later, next_year, in_leg = (x.to(dtype) for x in (state, later, next_year, in_leg))
        summary = summary.branch(noise.paths)

        def forecast(state: Tensor, anchor: Tensor, target: Tensor) -> Mixture:
            with self.hardware.autocast():
                outputs = self.head.output(state + target[:, None])
            return Mixture(outputs, anchor)

        scores = direct.new_empty(len(windows), horizon, noise.paths)
        state = state[:, None].expand(-1, noise.paths, -1)
        anchor = summary.means[0, 0]
        for year in range(horizon):
            # The network knows only histories with the panel's own rhythm of waves. So a year
            # between two waves is not fed back, and shares the luck of the wave that follows.
            if year % stride == 0:
                luck = self.tensor(noise.uniform()), self.tensor(noise.uniform())
            if year > 0:
                latest = scores[:, year - 1]
                features = summary.update(latest * torch.nan if year % stride else latest)
                with self.hardware.autocast():
                    tokens = self.earnings(features) + later[:, year - 1, None]
                    state = self.head.state(self.backbone.step(tokens, caches))
                anchor = features[..., 0]
            now = state, anchor
            if year < reach:
                values = direct[:, year]
            else:
                if (year - reach) % leg == 0:
                    leg_start = now
                pooled = forecast(*leg_start, in_leg[:, year]).pooled_quantiles(levels[:, year])
                values = pooled.clamp(max=MAX_SCORE)
            keys = forecast(*now, next_year[:, year]).draw(*luck)
            keys += self.statistics.pull * (summary.means[0, -1] - summary.means[1, -1])
            scores[:, year].scatter_(1, keys.argsort(), values)
        return self._money(scores[..., :wanted], windows, np.arange(1, horizon + 1))

    def _money(self, scores: Tensor, windows: Panel, horizons: np.ndarray) -> np.ndarray:
        values = scores.cpu().numpy()
        logs = self.statistics.earnings.value(values)
        logs += self.statistics.levels.shift(logs, windows.birth_year, horizons)
        logs += self.statistics.typical_at(windows.ages[:, -1:] + horizons)[..., None]
        return np.exp(logs, dtype=np.float32) * (values > ZERO)
