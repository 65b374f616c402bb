"""Calibrate with every score, on observed years alone."""

from pathlib import Path

from saga.calibration.annual import Calibration
from saga.conformal.scores import SCORES
from saga.study.workflow.job import Job
from saga.study.workflow.steps import main
from saga.study.workflow.steps.runs import run_of


def calibrate(job: Job, out: Path) -> None:
    run = run_of(job)
    (people,) = run.people("calibration")
    horizons = run.config.evaluation.horizons
    calibration = Calibration.fit(run.predictor(), people, list(SCORES), horizons)
    out.write_text(calibration.model_dump_json(), "utf-8")


if __name__ == "__main__":
    main(calibrate)
