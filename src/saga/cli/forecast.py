"""`saga forecast`"""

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
from saga.errors import SagaError
from saga.files import input_paths
from saga.progress import show_progress
lazy from saga.forecast import FILES, QUANTILES
lazy from saga.outputs import OutputFolder


def forecast(
    model: ModelArgument,
    panel: PanelArgument,
    out: Annotated[Path, typer.Option(help="Folder for the forecast.")],
    origin: OriginOption = None,
    horizon: Annotated[
        int | None, typer.Option(help="Years to forecast. Default: up to lifetime.last_age.")
    ] = None,
    paths: PathsOption = None,
    quantiles: Annotated[str | None, typer.Option(help="Levels, such as 0.1,0.5,0.9.")] = None,
    save_paths: Annotated[bool, typer.Option("--save-paths", help="Write every path.")] = False,
    save_careers: Annotated[
        bool, typer.Option("--save-careers", help="Write every age of every simulated life.")
    ] = False,
    config: ChangesOption = None,
    scenario: ScenarioOption = None,
    quiet: Quiet = False,
) -> None:
    """Forecast annual and lifetime earnings for the people in a panel."""
    show_progress(not quiet)
    try:
        levels = QUANTILES if quantiles is None else [float(q) for q in quantiles.split(",")]
    except ValueError:
        raise SagaError(f"--quantiles takes numbers such as 0.1,0.5, not '{quantiles}'") from None
    inputs = input_paths(panel, config, scenario)
    OutputFolder(out, "forecast", FILES, inputs)  # refuses before any work
    fitted, changes = model_and_changes(model, config)
    fitted.forecast(
        panel,
        origin=origin,  # type: ignore[arg-type]  # the config validates it
        horizon=horizon,
        paths=paths,
        quantiles=levels,
        config=changes,
        scenario=scenario,
    ).save(out, save_paths, save_careers)
