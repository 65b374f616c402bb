"""From a job's description to the run that it works on."""

from saga.config import load_config
from saga.study.run import Run
from saga.study.workflow.job import Job


def run_of(job: Job) -> Run:
    return Run(load_config(job.settings), job.paths, **job.about)
