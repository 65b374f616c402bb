"""Score each test person at each horizon."""

from pathlib import Path

from saga.calibration.annual import Calibration
from saga.study.annual import Scorer
from saga.study.recalibration import learn_levels
from saga.study.workflow.job import Job
from saga.study.workflow.steps import main
from saga.study.workflow.steps.runs import run_of


def score(job: Job, out: Path) -> None:
    run = run_of(job)
    predictor, evaluation = run.predictor(), run.config.evaluation
    employer = [evaluation.employer] if evaluation.employer else []
    sets = run.reading(evaluation.subgroups, employer).held_out
    people, held_out = sets[evaluation.people], sets["calibration"]
    stored = run.files["calibrate"].read_bytes() if "calibrate" in run.files else "{}"
    levels = learn_levels(predictor, held_out) if evaluation.recalibrate else {}
    truth = run.truth(people) if evaluation.people == "test" else people
    Scorer(predictor, Calibration.model_validate_json(stored), truth, levels).score(
        people
    ).to_parquet(out)


if __name__ == "__main__":
    main(score)
