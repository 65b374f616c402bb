"""Opening the inputs of a job."""

from importlib import import_module
from pathlib import Path

import pandas as pd

from saga.config import PanelConfig
from saga.forecasters.predictor import Predictor
from saga.panel.build import build_panel
from saga.panel.data import Panel
from saga.panel.read import read_panel
from saga.panel.selection import assign_splits
from saga.workflow.job import REFERENCES, Job


def whole_panel(job: Job) -> Panel:
    config = job.config.panel
    return read_panel(config.path or Path(job.inputs["data"], "panel.parquet"), config)


def people_in(job: Job, *splits: str) -> list[Panel]:
    panel = whole_panel(job)
    split = assign_splits(panel, job.config, with_test=True)
    return [panel.take(split == name) for name in splits]


def truth_of(job: Job, people: Panel) -> Panel:
    """These people's earnings, with the sealed years if the panel is simulated."""
    folder = Path(job.inputs["data"])
    if job.config.panel.path or not (folder / "sealed.parquet").exists():
        return people
    columns, theirs = (
        ["person_id", "year", "birth_year", "earnings"],
        ("person_id", "in", people.ids),
    )
    frames = [
        pd.read_parquet(folder / name, columns=columns, filters=[theirs])
        for name in ("panel.parquet", "sealed.parquet")
    ]
    return build_panel(pd.concat(frames), PanelConfig())


def predictor_of(job: Job) -> Predictor:
    if job.reference:
        return import_module(REFERENCES[job.reference]).predictor(job.config)
    return Predictor.load(Path(job.inputs["fit"]), job.config)
