"""How often intervals hold the outcome, before and after calibration."""

from collections.abc import Iterator

import pandas as pd

from saga.conformal.thresholds import LEVELS
from saga.evaluation.tables import Result, Row, empty, mean

_VARIANTS = {"raw": "raw", "rank": "calibrated", "paper": "paper_score"}


def interval_mean(scores: pd.DataFrame, column: str, factor: float) -> Row:
    if len(scores) and scores[column].isna().all():
        return empty(
            len(scores), "not calibrated: too few calibration people are seen this far ahead"
        )
    return mean(scores[column], scores["weight"], factor)


def _groups(scores: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "all", scores
    for column in scores.filter(regex=r"^group\."):
        for label, members in scores.groupby(column):
            yield f"{column.removeprefix('group.')}: {label or 'unknown'}", members


def build(results: list[Result]) -> pd.DataFrame:
    rows = []
    for result in results:
        scores = pd.read_parquet(result.path)
        for horizon in result.config.evaluation.horizons:
            for group, members in _groups(scores[scores["horizon"] == horizon]):
                rows += [
                    {"model": result.label, "horizon": horizon, "variant": variant, "group": group}
                    | {"metric": f"coverage_{level * 100:.0f}"}
                    | interval_mean(members, f"{prefix}.covered_{level * 100:.0f}", 100)
                    for prefix, variant in _VARIANTS.items()
                    for level in LEVELS
                ]
    return pd.DataFrame(rows)
