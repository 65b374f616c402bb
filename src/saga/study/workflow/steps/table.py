"""Compute a table from the results of its runs."""

from importlib import import_module
from pathlib import Path

import pandas as pd

from saga.study.tables.comparison import skipped
from saga.study.workflow.job import Job
from saga.study.workflow.steps import main
from saga.study.workflow.steps.runs import run_of


def table(job: Job, out: Path) -> None:
    rows = pd.DataFrame()
    if not job.about["skipped"]:
        rows = import_module(f"saga.study.tables.{job.name}").build(list(map(run_of, job.runs)))
    if rows.empty:
        reason = job.about["skipped"] or "evaluation.models leaves nothing to compare"
        rows = pd.DataFrame([{"metric": "skipped"} | skipped(reason)])
    (rows if "data" in rows else rows.assign(data=job.about["data"])).to_parquet(out)


if __name__ == "__main__":
    main(table)
