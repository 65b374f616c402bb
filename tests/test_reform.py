import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

import saga
from saga.cli.tax import tax
from saga.errors import SagaError
from saga.reform import FILES, compare
from saga.reform.estimates import NUMBERS, estimate, suppressed
from saga.reform.statistics import Draw
from saga.reform.sums import Sums

EXAMPLES = Path(__file__).parents[1] / "examples" / "reforms"
FLAT = """
currency: crowns
year: 2015
parameters: {rate: 0.25}
taxes: {flat: {of: earnings, rate: rate}}
"""


@pytest.fixture(scope="module")
def tiny(simulate, small_settings):
    settings = small_settings | {"training": {"steps": 10}, "sampling": {"paths": 4}}
    return saga.fit(simulate(300, 1), settings)


@pytest.fixture
def flat(tmp_path):
    (tmp_path / "flat.yaml").write_text(FLAT)
    return tmp_path / "flat.yaml"


def values(comparison, scenario="baseline"):
    return comparison.summary.set_index(["scenario", "metric"]).loc[scenario, "value"]


def estimates(earnings):
    """The table for (M, N) lifetime earnings under a tax of 30%."""
    people = pd.DataFrame({"weight": np.ones(earnings.shape[1])})
    sums = Sums(people, [np.stack([earnings, 0.3 * earnings], axis=1)], weighted=False)
    return estimate(sums, [], seed=0).set_index(["metric", "decile"])


def test_a_flat_tax_has_known_effects(tiny, simulate, flat, tmp_path):
    (tmp_path / "up.yaml").write_text("parameters: {rate: 0.4}")
    (tmp_path / "same.yaml").write_text("description: Nothing changes.")
    panel, reforms = simulate(100, 2), [tmp_path / "up.yaml", tmp_path / "same.yaml"]
    comparison = compare(tiny, panel, flat, reforms, earnings_scale=10)
    earnings = 10 * tiny.forecast(panel).lifetime["mean"]

    baseline, up = values(comparison), values(comparison, "up")
    assert baseline["total_tax"] == pytest.approx(0.25 * earnings.sum())
    assert baseline["gini_after_tax"] == pytest.approx(baseline["gini_before_tax"])
    assert up["mean_tax_change"] == pytest.approx(0.15 * earnings.mean())
    changes = ["average_rate", "average_rate_change", "net_earnings_change", "winners", "losers"]
    assert up[changes].tolist() == pytest.approx([40, 15, -20, 0, 100])

    same = comparison.deciles.query("scenario == 'same' and metric in @changes[1:]")
    assert (same[["value", "se", "draw_q0.05", "draw_q0.95"]] == 0).all(axis=None)
    assert (comparison.deciles["n"] == 10).all()


def test_survey_weights_reach_the_totals(tiny, simulate, flat):
    panel = simulate(40, 2).assign(w=lambda frame: frame["person_id"] % 4 * 100.0)
    comparison = compare(tiny, panel, flat, config={"panel": {"weight": "w"}})
    lifetime = tiny.forecast(panel).lifetime
    expected = 0.25 * lifetime["mean"] @ (lifetime["person_id"] % 4 * 100.0)
    assert values(comparison)["total_tax"] == pytest.approx(expected)
    assert (comparison.assumptions["people"], comparison.assumptions["total_weight"]) == (30, 6000)
    assert "Another 10 have no weight" in comparison.markdown()


def test_a_weight_counts_as_that_many_people():
    rng = np.random.default_rng(0)
    sums = rng.uniform([[100], [0], [-5]], [[900], [90], [5]], (3, 57))
    copies = rng.integers(1, 5, 57)
    weighted = Draw(sums, ["reform"]).statistics(copies.astype(float))
    repeated = Draw(sums.repeat(copies, axis=1), ["reform"]).statistics(np.ones(copies.sum()))
    for key, expected in repeated.items():
        assert weighted[key] == pytest.approx(expected), key


def test_winners_and_losers_fall_in_their_deciles():
    earnings = np.arange(100.0, 0, -1)
    change = 2.0 * (earnings > 85) - 3.0 * (earnings <= 10) + 0.5 * (earnings == 50)
    found = Draw(np.stack([earnings, 0 * earnings, change]), ["r"]).statistics(np.ones(100))
    assert found["r", "winners"] == pytest.approx([10, 100, *[0] * 9], abs=1e-9)
    assert found["r", "losers"] == pytest.approx([15, *[0] * 8, 50, 100], abs=1e-9)


def test_inequality_from_luck_alone_is_kept():
    lucky = np.arange(200) % 2
    table = estimates(np.stack([lucky, 1 - lucky]).astype(float))
    assert table.loc[("gini_before_tax", 0), "value"] == pytest.approx(0.5)
    assert table.loc[("mean_earnings", 0), "se"] == pytest.approx(0, abs=1e-6)
    assert table.loc[("average_rate", 1), "note"] == "no earnings in some draws"


@pytest.mark.parametrize("poll_tax", [40, 10])
def test_a_percentage_of_a_loss_or_of_nothing_is_empty(poll_tax):
    """The poorest tenth earn 10 in one draw and 70 in the other, and everyone is granted 5."""
    draws = [
        np.stack([np.repeat([low, 100.0], [30, 270]), np.full(300, poll_tax), np.full(300, -5)])
        for low in (10, 70)
    ]
    sums = Sums(pd.DataFrame({"weight": np.ones(300)}), [np.stack(draws)], weighted=False)
    table = estimate(sums, ["grant"], seed=0).set_index(["scenario", "metric", "decile"])
    poorest = table.loc["grant", "net_earnings_change", 1]
    assert poorest[NUMBERS].isna().all()
    assert poorest["note"] == "no positive earnings after tax in some draws"
    assert table.loc[("grant", "mean_tax_change", 1), "value"] == pytest.approx(-5)
    richest = table.loc["grant", "net_earnings_change", 10]
    assert (richest["value"], richest["note"]) == (pytest.approx(500 / (100 - poll_tax)), "")
    assert (table[NUMBERS].isna().any(axis=1) == (table["note"] != "")).all()


