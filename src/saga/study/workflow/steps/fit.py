"""Fit a forecaster."""

from pathlib import Path

from saga.forecasters.predictor import Predictor
from saga.outputs import checkpoints_in
from saga.study.workflow.job import Job
from saga.study.workflow.steps import main
from saga.study.workflow.steps.runs import run_of


def fit(job: Job, out: Path) -> None:
    run = run_of(job)
    train, validation = run.people("train", "validation")
    out.mkdir()
    with checkpoints_in(Path("results", "checkpoints", f"{out.name}-{job.code}")) as resumable:
        Predictor.fit(train, validation, run.config.override(resumable)).save(out)


if __name__ == "__main__":
    main(fit)
