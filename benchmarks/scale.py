"""A register of the paper's size, and a tenth of it: generated, fitted and forecast.

The model has default settings and all 24 covariates. The paper's test cohorts get 500 paths from
their last year to age 64. This takes most of an hour on 2 cores.
"""

import pandas as pd
import pyarrow.parquet as pq
from harness import ROOT, SETTINGS, command, show, write_yaml

from saga.config import read_yaml


def measure(folder, divisor):
    paper = read_yaml(ROOT / "workflow/presets/paper.yaml")["synthetic"]
    sizes = {name: people // divisor for name, people in paper.items()}
    panel, model = folder / "results/data/register/panel.parquet", folder / "model"
    world = "--configfile", write_yaml({"synthetic": sizes}, folder / "world.yaml")
    config = "--config", write_yaml(SETTINGS, folder / "settings.yaml")

    costs = {"generate": command("run", "results/data/register", "--directory", folder, *world)}
    costs["read, fit, calibrate"] = command("fit", panel, "--out", model, *config)
    cohorts = ("birth_year", "in", [1983, 1984, 1985])
    pq.write_table(pq.read_table(panel, filters=[cohorts]), folder / "test.parquet")
    costs["forecast"] = command("forecast", model, folder / "test.parquet", "--out", folder / "out")

    rows, years = (pq.read_metadata(x).num_rows for x in (panel, folder / "out/annual.parquet"))
    people = pq.read_metadata(folder / "out/lifetime.parquet").num_rows
    print(f"{rows:,} rows; {people:,} people forecast, {years / people:.1f} years each", flush=True)
    return pd.DataFrame(costs.values(), pd.Index(costs, name="step"))


def main(folder):
    tenth, whole = measure(folder, 10), measure(folder, 1)
    table = tenth.join(whole, lsuffix=", a tenth")
    show("Register scale", table.assign(ratio=whole.seconds / tenth.seconds).reset_index())
