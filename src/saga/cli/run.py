"""`saga run`"""

import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

import saga


def run(
    context: typer.Context, workflow_profile: Annotated[str, typer.Option()] = "default"
) -> None:
    """Build the tables with Snakemake, which gets every further argument."""
    package = Path(saga.__file__).parent
    root = package / "_workflow" if (package / "_workflow").exists() else package.parents[1]
    command = [
        *(sys.executable, "-m", "snakemake"),
        f"--workflow-profile={_profile(workflow_profile, root)}",
        f"--snakefile={root / 'Snakefile'}",
        *context.args,
    ]
    environment = os.environ | {"PWD": str(Path.cwd())}
    raise typer.Exit(subprocess.run(command, env=environment, check=False).returncode)


def _profile(name: str, root: Path) -> str | Path:
    """Snakemake would take any folder of that name in the working directory for the profile."""
    if name not in (folder.name for folder in (root / "profiles").iterdir()):
        return name
    own = Path("profiles", name)
    return own if own.is_dir() else root / own
