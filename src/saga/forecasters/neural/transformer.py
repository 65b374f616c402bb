"""A causal decoder that runs on whole histories, or one year at a time on many paths."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from threading import get_ident

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from saga.config import ModelConfig

type Attend = Callable[[Tensor], Tensor]  # queries, keys and values side by side -> mixed values

_GROUPS = 3  # of histories by length; more would cost more in calls than they save in padding


def round_up(chosen: Tensor, spare: Tensor) -> Tensor:
    """Add cells of `spare` to the mask `chosen` until it holds a round number of cells.

    The CPU compiles a bfloat16 kernel for each new shape, which costs more than the product.
    """
    return chosen | (spare & (spare.flatten().cumsum(0) <= -chosen.sum() % 64).view_as(spare))


class Packing:
    """B histories of unequal length, stored end to end so that no work goes into padding."""

    def __init__(self, lengths: Tensor) -> None:
        self.lengths, self.shape = lengths, (len(lengths), int(lengths.max()))
        inside = torch.arange(self.shape[1], device=lengths.device) < lengths[:, None]
        inside = round_up(inside, ~inside)
        self.person, self.position = inside.nonzero(as_tuple=True)
        self._cell = self.person * self.shape[1] + self.position

    def pack(self, padded: Tensor) -> Tensor:
        """(B, T, ...) -> (tokens, ...)"""
        return padded[:, : self.shape[1]].flatten(0, 1).index_select(0, self._cell)

    def pad(self, packed: Tensor) -> Tensor:
        """(tokens, C) -> (B, T, C)"""
        padded = packed.new_zeros(self.shape[0] * self.shape[1], packed.shape[1])
        return padded.index_copy(0, self._cell, packed).unflatten(0, self.shape)

    def by_length(self, packed: Tensor, work: Callable[[Tensor], Tensor]) -> Tensor:
        """Apply a causal `work` on (b, t, C) to groups of similar length: (tokens, C) both ways."""
        shapes, rows, back = self._groups
        parts = packed.index_select(0, rows).split([people * years for people, years in shapes])
        done = (work(part.unflatten(0, shape)) for part, shape in zip(parts, shapes, strict=True))
        return torch.cat([part.flatten(0, 1) for part in done]).index_select(0, back)

    @cached_property
    def _groups(self) -> tuple[list[torch.Size], Tensor, Tensor]:
        """The groups' shapes, the token in each of their cells, and the cell of each token."""
        lengths = torch.bincount(self.person, minlength=self.shape[0])
        starts, order = lengths.cumsum(0) - lengths, lengths.argsort(stable=True)
        uneven = lengths.is_cpu and len(self.person) < self.shape[0] * self.shape[1]
        tokens, inside = [], []
        for people in order.chunk(_GROUPS if uneven else 1):
            years = torch.arange(int(lengths[people[-1]]), device=lengths.device)
            inside.append(years < lengths[people, None])
            tokens.append((starts[people, None] + years) * inside[-1])  # no year sees its padding
        rows, real = (torch.cat([x.flatten() for x in parts]) for parts in (tokens, inside))
        cells = real.nonzero()[:, 0]
        return [x.shape for x in tokens], rows, cells[rows[cells].argsort()]


class Block(nn.Module):
    def __init__(self, width: int, key_width: int, dropout: float) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width + 2 * key_width))
        self.merge = nn.Sequential(nn.Linear(width, width), nn.Dropout(dropout))
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 4 * width),
            nn.GELU(),
            nn.Linear(4 * width, width),
            nn.Dropout(dropout),
        )

    def forward(self, x: Tensor, attend: Attend, thin: Attend = lambda branch: branch) -> Tensor:
        x = x + thin(self.merge(attend(self.project(x))))
        return x + thin(self.feed_forward(x))


