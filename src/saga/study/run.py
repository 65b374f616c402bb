"""One model under one variant: its settings, and the files that its steps have written."""

from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

import pandas as pd

from saga.config import Config, PanelConfig
from saga.forecasters.predictor import Predictor
from saga.panel.data import Panel
from saga.panel.reading.build import build_panel
from saga.panel.screening import load_panel
from saga.panel.selection import assign_splits, members, origins
from saga.study.references import REFERENCES


@dataclass(frozen=True)
class Run:
    config: Config
    files: dict[str, Path]  # by the step that wrote them
    model: str = ""
    variant: str = ""
    title: str = ""  # of the variant
    where: dict[str, list[str]] = field(default_factory=dict)  # labels of the people who count
    data: str = ""  # says what the panel is
    skipped: str = ""  # why the run has no files

    def panel(self) -> Panel:
        config, evaluation = self.config.panel, self.config.evaluation
        employer = (evaluation.employer,) if evaluation.employer else ()
        extra = {
            "groups": config.groups + evaluation.subgroups,
            "continuous": config.continuous + employer,
        }
        path = config.path or self.files["data"] / "panel.parquet"
        return load_panel(path, config.model_copy(update=extra))

    def people(self, *sets: str) -> list[Panel]:
        panel = self.panel()
        split = assign_splits(panel, self.config, with_test=True)
        found = [members(panel, split, name) for name in sets]
        if self.config.split.look_ahead:
            return found
        last_year = int(origins(members(panel, split, "test"), self.config.window).min())
        return [
            people if name == "test" else people.until(last_year)
            for name, people in zip(sets, found, strict=True)
        ]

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
        if self.model in REFERENCES:
            return import_module(REFERENCES[self.model]).predictor(self.config)
        return Predictor.load(self.files["fit"], self.config)

    def scores(self, horizon: int | None = None) -> pd.DataFrame:
        """The rows of `score_people` at a horizon, by default the focus, indexed by person."""
        scores = pd.read_parquet(self.files["score"])
        scores = scores[scores["horizon"] == (horizon or self.config.evaluation.focus)]
        return scores.set_index("person_id")
