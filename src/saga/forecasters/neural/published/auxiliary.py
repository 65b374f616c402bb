"""The auxiliary network, which gives each simulated year its employment, job and region."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from saga.forecasters.neural.published.statistics import Statistics

_WIDTH = 128
PATH_FEATURES = 5


class Auxiliary(nn.Module):
    """Three layers from the earnings path, the demographics and last year's categories."""

    offsets: Tensor

    def __init__(self, statistics: Statistics, simulated: tuple[str, ...]) -> None:
        super().__init__()
        names, sizes = list(statistics.vocabulary.labels), statistics.vocabulary.sizes
        self.statistics = statistics
        self.simulated = [k for k, name in enumerate(names) if name in simulated]
        self.fixed = [k for k, name in enumerate(names) if name in statistics.demographics]
        self.classes = [2, *(sizes[k] for k in self.simulated)]  # employment comes first
        self.inputs = self.simulated + self.fixed
        offsets = torch.tensor([0, *(sizes[k] for k in self.inputs)]).cumsum(0)
        self.register_buffer("offsets", offsets[:-1], persistent=False)
        self.categories = nn.Parameter(0.3 * torch.randn(int(offsets[-1]) + 1, _WIDTH))
        self.path = nn.Linear(PATH_FEATURES, _WIDTH)
        self.layers = nn.Sequential(
            nn.ReLU(), nn.Linear(_WIDTH, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, sum(self.classes))
        )

    def forward(self, path: Tensor, codes: Tensor) -> tuple[Tensor, ...]:
        """Logits for each output, from `path_features` and last year's codes (..., K)."""
        hidden = self.path(path)
        if self.inputs:
            bags = (codes[..., self.inputs] + self.offsets).flatten(0, -2)
            hidden += F.embedding_bag(bags, self.categories, mode="sum").view_as(hidden)
        return self.layers(hidden).split(self.classes, dim=-1)

    def path_features(self, new: Tensor, last: Tensor, mean: Tensor, age: Tensor) -> Tensor:
        """(..., PATH_FEATURES) from this year's, last year's and average log earnings, and age."""
        logs = torch.stack([new, last, mean], dim=-1) - self.statistics.target_mean
        age = (age.expand_as(new) / 10 - 4) * (not self.statistics.ageless)
        rest = torch.stack([(new - last).abs().clamp(max=2), age], dim=-1)
        return torch.cat([logs / 3, rest], dim=-1).nan_to_num()

    def loss(self, path: Tensor, codes: Tensor, employed: Tensor, next_codes: Tensor) -> Tensor:
        """(tokens,) cross-entropy, summed over the outputs."""
        targets = [employed.long(), *(next_codes[:, k] for k in self.simulated)]
        losses = [
            F.cross_entropy(logits, target, reduction="none")
            for logits, target in zip(self(path, codes), targets, strict=True)
        ]
        return torch.stack(losses).sum(0)

    def draw(self, path: Tensor, codes: Tensor, uniforms: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Employment (N, M) and the new year's codes (N, M, K), from one uniform an output."""
        employed, *drawn = (
            torch.searchsorted(logits.float().softmax(-1).cumsum(-1), uniform[..., None])
            .clamp(max=logits.shape[-1] - 1)
            .squeeze(-1)
            for logits, uniform in zip(self(path, codes), uniforms, strict=True)
        )
        codes = codes.clone()
        for k, values in zip(self.simulated, drawn, strict=True):
            codes[..., k] = values
        return employed.bool(), codes
