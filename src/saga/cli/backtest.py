"""`saga backtest`"""

from pathlib import Path
from typing import Annotated

import typer

import saga
from saga.cli.options import PanelArgument, Quiet
from saga.files import input_paths
from saga.progress import show_progress
lazy from saga.backtesting.run import FILES
lazy from saga.outputs import OutputFolder


def backtest(
    panel: PanelArgument,
    out: Annotated[Path, typer.Option(help="Folder for the tables and the page.")],
    origin: Annotated[
        int | None,
        typer.Option(help="Last year that is known. Default: window.origin, or chosen for you."),
    ] = None,
    against: Annotated[str, typer.Option(help="Baselines, such as gkos,ar1.")] = "splice,ar1",
    by: Annotated[str, typer.Option(help="Columns to group by, such as sex,birth_year.")] = "",
    paths: Annotated[int | None, typer.Option(help="Paths a person. Default: at most 200.")] = None,
    config: Annotated[Path | None, typer.Option(help="YAML file of settings.")] = None,
    quiet: Quiet = False,
) -> None:
    """Judge the model against baselines on held-out people: accuracy, coverage and careers."""
    show_progress(not quiet)
    OutputFolder(out, "backtest", FILES, input_paths(panel, config))  # refuses before any work
    baselines, groups = (
        [x.strip() for x in text.split(",") if x.strip()] for text in (against, by)
    )
    found = saga.backtest(panel, config, origin=origin, against=baselines, by=groups, paths=paths)
    found.save(out)
    typer.echo(found.verdict)
