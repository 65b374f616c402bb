"""Calibrate with every score, on observed years alone."""

from pathlib import Path

from saga.conformal.calibration import Calibration
from saga.conformal.scores import SCORES
from saga.workflow.job import Job
from saga.workflow.loading import people_in, predictor_of
from saga.workflow.steps import main


def calibrate(job: Job, out: Path) -> None:
    (people,) = people_in(job, "calibration")
    horizons = job.config.evaluation.horizons
    calibration = Calibration.fit(predictor_of(job), people, list(SCORES), horizons)
    out.write_text(calibration.model_dump_json(), "utf-8")


if __name__ == "__main__":
    main(calibrate)
