"""Draw the lifetime earnings of each test person."""

from pathlib import Path

from saga.study.lifetimes import draw_lifetimes
from saga.study.workflow.job import Job
from saga.study.workflow.steps import main
from saga.study.workflow.steps.runs import run_of


def lifetime(job: Job, out: Path) -> None:
    run = run_of(job)
    (people,) = run.people("test")
    model = run.fitted_model(sums=run.calibrated)
    draw_lifetimes(model, people, run.truth(people), run.discount_rates).save(out)


if __name__ == "__main__":
    main(lifetime)
