"""The gain over GKOS within subgroups, as they stand at the origin."""

from collections.abc import Iterator

import pandas as pd

from saga.study.run import Run
from saga.study.tables.comparison import convergence, gain, groups, skipped
from saga.study.tables.seeds import across_seeds

_PAPERS_SUBGROUPS = ("sex", "education", "employer changes", "area")


def _groups(scores: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The few who never had an employer gain so much that they move the groups they are in."""
    yield from groups(scores)
    if "group.employer changes" in scores:
        employed = scores[scores["group.employer changes"] != ""]
        yield "with an employer: all", employed
        for fifth in ("1", "5"):
            members = employed[employed["group.income quintile"] == fifth]
            yield f"with an employer: income quintile {fifth}", members


def _one_seed(runs: list[Run]) -> pd.DataFrame:
    rival, rows = runs[0].scores(), []
    for run in runs[1:]:
        scores = run.scores()
        keys = {"model": run.model, "horizon": run.config.evaluation.focus}
        rows += [
            keys
            | {"group": group, "metric": "crps_gain"}
            | gain(members["paper.crps"], rival["paper.crps"], members["weight"])
            | convergence(scores, rival)
            for group, members in _groups(scores)
        ]
        rows += [
            keys
            | {"group": name, "metric": "crps_gain"}
            | skipped("panel.groups, evaluation.subgroups and evaluation.employer do not name it")
            for name in _PAPERS_SUBGROUPS
            if f"group.{name}" not in scores
        ]
    return pd.DataFrame(rows)


def build(runs: list[Run]) -> pd.DataFrame:
    """The first run is GKOS."""
    return across_seeds(_one_seed, runs)
