"""Whole lives for a tenth of a million people, a million, and a register of the paper's size.

The model has default settings and all 24 covariates, and is fitted on one person in a hundred.
Everyone gets one path, from age 20 to 64. This takes about half an hour on 2 cores.
"""

import pyarrow as pa
import pyarrow.parquet as pq
from harness import ROOT, SETTINGS, command, show, write_yaml

from saga.config import read_yaml


def sample(panel, share, path):
    """That share of the people, evenly by id."""
    source = pq.ParquetFile(panel)
    with pq.ParquetWriter(path, source.schema_arrow) as writer:
        for batch in source.iter_batches(1_000_000):
            writer.write(batch.filter(pa.array(batch["person_id"].to_numpy() * share % 1 < share)))
    return path


def prepare(folder):
    """The register, its number of people, and a model."""
    sizes = read_yaml(ROOT / "workflow/presets/paper.yaml")["synthetic"]
    world = "--configfile", write_yaml({"synthetic": sizes}, folder / "world.yaml")
    command("run", "results/data/register", "--directory", folder, *world)
    panel, model = folder / "results/data/register/panel.parquet", folder / "model"
    config = "--config", write_yaml(SETTINGS, folder / "settings.yaml")
    command("fit", sample(panel, 0.01, folder / "few.parquet"), "--out", model, *config)
    return panel, sum(sizes.values()) - sizes["gkos_people"], model


def main(folder):
    (panel, everyone, model), rows = prepare(folder), []
    for people in (100_000, 1_000_000):
        some = sample(panel, people / everyone, folder / "some.parquet")
        options = "--out", folder / "out", "--paths", 1, "--save-careers"
        cost = command("forecast", model, some, *options)
        rows.append({"command": "forecast", "people": people} | cost._asdict())
    cost = command("summarize", model, panel, "--out", folder / "summary", "--paths", 1)
    rows.append({"command": "summarize", "people": everyone} | cost._asdict())
    show("Whole lives, one a person", rows)
