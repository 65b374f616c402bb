"""Fit a forecaster."""

from pathlib import Path

from saga.forecasters.predictor import Predictor
from saga.forecasters.registry import forecaster_class
from saga.outputs import checkpoints_in
from saga.study.workflow.job import Job
from saga.study.workflow.steps import main
from saga.study.workflow.steps.runs import run_of
lazy from saga.study.placebos.training import trained_blind


def fit(job: Job, out: Path) -> None:
    run = run_of(job)
    train, validation = run.people("train", "validation")
    kind = forecaster_class(run.config.model.name)
    if run.placebo.hides:
        kind = trained_blind(kind, run.placebo)
    out.mkdir()
    with checkpoints_in(Path("results", "checkpoints", f"{out.name}-{job.code}")) as resumable:
        Predictor.fit(train, validation, run.config.override(resumable), kind).save(out)


if __name__ == "__main__":
    main(fit)
