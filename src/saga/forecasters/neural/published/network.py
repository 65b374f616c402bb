"""The published network: typed tokens, a causal decoder, and autoregressive decoding."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from saga.config import Config
from saga.forecasters.neural.integers import in_integers
from saga.forecasters.neural.network import Batch, Network
from saga.forecasters.neural.published.auxiliary import Auxiliary
from saga.forecasters.neural.published.backbones import BACKBONES
from saga.forecasters.neural.published.heads import HEADS
from saga.forecasters.neural.published.statistics import Statistics, numbers
from saga.forecasters.neural.published.tokens import Tokens
from saga.forecasters.neural.transformer import Packing, Transformer
from saga.noise import Noise
from saga.panel.data import Panel

_AUXILIARY_STRIDE = 3  # it learns from every third year: its task is easy, and its layers are wide


class PublishedNetwork(Network):
    statistics: Statistics

    def __init__(self, statistics: Statistics, config: Config) -> None:
        super().__init__(config)
        self.statistics = statistics
        self.tokens = Tokens(statistics, config.model)
        static = config.model.static
        backbone = BACKBONES["static" if static else config.model.name]
        self.backbone = backbone(config.model, self.window)
        self.first_forecast = (self.window - 1) * static  # earlier states would see their target
        self.heads = HEADS[config.model.head](statistics, config.model.width)
        self.auxiliary = Auxiliary(statistics, config.model.auxiliary)
        self.work = Auxiliary(statistics, ()) if statistics.work_apart else None

    @property
    def decoder(self) -> Any:
        """The backbone, in the form that simulates years fastest."""
        usable = self.hardware.integers and self.statistics.peaks
        return self._in_integers if usable else self.backbone

    @cached_property
    def _in_integers(self) -> Transformer:
        return in_integers(self.backbone, self.statistics.peaks, self.hardware.dtype)

    def encode(self, panel: Panel) -> Batch:
        """After the window, a token holds only what decoding will be able to supply."""
        values = numbers(panel, self.statistics.continuous)
        values[:, self.window :, 1:] = np.nan
        codes = self.statistics.vocabulary.encode(panel)
        codes[:, self.window :] *= np.isin(np.arange(codes.shape[2]), self.auxiliary.simulated)
        codes[:, self.window :, self.auxiliary.fixed] = self._fixed(codes)
        return {
            "numbers": self.tensor(values),
            "codes": self.tensor(codes),
            "age": self.tensor(panel.ages),
            "year": self.tensor(panel.years),
            # Tokens in each example: the window, and later years that still have a successor.
            "length": self.tensor(np.maximum(panel.last_observed - panel.start, self.window)),
        }

    def _fixed(self, codes: np.ndarray) -> np.ndarray:
        return codes[:, : self.window, self.auxiliary.fixed].max(axis=1, keepdims=True)

    def states(self, batch: Batch, packing: Packing) -> Tensor:
        """(tokens, width) without any cache."""
        inputs = (packing.pack(batch[key]) for key in ("numbers", "codes", "age", "year"))
        return self.backbone(self.tokens(*inputs), packing)

    def losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        logs, packing = batch["numbers"][..., 0], Packing(batch["length"])
        # Rolling wraps the last column around, where it meets no usable token.
        following = packing.pack(logs.roll(-1, 1))
        known = ~following.isnan() & (packing.position < logs.shape[1] - 1)
        usable = known & (packing.position >= self.first_forecast)
        if self.work:
            usable &= following > 0
        with self.hardware.autocast():
            state = self.states(batch, packing)
            entropy = self._entropy(batch, packing, known) if self.training else 0
        point, distribution = self.heads.losses(state, following.nan_to_num())
        weight = usable / usable.sum().clamp_min(1)
        return weight @ (point + distribution) + entropy, weight @ distribution

    def _entropy(self, batch: Batch, packing: Packing, known: Tensor) -> Tensor:
        """The auxiliary loss. It shares no weight with the decoder's."""
        logs, codes = batch["numbers"][..., 0], batch["codes"]
        mean = logs.nan_to_num().cumsum(1) / (~logs.isnan()).cumsum(1)
        columns = (logs.roll(-1, 1), logs, mean, batch["age"], codes, codes.roll(-1, 1))
        known, new, last, mean, age, codes, next_codes = (
            x[::_AUXILIARY_STRIDE] for x in (known, *map(packing.pack, columns))
        )
        entropy = self.auxiliary.loss(
            self.auxiliary.path_features(new, last, mean, age), codes, new > 0, next_codes
        )
        if self.work:
            before = self.work.path_features(last, last, mean, age)
            entropy = entropy + self.work.loss(before, codes, new > 0, next_codes)
        return (entropy * known).sum() / known.sum().clamp_min(1)

    def roll_out(self, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
        batch, shape = self.encode(windows), (len(windows), noise.paths)
        decoder = self.decoder  # copied before the backbone holds any cache
        tokens = self.tokens(batch["numbers"], batch["codes"], batch["age"], batch["year"])
        state, caches = self.backbone.prefill(tokens, noise.paths, horizon)
        state = state[:, None]

        logs = batch["numbers"][..., 0]
        last, total = logs[:, -1:].expand(shape), logs.nansum(1, keepdim=True).expand(shape)
        seen = (~logs.isnan()).sum(1, keepdim=True)
        codes = torch.zeros_like(batch["codes"][:, -1:])
        codes[..., self.auxiliary.simulated] = batch["codes"][:, -1:, self.auxiliary.simulated]
        codes[..., self.auxiliary.fixed] = self.tensor(self._fixed(batch["codes"].cpu().numpy()))
        codes = codes.expand(*shape, -1)
        values = logs.new_full((*shape, batch["numbers"].shape[2]), torch.nan)

        drawn = logs.new_empty(len(windows), horizon, noise.paths)
        for step in range(horizon):
            age, year = (batch[key][:, -1:] + step for key in ("age", "year"))
            new = self.heads.draw(state, lambda: self.tensor(noise.uniform()))
            new = new.clamp(0, self.statistics.target_max)
            uniforms = [self.tensor(noise.uniform()) for _ in self.auxiliary.classes]
            with self.hardware.autocast():
                mean = total / (seen + step)
                if self.work:
                    before = self.work.path_features(last, last, mean, age)
                    new = new * self.work.draw(before, codes, [self.tensor(noise.uniform())])[0]
                path = self.auxiliary.path_features(new, last, mean, age)
                employed, codes = self.auxiliary.draw(path, codes, uniforms)
                last = drawn[:, step] = values[..., 0] = new * employed
                total = total + last
                if step + 1 < horizon:
                    tokens = self.tokens(values, codes, age + 1, year + 1)
                    state = decoder.step(tokens, caches)
        return (drawn.exp() * (drawn > 0)).cpu().numpy()
