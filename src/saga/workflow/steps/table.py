"""Compute a table from the results of its runs."""

from importlib import import_module
from pathlib import Path

from saga.evaluation.tables import Result
from saga.workflow.job import Job
from saga.workflow.steps import main


def table(job: Job, out: Path) -> None:
    results = [Result(run.label, run.data, run.config, *map(Path, run.files())) for run in job.runs]
    rows = import_module(f"saga.evaluation.tables.{job.table}").build(results)
    (rows if "data" in rows else rows.assign(data=results[0].data)).to_parquet(out)


if __name__ == "__main__":
    main(table)
