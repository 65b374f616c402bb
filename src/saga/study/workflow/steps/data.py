"""Simulate a panel."""

from pathlib import Path

from saga.study.workflow.job import Job
from saga.study.workflow.steps import main
from saga.synthetic.worlds import write_world


def data(job: Job, out: Path) -> None:
    out.mkdir()
    write_world(job.config, out)


if __name__ == "__main__":
    main(data)
