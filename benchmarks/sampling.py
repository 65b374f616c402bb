"""Path sampling against transformers' GPT2Model with its key-value cache.

Ours is the whole forecast with every path written. The peer is the bare network of the same
shape, with the history computed once, in its fastest precision and batch size. The tuned
peer also swaps GPT-2's activation for the fused one that we use. Both run on a GPU if there is one.
"""

import torch
from harness import DEVICE, SHAPES, command, config_with, fastest, first_people, register, show
from transformers import GPT2Config, GPT2Model

import saga
from saga.calibration.annual import Calibration
from saga.calibration.sums import SumCalibration
from saga.forecasters.predictor import Predictor
from saga.panel.reading.build import build_panel

WINDOW, YEARS, PATHS = 10, 20, 500
# People in the small run, by width; the large one has ten times as many.
PEOPLE = {"cpu": {64: 32, 384: 8}, "cuda": {64: 256, 384: 256}}[DEVICE]
BATCHES = {"cpu": (1, 2), "cuda": (32, 128)}[DEVICE]  # people that the peer takes at once


def untrained(name, shape, frame):
    """Weights do not change the cost."""
    config = config_with(model=shape | {"name": name}, training={"steps": 1, "batch_size": 4})
    panel = build_panel(frame, config.panel)
    predictor = Predictor.fit(panel.take(slice(24)), panel.take(slice(24, 26)), config)
    return saga.Model(predictor, Calibration(thresholds={"rank": {}}), SumCalibration())


def through_python(model, frame, people, folder):
    chosen = first_people(frame, people)
    forecast = model.forecast(chosen, horizon=YEARS)
    return fastest(lambda: forecast.save(folder / "out", paths=True), 2) / people


def through_the_command(model, frame, people, folder):
    """The difference between the two sizes leaves out start-up."""
    model.save(folder / "model")
    taken = []
    for size in (people, 10 * people):
        first_people(frame, size).to_parquet(folder / "people.parquet")
        files = folder / "model", folder / "people.parquet", "--out", folder / "out"
        taken.append(command("forecast", *files, "--horizon", YEARS, "--save-paths").seconds)
    return (taken[1] - taken[0]) / (9 * people)


@torch.inference_mode()
def peer(shape, activation, dtype, people):
    width = shape["width"]
    no_words = {"vocab_size": 1, "bos_token_id": None, "eos_token_id": None}
    sizes = GPT2Config(n_embd=width, n_layer=shape["layers"], n_head=shape["heads"], **no_words)
    sizes.activation_function = activation
    network = GPT2Model(sizes).to(DEVICE, dtype).eval()
    history = torch.randn(people, WINDOW, width, dtype=dtype, device=DEVICE)
    year = torch.randn(people * PATHS, 1, width, dtype=dtype, device=DEVICE)

    def decode():
        cache = network(inputs_embeds=history, use_cache=True).cache
        cache.batch_repeat_interleave(PATHS)
        for _ in range(YEARS - 1):
            network(inputs_embeds=year, cache=cache, use_cache=True)

    return fastest(decode, 2 if width > 100 else 5) / people


@torch.inference_mode()
def products(network):
    """The decoder's matrix products alone, in floating point even where it uses integers."""
    dtype, people = network.hardware.dtype, PEOPLE[384]
    layers = [x for x in network.backbone.modules() if isinstance(x, torch.nn.Linear)]
    weights = [layer.weight.T.to(dtype) for layer in layers]
    inputs = {len(w): w.new_empty(people * PATHS, len(w)).normal_() for w in weights}

    def step():
        for weight in weights:
            inputs[len(weight)] @ weight

    return fastest(step, 9) * (YEARS - 1) / people


def main(folder):
    frame, rows = register(22 * PEOPLE[64], [1965]), []
    frame = frame[frame.groupby("person_id")["earnings"].transform("count") > 30]
    for shape in SHAPES:
        models = {name: untrained(name, shape, frame) for name in ("saga_plus", "saga")}
        # Emulated bfloat16 is many times slower than float32.
        dtype = models["saga"].predictor.sampler.network.hardware.dtype
        settings = {(torch.float32, BATCHES[0]), *((dtype, people) for people in BATCHES)}
        best, tuned = (
            min(peer(shape, activation, *setting) for setting in settings)
            for activation in ("gelu_new", "gelu")
        )
        for name, model in models.items():
            python, own = (
                way(model, frame, PEOPLE[shape["width"]], folder)
                for way in (through_python, through_the_command)
            )
            limit = products(model.predictor.sampler.network)
            times = {
                "peer": best,
                "tuned peer": tuned,
                "command": own,
                "Python": python,
                "products": limit,
            }
            rows.append(
                {"width": shape["width"], "model": name}
                | {way: 1000 * taken for way, taken in times.items()}
                | {"peer / command": best / own, "command / products": own / limit}
            )
    show(f"Sampling {PATHS} paths of {YEARS} years, ms a person", rows)
