"""One model under one variant: its settings, and the files that its steps have written."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path

import pandas as pd

from saga.config import Config, PanelConfig
from saga.forecasters.predictor import Predictor, without_rare
from saga.panel.data import Panel
from saga.panel.economy import Economy
from saga.panel.reading.build import build_panel
from saga.panel.screening import load_panel
from saga.panel.selection import Sets
from saga.study.in_money import InMoney
from saga.study.placebos import Placebo
from saga.study.placebos.sampling import Shown
from saga.study.references import REFERENCES
lazy from saga.calibration.annual import Calibration
lazy from saga.calibration.sums import SumCalibration
lazy from saga.lives.past import Imputer
lazy from saga.model import Model


@dataclass(frozen=True)
class Run:
    config: Config
    files: dict[str, Path]  # by the step that wrote them
    model: str = ""
    variant: str = ""
    title: str = ""  # of the variant
    where: dict[str, list[str]] = field(default_factory=dict)  # labels of the people who count
    replicate: int = 0  # which of the model's seeds
    calibrated: bool = False
    against: str = ""  # the variant to compare with, if not the full model
    discount_rates: Sequence[float] = ()  # of lifetime sums, besides the config's
    placebo: Placebo = field(default_factory=Placebo)
    data: str = ""  # says what the panel is
    skipped: str = ""  # why the run has no files

    def panel(self) -> Panel:
        config = self.config.panel
        return load_panel(config.path or self.files["data"] / "panel.parquet", config)

    @cached_property
    def sets(self) -> Sets:
        return Sets.divide(self.panel(), self.config, with_test=True)

    @cached_property
    def held_out(self) -> Sets:
        """The calibration and test sets. Most jobs need no others, and on a simulated panel that
        is split by cohort they can leave four fifths of it unread."""
        split = self.config.split
        if self.config.panel.path or not split.cohorts or split.rules == "paper":
            return self.sets
        born = [
            [("birth_year", ">=", first), ("birth_year", "<=", last)]
            for first, last in (split.cohorts.calibration, split.cohorts.test)
        ]
        frame = pd.read_parquet(self.files["data"] / "panel.parquet", filters=born)
        if frame.empty:  # the whole panel gives the reason
            return self.sets
        return Sets.divide(build_panel(frame, self.config.panel), self.config, with_test=True)

    def people(self, *names: str) -> list[Panel]:
        sets = self.held_out if {*names} <= {"calibration", "test"} else self.sets
        return [sets[name] for name in names]

    def reading(self, groups: Sequence[str], continuous: Sequence[str]) -> Run:
        """This run, with these columns in its panel besides those of the config."""
        panel = self.config.panel
        more = {"groups": (*panel.groups, *groups), "continuous": (*panel.continuous, *continuous)}
        config = self.config.model_copy(update={"panel": panel.model_copy(update=more)})
        return replace(self, config=config)

    def truth(self, people: Panel) -> Panel:
        """These people's earnings, with the sealed years if the panel is simulated."""
        folder = self.files["data"]
        if self.config.panel.path or not (folder / "sealed.parquet").exists():
            return people
        columns, theirs = (
            ["person_id", "year", "birth_year", "earnings"],
            ("person_id", "in", people.ids),
        )
        frames = [
            pd.read_parquet(folder / name, columns=columns, filters=[theirs])
            for name in ("panel.parquet", "sealed.parquet")
        ]
        frame, prices = pd.concat(frames), self.config.panel.prices
        if prices:  # the sealed years are in the prices of the last year listed
            later = dict.fromkeys(frame["year"].unique().tolist(), prices.index[max(prices.index)])
            prices = prices.model_copy(update={"index": later | prices.index, "columns": ()})
        return build_panel(frame, PanelConfig(prices=prices))

    def predictor(self) -> Predictor:
        config = self.config
        if self.model not in REFERENCES:
            fitted = Predictor.load(self.files["fit"], config)
            if self.placebo == Placebo():
                return fitted
            return replace(fitted, sampler=Shown(fitted.sampler, self.placebo, config.seed))
        train = without_rare(self.sets["train"])
        economy = Economy.estimate(train, config)
        truth = import_module(REFERENCES[self.model]).sampler(config)
        return Predictor.around(
            InMoney(truth, economy, config.economy.growth), economy, train, config
        )

    def fitted_model(self, sums: bool = True, years: bool = False) -> Model:
        """What `saga.fit` gives on this run's sets, in the steps `lifetime` and `release`.

        Its `forecast` takes a panel from `people`. Calibrating `sums` or single `years` costs
        about as much as the forecast, so a step asks for what it reads.
        """
        imputer = Imputer.load(self.files["imputer"], self.config)
        if not (sums or years):
            return Model(self.predictor(), Calibration(), SumCalibration(), imputer)
        return Model.calibrated(self.predictor(), imputer, self.held_out["calibration"], years)

    def scores(self, horizon: int | None = None) -> pd.DataFrame:
        """The rows of `Scorer.score` at a horizon, by default the focus, indexed by person."""
        scores = pd.read_parquet(self.files["score"])
        scores = scores[scores["horizon"] == (horizon or self.config.evaluation.focus)]
        return scores.set_index("person_id")
