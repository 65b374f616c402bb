"""Each command on a small panel and on one ten times as large, and the same work through Python.

Training steps grow with the panel. A command's time includes starting Python.
"""

import pandas as pd
from harness import ROOT, SETTINGS, command, register, seconds, show, write_yaml

import saga
from saga.config import merge

SIZES, PATHS = (500, 5_000), 100
SCHEDULE, REFORM = "sweden-2022", ROOT / "examples/reforms/top-bracket.yaml"


def through_the_command(folder, panel, config):
    model, paths = folder / "model", ("--paths", PATHS)
    commands = {
        "check": (panel, "--config", config),
        "fit": (panel, "--config", config, "--out", model),
        "forecast": (model, panel, *paths),
        "summarize": (model, panel, *paths, "--by", "sex"),
        "tax": (model, panel, *paths, "--schedule", SCHEDULE, "--reform", REFORM),
        "backtest": (panel, *paths, "--config", config),
        "synthesize": (model, panel),
    }
    outs = {name: () if name in ("check", "fit") else ("--out", folder / name) for name in commands}
    return {name: command(name, *rest, *outs[name]).seconds for name, rest in commands.items()}


def through_python(folder, panel, config):
    model, out = saga.load(folder / "model"), folder / "python"
    calls = {
        "check": lambda: saga.check_panel(panel, config),
        "forecast": lambda: model.forecast(panel, paths=PATHS).save(out / "forecast"),
        "summarize": lambda: saga.summarize(model, panel, by=["sex"], paths=PATHS).save(
            out / "all"
        ),
        "tax": lambda: saga.compare(model, panel, SCHEDULE, [REFORM], paths=PATHS).save(
            out / "tax"
        ),
    }
    return {name: seconds(call) for name, call in calls.items()}


def main(folder):
    found = {}
    for people in SIZES:
        (here := folder / str(people)).mkdir()
        register(people).to_parquet(panel := here / "panel.parquet")
        sized = {"training": {"steps": people // 10}, "lifetime": {"last_age": None}}
        config = write_yaml(merge(SETTINGS, sized), here / "settings.yaml")
        ways = {"command": through_the_command, "Python": through_python}
        found[people] = pd.concat(
            {k: pd.Series(way(here, panel, config)) for k, way in ways.items()}
        )
    table = pd.DataFrame(found).rename_axis(["interface", "stage"])
    table["ratio"] = table[SIZES[1]] / table[SIZES[0]]
    show("Seconds by number of people", table.reset_index())
