"""One long table for everyone, for each grouping column alone, and for all of them together."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
import pandas as pd

from saga.config.panel import Columns, plain_name
from saga.errors import SagaError
from saga.lives.population.metrics import Metrics
from saga.lives.population.table import GROWTH, NUMBERS

EVERYONE, NO_LABEL = "everyone", "(none)"

_TIMES = ("year", "age")


def group_columns(
    by: Sequence[str], added: Collection[str], own: Columns
) -> tuple[list[str], list[str]]:
    """The labels of people among `by`, and then `year` and `age` if it has them, for results
    that have `added` columns of their own. Those two also go by the panel's `own` names."""
    roles = {x: x for x in (*_TIMES, "birth_year")}
    roles |= {plain_name(name): x for x in roles if (name := getattr(own, x))}
    names = [roles.get(plain_name(x), x) for x in ([by] if isinstance(by, str) else by)]
    if taken := [name for name in names if name in (*added, "by", EVERYONE)]:
        raise SagaError(f"cannot group by '{taken[0]}': the results use that name; rename it")
    return [x for x in dict.fromkeys(names) if x not in _TIMES], [x for x in _TIMES if x in names]


def by_groups(
    estimate: Callable[..., pd.DataFrame], metrics: Metrics, by: Sequence[str], *within: str
) -> pd.DataFrame:
    """Its column `by` says how a row is grouped. `within` are the keys that `estimate` adds."""
    alone = {name: estimate(metrics, [name]) for name in by}
    parts = [estimate(metrics).assign(by=EVERYONE), *(x.assign(by=k) for k, x in alone.items())]
    if len(by) > 1:
        together = estimate(metrics, by).assign(by=",".join(by))
        for name, margin in alone.items():
            _hide_parts(together, margin, [name, *within, "metric"])
        parts.append(together)
    table = pd.concat(parts, ignore_index=True)
    for name in by:
        labels = table[name]
        table[name] = (
            labels.astype("Int64") if name == "birth_year" else labels.replace("", NO_LABEL)
        )
    keys = ["by", *by, *within, "metric"]
    return table[[*keys, *table.columns.drop(keys)]]


def _hide_parts(parts: pd.DataFrame, wholes: pd.DataFrame, keys: list[str]) -> None:
    """Or adding up the parts of a hidden cell would give it back."""
    hidden = pd.MultiIndex.from_frame(wholes.loc[wholes["n"].isna(), keys])
    rows = pd.MultiIndex.from_frame(parts[keys]).isin(hidden) & parts["n"].notna()
    parts.loc[rows, [*NUMBERS, *GROWTH, "n"]] = np.nan
    parts.loc[rows, "note"] = f"part of a hidden {keys[0]}"