def test_the_report_says_why_a_ratio_of_net_losses_is_empty(tiny, simulate, flat, tmp_path):
    flat.write_text(FLAT.replace("{of: earnings, rate: rate}", "{of: 1_000_000}"))
    (grant := tmp_path / "grant.yaml").write_text("credits: {grant: {of: 9, refundable: true}}")
    comparison = compare(tiny, simulate(20, 2), flat, [grant])
    found = values(comparison, "grant")
    empty = ["gini_after_tax", "net_earnings_change", "gini_after_tax_change"]
    assert found.index[found.isna()].tolist() == empty
    assert "after tax, % | no positive earnings after tax in some draws |" in comparison.markdown()


def test_a_decile_without_earnings_takes_no_rounding_error_for_its_base():
    for people in range(100, 400, 10):
        earnings = np.arange(people) // (people // 10) * 1e6
        found = Draw(np.stack([earnings, 0 * earnings + 5]), []).statistics(np.ones(people))
        assert np.isnan(found["baseline", "average_rate"]).tolist() == [False, True, *[False] * 9]


def test_sampling_error_and_spread_measure_different_things():
    people = np.random.default_rng(0).normal(100, 10, 400)
    mean = estimates(np.stack([people - 10, people + 10])).loc[("mean_earnings", 0)]
    assert mean["se"] == pytest.approx(10 / np.sqrt(400), rel=0.2)
    assert mean["draw_q0.95"] - mean["draw_q0.05"] == pytest.approx(18)


def test_small_cells_are_suppressed(tiny, simulate, flat):
    comparison = compare(tiny, simulate(99, 2), flat)
    assert comparison.deciles[["value", "se", "draw_q0.05", "n"]].isna().all(axis=None)
    assert comparison.summary["value"].notna().all()
    assert "| 10 | fewer than 10 people |" in comparison.markdown()
    with pytest.raises(SagaError, match="at least 10 people"):
        compare(tiny, simulate(9, 2), flat)


@pytest.mark.parametrize(("payers", "shown"), [(0, True), (1, False), (9, False), (10, True)])
def test_a_reform_that_singles_out_a_few_people_is_suppressed(payers, shown):
    earnings = np.arange(1.0, 201)
    draw = np.stack([earnings, 0.3 * earnings, earnings * (earnings > 200 - payers)])
    sums = Sums(pd.DataFrame({"weight": np.ones(200)}), [np.stack([draw, draw])], weighted=False)
    known = estimate(sums, ["top"], seed=0).set_index("scenario")[["value", "se"]].notna()
    assert known.loc["baseline"].all(axis=None)
    assert (known.loc["top"] == shown).all(axis=None)


def test_a_small_decile_cannot_be_recovered_from_the_total():
    assert list(suppressed(np.array([30, 12, 30, 30, 30, 30, 30, 30, 30, 3]))) == [10, 2]
    assert list(suppressed(np.array([30, 12, 30, 30, 30, 30, 30, 30, 7, 3]))) == [9, 10]


def test_a_panel_in_another_unit_is_noticed(tiny, simulate, caplog):
    panel = simulate(20, 2)
    assert "Check the unit" in compare(tiny, panel, "sweden-2022").markdown()
    assert "set the earnings scale" in caplog.text
    assert "Check the unit" not in compare(tiny, panel, "paper", earnings_scale=15).markdown()


def test_impossible_requests_are_refused(tiny, simulate):
    with pytest.raises(SagaError, match="must be a positive number"):
        compare(tiny, simulate(20, 2), "paper", earnings_scale=0)
    with pytest.raises(SagaError, match="already a scenario 'top-bracket'"):
        compare(tiny, simulate(20, 2), "sweden-2022", [EXAMPLES / "top-bracket.yaml"] * 2)


def test_the_command_writes_every_file_or_none(tiny, simulate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny.save("model")
    simulate(100, 2).assign(person_id=lambda f: "id-" + f["person_id"].astype(str)).to_csv("p.csv")
    odd = r"=$\bad$"
    Path(f"{odd}.yaml").write_text(f"include: {json.dumps(str(EXAMPLES / 'top-bracket.yaml'))}")
    app = typer.Typer()
    app.command()(tax)

    def run(options):
        return CliRunner().invoke(app, f"model p.csv --out out --paths 2 {options}".split())

    assert run("").exit_code == 2  # no schedule is assumed
    assert isinstance(run("--schedule paper --reform absent.yaml").exception, SagaError)
    assert not Path("out").exists()

    done = run(f"--schedule sweden-2022 --reform {odd}.yaml --earnings-scale 20 --quiet")
    assert done.exit_code == 0, done.exception
    assert {file.name for file in Path("out").iterdir()} == {*FILES, ".saga-tax"}
    summary = pd.read_csv("out/summary.csv").set_index(["scenario", "metric"]).loc[f"'{odd}"]
    assert summary.loc["mean_tax_change", "unit"] == "SEK of 2022"
    assert summary.loc["gini_after_tax_change", "value"] < 0 < summary.loc["losers", "value"]
    assert not any(b"id-2" in Path("out", name).read_bytes() for name in FILES)
