"""The gain over GKOS within subgroups, as they stand at the origin."""

import pandas as pd

from saga.study.run import Run
from saga.study.tables.comparison import convergence, gain, groups, skipped

_PAPERS_SUBGROUPS = ("sex", "education", "employer changes", "area")


def build(runs: list[Run]) -> pd.DataFrame:
    """The first run is GKOS."""
    rival, rows = runs[0].scores(), []
    for run in runs[1:]:
        scores = run.scores()
        keys = {"model": run.model, "horizon": run.config.evaluation.focus}
        rows += [
            keys
            | {"group": group, "metric": "crps_gain"}
            | gain(members["paper.crps"], rival["paper.crps"], members["weight"])
            | convergence(scores, rival)
            for group, members in groups(scores)
        ]
        rows += [
            keys
            | {"group": name, "metric": "crps_gain"}
            | skipped("panel.groups, evaluation.subgroups and evaluation.employer do not name it")
            for name in _PAPERS_SUBGROUPS
            if f"group.{name}" not in scores
        ]
    return pd.DataFrame(rows)
