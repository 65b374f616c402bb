"""A fitted and calibrated model: making one, storing it, and forecasting with it."""

import hashlib
import json
import operator
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from saga.calibration.annual import Calibration
from saga.calibration.sums import SumCalibration
from saga.config import Config, ConfigLike, Origin, Training, as_changes, load_config, merge
from saga.config.forecasters import ForecasterSections
from saga.disclosure import require_groups
from saga.errors import SagaError
from saga.files import exists, input_paths, reason
from saga.forecast import QUANTILES, Forecast
from saga.forecasters.base import Forecaster
from saga.forecasters.predictor import Predictor, without_rare
from saga.forecasters.registry import custom_name, forecaster_class
from saga.lives.life_tables import table_files, with_table_inside
from saga.lives.past import Imputer
from saga.lives.population import pooled_paths
from saga.lives.scenario import Scenario, ScenarioLike
from saga.lives.simulation import Simulation, check_ages
from saga.lives.survival import columns_wanted
from saga.outputs import OutputFolder, sha256
from saga.panel.data import Panel
from saga.panel.economy import Economy
from saga.panel.screening import PanelLike, load_panel
from saga.panel.selection import Sets, select, supported_ages
from saga.progress import log

FORMAT_VERSION = 3
FILES = (
    "model.json",
    "economy.json",
    "calibration.json",
    "sums.json",
    "forecaster.json",
    "weights.safetensors",
    "imputer.json",
    "imputer.safetensors",
)

# These describe a machine, a study or one file, not a model.
_NOT_STORED: dict[str, Any] = {
    "compute": True,
    "synthetic": True,
    "evaluation": True,
    "training": {"micro_batch"},
    "panel": {"path", "encoding", "decimal", "sheet"},
}
_FIXED_BY_FIT = (
    *("model", *ForecasterSections.model_fields, "calibration", "split", "economy.wage_index"),
    *(f"training.{key}" for key in Training.model_fields.keys() - _NOT_STORED["training"]),
    "window.years",
    *("panel.continuous", "panel.categorical", "panel.groups", "panel.prices.base_year"),
)


@dataclass(frozen=True)
class Model:
    predictor: Predictor
    calibration: Calibration
    sums: SumCalibration
    imputer: Imputer | None  # formats 1 and 2 have none
    inputs: tuple[Path, ...] = ()  # of the fit, which saving must not harm

    @classmethod
    def calibrated(
        cls, predictor: Predictor, imputer: Imputer, people: Panel, years: bool = True
    ) -> Model:
        """Calibrate sums, and single `years`, on people whom the predictor has never seen."""
        score = predictor.config.calibration.score
        annual = Calibration(thresholds={score: {}})
        if years:
            annual = Calibration.fit(predictor, people, [score])
            if not any(annual.thresholds.values()):
                log.warning(
                    "no horizon could be calibrated; 'saga check' shows what the data allow"
                )
        return cls(predictor, annual, SumCalibration.fit(predictor, people), imputer)

    @property
    def config(self) -> Config:
        return self.predictor.config

    def predictor_with(self, changes: Mapping[str, Any]) -> Predictor:
        """The predictor under changed settings, if they need no new fit."""
        settings = self.config.override(changes)
        for key in _FIXED_BY_FIT:
            if _setting(settings, key) != _setting(self.config, key):
                raise SagaError(f"'{key}' differs from the model's; that needs a new fit")
        return self.predictor.with_config(settings)

    def forecast(
        self,
        panel: PanelLike | Panel,
        *,
        origin: Origin | None = None,
        horizon: int | None = None,
        paths: int | None = None,
        quantiles: Sequence[float] = QUANTILES,
        config: Mapping[str, Any] | str | Path | None = None,
        by: Sequence[str] = (),
        pooled: bool = False,
        scenario: ScenarioLike = None,
    ) -> Forecast:
        """Forecast the people in `panel`, who may be new to the model.

        The forecast runs to `lifetime.last_age`, or for exactly `horizon` years. `config` changes
        settings that need no new fit, such as the growth, the discount rate or column names.
        The columns `by` join the groups in `lifetime`. A forecast whose results will be `pooled`
        over people needs the weight column, refuses one person's extreme earnings, and by
        default gives a large panel fewer paths. A `scenario`, as a YAML file or a mapping, sets
        wage growth by year, and targets for employment and earnings.
        """
        changes = merge(
            as_changes(config),
            {} if origin is None else {"window": {"origin": origin}},
            {} if paths is None else {"sampling": {"paths": paths}},
        )
        predictor = self.predictor_with(changes)
        settings = predictor.config
        by = [by] if isinstance(by, str) else by
        groups = tuple(dict.fromkeys((*settings.panel.groups, *by)))
        reading = settings.panel.model_copy(update={"groups": groups})
        start = settings.window.origin
        future = None if scenario is None else Scenario.read(scenario, reading.encoding)
        targets = future.targets if future else None
        if isinstance(panel, Panel):  # read and screened already
            people = panel.hiding_after(start) if isinstance(start, int) else panel
        else:
            optional = (*columns_wanted(settings), *(targets.columns if targets else ()))
            weighed = pooled or bool(targets)
            people = load_panel(panel, reading, predictor.top_codes, weighed, start, optional)
        if pooled:
            for name in by:
                require_groups(name, people.latest_label(name))
            paths = pooled_paths(len(people), settings.sampling.paths, "sampling" in changes)
            predictor = predictor.with_config(settings.override({"sampling": {"paths": paths}}))
        imputer = self.imputer
        if imputer and settings.compute != self.config.compute:
            imputer = imputer.on(settings)
        horizon = None if horizon is None else operator.index(horizon)
        simulation = Simulation(predictor, imputer, people, horizon, future)
        predictor.check_new_people(people)
        levels, inputs = tuple(map(float, quantiles)), input_paths(panel, config)
        return Forecast(simulation, self.calibration, self.sums, levels, groups, inputs)

    def save(self, directory: str | Path) -> None:
        """Write JSON and safetensors files that hold no ids and no person's record."""
        with OutputFolder(directory, "model", FILES, self.inputs).writing() as folder:
            self.predictor.save(folder)
            if self.imputer:
                self.imputer.save(folder)
            (folder / "calibration.json").write_text(self.calibration.model_dump_json(), "utf-8")
            (folder / "sums.json").write_text(self.sums.model_dump_json(), "utf-8")
            settings = self.config.model_dump(mode="json", exclude=_NOT_STORED)
            manifest = {
                "format_version": FORMAT_VERSION,
                "config": settings,
                "config_sha256": _digest(settings),
                "sha256": {file.name: sha256(file) for file in sorted(folder.iterdir())},
            }
            (folder / "model.json").write_text(json.dumps(manifest, indent=2), "utf-8")