class Transformer(nn.Module):
    """Pre-norm blocks over a window of `window` years and the years that follow it.

    With `memory`, a year attends to the window and to that many latest years, prefers recent
    ones, and shares one key and value between its heads. That makes a simulated year cheap, and
    lets paths run longer than any history seen in training.
    """

    slopes: Tensor

    def __init__(self, config: ModelConfig, window: int, memory: int | None = None) -> None:
        super().__init__()
        self.window, self.memory, self.skip = window, memory, config.stochastic_depth
        self.heads, self.head_width = config.heads, config.width // config.heads
        self.key_heads = 1 if memory else config.heads
        self.parts = [self.heads, self.key_heads, self.key_heads]  # queries, keys and values
        self.blocks = nn.ModuleList(
            Block(config.width, self.key_heads * self.head_width, config.dropout)
            for _ in range(config.layers)
        )
        self.norm = nn.LayerNorm(config.width)
        slopes = torch.linspace(0, 1, config.heads) ** 3 * bool(memory)
        self.register_buffer("slopes", slopes, persistent=False)
        self._kept: dict[tuple[int, ...], Tensor] | None = None

    def forward(self, tokens: Tensor, packing: Packing) -> Tensor:
        """(tokens, width) -> (tokens, width)"""
        return self._run(tokens, packing, [])

    def prefill(self, tokens: Tensor, paths: int, years: int) -> tuple[Tensor, list[Cache]]:
        """Run (N, window, width) once. Returns the origin's state (N, width) and the caches."""
        packing = Packing(torch.full((len(tokens),), self.window, device=tokens.device))
        history: list[tuple[Tensor, Tensor]] = []
        hidden = packing.pad(self._run(packing.pack(tokens), packing, history))
        slots = min(years, self.memory or years)
        kept = {} if self._kept is None else self._kept
        shape = (len(history), 2, slots, history[0][0][:, :, 0].numel() * paths)
        if (key := (get_ident(), *shape)) not in kept:
            kept[key] = history[0][0].new_empty(shape)
        rooms = zip(history, kept[key], strict=True)
        return hidden[:, -1], [Cache(self, *window, paths, room) for window, room in rooms]

    @contextmanager
    def reusing_memory(self) -> Iterator[None]:
        """Within this, a prefill overwrites its thread's last caches. Fresh pages cost far more."""
        self._kept = {}
        try:
            yield
        finally:
            self._kept = None

    def step(self, tokens: Tensor, caches: list[Cache]) -> Tensor:
        """Append one year to every path: (N, M, width) -> (N, M, width)."""
        for block, cache in zip(self.blocks, caches, strict=True):
            tokens = block(tokens, cache.attend)
        return self.norm(tokens)

    def bias(self, query: Tensor, key: Tensor) -> Tensor:
        """(heads, queries, keys) added to the attention scores of these positions."""
        lag = query[:, None] - key
        hidden = lag < 0
        if self.memory:
            hidden |= (key >= self.window) & (lag >= self.memory)
        return (-self.slopes[:, None, None] * lag).masked_fill(hidden, -torch.inf)

    def split(self, projected: Tensor) -> tuple[Tensor, ...]:
        """(..., C) -> queries, keys and values, each (..., its heads, head_width)."""
        heads = projected.unflatten(-1, (-1, self.head_width))
        return heads.split(self.parts, dim=-2)

    def _run(self, x: Tensor, packing: Packing, history: list[tuple[Tensor, Tensor]]) -> Tensor:
        position = torch.arange(packing.shape[1], device=x.device)
        bias = self.bias(position, position)[:, None]

        def attend(projected: Tensor) -> Tensor:
            years = projected.shape[1]
            heads = projected.unflatten(-1, (-1, self.head_width)).movedim(2, 0).contiguous()
            query, key, value = heads.split(self.parts)
            history.append((key.transpose(0, 1), value.transpose(0, 1)))
            # At these short lengths plain products beat the fused kernels several times over.
            shift = bias[..., :years, :years].to(query.dtype)
            scores = shift.add(query @ key.mT, alpha=self.head_width**-0.5)
            return (scores.softmax(-1) @ value).movedim(0, 2).flatten(2)

        for block in self.blocks:
            x = block(x, partial(packing.by_length, work=attend), partial(self._thin, packing))
        return self.norm(x)

    def _thin(self, packing: Packing, branch: Tensor) -> Tensor:
        if not (self.training and self.skip):
            return branch
        return branch * F.dropout(branch.new_ones(packing.shape[0], 1), self.skip)[packing.person]


class Cache:
    """One block's keys and values: the window's once a person, later years' once a path.

    Paths are the innermost axis, so that attention with one query a path is a few long
    vector operations instead of many tiny matrix products.
    """

    def __init__(
        self, network: Transformer, keys: Tensor, values: Tensor, paths: int, room: Tensor
    ) -> None:
        """`room` (2, years, cells) is memory for the later years' keys and values."""
        slots = room.shape[1]
        people, key_heads, window, head_width = keys.shape
        self.network = network
        self.scale = head_width**-0.5
        self.window_keys, self.window_values = keys * self.scale, values.mT.contiguous()
        self.keys = room[0].view(head_width, people, key_heads, slots, 1, paths)
        self.values = room[1].view(slots, people, key_heads, head_width, 1, paths)
        self.positions = torch.arange(window + slots, device=keys.device)
        self.years = 0

    def attend(self, projected: Tensor) -> Tensor:
        """(N, M, C) -> (N, M, width). Below, H counts key heads and G the queries of each."""
        people, key_heads, window, _ = self.window_keys.shape
        dtype, paths = self.keys.dtype, projected.shape[1]
        heads = _transposed(projected.to(dtype)).unflatten(1, (-1, self.network.head_width))
        query, key, value = heads.split(self.network.parts, dim=1)
        query = query.unflatten(1, (key_heads, -1)).transpose(2, 3)  # (N, H, d, G, M)

        slot = self.years % len(self.values)
        self.keys[:, :, :, slot, 0] = key.movedim(2, 0)
        self.values[slot, :, :, :, 0] = value
        self.positions[window + slot] = window + self.years
        self.years += 1
        used = min(self.years, len(self.values))
        bias = self.network.bias(self.positions[window + slot, None], self.positions)
        bias = bias.view(key_heads, -1, len(self.positions)).mT[:, : window + used, :, None]

        with torch.autocast(query.device.type, enabled=False):
            scores = bias.to(dtype).expand(people, -1, -1, -1, paths).contiguous()
            scores[:, :, :window].flatten(3).add_(self.window_keys @ query.flatten(3))
            later = scores[:, :, window:]  # (N, H, years, G, M)
            for keys, queries in zip(self.keys[:, :, :, :used], query.split(1, 2), strict=True):
                later.addcmul_(keys, queries, value=self.scale)
            weights = scores.softmax(2)
            mixed = (self.window_values @ weights[:, :, :window].flatten(3)).view(query.shape)
            for values, weight in zip(
                self.values, weights[:, :, window:].split(1, 2), strict=False
            ):
                mixed.addcmul_(values, weight)
        return _transposed(mixed.transpose(2, 3).flatten(1, 3))


def _transposed(x: Tensor) -> Tensor:
    """(N, A, B) -> (N, B, A). A shuffle of channels works in tiles, unlike a strided copy."""
    people, rows, columns = x.shape
    channels = x.reshape(people, 1, 1, -1).permute(0, 3, 1, 2)
    return F.channel_shuffle(channels, rows).view(people, columns, rows)
