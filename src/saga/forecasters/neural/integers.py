"""A copy of a decoder that multiplies in 8-bit integers, which doubles a CPU's speed."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from saga.forecasters.neural.transformer import Transformer

_TOP = 127
_TOP_WEIGHT = 63  # without VNNI, a processor adds pairs of products in 16 bits
_GELU_DIP = 0.17  # GELU never falls further below zero


def input_peaks(network: Transformer, run: Callable[[], object]) -> list[float]:
    """The largest input that each linear layer meets while `run` uses the network."""
    peaks = {layer: 1e-6 for layer in network.modules() if isinstance(layer, nn.Linear)}

    def record(layer: nn.Linear, inputs: tuple[Tensor]) -> None:
        peaks[layer] = max(peaks[layer], inputs[0].abs().max().item())

    hooks = [layer.register_forward_pre_hook(record) for layer in peaks]
    run()
    for hook in hooks:
        hook.remove()
    return [float(f"{peak:.2g}") for peak in peaks.values()]  # exact, each would be one person's


def in_integers(network: Transformer, peaks: list[float], dtype: torch.dtype) -> Transformer:
    """`input_peaks` fix the rounding in advance, so that no path's depends on another's."""
    network = copy.deepcopy(network)
    block: Any
    for k, block in enumerate(network.blocks):
        *signed, peak = peaks[4 * k : 4 * k + 4]
        project, merge, outer = (_Grid(x / _TOP, _TOP + 1) for x in signed)
        step = (peak + _GELU_DIP) / (2 * _TOP)
        inner = _Grid(step, round(_GELU_DIP / step))
        block.project[1] = _Linear(block.project[1], project, dtype)
        block.merge[0] = _Linear(block.merge[0], merge, dtype)
        norm, expand, _, contract, _ = block.feed_forward
        block.feed_forward = nn.Sequential(
            norm, _Linear(expand, outer, inner), _Linear(contract, inner, dtype)
        )
    return network


class _Grid(NamedTuple):
    """An unsigned byte b stands for `step` (b - `zero`). Signed inputs have no fast kernel."""

    step: float
    zero: int


class _Linear(nn.Module):
    """If `output` is a grid, the same pass applies GELU and rounds for the next layer."""

    def __init__(self, layer: nn.Linear, grid: _Grid, output: _Grid | torch.dtype) -> None:
        super().__init__()
        steps = layer.weight.detach().abs().amax(1).clamp_min(1e-12) / _TOP_WEIGHT
        weight = (layer.weight / steps[:, None]).round().to(torch.int8)
        packed = torch.ops.onednn.qlinear_prepack(weight, None)
        self.grid = grid
        self.weights = packed, steps, torch.zeros(len(steps), dtype=torch.long), layer.bias.detach()
        self.output: tuple[object, ...] = (
            (*output, None, "gelu", [], "none")
            if isinstance(output, _Grid)
            else (1.0, 0, output, "none", [], "")
        )

    def forward(self, x: Tensor) -> Tensor:
        if x.is_floating_point():
            signed = (x * (1 / self.grid.step)).round_().clamp_(-_TOP, _TOP).to(torch.int8)
            x = signed.contiguous().view(torch.uint8).add_(self.grid.zero)
        return torch.ops.onednn.qlinear_pointwise(x, *self.grid, *self.weights, *self.output)
