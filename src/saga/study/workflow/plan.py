"""Which jobs the workflow has, and what each one reads."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from saga.config import Config, read_yaml
from saga.config.forecasters import FORECASTERS
from saga.config.lifetime import LIFE_TABLES
from saga.files import input_paths, spare_inputs
from saga.study.references import REFERENCES
from saga.study.workflow.experiments import Experiments, Need, Product, Setup
from saga.study.workflow.fingerprint import fingerprint, folder_fingerprint
from saga.study.workflow.job import Job
from saga.study.workflow.settings import Settings
from saga.study.workflow.slices import deciding, needed_by

_STAMP = "results/.stamp"
_OUTPUTS = {
    "data": "results/data/{}",
    "fit": "results/fit/{}",
    "imputer": "results/imputer/{}",
    "calibrate": "results/calibrate/{}.json",
    "score": "results/score/{}.parquet",
    "lifetime": "results/lifetime/{}.npz",
    "release": "results/release",
    "table": "results/table/{}.parquet",
    "figure": "paper_tables/figures/{}.png",
}
_WHOLE_LIVES = ("lifetime", "release")  # the steps that have `Run.fitted_model`
_READS = {"settings": [], "model": ["data", "fit"], "release": ["data", "fit", "release"]}


class Plan:
    """Rules ask this for their inputs and settings, by step and by the name of a run or table."""

    def __init__(
        self, root: Path, given: Mapping[str, Any], typed_in: Path, files: Sequence[str | Path] = ()
    ) -> None:
        self._settings = Settings(root, given, typed_in, files)
        self.config = self._settings.default
        spare_inputs([Path("results"), Path("paper_tables")], input_paths(self.config.panel.path))
        self._parts = folder_fingerprint(self.config.panel.path)
        self._experiments = Experiments(**read_yaml(root / "workflow" / "experiments.yaml"))
        self.tables, self.figures = self._experiments.tables, self._experiments.figures
        self.job, self._setup = cache(self._job), cache(self._new_setup)
        self._owners: dict[tuple[str, str], str] = {}
        self._makers: dict[str, tuple[str, str]] = {}  # the job behind each file
        self._ranks: dict[tuple[str, str], int] = {}
        self._rank_jobs()
        # Committed tables are older than this file, so a fresh clone recomputes them.
        if not (stamp := Path(_STAMP)).exists():
            stamp.parent.mkdir(exist_ok=True)
            stamp.touch()

    def files(self, step: str) -> Callable[[Any], list[str]]:
        return lambda wildcards: list(dict.fromkeys(self.job(step, _name(wildcards)).files()))

    def settings(self, step: str) -> Callable[[Any], str]:
        return lambda wildcards: self.job(step, _name(wildcards)).to_json()

    def priority(self, step: str) -> Callable[[Any], int]:
        """Jobs behind an earlier table go first."""
        return lambda wildcards: self._ranks.get((step, _name(wildcards)), 0)

    def gpus(self, step: str) -> Callable[[Any], int]:
        """Only training can use more than one."""
        wanted = self.config.compute.gpus if step == "fit" else min(self.config.compute.gpus, 1)
        return lambda wildcards: wanted * self._runs_a_network(step, _name(wildcards))

    def measured(self, wildcards: Any) -> bool:
        """A model's main fit, whose memory is read. Nobody reads the figures of `smoke`."""
        return "-" not in _name(wildcards) and self._settings.preset != "smoke"

    def fit_processes(self, wildcards: Any) -> int:
        return max(self.gpus("fit")(wildcards), 1)

    def fit_memory_mb(self, wildcards: Any) -> int:
        """Each process holds the panel."""
        return self.memory_mb * self.fit_processes(wildcards)

    @property
    def memory_mb(self) -> int:
        if not self.config.panel.path:
            return 2_000 + self.config.synthetic.people // 100
        path = Path(self.config.panel.path)
        return 2_000 + 15 * sum(file.stat().st_size for file in [path, *path.rglob("*")]) // 2**20

    def minutes(self, step: str) -> int:
        """A generous bound on the run time, for cluster schedulers."""
        examples = (self.config.training.steps or 0) * self.config.training.batch_size
        return 30 + self.memory_mb // 100 + (examples // 500_000 if step == "fit" else 0)

    def _runs_a_network(self, step: str, name: str) -> bool:
        if step == "imputer" or step in _WHOLE_LIVES:
            return True
        runs = [name or self.config.model.name]
        if products := {"table": self.tables, "figure": self.figures}.get(step):
            needs = [need for need in products[name].needs if need.step in ("model", "release")]
            runs = [run for need in needs for run in self._runs(need)]
        return any(self._setup(run).config.model.neural for run in runs)

    def _rank_jobs(self) -> None:
        """Visits every job in one fixed order, which also settles who owns a shared result."""

        def visit(job: tuple[str, str], rank: int) -> None:
            if job not in self._ranks:
                self._ranks[job] = rank
                for file in self.job(*job).files():
                    if file in self._makers:
                        visit(self._makers[file], rank)

        for rank, table in reversed(list(enumerate(reversed(self.tables), start=1))):
            visit(("render", table), rank)
        visit(("report", ""), 0)

    def _new_setup(self, name: str) -> Setup:
        """A run is named MODEL[-VARIANT][-seedK]."""
        name, _, seed = name.partition("-seed")
        model, _, variant = name.partition("-")
        return self._experiments.setup(self._settings, model, variant or "base", int(seed or 1) - 1)

    def _job(self, step: str, name: str) -> Job:
        module = f"saga.study.workflow.steps.{step}"
        if step == "table":
            code = fingerprint(module, f"saga.study.tables.{name}")
            return self._product(name, self.tables[name], code)
        if step == "figure":
            code = fingerprint(module, f"saga.study.figures.{name}")
            job = self._product(name, self.figures[name], code)
            return job.model_copy(update={"inputs": {"stamp": _STAMP}})
        if step == "render":
            inputs = {"table": self._output("table", name), "stamp": _STAMP}
            return Job(name=name, inputs=inputs, code=fingerprint(module))
        if step == "report":
            return self._report(fingerprint(module))
        if step == "data":
            config = self._settings.resolve({"synthetic": {"world": name}})
            return Job(settings=needed_by(step, config), code=fingerprint(module))
        return self._run_job(step, name or self.config.model.name, module)

    def _run_job(self, step: str, name: str, module: str) -> Job:
        setup = self._setup(name)
        if step == "imputer":  # the same job for every model, so that they share it
            inputs, code = {"data": self._output("data", name)}, fingerprint(module) + self._parts
            return Job(settings=needed_by(step, setup.config), inputs=inputs, code=code)
        reference, whole = setup.model in REFERENCES, step in _WHOLE_LIVES
        steps = ["data"] + ["fit"] * (step != "fit" and not reference)
        steps += ["imputer"] * whole
        steps += ["calibrate"] * (step == "score" and setup.variant.calibrated)
        inputs = {earlier: self._output(earlier, name) for earlier in steps}
        if step == "lifetime":
            inputs |= {x: x for x in setup.config.evaluation.schedules if Path(x).is_file()}
        sampler = (
            REFERENCES[setup.model] if reference else FORECASTERS[setup.config.model.name].module
        )
        table = setup.config.lifetime.life_table
        if step == "release" and isinstance(table, str) and table not in LIFE_TABLES:
            inputs["life table"] = table
        modules, placebo = [module, sampler, *["saga.model"] * whole], setup.variant.placebo
        if step == "fit":
            placebo = placebo.model_copy(update={"shuffle": None})  # it acts on forecasts alone
            modules += ["saga.study.placebos.training"] * placebo.hides
        config = setup.config
        about: dict[str, Any] = {"model": setup.model} if reference else {}
        if step == "lifetime":
            about["calibrated"] = setup.variant.calibrated
            about["discount_rates"] = self._experiments.discount_rates
            if not setup.variant.calibrated:
                paths = min(config.sampling.paths, config.evaluation.lifetime_paths)
                config = config.override({"sampling": {"paths": paths}})
        return Job(
            settings=needed_by(step, config),
            inputs=inputs,
            placebo=placebo,
            about=about,
            code=fingerprint(*modules) + self._parts,
        )

    def _product(self, name: str, wanted: Product, code: str) -> Job:
        about = {"data": self._describe(self.config), "skipped": wanted.obstacle(self.config)}
        runs = [Job(inputs={table: self._output("table", table)}) for table in wanted.tables]
        if not about["skipped"]:
            runs += [self._row(run, need.step) for need in wanted.needs for run in self._runs(need)]
        if not runs:
            about["skipped"] = about["skipped"] or "evaluation.models includes none of its models"
        return Job(name=name, runs=runs, about=about, code=code)

    def _runs(self, need: Need) -> Iterator[str]:
        evaluation = self.config.evaluation
        aliases = {"all": evaluation.models, "own": (self.config.model.name,)}
        allowed = {*evaluation.models, *(() if self.config.panel.path else REFERENCES)}
        models = [m for x in need.models for m in aliases.get(x, [x] * (x in allowed))]
        for variant, model in product(need.variants, models):
            name = model if variant == "base" else f"{model}-{variant}"
            seeds = evaluation.replicates.get(model, 1) if {model, "all"} & {*need.seeds} else 1
            yield from (name, *(f"{name}-seed{k}" for k in range(2, seeds + 1)))

    def _row(self, name: str, step: str) -> Job:
        setup = self._setup(name)
        steps = [] if setup.skipped else _READS.get(step, [step])
        about = {
            "model": setup.model,
            "variant": setup.variant_name,
            "title": setup.variant.title,
            "where": setup.variant.where,
            "replicate": setup.replicate,
            "calibrated": setup.variant.calibrated,
            "against": setup.variant.against,
            "skipped": setup.skipped,
            "data": self._describe(setup.config),
        }
        about = {key: value for key, value in about.items() if value}
        if setup.variant.discount_rate is not None:
            about["discount_rates"] = [setup.variant.discount_rate]
        return Job(
            settings=needed_by(f"read {step}", setup.config),
            inputs={earlier: self._output(earlier, name) for earlier in steps},
            placebo=setup.variant.placebo,
            about=about,
            code=self._parts,
        )

    def _report(self, code: str) -> Job:
        inputs = {f"table {name}": self._output("table", name) for name in self.tables}
        drawn = [name for name, figure in self.figures.items() if not figure.obstacle(self.config)]
        inputs |= {f"figure {name}": self._output("figure", name) for name in drawn}
        inputs |= {"data": self._output("data", self.config.model.name), "stamp": _STAMP}
        return Job(settings=deciding(self.config), inputs=inputs, code=code)

    def _describe(self, config: Config) -> str:
        run = f"preset {self._settings.preset}, seed {config.seed}"
        if config.panel.path:
            return f"The panel {Path(config.panel.path).name} ({run})"
        source = "Synthetic register, not Swedish records"
        if config.synthetic.world == "gkos":
            source = "Simulated GKOS world"
        return f"{source} ({run}, replicate {config.synthetic.replicate})"

    def _output(self, step: str, name: str) -> str:
        """The file of this job, or of the first one asked for that is the same."""
        if step == "data":
            config = self._setup(name).config
            if config.panel.path:
                return config.panel.path
            name = config.synthetic.world
        name = "" if step == "release" else name
        owner = self._owners.setdefault((step, self.job(step, name).to_json()), name)
        self._makers[_OUTPUTS[step].format(owner)] = step, owner
        return _OUTPUTS[step].format(owner)


def _name(wildcards: Any) -> str:
    return getattr(wildcards, "name", "")
