"""This process's place among those that torchrun started, known without loading torch."""

import os

_MARK = "TORCHELASTIC_RUN_ID"


def rank() -> int:
    """0 for the process that logs and writes, and for one that runs alone."""
    return _setting("RANK", 0)


def local_rank() -> int:
    return _setting("LOCAL_RANK", 0)


def processes() -> int:
    return _setting("WORLD_SIZE", 1)


def go_on_alone() -> None:
    """For the first process, once the others have left."""
    os.environ.pop(_MARK, None)


def _setting(name: str, alone: int) -> int:
    # Other tools set these names too, and then nobody would come to join us.
    return int(os.environ[name]) if _MARK in os.environ else alone
