"""Write a table as CSV, LaTeX and Markdown."""

from pathlib import Path

import pandas as pd

from saga.study.printing import write_table
from saga.study.workflow.job import Job
from saga.study.workflow.steps import main


def render(job: Job, csv: Path, tex: Path, md: Path) -> None:
    write_table(job.name, pd.read_parquet(job.inputs["table"]), csv, tex, md)


if __name__ == "__main__":
    main(render)
