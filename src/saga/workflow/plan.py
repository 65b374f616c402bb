"""Which jobs the workflow has, and what each one reads."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from saga.config import Config, Section, merge, read_yaml
from saga.forecasters.registry import FORECASTERS
from saga.workflow.fingerprint import fingerprint
from saga.workflow.job import REFERENCES, Job
from saga.workflow.settings import Settings, needed_by

_STAMP = Path("results/.stamp")
_OUTPUTS = {
    "data": "results/data/{}",
    "fit": "results/fit/{}",
    "calibrate": "results/calibrate/{}.json",
    "score": "results/score/{}.parquet",
    "lifetime": "results/lifetime/{}.npz",
}


class _RunEntry(Section):
    config: dict[str, Any] = {}
    label: str | None = None
    reference: str | None = None
    calibrated: bool = True


class _TableEntry(Section):
    step: Literal["data", "fit", "score", "lifetime"]
    runs: list[str]
    synthetic_only: bool = False


class _Experiments(Section):
    runs: dict[str, _RunEntry]
    tables: dict[str, _TableEntry]


@dataclass(frozen=True)
class _Run:
    entry: _RunEntry
    config: Config


class Plan:
    """Rules ask this for their inputs and settings, by step and by the name of a run or table."""

    def __init__(self, root: Path, given: Mapping[str, Any], typed_in: Path) -> None:
        self._settings = Settings(root, given, typed_in)
        self.config = self._settings.resolve({})
        experiments = _Experiments(**read_yaml(root / "workflow" / "experiments.yaml"))
        entries = {name: _RunEntry() for name in ["base", *FORECASTERS]} | experiments.runs
        self._runs = {}
        for name, entry in entries.items():
            model = {"model": {"name": name}} if name in FORECASTERS else {}
            simulated = entry.reference or "synthetic" in entry.config
            if not (simulated and self.config.panel.path):
                self._runs[name] = _Run(entry, self._settings.resolve(merge(model, entry.config)))
        self._runs["base"] = self._runs.pop("base")  # last, so that it lends its name to no result
        self.tables = {
            name: table
            for name, table in experiments.tables.items()
            if not (table.synthetic_only and self.config.panel.path)
        }
        self.job = cache(self._job)
        # Committed tables are older than this file, so a fresh clone recomputes them.
        if not _STAMP.exists():
            _STAMP.parent.mkdir(exist_ok=True)
            _STAMP.touch()

    def files(self, step: str) -> Callable[[Any], list[str]]:
        return lambda wildcards: list(dict.fromkeys(self.job(step, wildcards.name).files()))

    def settings(self, step: str) -> Callable[[Any], str]:
        return lambda wildcards: self.job(step, wildcards.name).to_json()

    def priority(self, step: str) -> Callable[[Any], int]:
        """Jobs behind an earlier table go first."""

        def rank(wildcards: Any) -> int:
            found = [(step, wildcards.name) in self._behind("render", t) for t in self.tables]
            return len(found) - found.index(True) if any(found) else 0

        return rank

    def memory_mb(self, wildcards: Any) -> int:
        config = self.config
        if config.panel.path:
            path = Path(config.panel.path)
            size = sum(file.stat().st_size for file in [path, *path.rglob("*")])
            return 2_000 + 15 * size // 2**20
        return 2_000 + self._people // 60

    def minutes(self, step: str) -> int:
        """A generous bound on the run time, for cluster schedulers."""
        steps = self.config.training.steps or 0
        training = steps * self.config.training.batch_size // 200_000 if step == "fit" else 0
        return 30 + training + math.ceil(self._people / 2_000)

    @property
    def _people(self) -> int:
        sizes = self.config.synthetic
        return sizes.train + sizes.calibration + sizes.test + sizes.holdout

    def _job(self, step: str, name: str) -> Job:
        module = f"saga.workflow.steps.{step}"
        if step == "render":
            inputs = {"table": f"results/table/{name}.parquet", "stamp": str(_STAMP)}
            return Job(table=name, inputs=inputs, code=fingerprint(module))
        if step == "table":
            runs = [self._row(run, self.tables[name].step) for run in self._runs_of(name)]
            code = fingerprint(module, f"saga.evaluation.tables.{name}")
            return Job(table=name, runs=runs, code=code)
        run = self._runs[name]
        if step == "data":
            return Job(settings=needed_by(step, run.config), code=fingerprint(module))
        reference = run.entry.reference
        sampler = REFERENCES[reference] if reference else FORECASTERS[run.config.model.name][0]
        inputs = {"data": self._output("data", name)}
        if step != "fit" and not reference:
            inputs["fit"] = self._output("fit", name)
        if step == "score" and run.entry.calibrated:
            inputs["calibration"] = self._output("calibrate", name)
        config = run.config.override({"model": {"name": "gkos"}}) if reference else run.config
        settings, code = needed_by(step, config), fingerprint(module, sampler)
        return Job(settings=settings, inputs=inputs, reference=reference, code=code)

    def _runs_of(self, table: str) -> list[str]:
        models = list(self.config.evaluation.models)
        names = [run for x in self.tables[table].runs for run in (models if x == "models" else [x])]
        return [name for name in names if name in self._runs]

    def _row(self, name: str, step: str) -> Job:
        run = self._runs[name]
        settings = needed_by("score" if step == "data" else step, run.config)
        if step == "data":
            settings = {k: v for k, v in settings.items() if k in _DESCRIBE_THE_SAMPLE}
        if step == "score":
            settings["calibration"] = run.config.calibration.model_dump()
        return Job(
            settings=settings,
            inputs={step: self._output(step, name)},
            label=run.entry.label or name,
            data=self._describe(run.config),
        )

    def _describe(self, config: Config) -> str:
        if config.panel.path:
            source = f"The panel {Path(config.panel.path).name}"
        elif config.synthetic.world == "gkos":
            source = f"Simulated GKOS world of {config.synthetic.gkos_people:,} people"
        else:
            source = f"Synthetic register of {self._people:,} people, not Swedish records"
        return f"{source} (preset {self._settings.preset}, seed {config.seed})"

    def _output(self, step: str, name: str) -> str:
        if step == "data" and (path := self._runs[name].config.panel.path):
            return path
        return _OUTPUTS[step].format(self._owner(step, name))

    def _owner(self, step: str, name: str) -> str:
        """The first run whose job for this step is the same, so that it is done once."""
        fitted = (k for k, run in self._runs.items() if step != "fit" or not run.entry.reference)
        return next(other for other in fitted if self.job(step, other) == self.job(step, name))

    def _behind(self, step: str, name: str) -> set[tuple[str, str]]:
        """This job and all that it waits for."""
        earlier = (Path(file) for file in self.job(step, name).files())
        jobs = {(f.parent.name, f.stem) for f in earlier if f.parent.parent == _STAMP.parent}
        return {(step, name)}.union(*(self._behind(*job) for job in jobs))


_DESCRIBE_THE_SAMPLE = ("seed", "synthetic", "panel", "split", "window")
