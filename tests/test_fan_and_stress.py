"""The fan chart's bands, and the stress test."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr, ndtri

from saga.config import load_config
from saga.conformal.scores import SCORES
from saga.report.fan import central_ends
from saga.study.run import Run
from saga.study.tables import conformal_stress, resampling


@pytest.mark.parametrize("score", SCORES)
def test_a_band_does_not_drop_where_its_interval_turns_one_sided(score):
    """Uniform earnings, whose lowest 4% and then 6% are zero. The threshold has been widened."""
    levels = (np.arange(1000) + 0.5) / 1000
    draws = 1000 * levels * (levels > np.array([[0.04], [0.06]]))
    threshold = np.full(2, {"rank": 0.92, "paper": np.log(960 / 950)}[score])
    upper = SCORES[score](draws).interval(threshold, 0.9)[1]
    annual = central_ends(pd.DataFrame({"upper_90": upper}), draws[:, ::-1], score)
    assert annual["top_90"].tolist() == pytest.approx([960, 960])
    assert annual["upper_90"].tolist() == pytest.approx([960, 920 if score == "rank" else 960])


def test_only_the_added_stress_under_covers_the_lowest_quintile(monkeypatch):
    monkeypatch.setattr(resampling, "REPLICATES", 30)
    table = conformal_stress.build([Run(load_config(), {})])
    lowest = table.query("metric == 'lowest_quintile' and n > 10_000").set_index("variant")["value"]
    spread = 1.2 - 0.4 * np.linspace(0, 0.2, 50)
    assert lowest.pop("heteroskedastic") == pytest.approx(
        100 * np.mean(2 * ndtr(ndtri(0.95) / spread) - 1), abs=0.5
    )
    assert lowest.tolist() == pytest.approx([90, 90, 90], abs=0.4)
