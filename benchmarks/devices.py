"""The same fit and forecast on this machine's CPU and on its GPU, through Python."""

from harness import DEVICE, SHAPES, config_with, fastest, first_people, register, seconds, show

import saga

PEOPLE, YEARS = 3_000, 20
RECIPES = {64: {"steps": 400}, 384: {"steps": 100, "learning_rate": 0.001}}
FORECAST = {"cpu": 64, "cuda": 1_024}  # people


def timed(frame, shape, device, folder):
    config = config_with(model=shape, training=RECIPES[shape["width"]], compute={"device": device})
    fit = seconds(lambda: saga.fit(frame, config).save(folder / "model"))
    forecast = saga.load(folder / "model", {"device": device}).forecast(
        first_people(frame, FORECAST[device]), horizon=YEARS
    )
    taken = fastest(lambda: forecast.save(folder / "out"), 2)
    return {"fit, s": fit, "forecast, ms a person": 1000 * taken / len(forecast.lifetime)}


def main(folder):
    if DEVICE == "cpu":
        print("\nDevices: PyTorch finds no GPU")
        return
    frame = register(PEOPLE)
    rows = [
        {"width": shape["width"], "device": device} | timed(frame, shape, device, folder)
        for shape in SHAPES
        for device in FORECAST
    ]
    show(f"Devices: fitting {PEOPLE:,} people, and 500 paths of {YEARS} years", rows)
