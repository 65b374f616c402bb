"""Path sampling against transformers' GPT2Model with its key-value cache.

Ours is the whole forecast with every path written. The peer is the bare network of the same width
and depth, with the fused activation and the history computed once, in its fastest precision and
batch size. They take turns, and the best time of each counts. Both run on a GPU if there is one.
"""

from functools import partial

import pandas as pd
import torch
from harness import DEVICE, SHAPES, command, config_with, first_people, register, seconds, show
from transformers import GPT2Config, GPT2Model

import saga

WINDOW, YEARS, PATHS, TURNS, LARGER = 10, 20, 500, 2, 5
# People in the small run, by model and width; the large one has `LARGER` times as many.
PEOPLE = {("saga_plus", 64): 512, ("saga", 64): 24, ("saga", 384): 8}
PEOPLE = PEOPLE if DEVICE == "cpu" else dict.fromkeys(PEOPLE, 256)
BATCHES = {"cpu": (1, 2, 4), "cuda": (32, 128)}[DEVICE]  # people that the peer takes at once


def untrained(name, shape, frame):
    """Weights do not change the cost."""
    changes = {"training": {"steps": 1, "batch_size": 4}, "sampling": {"paths": 1}}
    changes["lifetime"] = {"last_age": None}
    few = frame[frame["person_id"].isin(frame["person_id"].unique()[::20])]
    changes["window"] = {"origin": 2020}  # leaves little to calibrate
    shape = shape | {"match_level": False}
    return saga.fit(few, config_with(model=shape | {"name": name}, **changes))


def through_python(model, frame, people, folder):
    forecast = model.forecast(
        first_people(frame, people), origin="last", horizon=YEARS, paths=PATHS
    )
    return seconds(lambda: forecast.save(folder / "out", paths=True))


def through_the_command(model, frame, people, folder, paths=PATHS):
    model.save(folder / "model")
    first_people(frame, people).to_parquet(folder / "people.parquet")
    files = folder / "model", folder / "people.parquet", "--out", folder / "out", "--origin", "last"
    return command("forecast", *files, "--horizon", YEARS, "--paths", paths, "--save-paths").seconds


def one_path(model, frame, folder):
    many = pd.concat(frame.assign(person_id=frame["person_id"] * 20 + k) for k in range(20))
    sizes = 5_000, 50_000
    small, large = (through_the_command(model, many, n, folder, 1) for n in sizes)
    return (large - small) / (sizes[1] - sizes[0])


def peer(shape, dtype, people):
    """A function that gives the seconds a person."""
    width = shape["width"]
    no_words = {"vocab_size": 1, "bos_token_id": None, "eos_token_id": None}
    sizes = GPT2Config(n_embd=width, n_layer=shape["layers"], n_head=shape["heads"], **no_words)
    sizes.activation_function = "gelu"
    network = GPT2Model(sizes).to(DEVICE, dtype).eval()
    history = torch.randn(people, WINDOW, width, dtype=dtype, device=DEVICE)
    year = torch.randn(people * PATHS, 1, width, dtype=dtype, device=DEVICE)

    @torch.inference_mode()
    def decode():
        cache = network(inputs_embeds=history, use_cache=True).cache
        cache.batch_repeat_interleave(PATHS)
        for _ in range(YEARS - 1):
            network(inputs_embeds=year, cache=cache, use_cache=True)

    return lambda: min(seconds(decode) for _ in range(1 if width > 100 else 4)) / people


def main(folder):
    frame = register(5_000, range(1970, 1976))
    known = (frame["year"] - frame["birth_year"] >= 20) & frame["earnings"].notna()
    whole = known.groupby(frame["person_id"]).transform("sum") == 2022 - frame["birth_year"] - 19
    frame = frame[whole]  # so that there is nothing to impute, as for the peer
    for shape in SHAPES:
        models = {
            name: untrained(name, shape, frame) for name, width in PEOPLE if width == shape["width"]
        }
        # Emulated bfloat16 is many times slower than float32.
        dtype = models["saga"].predictor.sampler.network.hardware.dtype
        settings = {(torch.float32, BATCHES[0]), *((dtype, people) for people in BATCHES)}
        peers = [peer(shape, *setting) for setting in settings]
        fastest_peer = min(peers, key=lambda run: run())
        for name, model in models.items():
            few = PEOPLE[name, shape["width"]]
            ways = [
                fastest_peer,
                partial(through_python, model, frame, few, folder),
                *(
                    partial(through_the_command, model, frame, n, folder)
                    for n in (few, LARGER * few)
                ),
            ]
            turns = [[way() for way in ways] for _ in range(TURNS)]
            best, python, small, large = map(min, zip(*turns, strict=True))
            own = (large - small) / ((LARGER - 1) * few)  # leaves out start-up
            times = {"peer": best, "command": own, "Python": python / few}
            row = (
                {"width": shape["width"], "model": name}
                | {way: 1000 * taken for way, taken in times.items()}
                | {"start-up, s": small - few * own, "peer / command": best / own}
            )
            show(f"Sampling {PATHS} paths of {YEARS} years, ms a person", [row])
        if shape == SHAPES[0]:
            alone = one_path(models["saga_plus"], frame, folder)
            print(f"One path a person: {1000 * alone:.3f} ms a person through the command")
