"""`saga check`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from saga.cli.options import PanelArgument
from saga.progress import show_progress
lazy from saga.check import check_panel


def check(
    panel: PanelArgument,
    config: Annotated[
        Path | None, typer.Option(help="YAML file of settings. Default: guess them.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="New file for a starter config.")] = None,
) -> None:
    """Show what a panel holds and what a fit can calibrate, and write a starter config."""
    show_progress(False)
    report = check_panel(panel, config, out)
    if out:
        advice = f"Wrote {out}. Review it, then pass it to 'saga fit' with --config."
    elif config and not report.guesses:
        advice = f"'saga fit' will read the same with --config {config}."
    else:
        advice = "To save these settings for 'saga fit', add --out starter.yaml."
    # Redirected output on Windows cannot hold every letter of a column's name.
    encoding = sys.stdout.encoding or "utf-8"
    typer.echo(f"{report}\n\n{advice}".encode(encoding, "backslashreplace").decode(encoding))
