"""What every panel goes through before it is used: top codes, and the checks of plausibility."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

import pandas as pd

from saga.config import Origin, PanelConfig
from saga.errors import SagaError
from saga.panel.data import Panel, TopCode
from saga.panel.reading.build import assemble
from saga.panel.reading.layout import among, locate
from saga.panel.reading.read import errors_naming, open_table
from saga.panel.reading.table import Table, frame_table
from saga.panel.screening import outliers, years
from saga.panel.screening.overview import Overview
from saga.panel.screening.top_codes import describe, replace_top_codes
from saga.progress import log

type PanelLike = pd.DataFrame | str | Path


def load_panel(
    source: PanelLike,
    config: PanelConfig,
    top_codes: Mapping[int, TopCode] | None = None,
    pooled: bool = True,
    origin: Origin = "last",
    optional: Sequence[str] = (),
) -> Panel:
    """Read and screen a frame or a file, and log what that changed.

    Years after a calendar `origin` can neither stop a forecast nor reach it, so they are hidden.
    The `optional` columns are read as labels, if they are there.
    """
    with nullcontext() if isinstance(source, pd.DataFrame) else errors_naming(source, config):
        table = (
            frame_table(source)
            if isinstance(source, pd.DataFrame)
            else open_table(Path(source), config)
        )
        labelled = among(config.labelled, optional)
        groups = (*config.groups, *(x for x in among(table.names, optional) if x not in labelled))
        panel = _read(table, config.model_copy(update={"groups": groups}), pooled)
        if isinstance(origin, int) and panel.first_present.min() <= origin:
            panel = panel.hiding_after(origin)
        panel = screen(panel, config, top_codes, pooled)
    for note in (*panel.notes, *([describe(panel.top_codes)] if panel.top_codes else [])):
        log.warning("%s", note)
    return panel


def _read(table: Table, config: PanelConfig, pooled: bool) -> Panel:
    """Only results that are `pooled` over people need their weights."""
    if config.weight and not pooled:
        try:
            locate(table.names, config)
        except SagaError:
            config = config.model_copy(update={"weight": None})
    return assemble(table, config).panel


def screen(
    panel: Panel,
    config: PanelConfig,
    top_codes: Mapping[int, TopCode] | None = None,
    pooled: bool = True,
) -> Panel:
    """Replace top codes, a model's `top_codes` among them, and refuse what is implausible.

    Unless results are `pooled` over people, one person's extreme record harms nobody else's.
    """
    if pooled and panel.weight is not None and not panel.weight.any():
        raise SagaError(f"column '{config.weight}' holds no positive weight")
    overview = Overview.of(panel)
    if not len(overview.years):
        return panel  # such as new graduates, who are forecast from age and covariates
    years.check_rows(overview, config)
    years.check_absence(overview, config)
    years.check_changes(overview, config)
    panel = replace_top_codes(panel, overview, config, top_codes or {})
    if "outliers" not in config.confirmed:
        outliers.check_earnings(panel, overview, config, pooled)
        if pooled:
            outliers.check_weights(panel, config)
    return panel
