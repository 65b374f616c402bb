"""The numbers that a schedule reads for each person, such as the size of a loan."""

from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path

import pandas as pd

from saga.config import PanelConfig
from saga.errors import SagaError
from saga.panel.data import Panel
from saga.panel.reading.build import assemble
from saga.panel.reading.layout import among
from saga.panel.reading.read import errors_naming, open_table
from saga.panel.reading.table import frame_table
from saga.panel.screening import PanelLike
from saga.tax import Schedule


def person_columns(
    source: PanelLike | Panel, config: PanelConfig, schedules: Iterable[Schedule]
) -> pd.DataFrame:
    """By person, the latest value in each column that a schedule reads and the panel has."""
    wanted = [(x, name, required) for x in schedules for name, required in x.columns.items()]
    names = list(dict.fromkeys(name for _, name, _ in wanted))
    panel = source if isinstance(source, Panel) else _read(source, config, names)
    found = {
        name: pd.DataFrame(panel.continuous[name], panel.ids).ffill(axis=1).iloc[:, -1]
        for name in names
        if panel is not None and name in panel.continuous
    }
    for schedule, name, required in wanted:
        if required and name not in found:
            raise SagaError(f"{schedule.name} needs a column '{name}', which the panel lacks")
    return pd.DataFrame(found, dtype=float)


def _read(source: PanelLike, config: PanelConfig, names: list[str]) -> Panel | None:
    """Apart from the model's reading, so that no covariate changes, and no amount is converted."""
    if not names:
        return None
    framed = isinstance(source, pd.DataFrame)
    with nullcontext() if framed else errors_naming(source, config):
        table = frame_table(source) if framed else open_table(Path(source), config)
        only = {"continuous": tuple(among(table.names, names)), "categorical": (), "groups": ()}
        only |= {"prices": None, "currency": None}  # type: ignore[dict-item]
        return assemble(table, config.model_copy(update=only)).panel if only["continuous"] else None
