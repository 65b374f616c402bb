"""`saga run`"""

import argparse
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
    # Snakemake would parse these first, as YAML 1.1 and without limits. The Snakefile reads them.
    parser = argparse.ArgumentParser("saga run", add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="+", action="extend", default=[])
    own, arguments = parser.parse_known_args(context.args)
    files = os.pathsep.join(str(Path(file).absolute()) for file in own.configfile)
    command = [
        *(sys.executable, "-m", "snakemake"),
        f"--workflow-profile={_profile(workflow_profile, root)}",
        f"--snakefile={root / 'Snakefile'}",
        *arguments,
    ]
    environment = os.environ | {"PWD": str(Path.cwd()), "SAGA_CONFIGFILES": files}
    raise typer.Exit(subprocess.run(command, env=environment, check=False).returncode)


def _profile(name: str, root: Path) -> str | Path:
    """Snakemake would take any folder of that name in the working directory for the profile."""
    if name not in (folder.name for folder in (root / "profiles").iterdir()):
        return name
    own = Path("profiles", name)
    return own if own.is_dir() else root / own
