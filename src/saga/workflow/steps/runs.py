"""From a job's description to the run that it works on."""

from saga.config import load_config
from saga.evaluation.run import Run
from saga.workflow.job import Job


def run_of(job: Job) -> Run:
    return Run(load_config(job.settings), job.paths, **job.about)
