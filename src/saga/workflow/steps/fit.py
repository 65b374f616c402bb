"""Fit a forecaster."""

from pathlib import Path

from saga.forecasters.predictor import Predictor
from saga.workflow.job import Job
from saga.workflow.loading import people_in
from saga.workflow.steps import main


def fit(job: Job, out: Path) -> None:
    train, validation = people_in(job, "train", "validation")
    out.mkdir()
    Predictor.fit(train, validation, job.config).save(out)


if __name__ == "__main__":
    main(fit)
