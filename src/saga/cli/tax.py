"""`saga tax`"""

from pathlib import Path
from typing import Annotated

import typer

from saga.cli.loading import model_and_changes
from saga.cli.options import (
    ChangesOption,
    ModelArgument,
    OriginOption,
    PanelArgument,
    PathsOption,
    Quiet,
)
from saga.files import input_paths
from saga.progress import show_progress
lazy from saga.outputs import OutputFolder
lazy from saga.reform import FILES, compare
lazy from saga.tax.loading import schedule_file


def tax(
    model: ModelArgument,
    panel: PanelArgument,
    out: Annotated[Path, typer.Option(help="Folder for the tables and the figure.")],
    schedule: Annotated[
        str, typer.Option(help="The baseline: 'sweden-2022', 'paper' or a YAML file.")
    ],
    reform: Annotated[
        list[Path] | None,
        typer.Option(help="YAML file of changes. Repeat it to compare several with the baseline."),
    ] = None,
    earnings_scale: Annotated[
        float, typer.Option(help="One unit of the panel's earnings, in the schedule's money.")
    ] = 1.0,
    origin: OriginOption = None,
    paths: PathsOption = None,
    config: ChangesOption = None,
    quiet: Quiet = False,
) -> None:
    """Compare lifetime revenue, inequality, winners and losers under tax reforms."""
    show_progress(not quiet)
    inputs = input_paths(panel, config, schedule_file(schedule), *reform or ())
    OutputFolder(out, "tax", FILES, inputs)  # refuses before any work
    fitted, changes = model_and_changes(model, config)
    compare(
        fitted,
        panel,
        schedule,
        reform or (),
        earnings_scale=earnings_scale,
        origin=origin,  # type: ignore[arg-type]  # the config validates it
        paths=paths,
        config=changes,
    ).save(out)
