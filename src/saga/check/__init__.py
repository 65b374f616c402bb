"""Diagnosing a panel before a fit, and writing a config to start from."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pandas as pd

from saga.check.diagnosis import diagnose
from saga.check.guess import Proposal, propose
from saga.check.report import Report
from saga.check.starter import starter_text
from saga.config import ConfigLike, PanelConfig, load_config
from saga.errors import SagaError
from saga.files import exists
from saga.outputs import atomic
from saga.panel.build import assemble
from saga.panel.layout import locate
from saga.panel.read import errors_naming, open_table
from saga.panel.table import Table, frame_table, limit_rows

__all__ = ["Report", "check_panel"]


def check_panel(
    panel: pd.DataFrame | str | Path, config: ConfigLike = None, out: str | Path | None = None
) -> Report:
    """Report what a fit would read from `panel`, and write a starter config to the new file `out`.

    Settings are guessed if there is no `config`, or if it leaves the columns unknown. If the panel
    cannot be read with the guesses, the starter is written all the same, to be corrected.
    """
    if out is not None and exists(Path(out)):
        raise SagaError(f"{out}: exists already; choose another name for the starter config")
    given = load_config(config)
    proposal: Proposal | None = None
    try:
        with (
            nullcontext() if isinstance(panel, pd.DataFrame) else errors_naming(panel, given.panel)
        ):
            table = (
                frame_table(panel)
                if isinstance(panel, pd.DataFrame)
                else open_table(Path(panel), given.panel)
            )
            _limit_wide_table(table, given.panel)
            column_at = table.load(list(range(len(table.names))))
            table = replace(table, load=lambda _: column_at)  # guessing and reading share one pass
            proposal = propose(table, given)
            proposal.require_roles(table.names)
            reading = assemble(table, proposal.config.panel)
    except SagaError as error:
        if proposal is None or not (proposal.guesses or proposal.unknown):
            raise
        guessed = "; ".join(f"{key}: {value}" for key, value in proposal.guesses.items())
        notes = [f"Guessed {guessed}"] if guessed else []
        if out is not None:
            _write(Path(out), starter_text(proposal))
            notes.append(f"Correct {out} and pass it with --config")
        raise SagaError(". ".join([str(error), *notes])) from error
    proposal = proposal.with_window_for(reading.panel)
    report = diagnose(reading, proposal, starter_text(proposal))
    if out is not None:
        _write(Path(out), report.starter)
    return report


def _limit_wide_table(table: Table, config: PanelConfig) -> None:
    """Refuse it unread, if its years can be counted without guessing."""
    try:
        years = locate(table.names, config).years
    except SagaError:
        return
    limit_rows(table.height * len(years))


def _write(path: Path, text: str) -> None:
    with atomic(path) as staged:  # an empty file left by a full disk would block the next try
        staged.write_text(text, "utf-8")
