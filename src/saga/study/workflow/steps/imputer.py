"""Fit the imputer of unseen years."""

from pathlib import Path

from saga.model import fit_imputer
from saga.study.workflow.job import Job
from saga.study.workflow.steps import main
from saga.study.workflow.steps.runs import run_of


def imputer(job: Job, out: Path) -> None:
    run = run_of(job)
    out.mkdir()
    fit_imputer(run.sets, run.config).save(out)


if __name__ == "__main__":
    main(imputer)
