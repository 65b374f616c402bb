"""Diagnosing a panel before a fit, and writing a config to start from."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

import pandas as pd

from saga.check.diagnosis import diagnose
from saga.check.guess import Proposal, propose
from saga.check.profile import loading_once
from saga.check.report import Report
from saga.check.starter import starter_text
from saga.config import ConfigLike, load_config
from saga.errors import Doubt, SagaError
from saga.files import exists, input_paths, spare_inputs
from saga.outputs import atomic, require_writable
from saga.panel.reading.build import Reading, assemble
from saga.panel.reading.doubts import Likely
from saga.panel.reading.read import errors_naming, open_table
from saga.panel.reading.table import Table, frame_table
from saga.panel.screening import screen

__all__ = ["Report", "check_panel"]


def check_panel(
    panel: pd.DataFrame | str | Path, config: ConfigLike = None, out: str | Path | None = None
) -> Report:
    """Report what a fit would read from `panel`, and write a starter config to the new file `out`.

    Settings are guessed if there is no `config`, or if it leaves the columns unknown. If the panel
    cannot be read with the guesses, the starter is written all the same, to be corrected.
    """
    if out is not None:
        if exists(Path(out)):
            raise SagaError(f"{out}: exists already; choose another name for the starter config")
        spare_inputs([Path(out)], input_paths(panel))
        require_writable(Path(out).parent)
    given = load_config(config)

    def naming() -> AbstractContextManager[None]:
        return (
            nullcontext() if isinstance(panel, pd.DataFrame) else errors_naming(panel, given.panel)
        )

    with naming():
        table = loading_once(
            frame_table(panel)
            if isinstance(panel, pd.DataFrame)
            else open_table(Path(panel), given.panel)
        )
        proposal, reading = _read(table, propose(table, given))
    if isinstance(reading, SagaError):
        failure = _failure(reading, table, proposal, out)
        with naming():
            raise failure from reading
    with naming():
        proposal = proposal.with_unused(table).with_window_for(reading.panel)
    report = diagnose(reading, proposal, starter_text(proposal))
    if out is not None:
        _write(Path(out), report.starter)
    return report


def _read(table: Table, proposal: Proposal) -> tuple[Proposal, Reading | SagaError]:
    """Read as a fit would, adding a guess for each refusal whose answer is nearly certain."""
    while True:
        try:
            proposal.require_roles(table.names)
            reading = assemble(table, proposal.config.panel)
            proposal.require_annual(reading.panel)
            return proposal, replace(reading, panel=screen(reading.panel, proposal.config.panel))
        except SagaError as error:
            if not (isinstance(error, Likely) and (completed := proposal.adopting(error))):
                return proposal, error
            proposal = completed


def _failure(
    error: SagaError, table: Table, proposal: Proposal, out: str | Path | None
) -> SagaError:
    """The error, with the guesses that led to it. Writes a starter if there is one to correct."""
    if isinstance(error, Doubt):
        proposal = proposal.doubting(error)
    guessed = "; ".join(f"{key}: {value}" for key, value in proposal.guesses.items())
    notes = [f"Guessed {guessed}"] if guessed else []
    if out is not None and (proposal.guesses or proposal.unknown or proposal.options):
        _write(Path(out), starter_text(proposal.with_unused(table)))
        notes.append(f"Correct {out} and pass it with --config")
    message = ". ".join([str(error), *notes])
    return Doubt(message, error.options) if isinstance(error, Doubt) else SagaError(message)


def _write(path: Path, text: str) -> None:
    with atomic(path) as staged:  # an empty file left by a full disk would block the next try
        staged.write_text(text, "utf-8")
