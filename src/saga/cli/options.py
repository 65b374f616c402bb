"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

PanelArgument = Annotated[Path, typer.Argument(help="A panel file.")]
ModelArgument = Annotated[Path, typer.Argument(help="Folder written by 'saga fit'.")]
Quiet = Annotated[bool, typer.Option("--quiet", help="Show only warnings and errors.")]
