"""Each stage through Python, the command and the workflow, at two sizes ten times apart.

Training steps grow with the panel. A tenth of the people are forecast, scored and taxed. Times
of the command and the workflow include starting Python and reading the panel.
"""

import pandas as pd
from harness import ROOT, SETTINGS, command, first_people, register, seconds, show, write_yaml

import saga
from saga.config import load_config, merge
from saga.forecasters.predictor import Predictor
from saga.panel.reading.read import read_panel
from saga.panel.selection import assign_splits
from saga.study.annual import Scorer

SIZES = (1_000, 10_000)
SCHEDULE, REFORM = "sweden-2022", ROOT / "examples/reforms/top-bracket.yaml"
JOBS = {
    "training": "fit/saga_plus",
    "GKOS estimation": "fit/gkos",
    "calibration": "calibrate/saga_plus.json",
    "scoring": "score/saga_plus.parquet",
    "tax": "lifetime/saga_plus.npz",
}


def through_python(folder, config):
    times, everyone, few = {}, folder / "panel.parquet", folder / "few.parquet"

    def timed(stage, work, *arguments):
        results = []
        times[stage] = seconds(lambda: results.append(work(*arguments)))
        return results[0]

    timed("reading, pandas alone", pd.read_parquet, everyone)
    panel = timed("reading", read_panel, everyone, config.panel)
    split = assign_splits(panel, config, with_test=True)
    train, validation, held_out, test = (
        panel.take(split == name) for name in ("train", "validation", "calibration", "test")
    )
    predictor = timed("training", Predictor.fit, train, validation, config)
    gkos = config.override({"model": {"name": "gkos"}})
    timed("GKOS estimation", Predictor.fit, train, validation, gkos)
    model = timed("calibration", saga.Model.calibrated, predictor, held_out)
    timed("scoring", Scorer(predictor, model.calibration, test, {}).score, test)
    timed("sampling", lambda: model.forecast(few).save(folder / "forecast"))
    timed("tax", saga.compare, model, few, SCHEDULE, [REFORM])
    return times


def through_the_command(folder, settings):
    everyone, few, model = folder / "panel.parquet", folder / "few.parquet", folder / "model"
    config = "--config", write_yaml(settings, folder / "settings.yaml")
    taxes = "--schedule", SCHEDULE, "--reform", REFORM
    commands = {
        "reading": ("check", everyone, *config),
        "training and calibration": ("fit", everyone, "--out", model, *config),
        "sampling": ("forecast", model, few, "--out", folder / "forecast"),
        "tax": ("tax", model, few, "--out", folder / "tax", *taxes),
    }
    return {stage: command(*arguments).seconds for stage, arguments in commands.items()}


def through_the_workflow(folder, settings):
    """A job has one thread."""
    config = write_yaml(
        merge(settings, {"panel": {"path": str(folder / "panel.parquet")}}), folder / "run.yaml"
    )
    targets = (f"results/{job}" for job in JOBS.values())
    command("run", *targets, "--cores", 1, "--directory", folder, "--configfile", config)
    records = {s: (folder / "results/benchmarks" / j).with_suffix(".tsv") for s, j in JOBS.items()}
    return {stage: pd.read_csv(file, sep="\t")["s"][0] for stage, file in records.items()}


def main(folder):
    found = {}
    for people in SIZES:
        (here := folder / str(people)).mkdir()
        frame = register(people)
        frame.to_parquet(here / "panel.parquet")
        first_people(frame[frame["birth_year"] >= 1982], people // 10).to_parquet(
            here / "few.parquet"
        )
        evaluation = {"horizons": [1, 5, 10], "schedules": [SCHEDULE]}
        sized = {"training": {"steps": people // 20}, "split": {"test": 0.1}}
        settings = merge(SETTINGS, sized, {"evaluation": evaluation})
        ways = {
            "Python": through_python(here, load_config(settings)),
            "command": through_the_command(here, settings),
            "workflow": through_the_workflow(here, settings),
        }
        found[people] = pd.concat({way: pd.Series(times) for way, times in ways.items()})
    table = pd.DataFrame(found).rename_axis(["interface", "stage"])
    table["ratio"] = table[SIZES[1]] / table[SIZES[0]]
    show("Seconds by number of people", table.reset_index())
