"""The transformer's two rivals, with its interface and about as many parameters."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from saga.config import ModelConfig
from saga.forecasters.neural.hardware import processor_has
from saga.forecasters.neural.transformer import Packing, Transformer

_FEED_FORWARD_LAYERS = 6
_HORIZON_SCALES = (1.0, 3.0, 9.0, 27.0)  # in years


def _matched_width(config: ModelConfig, square: float, linear: float) -> int:
    """The h, a multiple of 8, at which `square` h^2 + `linear` h is a transformer's size."""
    size = config.layers * (12 * config.width**2 + 13 * config.width)
    return 8 * max(round(np.roots([square, linear, -size]).real.max() / 8), 1)


class Recurrent(nn.Module):
    """Two LSTM layers."""

    def __init__(self, config: ModelConfig, window: int) -> None:
        super().__init__()
        hidden = _matched_width(config, 12, 5 * config.width + 16)
        self.lstm = nn.LSTM(config.width, hidden, 2, batch_first=True, dropout=config.dropout)
        self.output = nn.Sequential(nn.Linear(hidden, config.width), nn.LayerNorm(config.width))

    def _run(
        self, tokens: Tensor, memory: Sequence[Tensor] = ()
    ) -> tuple[Tensor, Sequence[Tensor]]:
        """In float32 on a processor without bfloat16, for which PyTorch may find no kernel."""
        exact = tokens.is_cpu and not processor_has("avx512_bf16")
        tokens = tokens.float() if exact else tokens
        with torch.autocast("cpu", enabled=False) if exact else nullcontext():
            return self.lstm(tokens, tuple(x.to(tokens.dtype) for x in memory) or None)

    def forward(self, tokens: Tensor, packing: Packing) -> Tensor:
        return self.output(packing.pack(self._run(packing.pad(tokens))[0]))

    def prefill(self, tokens: Tensor, paths: int, years: int) -> tuple[Tensor, list[Tensor]]:
        hidden, memory = self._run(tokens)
        return self.output(hidden[:, -1]), [x.repeat_interleave(paths, dim=1) for x in memory]

    def step(self, tokens: Tensor, memory: list[Tensor]) -> Tensor:
        hidden, memory[:] = self._run(tokens.flatten(0, 1)[:, None], memory)
        return self.output(hidden).view(tokens.shape)


class FeedForward(nn.Module):
    """Six layers on the flattened window, which slides on as years are simulated."""

    def __init__(self, config: ModelConfig, window: int) -> None:
        super().__init__()
        inner = _FEED_FORWARD_LAYERS - 2
        hidden = _matched_width(config, inner, (window + 1) * config.width + 3 * inner)
        self.window = window
        self.first = nn.Linear(window * config.width, hidden)
        self.inner = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(hidden),
                nn.Linear(hidden, hidden),
                nn.GELU(),
                nn.Dropout(config.dropout),
            )
            for _ in range(inner)
        )
        self.last = nn.Sequential(nn.Linear(hidden, config.width), nn.LayerNorm(config.width))

    def _run(self, flat: Tensor) -> Tensor:
        return self._finish(self.first(flat))

    def _finish(self, hidden: Tensor) -> Tensor:
        for layer in self.inner:
            hidden = hidden + layer(hidden)
        return self.last(hidden)

    def forward(self, tokens: Tensor, packing: Packing) -> Tensor:
        lags = torch.arange(self.window - 1, -1, -1, device=tokens.device)
        rows = torch.arange(1, len(tokens) + 1, device=tokens.device)[:, None] - lags
        rows = rows * (packing.position[:, None] >= lags)  # row 0 stands for years before the first
        return self._run(F.embedding(rows, F.pad(tokens, (0, 0, 1, 0))).flatten(1))

    def prefill(self, tokens: Tensor, paths: int, years: int) -> tuple[Tensor, list[Tensor]]:
        latest = [year[:, None].expand(-1, paths, -1) for year in tokens.unbind(1)]
        return self._run(tokens.flatten(1)), latest

    def step(self, tokens: Tensor, latest: list[Tensor]) -> Tensor:
        latest[:] = [*(year.to(tokens.dtype) for year in latest[1:]), tokens]
        return self._run(torch.cat(latest, dim=-1))


class Static(FeedForward):
    """The same layers on a window that stays put, told only how far ahead to forecast."""

    def __init__(self, config: ModelConfig, window: int) -> None:
        super().__init__(config, window)
        self.horizon = nn.Linear(len(_HORIZON_SCALES), self.first.out_features)

    def _ahead(self, origin: Tensor, years: Tensor) -> Tensor:
        """Fading curves of the horizon, so that one beyond training is like the longest in it."""
        fading = (-years[..., None] / origin.new_tensor(_HORIZON_SCALES).float()).exp()
        return self._finish(origin + self.horizon(fading))

    def forward(self, tokens: Tensor, packing: Packing) -> Tensor:
        """Every year of the window gets the state of its last, which has seen them all."""
        origin = self.first(packing.pad(tokens)[:, : self.window].flatten(1))
        years = (packing.position + 1 - self.window).clamp_min(0)
        return self._ahead(origin.index_select(0, packing.person), years)

    def prefill(self, tokens: Tensor, paths: int, years: int) -> tuple[Tensor, list[Tensor]]:
        origin = self.first(tokens.flatten(1))
        first, *later = (self._ahead(origin, x) for x in torch.arange(years + 1).to(origin))
        return first, later

    def step(self, tokens: Tensor, later: list[Tensor]) -> Tensor:
        return later.pop(0)[:, None].expand(tokens.shape)


BACKBONES: dict[str, Callable[[ModelConfig, int], Any]] = {
    "saga": Transformer,
    "lstm": Recurrent,
    "mlp": FeedForward,
    "static": Static,
}
