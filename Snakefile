import logging
import os
import shutil
import sys
from pathlib import Path

from filelock import FileLock, Timeout

from saga.errors import SagaError
from saga.study.workflow import warm
from saga.study.workflow.plan import Plan

# With --directory, Snakemake has already left the folder that the command was typed in.
typed_in = os.environ.get("PWD", ".") if workflow.overwrite_workdir else "."
# A cluster job reads this file again, from another folder.
typed_in = os.environ.setdefault("SAGA_TYPED_IN", str(Path(typed_in).absolute()))
# Snakemake's `config` has the files as YAML 1.1, with repeated keys dropped, so they are read anew.
withheld = os.environ.setdefault("SAGA_CONFIGFILES", "")  # by `saga run`
files = [*workflow.overwrite_configfiles, *filter(None, withheld.split(os.pathsep))]
try:
    plan = Plan(Path(workflow.basedir), workflow.config_settings.config, Path(typed_in), files)
except SagaError as error:
    sys.exit(f"error: {error}")

logging.raiseExceptions = False  # or a full disk adds a traceback for every line of the log
os.environ["SAGA_PYTHON"] = sys.executable
# glibc otherwise returns each large temporary array to the system, which costs a fifth of the time.
os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(2**28))
os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(2**25))
lock = FileLock("results/.lock")


envvars:
    "SAGA_CONFIGFILES",
    "SAGA_PYTHON",


wildcard_constraints:
    name=r"[\w-]+",


# These take a second, which is less than a scheduler needs to start them.
localrules:
    render,
    report,


rule all:
    input:
        [f"results/table/{table}.parquet" for table in plan.tables],
        expand("paper_tables/{table}.{form}", table=plan.tables, form=["csv", "tex", "md"]),
        expand("paper_tables/figures/{figure}.{form}", figure=plan.figures, form=["png", "pdf"]),
        "paper_tables/report.html",


include: "workflow/rules/models.smk"
include: "workflow/rules/tables.smk"


onstart:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        sys.exit("error: another run is using this directory; wait for it, or pass --directory")
    for folder in ["results", "paper_tables"]:  # what killed jobs had half written
        for partial in list(Path(folder).rglob(".partial-*")):
            shutil.rmtree(partial, ignore_errors=True)
    if workflow.local_exec:
        warm.start()
