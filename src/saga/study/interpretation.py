"""What the published network looks at, read from outside it with hooks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from saga.forecasters.neural.network import Batch
from saga.forecasters.neural.published.network import PublishedNetwork
from saga.forecasters.neural.transformer import Packing, Transformer
from saga.noise import Noise
from saga.panel.data import Panel

_NODES = 64  # of the Gauss-Legendre rule along the path of integration


def head_weights(backbone: Transformer, projected: Tensor) -> Tensor:
    """(B, heads, queries, keys) from one block's projections (B, T, C) of whole sequences."""
    query, key, _ = (part.transpose(1, 2) for part in backbone.split(projected.float()))
    position = torch.arange(projected.shape[1], device=projected.device)
    scores = query @ key.mT * backbone.head_width**-0.5
    return (scores + backbone.bias(position, position)).softmax(-1)


@torch.no_grad()
def attention(network: PublishedNetwork, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
    """(N, horizon, window + 1) attention of the step that forecasts each year ahead.

    It is averaged over paths, layers and heads. The last column is the share that goes
    to all the years simulated so far, so each row sums to 1.
    """
    backbone, window, people = network.backbone, network.window, len(windows)
    seen: list[list[Tensor]] = [[] for _ in backbone.blocks]
    with network.hardware.repeatable(), ExitStack() as hooks:
        for block, calls in zip(backbone.blocks, seen, strict=True):
            hooks.enter_context(block.project.register_forward_hook(partial(_record, calls)))
        network.roll_out(windows, horizon, noise)
    layers = []
    for history, *steps in seen:
        shared = history.view(people, 1, window, -1).expand(-1, noise.paths, -1, -1)
        sequence = torch.cat([shared, *(step[:, :, None].float() for step in steps)], dim=2)
        by_path = head_weights(backbone, sequence.flatten(0, 1)).mean(1)
        layers.append(by_path.unflatten(0, (people, noise.paths)).mean(1))
    weights = torch.stack(layers).mean(0)[:, window - 1 :].cpu().numpy()
    return np.dstack([weights[..., :window], weights[..., window:].sum(axis=2)])


def transitions(windows: Panel, columns: Sequence[str]) -> dict[str, np.ndarray]:
    """(N, window) 1 where a year differs from the one before, 0 where not, NaN if unknown.

    "work" is having any earnings. The other keys are those of `columns` that the panel has.
    """
    states = {"work": np.where(windows.observed, 1 + (windows.earnings > 0), 0)}
    states |= {name: windows.categorical[name] for name in columns if name in windows.categorical}
    found = {}
    for name, now in states.items():
        before = np.pad(now, ((0, 0), (1, 0)))[:, :-1]
        found[name] = np.where((now > 0) & (before > 0), now != before, np.nan)
    return found


def attention_ratio(weights: np.ndarray, changed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(horizon,) attention on years of transition over that on steady years, and its error.

    `weights` are (N, horizon, window). A year is compared with other people's at the same place
    in the window, since both attention and transitions depend on that place.
    """
    steady = changed == 0
    moved = (changed == 1) & steady.any(axis=0)
    others = steady.sum(axis=0).clip(1)
    usual = np.einsum("nhw,nw->hw", weights, steady) / others
    own, expected = np.einsum("nhw,nw->nh", weights, moved), moved @ usual.T
    ratio = own.sum(axis=0) / expected.sum(axis=0)
    as_control = np.einsum("nhw,nw->nh", weights - usual, steady * moved.sum(axis=0) / others)
    influence = (own - ratio * (expected + as_control)) / expected.sum(axis=0)
    return ratio, np.linalg.norm(influence, axis=0)


def _record(calls: list[Tensor], _: nn.Module, inputs: object, output: Tensor) -> None:
    calls.append(output)


@dataclass(frozen=True)
class Attributions:
    features: list[str]
    values: np.ndarray  # (N, window, features); a person's sum is `forecast` less `baseline`
    forecast: np.ndarray  # (N,) next year's log earnings, by the point head
    baseline: float  # the mean of that forecast over the reference people


def integrated_gradients(network: PublishedNetwork, windows: Panel, others: Panel) -> Attributions:
    """Split each forecast's distance from those of `others` between its years and features.

    A path leads from each of the `others`, and the results are averaged: a mean of their windows
    would resemble nobody. Categories have no straight line between them, so a path runs through
    the standardised numbers and the embeddings.
    """
    batch = network.encode(windows)
    own, starts = _parts(network, batch), _parts(network, network.encode(others))
    nodes, weights = (network.tensor(x / 2) for x in np.polynomial.legendre.leggauss(_NODES))
    along = nodes[:, None, None] + 0.5

    def split(person: int, other: int) -> Tensor:
        moves = {key: own[key][person] - starts[key][other] for key in own}
        path = {key: (starts[key][other] + along * moves[key]).requires_grad_() for key in own}
        with network.hardware.repeatable():
            slopes = torch.autograd.grad(_forecast(network, batch, path).sum(), list(path.values()))
        numbers, *rest = (
            (weights[:, None, None] * slope).sum(0) * moves[key]
            for key, slope in zip(path, slopes, strict=True)
        )
        # The first number is log earnings, and the last says whether they are positive.
        earnings = numbers[:, :1] + numbers[:, -1:]
        return torch.cat([earnings, numbers[:, 1:-1], *(x.sum(1, True) for x in rest)], 1)

    people = [
        torch.stack([split(person, other) for other in range(len(others))]).mean(0)
        for person in range(len(windows))
    ]
    statistics = network.statistics
    names = [*statistics.continuous, *statistics.vocabulary.labels]
    with torch.no_grad():
        return Attributions(
            ["earnings", *names, "missing values", "age", "calendar year"],
            torch.stack(people).cpu().numpy(),
            _forecast(network, batch, own).cpu().numpy(),
            float(_forecast(network, batch, starts).mean()),
        )


@contextmanager
def _intercepted(
    network: PublishedNetwork, change: Callable[[nn.Module, Tensor], Tensor]
) -> Iterator[None]:
    """Pass the parts of each token through `change`: the numbers as they enter their layer, and
    the rest as they leave theirs."""
    tokens = network.tokens
    with ExitStack() as hooks:
        hooks.enter_context(
            tokens.continuous.register_forward_pre_hook(lambda layer, x: change(layer, x[0]))
        )
        for part in (*tokens.categories, tokens.flags, tokens.age, tokens.year):
            hooks.enter_context(part.register_forward_hook(lambda layer, _, x: change(layer, x)))
        yield


@torch.no_grad()
def _parts(network: PublishedNetwork, batch: Batch) -> dict[nn.Module, Tensor]:
    """Each (N, window, its width): numbers, categories, flags, age and year."""
    tokens = network.tokens
    found: dict[nn.Module, Tensor] = {}
    with _intercepted(network, found.setdefault):
        tokens(*(batch[key] for key in ("numbers", "codes", "age", "year")))
    order = (tokens.continuous, *tokens.categories, tokens.flags, tokens.age, tokens.year)
    return {layer: found[layer] for layer in order}


def _forecast(network: PublishedNetwork, like: Batch, parts: Mapping[nn.Module, Tensor]) -> Tensor:
    """(B,) for tokens made of these parts. `like` only lends the shapes of a batch."""
    rows = len(parts[network.tokens.continuous])
    batch = {key: values[:1].expand(rows, *values.shape[1:]) for key, values in like.items()}
    packing = Packing(batch["length"])
    with _intercepted(network, lambda layer, _: packing.pack(parts[layer])):
        state = packing.pad(network.states(batch, packing))[:, -1]
    return network.heads.point(state)[:, 0] + network.heads.centre
