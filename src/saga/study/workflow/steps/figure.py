"""Draw a figure from the results of its runs."""

from importlib import import_module
from pathlib import Path

from saga.report.charts import styled
from saga.study.figures import nothing, save
from saga.study.workflow.job import Job
from saga.study.workflow.steps import main
from saga.study.workflow.steps.runs import run_of


def figure(job: Job, png: Path, pdf: Path) -> None:
    with styled():
        draw, skipped = import_module(f"saga.study.figures.{job.name}").draw, job.about["skipped"]
        drawn = nothing(skipped) if skipped else draw(list(map(run_of, job.runs)))
        save(drawn, job.about["data"], png, pdf)


if __name__ == "__main__":
    main(figure)
