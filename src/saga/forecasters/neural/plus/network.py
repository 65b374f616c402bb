"""The network of `saga_plus`, and how its paths are made to agree with its annual forecasts."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from saga.config import MAX_AGE, Config
from saga.forecasters.neural.integers import in_integers
from saga.forecasters.neural.mixture import OUTPUTS, ZERO, Mixture
from saga.forecasters.neural.network import Batch, Network
from saga.forecasters.neural.plus.statistics import Statistics
from saga.forecasters.neural.scales import MAX_SCORE
from saga.forecasters.neural.splines import age_knots
from saga.forecasters.neural.tokens import Covariates, Smooth, Summary
from saga.forecasters.neural.transformer import Packing, Transformer, round_up
from saga.noise import Noise
from saga.panel.data import Panel

_MEMORY = 4
_HORIZON_KNOTS = (1, 2, 3, 5, 8, 12, 17, 23, 30, 40, 60)
_SLACK_UNIT = 0.025
_ORIGIN_WEIGHT = 3.0  # forecasts are made from the origin; other years only lend their examples
_ZERO_WEIGHT = 2.0
_SHORT_SHARE = 0.7  # of batches stop soon after the origin, which buys more origins a second
_GOLDEN = 0.618034


class Head(nn.Module):
    """From a year's state to the distribution any number of years later."""

    def __init__(self, statistics: Statistics, width: int) -> None:
        super().__init__()
        knots = [k for k in _HORIZON_KNOTS if k < statistics.reach] + [statistics.reach + 1]
        self.state = nn.Linear(width, width)
        self.horizon = Smooth(np.array([1, *knots[1:-1], knots[-1]]), width)
        self.age = Smooth(age_knots(*statistics.ages), width)
        self.slack = nn.Parameter(torch.zeros(2, width))
        self.output = nn.Sequential(
            nn.GELU(), nn.Linear(width, width), nn.GELU(), nn.Linear(width, OUTPUTS)
        )

    def target(self, horizon: Tensor, age: Tensor, slack: Tensor) -> Tensor:
        return self.horizon(horizon) + self.age(age) + slack @ self.slack


class PlusNetwork(Network):
    statistics: Statistics

    def __init__(self, statistics: Statistics, config: Config) -> None:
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

    @property
    def decoder(self) -> Transformer:
        """The backbone, in the form that simulates years fastest."""
        usable = self.hardware.integers and self.statistics.peaks
        return self._in_integers if usable else self.backbone

    @cached_property
    def _in_integers(self) -> Transformer:
        return in_integers(self.backbone, self.statistics.peaks, self.hardware.dtype)

    def encode(self, panel: Panel) -> Batch:
        return self._encode(panel, 0)[0]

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
            "slack": self.tensor(statistics.slack_in(years) / _SLACK_UNIT),
            "numbers": self.tensor(statistics.numbers(windows)),
            "codes": self.tensor(statistics.vocabulary.encode(windows)),
            "length": self.lengths(panel),
        }, summary

    def _context(self, batch: Batch, years: int) -> Tensor:
        """(N, years, width) the part of each token that does not depend on earnings."""
        window = self.covariates(batch["numbers"], batch["codes"])
        carried = self.carried(torch.cat([window[:, -1], window.mean(1)], dim=-1))
        later = carried[:, None].expand(-1, years - self.window, -1)
        calendar = self.age(batch["age"][:, :years]) + batch["slack"][:, :years] @ self.slack
        return torch.cat([window, later], dim=1) + calendar

    def states(self, batch: Batch, packing: Packing) -> Tensor:
        """(tokens, width) without any cache."""
        context = self._context(batch, packing.shape[1])
        tokens = self.earnings(packing.pack(batch["summary"])) + packing.pack(context)
        return self.backbone(tokens, packing)

    def losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        cut_short = self.training and torch.rand(()) < _SHORT_SHARE
        packing = Packing(batch["length"].clamp(max=self.window + 6 if cut_short else MAX_AGE))
        token, later = self._pairs(batch["score"], packing)
        person, position = packing.person[token], packing.position[token]
        with self.hardware.autocast():
            state = self.head.state(self.states(batch, packing)).index_select(0, token)
            target = self.head.target(
                later - position, batch["age"][person, later], batch["slack"][person, later]
            )
            outputs = self.head.output(state + target)
        mixture = Mixture(outputs, batch["summary"][person, position, 0])
        zero, positive = mixture.losses(batch["score"][person, later])
        weight = torch.where(position == self.window - 1, _ORIGIN_WEIGHT, 1.0)
        loss = (weight * (_ZERO_WEIGHT * zero + positive)).sum() / weight.sum()
        return loss, loss

    def _pairs(self, score: Tensor, packing: Packing) -> tuple[Tensor, Tensor]:
        """Tokens and the later years that they learn to forecast: all from the origin, and from
        other years each horizon h with chance 1/h. Validation makes the same choice each time."""
        known = ~score.isnan()
        horizon = torch.arange(score.shape[1], device=score.device) - packing.position[:, None]
        generator = None if self.training else torch.Generator(score.device).manual_seed(0)
        draw = torch.rand(len(horizon), 1, generator=generator, device=score.device)
        draw = (draw + _GOLDEN * horizon).frac()  # one draw, spread evenly over the horizons
        chosen = (draw * horizon < 1) | (packing.position == self.window - 1)[:, None]
        informed = packing.pack(known.cumsum(1) > 0)[:, None]
        usable = informed & (horizon > 0) & known[packing.person]
        token, later = round_up(usable & chosen, usable & ~chosen).nonzero().T
        return token, later

    def direct_quantiles(self, windows: Panel, horizons: np.ndarray, noise: Noise) -> np.ndarray:
        """(N, len(horizons), M) the sorted earnings of `roll_out`, without the simulation."""
        batch, _ = self._encode(windows, int(horizons.max()))
        tokens = self.earnings(batch["summary"]) + self._context(batch, self.window)
        state, _ = self.backbone.prefill(tokens, 0, 0)
        scores = self._direct(state, batch, self.tensor(horizons), self._levels(noise, horizons))
        return self._money(scores, windows, horizons)

    def _levels(self, noise: Noise, horizons: np.ndarray) -> Tensor:
        """(N, len(horizons), M) evenly spaced levels. A random offset removes any bias, and
        turning it by the golden ratio each year makes the errors of a sum cancel."""
        offsets = self.tensor((noise.offset() + _GOLDEN * horizons) % 1)
        return (torch.arange(noise.paths, device=offsets.device) + offsets[..., None]) / noise.paths

    def _direct(self, state: Tensor, batch: Batch, horizons: Tensor, levels: Tensor) -> Tensor:
        """(N, len(horizons), M) scores at these levels."""
        wanted = len(horizons)
        levels = F.pad(levels, (0, 0, 0, -wanted % 4))
        horizons = F.pad(horizons, (0, -wanted % 4), value=1)  # see `NeuralForecaster._in_blocks`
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
                    state = self.head.state(self.decoder.step(tokens, caches))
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
            keys += self.statistics.pull * summary.standing
            scores[:, year].scatter_(1, keys.argsort(), values)
        return self._money(scores, windows, np.arange(1, horizon + 1))

    def _money(self, scores: Tensor, windows: Panel, horizons: np.ndarray) -> np.ndarray:
        values = scores.cpu().numpy()
        logs = self.statistics.earnings.value(values)
        logs += self.statistics.levels.shift(logs, windows.birth_year, horizons)
        logs += self.statistics.typical_at(windows.ages[:, -1:] + horizons)[..., None]
        return np.exp(logs, dtype=np.float32) * (values > ZERO)
