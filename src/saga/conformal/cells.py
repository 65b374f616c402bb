"""Dividing calibration people into cells that do not overlap, by their groups and income."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from saga.disclosure import LEAST_PEOPLE

_LEAST_IN_BAND = 100  # a group is split by income only where that adds little noise

type Group = tuple[str, ...]
type Enough = Callable[[np.ndarray], bool]  # whether these rows can bound every level


def common_labels(groups: np.ndarray) -> list[list[str]]:
    """For each column, the labels that enough people have to be stored."""
    counts = (column.value_counts() for _, column in pd.DataFrame(groups.tolist()).items())
    return [sorted(count.index[count >= LEAST_PEOPLE]) for count in counts]


def is_common(group: Group, labels: list[list[str]]) -> bool:
    return all(label in common for label, common in zip(group, labels, strict=True))


def by_group(
    groups: np.ndarray, labels: list[list[str]], enough: Enough
) -> Iterator[tuple[Group, np.ndarray]]:
    """Groups with their rows. Those too small for thresholds join up, less their last column.

    People with a rare label are in none, since a saved model could not tell them from people
    whose label calibration never saw.
    """
    codes, distinct = pd.factorize(groups)
    members = pd.Series(codes).groupby(codes).indices
    left = {x: [members[k]] for k, x in enumerate(distinct) if is_common(x, labels)}
    while left:
        wider = defaultdict(list)
        for group, parts in left.items():
            if enough(rows := np.concat(parts)):
                yield group, rows
            elif group:
                wider[group[:-1]].append(rows)
        left = wider


def by_income(
    rows: np.ndarray, fifth: np.ndarray, enough: Enough
) -> Iterator[tuple[tuple[int, int], np.ndarray]]:
    """Runs of neighbouring quintiles that are large enough to be cells, with their `rows`."""
    first = 1
    for last in range(1, 5):
        lower, upper = rows[fifth[rows] <= last], rows[fifth[rows] > last]
        if all(len(part) >= _LEAST_IN_BAND and enough(part) for part in (lower, upper)):
            yield (first, last), lower
            first, rows = last + 1, upper
    yield (first, 5), rows
