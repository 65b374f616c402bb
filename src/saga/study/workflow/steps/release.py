"""Bundle what can leave a secure environment: a model, its calibration tables and a mirror."""

from dataclasses import replace
from pathlib import Path

from saga.lives.life_tables import with_table_inside
from saga.mirror import generate
from saga.outputs import write_csv
from saga.study.workflow.job import Job
from saga.study.workflow.steps import main
from saga.study.workflow.steps.runs import run_of


def release(job: Job, out: Path) -> None:
    run = replace(run_of(job), config=with_table_inside(job.config))
    config, train, model = run.config, run.sets["train"], run.fitted_model(years=True)
    model.save(out)
    write_csv(model.calibration.table(), out / "calibration.csv")
    people = min(config.evaluation.mirror_people, len(train))
    generate(model.predictor, train, people, config.seed).to_parquet(out / "mirror.parquet")


if __name__ == "__main__":
    main(release)
