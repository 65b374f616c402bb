"""One table from several fits of each model."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from saga.study.run import Run

_KEYS = ("model", "horizon", "scale", "variant", "group", "metric")


def across_seeds(
    build: Callable[[list[Run]], pd.DataFrame], runs: list[Run], paired: bool = True
) -> pd.DataFrame:
    """Build the table once for each seed, and take the mean of each row.

    `se` then holds the error of that mean, `seed_se`, besides the sampling of people. The row's
    `seeds` values stay in `seed_1`, `seed_2` and so on. If runs are `paired` with each other, one
    with fewer seeds lends its first to the rest.
    """
    firsts = [run for run in runs if not run.replicate]
    if (table := build(firsts)).empty:
        return table
    keys, values = [key for key in _KEYS if key in table], table[["value"]].astype(float)
    for seed in range(1, max(run.replicate for run in runs) + 1):
        own = {(run.model, run.variant): run for run in runs if run.replicate == seed}
        chosen = [own.get((x.model, x.variant), x) for x in firsts] if paired else [*own.values()]
        rows = table[keys].merge(build(chosen), how="left", validate="1:1")
        # A row that this seed leaves as it was rests on no new fit.
        values[seed] = rows["value"].where(rows["value"] != table["value"]).astype(float)
        if "converged" in rows:
            table["converged"] = table["converged"].mask(rows["converged"].eq(False), False)
    values = values.where(table["value"].notna(), axis=0)
    seeds = values.count(axis=1)
    seed_se = values.std(axis=1) / np.sqrt(seeds)
    table = table.assign(
        value=values.mean(axis=1),
        se=np.hypot(table["se"].astype(float), seed_se.fillna(0)),
        seeds=seeds,
        seed_se=seed_se,
    )
    return table.join(values.set_axis([f"seed_{k + 1}" for k in range(values.shape[1])], axis=1))
