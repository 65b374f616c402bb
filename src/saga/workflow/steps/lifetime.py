"""Draw the lifetime earnings of each test person."""

from pathlib import Path

from saga.evaluation.lifetimes import draw_lifetimes
from saga.workflow.job import Job
from saga.workflow.loading import people_in, predictor_of, truth_of
from saga.workflow.steps import main


def lifetime(job: Job, out: Path) -> None:
    (people,) = people_in(job, "test")
    draw_lifetimes(predictor_of(job), people, truth_of(job, people)).save(out)


if __name__ == "__main__":
    main(lifetime)
