import sys
from pathlib import Path

from filelock import FileLock, Timeout

from saga.errors import SagaError
from saga.workflow.plan import Plan

try:
    plan = Plan(Path(workflow.basedir), config, Path(workflow.workdir_init))
except SagaError as error:
    sys.exit(f"error: {error}")

PYTHON = sys.executable
lock = FileLock("results/.lock")


rule all:
    input:
        [f"results/table/{table}.parquet" for table in plan.tables],
        expand("paper_tables/{table}.{form}", table=plan.tables, form=["csv", "tex", "md"]),


include: "workflow/rules/models.smk"
include: "workflow/rules/tables.smk"


onstart:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        sys.exit("error: another run is using this directory; wait for it, or pass --directory")
