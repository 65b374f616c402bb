"""`saga run`"""

import os
import subprocess
import sys
from pathlib import Path

import typer

import saga


def run(context: typer.Context) -> None:
    """Build the tables with Snakemake, which gets every further argument."""
    package = Path(saga.__file__).parent
    in_wheel = package / "_workflow" / "Snakefile"
    snakefile = in_wheel if in_wheel.exists() else package.parents[1] / "Snakefile"
    command = [sys.executable, "-m", "snakemake", *context.args, "--snakefile", str(snakefile)]
    environment = os.environ | {"PWD": str(Path.cwd())}
    raise typer.Exit(subprocess.run(command, env=environment, check=False).returncode)
