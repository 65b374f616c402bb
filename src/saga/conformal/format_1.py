"""Reading the thresholds of format 1, whose cells were nested in one another."""

import json
import re
from typing import Any

_KEY = re.compile(r"(?:all|(\[.*\]))?(?:q(\d))?")


def from_nested_cells(stored: dict[str, Any]) -> dict[str, Any]:
    """Everyone keeps their thresholds. Cells run from coarse to fine, and a later one wins.

    A cell that lost people to a later one no longer describes those who are left in it.
    """
    cells: list[dict[str, Any]] = []
    for key, values in stored["cells"].items():
        labels, fifth = _KEY.findall(key)[0]
        group, run = json.loads(labels or "[]"), (int(fifth or 1), int(fifth or 5))
        for wider in cells:
            first, last = wider["quintiles"]
            within = group[: len(wider["group"])] == wider["group"]
            if within and first <= run[1] and run[0] <= last:
                wider["calibrated"] = False
        cells.append({"group": group, "quintiles": run, "values": values})
    return stored | {"labels": None, "pooled": stored["cells"]["all"], "cells": cells}
