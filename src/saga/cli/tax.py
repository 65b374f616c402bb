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
    ScenarioOption,
)
from saga.files import input_paths
from saga.progress import show_progress
lazy from saga.outputs import OutputFolder
lazy from saga.reform import FILES, compare
lazy from saga.tax.loading import schedule_file


def tax(
    model: ModelArgument,
    panel: PanelArgument,
    out: Annotated[Path, typer.Option(help="Folder for the tables, the workbook and the page.")],
    schedule: Annotated[
        str, typer.Option(help="The baseline: a built-in name, such as 'sweden-2022', or a file.")
    ],
    reform: Annotated[
        list[Path] | None,
        typer.Option(help="YAML file of changes. Repeat it to compare several with the baseline."),
    ] = None,
    by: Annotated[str, typer.Option(help="Columns to group by, such as sex,birth_year,year.")] = "",
    earnings_scale: Annotated[
        float, typer.Option(help="One unit of the panel's earnings, in the schedule's money.")
    ] = 1.0,
    price_year: Annotated[
        int | None, typer.Option(help="The year whose prices the panel is in, for nominal rules.")
    ] = None,
    value_year: Annotated[
        int | None,
        typer.Option(help="Discount revenue and outlay to it. Default: the first forecast year."),
    ] = None,
    origin: OriginOption = None,
    paths: PathsOption = None,
    config: ChangesOption = None,
    scenario: ScenarioOption = None,
    quiet: Quiet = False,
) -> None:
    """Cost taxes, pensions, loans and their reforms over whole lives."""
    show_progress(not quiet)
    inputs = input_paths(panel, config, scenario, schedule_file(schedule), *reform or ())
    OutputFolder(out, "tax", FILES, inputs)  # refuses before any work
    fitted, changes = model_and_changes(model, config)
    compare(
        fitted,
        panel,
        schedule,
        reform or (),
        by=[name.strip() for name in by.split(",") if name.strip()],
        earnings_scale=earnings_scale,
        price_year=price_year,
        value_year=value_year,
        origin=origin,  # type: ignore[arg-type]  # the config validates it
        paths=paths,
        config=changes,
        scenario=scenario,
    ).save(out)
