import numpy as np
import pandas as pd
import pytest

from saga.study.claims.definition import load_claims
from saga.study.claims.reported import reported
from saga.study.claims.verdicts import (
    REVERSED,
    SAME,
    UNDECIDED,
    UNTESTABLE,
    Estimate,
    verdict,
)
from saga.study.tables.claims import judge

CLAIMS = {name: claim for claims in load_claims().values() for name, claim in claims.items()}


def judged(**tables):
    return judge({name: pd.DataFrame(rows) for name, rows in tables.items()}).set_index("metric")


@pytest.mark.parametrize(
    ("value", "se", "bounds", "expected"),
    [
        (2.0, 1, (0, np.inf), SAME),
        (1.9, 1, (0, np.inf), UNDECIDED),
        (-2.0, 1, (0, np.inf), REVERSED),
        (0.1, 0.1, (-0.4, 0.4), SAME),
        (0.1, 0.5, (-0.4, 0.4), UNDECIDED),
        (1.0, 0.1, (-0.4, 0.4), REVERSED),
        (-1.0, 0.1, (-0.4, 0.4), REVERSED),
    ],
)
def test_the_interval_decides(value, se, bounds, expected):
    assert verdict([Estimate(value, se)], *bounds) == expected


def test_one_cell_among_many_needs_more_to_reverse_a_claim():
    good = [Estimate(5, 1)] * 9
    assert verdict([*good, Estimate(-2.2, 1)], 0, np.inf) == UNDECIDED
    assert verdict([*good, Estimate(-3, 1)], 0, np.inf) == REVERSED


def test_the_papers_own_figures_bear_out_its_claims():
    tables = {
        name: reported(name).rename(columns={"paper": "value"}).assign(se=1e-6, n=1000)
        for name in {claim.table for claim in CLAIMS.values()}
    }
    spread = {"model": "saga", "scale": "paper", "variant": "seed_spread", "metric": "crps_change"}
    tables["ablations"] = [*tables["ablations"].to_dict("records"), spread | {"value": 0, "n": 5}]
    found = judged(**tables).dropna(subset="value")
    assert found["value"].to_numpy() == pytest.approx(found["paper"].to_numpy())
    directions = [name for name, claim in CLAIMS.items() if claim.within is None]
    assert set(found.loc[directions, "verdict"].drop("gkos_estimates")) == {SAME}
    assert REVERSED not in set(found["verdict"])
    assert found.loc[["crps_gkos_10", "subgroup_coverage"], "paper"].tolist() == [31.9, -2.4]


@pytest.mark.parametrize(("spread", "expected"), [(0.1, SAME), (1, UNDECIDED), (None, UNTESTABLE)])
def test_an_ablation_must_exceed_the_spread_between_seeds(spread, expected):
    keys = {"model": "saga", "horizon": 10, "scale": "paper", "metric": "crps_change"}
    rows = [keys | {"variant": "A1", "value": 3, "se": 0.2, "n": 5000}]
    if spread:
        rows.append(keys | {"variant": "seed_spread", "value": spread, "n": 3})
    assert judged(ablations=rows).loc["A1", "verdict"] == expected


def test_claims_are_about_the_published_model():
    keys = {"variant": "gkos", "horizon": 10, "metric": "crps_gain", "se": 1, "n": 100}
    rows = [keys | {"model": "saga_plus", "value": 30}, keys | {"model": "saga", "value": -5}]
    accuracy = [{"model": "gkos", "converged": False}]
    found = judged(diebold_mariano=rows, accuracy=accuracy)
    assert found.loc["crps_gkos_10", ["value", "verdict", "converged"]].tolist() == [
        -5,
        REVERSED,
        False,
    ]
    assert "horizon = 20" in found.loc["crps_gkos_20", "note"]


def test_closeness_counts_a_miss_on_either_side():
    keys = {"group": "followed", "metric": "gini", "se": 0.001, "n": 100}
    ginis = {"saga": 0.25, "gkos": 0.31, "observed": 0.30}
    row = judged(lifetime=[keys | {"model": m, "value": v} for m, v in ginis.items()]).loc[
        "gini_closer"
    ]
    assert (row["value"], row["verdict"]) == (pytest.approx(-0.04), REVERSED)
    assert row["se"] == pytest.approx(0.001 * 6**0.5)


def test_a_skipped_table_passes_on_its_reason():
    found = judged(tax=[{"metric": "skipped", "value": np.nan, "note": "skipped: no schedule"}])
    assert set(found["verdict"]) == {UNTESTABLE}
    assert found.loc["tax_rate_level", "note"] == "skipped: no schedule"
