"""Training `saga` against a plain float32 nn.TransformerEncoder loop of the same shape.

Ours is the whole loop: drawing and encoding examples, the loss, the optimiser and the running
average. It counts only years that go through the decoder. The peer gets ready-made tensors of
full length, and every position counts.
"""

import torch
from harness import DEVICE, SHAPES, config_with, register, seconds, show
from torch import nn

from saga.forecasters.neural import training
from saga.forecasters.registry import forecaster_class
from saga.panel.reading.build import build_panel

YEARS, FEATURES = 32, 25
STEPS = {64: 160, 384: 16 if DEVICE == "cpu" else 160}


def ours(shape, panel):
    """The difference between a short and a long run leaves out start-up and validation."""

    def run(steps):
        recipe = {"steps": steps, "validate_every": steps, "learning_rate": 1e-3}
        config, years = config_with(model=shape | {"name": "saga"}, training=recipe), []
        kind = forecaster_class("saga")
        network = kind.build(kind.describe(panel, config), config).to(DEVICE)
        network.backbone.register_forward_pre_hook(
            lambda backbone, inputs: years.append(backbone.training * int(inputs[1].lengths.sum()))
        )
        return seconds(training.train, network, panel, panel.take(slice(4)), config), sum(years)

    steps = STEPS[shape["width"]]
    _, (short, few), (long, many) = (run(n) for n in (2 * steps, 1, steps + 1))
    return (many - few) / (long - short)


def peer(shape, batch_size):
    width = shape["width"]
    layer = nn.TransformerEncoderLayer(
        width, shape["heads"], 4 * width, 0, "gelu", batch_first=True, norm_first=True
    )
    encoder = nn.TransformerEncoder(layer, shape["layers"], enable_nested_tensor=False)
    parts = nn.ModuleList([nn.Linear(FEATURES, width), encoder, nn.Linear(width, 7)]).to(DEVICE)
    optimiser = torch.optim.AdamW(parts.parameters())
    inputs = torch.randn(batch_size, YEARS, FEATURES, device=DEVICE)
    mask = nn.Transformer.generate_square_subsequent_mask(YEARS, DEVICE)

    def run(steps):
        for _ in range(steps):
            loss = parts[2](encoder(parts[0](inputs), mask, is_causal=True)).square().mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            loss.item()

    run(2)
    steps = STEPS[width] // 4
    return steps * batch_size * YEARS / seconds(run, steps)


def main(folder):
    config, rows = config_with(), []
    panel = build_panel(register(3_000), config.panel)
    for shape in SHAPES:
        own, plain = ours(shape, panel), peer(shape, config.training.batch_size)
        rows.append({"width": shape["width"], "peer": plain, "ours": own, "ratio": own / plain})
    show("Training, person-years a second", rows)
