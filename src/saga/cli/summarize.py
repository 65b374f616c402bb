"""`saga summarize`"""

from pathlib import Path
from typing import Annotated

import typer

import saga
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
lazy from saga.summary import FILES


def summarize(
    model: ModelArgument,
    panel: PanelArgument,
    out: Annotated[Path, typer.Option(help="Folder for the tables, the workbook and the page.")],
    by: Annotated[str, typer.Option(help="Columns to group by, such as sex,birth_year.")] = "",
    origin: OriginOption = None,
    paths: PathsOption = None,
    config: ChangesOption = None,
    scenario: ScenarioOption = None,
    quiet: Quiet = False,
) -> None:
    """Describe a population's lifetime earnings: distribution, inequality and profiles."""
    show_progress(not quiet)
    inputs = input_paths(panel, config, scenario)
    OutputFolder(out, "summary", FILES, inputs)  # refuses before any work
    fitted, changes = model_and_changes(model, config)
    saga.summarize(
        fitted,
        panel,
        by=[name.strip() for name in by.split(",") if name.strip()],
        origin=origin,  # type: ignore[arg-type]  # the config validates it
        paths=paths,
        config=changes,
        scenario=scenario,
    ).save(out)
