"""Fit a forecaster."""

from pathlib import Path

from saga.forecasters.predictor import Predictor
from saga.workflow.job import Job
from saga.workflow.steps import main
from saga.workflow.steps.runs import run_of


def fit(job: Job, out: Path) -> None:
    run = run_of(job)
    train, validation = run.people("train", "validation")
    out.mkdir()
    Predictor.fit(train, validation, run.config).save(out)


if __name__ == "__main__":
    main(fit)
