"""How far the automatic precision moves the results of a trained `saga` from those in float32."""

import numpy as np
from harness import SHAPES, config_with, register, show

from saga.backtesting.scoring import losses
from saga.forecasters.predictor import Predictor
from saga.panel.reading.build import build_panel
from saga.panel.selection import select
from saga.scales import paper_scale

ORIGIN, YEARS, PEOPLE, PATHS = 2002, 20, 250, 64
RECIPES = {64: {"steps": 400}, 384: {"steps": 200, "batch_size": 64, "learning_rate": 0.001}}


def results(predictor, people):
    (block,) = predictor.blocks(select(people, predictor.config.window), YEARS, "")
    horizons = np.arange(1, YEARS + 1)
    paths = predictor.paths(block, np.full(len(block.people), YEARS))
    outcomes = block.people.earnings_after(block.origin, horizons)
    known = ~np.isnan(outcomes)
    crps = losses(paper_scale(np.sort(paths[known])), paper_scale(outcomes[known]))["crps"]
    sums = (1.02**-horizons) @ paths
    return np.array([crps.mean(), sums.mean(), sums.std(axis=1).mean()])


def main(folder):
    frame, rows = register(2_500), []
    for shape in SHAPES:
        config = config_with(
            model=shape | {"name": "saga"},
            training=RECIPES[shape["width"]],
            window={"origin": ORIGIN},
            sampling={"paths": PATHS},
        )
        panel = build_panel(frame, config.panel)
        part = np.arange(len(panel)) % (len(panel) // PEOPLE)
        short = panel.take(part > 0).until(ORIGIN)
        validating = np.arange(len(short)) % 10 == 0
        predictor = Predictor.fit(short.take(~validating), short.take(validating), config)
        predictor.save(folder)
        exact = Predictor.load(folder, config.override({"compute": {"precision": "float32"}}))
        moved = results(predictor, panel.take(part == 0)) / results(exact, panel.take(part == 0))
        hardware = predictor.sampler.network.hardware
        kind = "int8" if hardware.integers else "bfloat16" if hardware.bfloat16 else "float32"
        names = ("CRPS", "mean of the sum", "spread of the sum")
        rows.append(
            {"width": shape["width"], "products": kind}
            | dict(zip(names, 100 * (moved - 1), strict=True))
        )
    show("Change from float32, %", rows)
