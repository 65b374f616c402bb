import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saga.study.claims.definition import load_claims
from saga.study.claims.reported import reported
from saga.study.claims.verdicts import (
    REVERSED,
    SAME,
    UNDECIDED,
    UNTESTABLE,
    Estimate,
    judgement,
)
from saga.study.printing.layouts import present
from saga.study.tables.claims import judge

CLAIMS = {name: claim for claims in load_claims().values() for name, claim in claims.items()}


def verdict(estimates, low, high):
    return judgement(estimates, low, high).verdict


def judged(**tables):
    return judge({name: pd.DataFrame(rows) for name, rows in tables.items()}).set_index("metric")


@pytest.mark.parametrize(
    ("value", "se", "bounds", "expected"),
    [
        (2.0, 1, (0, np.inf), SAME),
        (1.9, 1, (0, np.inf), UNDECIDED),
        (-2.0, 1, (0, np.inf), REVERSED),
        (0.1, 0.1, (-0.4, 0.4), SAME),
        (0.3, 0.1, (-0.4, 0.4), UNDECIDED),
        (0.1, 0.5, (-0.4, 0.4), UNTESTABLE),
        (5.0, 0.5, (-0.4, 0.4), REVERSED),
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
    directions.remove("no_look_ahead")  # the paper has no such check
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


def seeded(keys, values, se):
    error = np.std(values, ddof=1) / np.sqrt(len(values))
    spread = {"se": np.hypot(se, error), "seed_se": error, "seeds": len(values), "n": 100}
    return (
        keys
        | {"value": np.mean(values)}
        | spread
        | {f"seed_{k + 1}": x for k, x in enumerate(values)}
    )


@pytest.mark.parametrize(
    ("ginis", "expected", "seeds"),
    [([0.299, 0.3, 0.301], SAME, "3 of 3"), ([0.28, 0.3, 0.31], UNTESTABLE, "2 of 3")],
)
def test_the_spread_between_seeds_widens_the_interval_and_each_is_counted(ginis, expected, seeds):
    keys = {"group": "followed", "metric": "gini"}
    observed = keys | {"model": "observed", "value": 0.3, "se": 0.002, "seeds": 1, "n": 100}
    rows = [seeded(keys | {"model": "saga"}, ginis, 0.001), observed]
    row = judged(lifetime=rows).loc["gini_level"]
    assert (row["verdict"], row["seeds_in_range"]) == (expected, seeds)
    margin = np.hypot(1.96 * np.hypot(0.001, 0.002), 4.303 * np.std(ginis, ddof=1) / 3**0.5)
    assert (row["high"] - row["low"]) / 2 == pytest.approx(margin, rel=1e-3)


def test_robustness_must_hold_on_every_scale():
    keys = {"model": "saga", "variant": "R1", "metric": "crps_gain", "se": 1, "n": 100}
    rows = [keys | {"scale": "paper", "value": 7}, keys | {"scale": "positive", "value": -4}]
    row = judged(robustness=rows).loc["every_variant"]
    assert (row["verdict"], row["value"]) == (REVERSED, -4)


NOTHING = judge({}).set_index("metric")


@settings(max_examples=20, deadline=None)
@given(
    st.lists(st.tuples(st.integers(-600, 600), st.integers(1, 200)), min_size=1, max_size=5),
    st.sampled_from([(-2.4, 2.4), (0, np.inf)]),
)
def test_a_printed_interval_never_contradicts_its_verdict(cells, bounds):
    found = judgement([Estimate(value / 101, se / 101) for value, se in cells], *bounds)
    fields = ("low", "high", "claimed_from", "claimed_to")
    table = NOTHING[:1].reset_index().assign(value=1.0, se=5.0, verdict=found.verdict, data="")
    table = table.assign(**dict(zip(fields, (*found.interval, *bounds), strict=True)))
    (printed,) = (x.text for x in present("claims", table).grids[0].rows[0] if " to " in x.text)
    start, end = (float(x) for x in printed.replace("\u2212", "-").split(" to "))
    assert (found.verdict == SAME) == (bounds[0] < start and end < bounds[1])
    assert (found.verdict == REVERSED) == (end < bounds[0] or start > bounds[1])
