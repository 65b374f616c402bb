"""The paper's typed token: five subvectors side by side, projected to the model's width."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from saga.config import ModelConfig
from saga.forecasters.neural.published.statistics import Statistics

_CONTINUOUS, _FLAGS, _AGE, _YEAR = 64, 16, 64, 32
_MAX_DEVIATIONS = 8.0


def embedding_width(categories: int) -> int:
    """The paper's widths: 4 for up to 8 categories, 8 for counties, 16 for two-digit industry
    and 24 for three-digit occupation."""
    return max(4, 8 * round(math.log2(max(categories, 1)) - 3.6))


def small_embedding(rows: int, width: int) -> nn.Embedding:
    embedding = nn.Embedding(rows, width)
    nn.init.normal_(embedding.weight, std=0.1)
    return embedding


class Tokens(nn.Module):
    means: Tensor
    spreads: Tensor

    def __init__(self, statistics: Statistics, config: ModelConfig) -> None:
        super().__init__()
        self.statistics, self.omit = statistics, config.omit
        self.register_buffer("means", torch.tensor(statistics.means), persistent=False)
        self.register_buffer("spreads", torch.tensor(statistics.spreads), persistent=False)
        sizes, (years, columns) = statistics.vocabulary.sizes, self.means.shape
        self.continuous = nn.Linear(columns + 1, _CONTINUOUS)
        self.categories = nn.ModuleList(small_embedding(n, embedding_width(n - 1)) for n in sizes)
        self.flags = nn.Linear(columns + len(sizes), _FLAGS)
        self.age = small_embedding(statistics.ages[1] - statistics.ages[0] + 1, _AGE)
        self.year = small_embedding(years, _YEAR)
        embedded = sum(embedding_width(n - 1) for n in sizes)
        self.project = nn.Linear(_CONTINUOUS + embedded + _FLAGS + _AGE + _YEAR, config.width)

    def forward(self, numbers: Tensor, codes: Tensor, age: Tensor, year: Tensor) -> Tensor:
        """(..., 1 + C) with NaN for missing, (..., K) with 0 for missing, and (...) twice.

        Ages and years that training never forecast from, the panel's last among them, take the
        nearest one that it did.
        """
        youngest, oldest = self.statistics.ages
        year = (year - self.statistics.first_year).clamp(0, max(len(self.means) - 2, 0))
        standard = (numbers - F.embedding(year, self.means)) / F.embedding(year, self.spreads)
        standard = standard.nan_to_num().clamp(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
        continuous = self.continuous(torch.cat([standard, numbers[..., :1] > 0], dim=-1))
        optional = {
            "flags": self.flags(torch.cat([numbers.isnan(), codes == 0], dim=-1).float()),
            "age": self.age(age.clamp(youngest, max(oldest - 1, youngest)) - youngest),
            "year": self.year(year),
        }
        parts = [
            continuous,
            *(table(codes[..., k]) for k, table in enumerate(self.categories)),
            *(0 * part if name in self.omit else part for name, part in optional.items()),
        ]
        dtype, shape = continuous.dtype, numbers.shape[:-1]
        return self.project(torch.cat([part.to(dtype).expand(*shape, -1) for part in parts], -1))
