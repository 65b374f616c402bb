"""`saga.backtest`: fit a model and its baselines, and judge them on held-out people."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from saga.backtesting import designs
from saga.backtesting.designs import CUT_OFF, HELD_OUT, Design
from saga.backtesting.tables import EVERYONE, labels, tables
from saga.backtesting.trial import Trial
from saga.backtesting.verdict import verdict
from saga.config import Config, ConfigLike, load_config
from saga.config.forecasters import FORECASTERS
from saga.disclosure import require_groups
from saga.errors import SagaError, suggest
from saga.files import input_paths
from saga.forecasters.base import Forecaster
from saga.forecasters.registry import custom_name, forecaster_class
from saga.outputs import OutputFolder, write_csv
from saga.panel.screening import PanelLike, load_panel
from saga.panel.selection import Sets
from saga.progress import log
lazy from saga.backtesting.page import backtest_page

TABLES = ("accuracy", "coverage", "careers")
FILES = (*(f"{name}.csv" for name in TABLES), "report.html", "backtest.json")
BASELINES = ("splice", "ar1")
MOST_PATHS = 200  # by default; more would change a CRPS by under half a percent
MOST_GROUPS = 100


@dataclass(frozen=True)
class Backtest:
    """Long tables, by `design`, group and `model`."""

    accuracy: pd.DataFrame
    coverage: pd.DataFrame
    careers: pd.DataFrame
    about: dict[str, Any]  # the models, the origin and each design's people
    inputs: tuple[Path, ...] = ()  # files that saving must not harm

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in TABLES}

    @property
    def verdict(self) -> str:
        return verdict(self.tables, self.about)

    def html(self) -> str:
        """One offline page that opens with the verdict."""
        return backtest_page(self.tables, self.about)

    def save(self, directory: str | Path) -> None:
        with OutputFolder(directory, "backtest", FILES, self.inputs).writing() as folder:
            for name, table in self.tables.items():
                write_csv(table, folder / f"{name}.csv", "%.6g")
            (folder / "report.html").write_text(self.html(), "utf-8")
            (folder / "backtest.json").write_text(json.dumps(self.about, indent=2), "utf-8")
        log.info("wrote %s", Path(directory, "report.html"))


def backtest(
    panel: PanelLike,
    config: ConfigLike = None,
    *,
    origin: int | None = None,
    against: Sequence[str] = BASELINES,
    by: Sequence[str] = (),
    paths: int | None = None,
    forecaster: type[Forecaster] | None = None,
) -> Backtest:
    """Judge `model.name`, or a `forecaster` of your own, on the test people of a panel.

    Their years after `origin` are forecast by models that saw other people's later years, and
    again by models that saw nothing after it. `by` names columns of the panel, or `birth_year`.
    """
    inputs, config = input_paths(panel, config), load_config(config)
    config = config.override(
        {
            "model": {"name": custom_name(forecaster) if forecaster else config.model.name},
            "window": {"origin": config.window.origin if origin is None else origin},
            "sampling": {
                "paths": min(config.sampling.paths, MOST_PATHS) if paths is None else paths
            },
            # The paper's rules choose people by their later years.
            "split": {"rules": "origin", "look_ahead": True},
        }
    )
    against, by = (list(dict.fromkeys([x] if isinstance(x, str) else x)) for x in (against, by))
    if unknown := [name for name in against if name not in FORECASTERS]:
        raise SagaError(f"unknown baseline '{unknown[0]}'; {suggest(unknown[0], FORECASTERS)}")
    kinds = {config.model.name: forecaster_class(config.model.name, forecaster)}
    kinds |= {name: forecaster_class(name) for name in against}
    planned = _designs(panel, config, by)

    found = {}
    for name, design in planned.items():
        log.info("design %s: %s test people from %d", name, f"{len(design.real):,}", design.origin)
        try:
            trials = {model: Trial.run(design, model, kind) for model, kind in kinds.items()}
        except SagaError as error:
            raise SagaError(f"design {name}, origin {design.origin}: {error}") from error
        found[name] = tables(design, trials, by)
    joined = {
        table: pd.concat({name: x[table] for name, x in found.items()}, names=["design"])
        .reset_index("design")
        .reset_index(drop=True)
        for table in TABLES
    }
    about = {
        "data": Path(panel).absolute().name if isinstance(panel, str | Path) else "a data frame",
        "models": list(kinds),
        "origin": planned[HELD_OUT].origin,
        "by": by,
        "weighted": config.panel.weight is not None,
        "paths": config.sampling.paths,
        "seed": config.seed,
        "window": config.window.model_dump(exclude={"origin"}),
        "designs": {name: _describe(design) for name, design in planned.items()},
    }
    return Backtest(**joined, about=about, inputs=inputs)


def _designs(panel: PanelLike, config: Config, by: Sequence[str]) -> dict[str, Design]:
    """Both are made before any fit, so that a refusal comes at once."""
    if EVERYONE in by:
        raise SagaError(f"cannot group by '{EVERYONE}': the results use that name; rename it")
    groups = dict.fromkeys((*config.panel.groups, *(x for x in by if x != "birth_year")))
    reading = config.panel.model_copy(update={"groups": tuple(groups)})
    sets = Sets.divide(load_panel(panel, reading), config, with_test=True)
    origin = designs.choose_origin(sets.panel, config.window)
    held_out = designs.held_out(sets, origin, config)
    for name in by:
        if (count := len(set(labels(held_out.test.panel, name)))) > MOST_GROUPS:
            raise SagaError(f"'{name}' makes {count:,} groups, and the limit is {MOST_GROUPS}")
        require_groups(name, labels(sets.panel, name))
    log.info("reading the panel again, as it stood in %d", origin)  # top codes pool the years
    early = load_panel(panel, reading, origin=origin)
    return {HELD_OUT: held_out, CUT_OFF: designs.cut_off(sets, early, origin, config)}


def _describe(design: Design) -> dict[str, Any]:
    return {
        "training_people": len(design.train),
        "calibration_people": len(design.calibration),
        "test_people": len(design.real),
        "years": design.years.tolist(),
        "oldest_age": int(design.ages[pd.notna(design.real)].max()),
        "age_limit": design.oldest_age,
    }
