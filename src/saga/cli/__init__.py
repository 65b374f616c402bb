"""The `saga` command. Subcommands import the library lazily, so that help comes at once."""

import errno
import os
import sys

import typer

from saga.cli import backtest, check, fit, forecast, run, summarize, synthesize, tax
from saga.errors import SagaError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

app = typer.Typer(
    help="Forecast annual and lifetime earnings from a panel, with calibrated intervals.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    check.check,
    backtest.backtest,
    fit.fit,
    forecast.forecast,
    summarize.summarize,
    tax.tax,
    synthesize.synthesize,
):
    app.command()(command)
app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    add_help_option=False,
)(run.run)


def main() -> None:
    try:
        app()
    except MemoryError:
        sys.exit("error: out of memory; use fewer people or fewer paths")
    except (SagaError, OSError) as error:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            sys.exit(
                f"error: cannot write the output: {os.strerror(error.errno)}. "
                "Earlier outputs are unchanged; make room and run the same command again"
            )
        sys.exit(f"error: {error}")
