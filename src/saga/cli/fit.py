"""`saga fit`"""

import logging
from pathlib import Path
from typing import Annotated

import typer

import saga
from saga import torchrun
from saga.cli.options import PanelArgument, Quiet
from saga.errors import SagaError
from saga.files import input_paths
from saga.progress import log, show_progress
lazy from saga.config import load_config
lazy from saga.config.forecasters import unshareable
lazy from saga.model import FILES
lazy from saga.outputs import OutputFolder, checkpoints_in


def fit(
    panel: PanelArgument,
    out: Annotated[Path, typer.Option(help="Folder for the model.")],
    config: Annotated[Path | None, typer.Option(help="YAML file of settings.")] = None,
    quiet: Quiet = False,
) -> None:
    """Train and calibrate a model on a panel."""
    show_progress(not quiet)
    settings = load_config(config)
    if reason := unshareable(settings.model.name):
        raise SagaError(reason)
    if torchrun.rank() > 0:
        if not settings.model.neural:  # only networks share their training
            return
        log.setLevel(logging.ERROR)
    else:
        OutputFolder(out, "model", FILES, input_paths(panel, config))  # refuses before any work
    with checkpoints_in(out / ".saga-checkpoints") as resumable:
        saga.fit(panel, settings.override(resumable)).save(out)
