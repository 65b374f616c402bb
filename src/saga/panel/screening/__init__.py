"""What every panel goes through before it is used: top codes, and the checks of plausibility."""

from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path

import pandas as pd

from saga.config import Origin, PanelConfig
from saga.errors import SagaError
from saga.panel.data import Panel, TopCode
from saga.panel.reading.build import build_panel
from saga.panel.reading.read import errors_naming, read_panel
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
) -> Panel:
    """Read and screen a frame or a file, and log what that changed.

    Years after a calendar `origin` can neither stop a forecast nor reach it, so they are hidden.
    """
    in_memory = isinstance(source, pd.DataFrame)
    panel = build_panel(source, config) if in_memory else read_panel(source, config)
    if isinstance(origin, int) and panel.first_observed.min() <= origin:
        panel = panel.hiding_after(origin)
    with nullcontext() if in_memory else errors_naming(source, config):
        panel = screen(panel, config, top_codes, pooled)
    for note in (*panel.notes, *([describe(panel.top_codes)] if panel.top_codes else [])):
        log.warning("%s", note)
    return panel


def screen(
    panel: Panel,
    config: PanelConfig,
    top_codes: Mapping[int, TopCode] | None = None,
    pooled: bool = True,
) -> Panel:
    """Replace top codes, a model's `top_codes` among them, and refuse what is implausible.

    Unless results are `pooled` over people, one person's extreme record harms nobody else's.
    """
    overview = Overview.of(panel)
    if not len(overview.years):
        raise SagaError(f"column '{config.columns.earnings}' is missing in every row")
    years.check_rows(overview, config)
    years.check_absence(overview, config)
    years.check_changes(overview, config)
    panel = replace_top_codes(panel, overview, config, top_codes or {})
    if "outliers" not in config.confirmed:
        outliers.check_earnings(panel, overview, config, pooled)
        outliers.check_weights(panel, config)
    return panel
