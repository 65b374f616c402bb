"""Progress of long steps, as log lines that suit a terminal and a job log alike."""

import logging
import time
from collections.abc import Iterable, Iterator

log = logging.getLogger("saga")

_SECONDS_BETWEEN_LINES = 10


def show_progress(show: bool = True) -> None:
    """Send the library's messages to standard error; without `show`, only its warnings."""
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO if show else logging.WARNING)


def track[Item](items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """Yield `items`, logging the share done and the time left every few seconds."""
    began = reported = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        now = time.monotonic()
        if now - reported >= _SECONDS_BETWEEN_LINES and done < total:
            reported = now
            left = (now - began) * (total - done) / done
            log.info("%s: %d%%, about %d s left", label, 100 * done // total, left)
