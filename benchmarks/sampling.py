"""Path sampling against transformers' GPT2Model with its key-value cache, in one run.

    python benchmarks/sampling.py

Ours is `Forecast.save` with every path: tokens, network, draws, tables and Parquet. The peer is
the bare network of the same shape, with the history computed once. Needs the `benchmarks` extra.
"""

import tempfile
import time

import pandas as pd
import torch
from transformers import GPT2Config, GPT2Model

import saga
from saga.config import load_config
from saga.conformal.calibration import Calibration
from saga.forecasters.predictor import Predictor
from saga.lifetime.calibration import SumCalibration
from saga.panel.build import build_panel
from saga.synthetic.register import CATEGORICAL, CONTINUOUS, Register

WINDOW, YEARS, PATHS = 10, 20, 500
SHAPES = [
    ({"width": 64, "layers": 2, "heads": 4}, 96),
    ({"width": 384, "layers": 6, "heads": 8}, 8),
]


def seconds(work):
    work()  # the first call compiles kernels
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def ours(name, shape, frame, people):
    covariates = {"continuous": CONTINUOUS, "categorical": CATEGORICAL}
    training = {"steps": 1, "batch_size": 4}  # weights do not change the cost
    config = load_config(
        {"panel": covariates, "model": shape | {"name": name}, "training": training}
    )
    panel = build_panel(frame, config.panel)
    predictor = Predictor.fit(panel.take(slice(24)), panel.take(slice(24, 26)), config)
    model = saga.Model(predictor, Calibration(thresholds={"rank": {}}), SumCalibration())
    chosen = frame[frame["person_id"].isin(panel.ids[panel.observed.sum(axis=1) > 30][:people])]
    with tempfile.TemporaryDirectory() as out:
        forecast = model.forecast(chosen, horizon=YEARS, paths=PATHS)
        return 1000 * seconds(lambda: forecast.save(out, paths=True)) / people


@torch.inference_mode()
def peer(shape, dtype, people):
    width = shape["width"]
    sizes = GPT2Config(n_embd=width, n_layer=shape["layers"], n_head=shape["heads"], vocab_size=1)
    network = GPT2Model(sizes).to(dtype).eval()
    history, year = (torch.randn(*s, width, dtype=dtype) for s in ((1, WINDOW), (PATHS, 1)))

    def decode():
        for _ in range(people):
            cache = network(inputs_embeds=history, use_cache=True).past_key_values
            cache.batch_repeat_interleave(PATHS)
            for _ in range(YEARS - 1):
                network(inputs_embeds=year, past_key_values=cache, use_cache=True)

    return 1000 * seconds(decode) / people


if __name__ == "__main__":
    frame = pd.concat(observed for observed, _ in Register({1965: 200}, 1, 0.0).shards())
    for shape, people in SHAPES:
        best = min(peer(shape, dtype, people // 8) for dtype in (torch.float32, torch.bfloat16))
        print(f"{shape}: peer {best:.0f} ms a person")
        for name in ("saga_plus", "saga"):
            own = ours(name, shape, frame, people)
            print(f"  {name}: {own:.1f} ms a person, {best / own:.1f} times as fast", flush=True)
