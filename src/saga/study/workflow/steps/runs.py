"""From a job's description to the run that it works on."""

from saga.study.run import Run
from saga.study.workflow.job import Job


def run_of(job: Job) -> Run:
    return Run(job.config, job.paths, placebo=job.placebo, **job.about)