def fit(
    panel: PanelLike, config: ConfigLike = None, forecaster: type[Forecaster] | None = None
) -> Model:
    """Train on some people of a long panel, and calibrate on others drawn at random.

    A `forecaster` of your own takes the place of `model.name`.
    """
    inputs, config = input_paths(panel, config), load_config(config)
    inputs, config = (*inputs, *table_files(config.lifetime)), with_table_inside(config)
    if forecaster is not None:
        config = config.override({"model": {"name": custom_name(forecaster)}})
    kind = forecaster_class(config.model.name, forecaster)
    people = load_panel(panel, config.panel)
    if not len(select(people.thinned(1_000), config.window).panel):
        select(people, config.window).require_anyone()
    sets = Sets.divide(people, config, with_test=False)
    train, validation, held_out = sets["train"], sets["validation"], sets["calibration"]
    check_ages(config.lifetime, *supported_ages(train))
    predictor = Predictor.fit(train, validation, config, kind)
    imputer = fit_imputer(sets, config, predictor.economy)
    return replace(Model.calibrated(predictor, imputer, held_out), inputs=inputs)


def fit_imputer(sets: Sets, config: Config, economy: Economy | None = None) -> Imputer:
    """It serves any forecaster that is fitted on these sets, since all find the same `economy`."""
    train = without_rare(sets["train"])
    return Imputer.fit(
        train, sets["validation"], economy or Economy.estimate(train, config), config
    )


def load(
    directory: str | Path,
    compute: Mapping[str, str] | None = None,
    forecaster: type[Forecaster] | None = None,
) -> Model:
    """Read a saved model. `compute` chooses the device and precision, as in the config.

    A model that was fitted with a `forecaster` of your own needs that class again.
    """
    folder = Path(directory)
    if not exists(folder / "model.json"):
        raise SagaError(f"{folder}: not a saved model; it has no model.json")
    with _reading(folder):
        manifest = json.loads((folder / "model.json").read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise SagaError(
                f"{folder}: saved in format {manifest['format_version']}, and this release reads "
                f"up to {FORMAT_VERSION}; upgrade saga-earnings"
            )
        if (
            manifest["format_version"] > 1
            and _digest(manifest["config"]) != manifest["config_sha256"]
        ):
            raise ValueError("the config in model.json was edited; give changes with --config")
        for name, digest in manifest["sha256"].items():
            if sha256(folder / name) != digest:
                raise ValueError(f"{name} has changed since it was saved")
        placebo = manifest["config"].pop("placebo", {})  # formats 1 and 2 have this section
        if placebo.get("years") or placebo.get("hide_earnings"):
            raise SagaError(f"{folder}: a placebo, trained with its inputs hidden; fit it again")
        manifest["config"]["training"].setdefault("optimiser", "adamw")  # there was no other
        config = load_config({**manifest["config"], "compute": compute or {}})
    # A library that fails to import is no fault of the files.
    kind = forecaster_class(config.model.name, forecaster)
    with _reading(folder):
        calibration = Calibration.model_validate_json((folder / "calibration.json").read_bytes())
        sums = SumCalibration.model_validate_json((folder / "sums.json").read_bytes())
        imputer = Imputer.load(folder, config) if "imputer.json" in manifest["sha256"] else None
        return Model(Predictor.load(folder, config, kind), calibration, sums, imputer)


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    """Damage is a file that is missing or says the wrong thing, not a fault of this machine."""
    try:
        yield
    except SagaError:
        raise
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        raise SagaError(f"{folder}: the model is damaged: {error}") from error
    except OSError as error:
        raise SagaError(f"{error.filename or folder}: {reason(error)}") from error


def _digest(settings: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()


def _setting(section: object, key: str) -> object:
    for name in key.split("."):
        section = getattr(section, name, None)
    return section
