"""One module for each rule. A step only loads, calls the library and saves."""

import gc
import logging
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from saga import torchrun
from saga.config.section import Section
from saga.errors import SagaError
from saga.outputs import atomic
from saga.progress import log
from saga.study.workflow.job import Job


def main(step: Callable[..., None]) -> None:
    """Run `step(job, *outputs)` from the arguments JOB LOG OUTPUT..., writing atomically."""
    job, log_file, *outputs = sys.argv[1:]
    label = f"{Path(log_file).parent.name} {Path(log_file).stem}"
    first = torchrun.rank() == 0  # any others only help to train, and exit before the outputs
    to_file = [logging.FileHandler(log_file, "w", "utf-8")] if first else []
    logging.basicConfig(
        format=f"%(asctime)s {label}: %(message)s",
        datefmt="%H:%M:%S",
        handlers=[logging.StreamHandler(), *to_file],
    )
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # a full disk should be reported once
    log.setLevel(logging.INFO if first else logging.ERROR)
    try:
        with ExitStack() as files:
            staged = [files.enter_context(atomic(Path(output))) for output in outputs]
            step(Job.model_validate_json(job), *staged)
    except Exception as error:
        if isinstance(error, AttributeError) and isinstance(error.obj, Section):
            error.add_note(
                "A job has only its slice of the config. List this key for the step in "
                "study/workflow/slices.py, or for the forecaster in config/forecasters.py."
            )
        log.error("error: %s", error, exc_info=not isinstance(error, SagaError | OSError))
        sys.exit(1)
    gc.freeze()  # or the exit spends most of a second collecting what torch has imported
