"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

PanelArgument = Annotated[Path, typer.Argument(help="A panel file.")]
ModelArgument = Annotated[Path, typer.Argument(help="Folder written by 'saga fit'.")]
Quiet = Annotated[bool, typer.Option("--quiet", help="Show only warnings and errors.")]
OriginOption = Annotated[
    str | None, typer.Option(help="A year, 'last' or 'first'. Default: as in the fit.")
]
PathsOption = Annotated[int | None, typer.Option(help="Paths a person. Default: as in the fit.")]
ChangesOption = Annotated[
    Path | None, typer.Option(help="YAML file of changes that need no new fit.")
]
ScenarioOption = Annotated[
    Path | None,
    typer.Option(help="YAML file of wage growth by year, and targets for work and earnings."),
]
