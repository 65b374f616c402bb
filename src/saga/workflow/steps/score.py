"""Score each test person at each horizon."""

from pathlib import Path

from saga.conformal.calibration import Calibration
from saga.evaluation.annual import score_people
from saga.workflow.job import Job
from saga.workflow.loading import people_in, predictor_of, truth_of
from saga.workflow.steps import main


def score(job: Job, out: Path) -> None:
    (people,) = people_in(job, "test")
    stored = Path(job.inputs["calibration"]).read_bytes() if "calibration" in job.inputs else "{}"
    calibration = Calibration.model_validate_json(stored)
    score_people(predictor_of(job), calibration, people, truth_of(job, people)).to_parquet(out)


if __name__ == "__main__":
    main(score)
