"""The validated settings shared by the workflow, the command and Python."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from saga.config.forecasters import (
    FORECASTERS,
    SHAREABLE,
    AnyForecasterName,
    ForecasterName,
    ForecasterSections,
)
from saga.config.horizons import MAX_HORIZON as MAX_HORIZON
from saga.config.horizons import Horizons
from saga.config.lifetime import MAX_AGE as MAX_AGE
from saga.config.lifetime import LifetimeConfig
from saga.config.panel import PanelConfig, Year
from saga.config.section import Section
from saga.config.yaml_files import read_yaml
from saga.errors import SagaError

Origin = Literal["last", "first"] | Year
Share = Annotated[float, Field(gt=0, lt=1)]
Rate = Annotated[float, Field(ge=0, lt=1)]

MAX_PATHS = 10_000
MAX_WINDOW = 60
MAX_STEPS = 10_000_000
MAX_BATCH = 1_000_000
MAX_PEOPLE = 20_000_000
MAX_REPLICATES = 1_000

BirthYear = Annotated[int, Field(ge=0, le=9999)]  # the ends stand for no bound


class Window(Section):
    years: int = Field(10, ge=1, le=MAX_WINDOW)
    """Calendar years of history, up to the origin, that a forecast conditions on."""
    min_observed: int = Field(5, ge=1, le=MAX_WINDOW)
    """Years with known earnings that a window must hold to be calibrated or scored."""
    origin: Origin = "last"
    """Last year of the window: each person's `last` year, the end of their `first` window, or a
    calendar year."""

    @model_validator(mode="after")
    def _attainable(self) -> Self:
        if self.min_observed > self.years:
            raise ValueError("min_observed exceeds years, which would exclude everyone")
        return self


class Cohorts(Section):
    train: tuple[BirthYear, BirthYear] = (1960, 1979)
    """First and last birth year for training. Validation people are drawn from these."""
    calibration: tuple[BirthYear, BirthYear] = (1980, 1982)
    """First and last birth year for calibration."""
    test: tuple[BirthYear, BirthYear] = (1983, 1985)
    """First and last birth year for testing."""

    @model_validator(mode="after")
    def _disjoint(self) -> Self:
        a, b, c = sorted([self.train, self.calibration, self.test])
        if not a[0] <= a[1] < b[0] <= b[1] < c[0] <= c[1]:
            raise ValueError("the ranges of birth years must be ascending and must not overlap")
        return self


class Split(Section):
    test: Share = 0.2
    """Share of people that the workflow holds out for testing. `saga fit` holds out none."""
    calibration: Share = 0.15
    """Share of the remaining people used for calibration."""
    validation: Share = 0.1
    """Share of the then remaining people used for early stopping."""
    cohorts: Cohorts | None = None
    """Birth years of each set in the workflow, in place of random test and calibration shares."""
    rules: Literal["origin", "paper"] = "origin"
    """`origin` selects people on what is known at the origin. `paper` also drops thin histories,
    leavers and extreme earners, which uses the future."""
    look_ahead: bool = True
    """`false`: the workflow fits and calibrates only on years up to the earliest test origin."""


class ModelConfig(Section):
    name: AnyForecasterName = Field(
        "saga_plus", description=f"The forecaster. One of `{'`, `'.join(FORECASTERS)}`."
    )
    width: int = Field(64, ge=2, le=4096)
    """Width of the network."""
    layers: int = Field(2, ge=1, le=48)
    """Transformer blocks, or in `saga_plus` the hidden layers that each path runs."""
    heads: int = Field(4, ge=1, le=4096)
    """Attention heads of `saga`. Must divide the width."""
    dropout: Rate = 0.0
    """Dropout rate. `saga_plus` takes 0 for its own default, 0.2."""
    stochastic_depth: Rate = 0.0
    """Chance that training skips a residual branch."""
    auxiliary: tuple[str, ...] = ("industry", "occupation", "county", "region")
    """Categorical covariates that the auxiliary network of `saga` simulates, where present."""
    head: Literal["quantile", "point", "mixture"] = "quantile"
    """Output of `saga`, `lstm` and `mlp`."""
    omit: tuple[Literal["age", "year", "flags"], ...] = ()
    """Parts of the token that `saga`, `lstm` and `mlp` leave out. Without `year`, numbers are not
    standardised by year either, and without `age` the auxiliary network lacks it too."""
    static: bool = False
    """`mlp` forecasts each year straight from the window, so the years of a path are unrelated."""
    match_level: bool = True
    """Scale forecasts, by horizon, to the mean earnings of training and validation people."""
    replicate: int = Field(0, ge=0, le=MAX_REPLICATES)
    """Another number fits the model with another seed, on the same people."""

    @model_validator(mode="after")
    def _whole_heads(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width {self.width} is not a multiple of heads {self.heads}")
        return self

    @model_validator(mode="after")
    def _only_mlp_is_static(self) -> Self:
        if self.static and self.name != "mlp":
            raise ValueError(f"static needs the model 'mlp', not '{self.name}'")
        return self

    @property
    def neural(self) -> bool:
        return self.name in FORECASTERS and FORECASTERS[self.name].network


class Training(Section):
    steps: int | None = Field(None, ge=1, le=MAX_STEPS)
    """Most steps of training. `null`: chosen from the size of the panel, and extended, up to
    three times as many, while the fit has not converged."""
    batch_size: int = Field(128, ge=1, le=MAX_BATCH)
    """Histories in each step, over all processes."""
    micro_batch: int = Field(512, ge=1, le=MAX_BATCH)
    """Most histories that a process works on at once. A larger batch accumulates its gradient."""
    optimiser: Literal["muon", "adamw"] = "muon"
    """`muon` trains the matrices of hidden layers with Muon, and other weights with AdamW.
    `adamw` is the paper's, and needs about twice the steps."""
    learning_rate: float = Field(8e-3, gt=0, le=1)
    """Peak learning rate."""
    weight_decay: float = Field(0.05, ge=0, le=10)
    """Decoupled weight decay of matrices."""
    warmup_steps: int = Field(100, ge=0, le=MAX_STEPS)
    """Steps of linear warm-up, at most a tenth of `steps`."""
    decay: Literal["late", "cosine"] = "late"
    """`late` keeps the peak rate for at most four fifths of `steps`, and then lowers it to zero in
    a quarter as many steps again. `cosine` is the paper's, and lowers it throughout."""
    tolerance: float = Field(0.0, ge=0, le=0.01)
    """A `late` decay starts once the last third of the steps so far gained less than this share of
    the validation loss, from the ninth check on. A fit has converged if that gain was at most 0.01
    before the rate fell."""
    validate_every: int = Field(100, ge=1, le=MAX_STEPS)
    """Steps between checks of the validation loss."""
    patience: int = Field(8, ge=1, le=MAX_STEPS)
    """Checks without improvement before training stops."""

    @model_validator(mode="after")
    def _decay_keeps_weights(self) -> Self:
        if self.learning_rate * self.weight_decay >= 1:
            raise ValueError("learning_rate times weight_decay must be below 1, or no weight lasts")
        return self

    @property
    def pieces(self) -> int:
        return -(-self.batch_size // self.micro_batch)


class Sampling(Section):
    paths: int = Field(500, ge=1, le=MAX_PATHS)
    """Simulated paths for each person."""


class CalibrationConfig(Section):
    score: Literal["rank", "paper"] = "rank"
    """The conformal score. `rank` allows for the mass at zero; `paper` is the published one."""


class Compute(Section):
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where networks run. `auto`: `cuda` if PyTorch can use a GPU, and else `cpu`."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """Precision of matrix products in `saga`, `lstm` and `mlp`. `auto`: bfloat16 where the
    hardware has it, and 8-bit integers for the simulated years of a wide `saga` on a CPU."""
    checkpoints: str | None = None
    """Folder from which killed training resumes. The workflow and `saga fit` keep their own."""
    gpus: int = Field(0, ge=0, le=1024)
    """GPUs that the workflow requests to fit a network, with a process for each. Other jobs that
    run a network request one. It refits only if it exceeds `batch_size` / `micro_batch`."""


class EconomyConfig(Section):
    growth: float | None = Field(None, gt=-0.2, lt=0.2)
    """Yearly growth of the wage level after the training panel ends, such as 0.015. `null`: the
    trend up to then."""
    wage_index: dict[Year, Annotated[float, Field(gt=0, le=1e15)]] | None = None
    """The wage level by year, from a published index in the panel's prices. `null`: estimated
    from the panel, assuming that birth cohorts have no trend of their own."""


class Synthetic(Section):
    world: Literal["register", "gkos"] = "register"
    """The simulator used when `panel.path` is null."""
    train: int = Field(38_000, ge=100, le=MAX_PEOPLE)
    """People in the register's cohorts 1960-79."""
    calibration: int = Field(5_400, ge=30, le=MAX_PEOPLE)
    """People in cohorts 1980-82."""
    test: int = Field(5_400, ge=30, le=MAX_PEOPLE)
    """People in cohorts 1983-85."""
    holdout: int = Field(2_500, ge=0, le=MAX_PEOPLE)
    """People in cohorts 1986-90."""
    growth: float = Field(0.015, gt=-0.2, lt=0.2)
    """The register's true wage growth after 2022."""
    gkos_people: int = Field(30_000, ge=200, le=MAX_PEOPLE)
    """People in the GKOS world."""
    replicate: int = Field(0, ge=0, lt=MAX_REPLICATES)
    """Another value simulates other people under the same `seed`."""

    @property
    def people(self) -> int:
        return self.train + self.calibration + self.test + self.holdout


class Evaluation(Section):
    models: tuple[ForecasterName, ...] = Field(SHAREABLE, min_length=1)
    """Forecasters in the tables of accuracy, coverage and cost."""
    horizons: Horizons = (1, 5, 10, 20, 30)
    """Years ahead at which the workflow scores them."""
    people: Literal["test", "calibration"] = "test"
    """The set that is scored."""
    origin: Origin | None = None
    """Origin of the scored forecasts, with the fit left as it is. `null`: `window.origin`."""
    far_people: int | None = Field(None, ge=100, le=MAX_PEOPLE)
    """Most people scored beyond the horizon nearest to 10, where paths cost most. `null`: all."""
    lifetime_paths: int = Field(25, ge=1, le=MAX_PATHS)
    """Most paths a person in the tables of lifetimes, taxes and careers, which pool people."""
    subgroups: tuple[str, ...] = ()
    """Columns to report results by, besides `panel.groups`."""
    employer: str | None = None
    """Column of numeric employer ids, for the subgroups by changes of employer."""
    replicates: dict[ForecasterName, Annotated[int, Field(ge=1, le=MAX_REPLICATES)]] = {
        "saga_plus": 3,
        "saga": 3,
        "gkos": 3,
    }
    """Seeds with which each model is fitted; one if it is not listed. Tables give their mean, with
    the spread between them in its error."""
    schedules: tuple[str, ...] = ()
    """Tax schedules, by name or file, in the panel's currency."""
    recalibrate: bool = False
    """Score each forecast after adjusting its whole distribution on the calibration people."""
    mirror_people: int = Field(10_000, ge=100, le=MAX_PEOPLE)
    """Most people in the released mirror panel."""

    @property
    def focus(self) -> int:
        """The horizon of the tables that show only one: the nearest to the paper's 10."""
        return min(self.horizons, key=lambda horizon: abs(horizon - 10))


class Config(ForecasterSections):
    seed: int = Field(20260601, ge=0, lt=2**32)
    """Seed of every random choice."""
    panel: PanelConfig = PanelConfig()
    window: Window = Window()
    split: Split = Split()
    model: ModelConfig = ModelConfig()
    training: Training = Training()
    sampling: Sampling = Sampling()
    calibration: CalibrationConfig = CalibrationConfig()
    compute: Compute = Compute()
    economy: EconomyConfig = EconomyConfig()
    lifetime: LifetimeConfig = LifetimeConfig()
    synthetic: Synthetic = Synthetic()
    evaluation: Evaluation = Evaluation()

    def override(self, changes: Mapping[str, Any]) -> Config:
        """A validated copy with nested `changes` applied."""
        return load_config(merge(self.model_dump(), changes))


type ConfigLike = Config | Mapping[str, Any] | str | Path | None


def merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win. Mappings merge key by key, and everything else is replaced.

    So is a profile of `old_age`, since the points of two would mix into a third.
    """
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            nested = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
            if nested and key == "old_age":
                merged[key] = {**merged[key], **value}
            else:
                merged[key] = merge(merged[key], value) if nested else value
    return merged


def as_changes(source: Mapping[str, Any] | str | Path | None) -> dict[str, Any]:
    return read_yaml(source) if isinstance(source, str | Path) else dict(source or {})


def load_config(source: ConfigLike = None) -> Config:
    """Validate settings given as a YAML file, a mapping or a `Config`."""
    if isinstance(source, Config):
        return source
    name = source if isinstance(source, str | Path) else "config"
    try:
        return Config.model_validate(as_changes(source))
    except ValidationError as error:
        raise SagaError(f"{name}: {describe_faults(error)}") from None


def describe_faults(error: ValidationError) -> str:
    """One clause for each faulty key, joining the alternatives that a union type reports."""
    faults: dict[str, list[str]] = {}
    for fault in error.errors():
        keys = [str(k) for k in fault["loc"] if str(k).isidentifier() and k != "int"]
        faults.setdefault(".".join(keys), []).append(fault["msg"].removeprefix("Value error, "))
    return "; ".join(
        f"{key}: {', or '.join(texts)}".removeprefix(": ") for key, texts in faults.items()
    )
