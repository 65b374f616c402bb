"""Put every table and figure on one page."""

from pathlib import Path

import pandas as pd

from saga.study.page import render_page
from saga.study.page.provenance import provenance
from saga.study.workflow.job import Job
from saga.study.workflow.steps import main


def report(job: Job, out: Path) -> None:
    tables, figures = (
        {name.removeprefix(kind): path for name, path in job.paths.items() if name.startswith(kind)}
        for kind in ("table ", "figure ")
    )
    page = render_page(
        {name: pd.read_parquet(path) for name, path in tables.items()},
        {name: path.read_bytes() for name, path in figures.items()},
        provenance(job.settings, job.paths["data"]),
    )
    out.write_text(page, "utf-8")


if __name__ == "__main__":
    main(report)
