import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

import saga
from saga.cli.tax import tax
from saga.errors import SagaError
from saga.lives.population import NUMBERS, Sample
from saga.noise import person_keys
from saga.reform import FILES, compare
from saga.reform.metrics import Estimates
from saga.reform.sums import EARNINGS, FUTURE, OUTLAY, TAX, TO_YEAR, key, lifetime_tax
from saga.tax import load_schedule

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


def estimates(draws, weight=None):
    """From (M, 3, N) earnings, tax and its change under the reform 'r'. Decile 0 is everyone."""
    numbers = dict(zip([EARNINGS, TAX, key(TAX, "r")], np.transpose(draws, (1, 2, 0)), strict=True))
    people, zero = len(numbers[TAX]), 0 * numbers[TAX]
    numbers |= {key(x, name): zero for x in (OUTLAY, FUTURE) for name in ("baseline", "r")}
    numbers[TO_YEAR] = zero + 1
    weight = np.ones(people) if weight is None else weight
    found = Estimates(Sample(person_keys(pd.RangeIndex(people), 0), weight, numbers), ["r"])
    tables = found.lifetimes().assign(decile=0), found.deciles()
    return pd.concat(tables).set_index(["scenario", "metric", "decile"]).sort_index()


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
    assert "and 10 with no weight" in comparison.markdown()


def test_stayers_who_take_over_the_leavers_weight_give_the_full_total(tiny, simulate, flat):
    """Each leaver has a twin who stays. Every age is seen, so both have the same lifetime."""
    stayers = simulate(30, 2).assign(birth_year=1970, w=100.0)
    twins = stayers.assign(person_id=stayers["person_id"] + 1_000)
    config = {"panel": {"weight": "w"}, "lifetime": {"first_age": 30, "last_age": 40}}
    full = compare(tiny, pd.concat([stayers, twins]), flat, config=config)
    stayers["w"] *= 1 + (stayers["year"] > 2012)
    left = compare(tiny, pd.concat([stayers, twins.query("year <= 2012")]), flat, config=config)

    counted = stayers.query("year <= 2010")
    expected = 0.25 * 200 * (counted["earnings"] @ 1.02 ** (2000 - counted["year"]))
    assert [values(x)["total_tax"] for x in (full, left)] == pytest.approx([expected] * 2)
    for words in (
        "present in 2015",
        "30 who are outside",
        "0.00% of the",
        "onditional on survival",
    ):
        assert words in left.markdown().replace("\\", "")


def test_the_dead_pay_no_tax(tiny, simulate, flat):
    flat.write_text(FLAT.replace("{of: earnings, rate: rate}", "{of: 7}"))
    (lives,) = tiny.forecast(simulate(20, 2), config={"lifetime": {"discount_rate": 0}}).lives()
    lives = replace(lives, alive=lives.alive & (lives.ages < lives.first_age + 3)[:, None])
    assert lifetime_tax(lives, load_schedule(flat)) == pytest.approx(21)


def test_the_effect_of_growth_is_that_of_simulating_again(tiny, simulate):
    def run(growth):
        config = {"economy": {"growth": growth}}
        return compare(tiny, simulate(20, 2), "paper", earnings_scale=15, config=config)

    base = run(0.02)
    for column, growth in [("slower_growth", 0.015), ("faster_growth", 0.025)]:
        change = run(growth).summary["value"] - base.summary["value"]
        assert base.summary[column].tolist() == pytest.approx(change.tolist(), rel=0.01)
    printed = re.search(r"Earnings per person \|.*?\|.*?\| \+([\d,]+) ", base.markdown())[1]
    assert float(printed.replace(",", "")) == round(base.summary["faster_growth"][0], -4)


def test_a_weight_counts_as_that_many_people():
    rng = np.random.default_rng(0)
    sums = rng.uniform([[100], [0], [-5]], [[900], [90], [5]], (3, 200))
    copies = rng.integers(1, 5, 200)
    weighted = estimates([sums], copies.astype(float))["value"]
    assert weighted.tolist() == pytest.approx(estimates([sums.repeat(copies, axis=1)])["value"])


def test_winners_and_losers_fall_in_their_deciles():
    earnings = np.arange(100.0, 0, -1)
    change = 2.0 * (earnings > 85) - 3.0 * (earnings <= 10) + 0.5 * (earnings == 50)
    found = estimates([[earnings, 0 * earnings, change]])["value"]
    assert found["r", "winners"].tolist() == pytest.approx([10, 100, *[0] * 9], abs=1e-9)
    assert found["r", "losers"].tolist() == pytest.approx([15, *[0] * 8, 50, 100], abs=1e-9)


@pytest.mark.parametrize("poll_tax", [40, 10])
def test_a_percentage_of_a_loss_or_of_nothing_is_empty(poll_tax):
    """The poorest tenth earn 10 in one draw and 70 in the other, and everyone is granted 5."""
    draws = [
        np.stack([np.repeat([low, 100.0], [30, 270]), np.full(300, poll_tax), np.full(300, -5)])
        for low in (10, 70)
    ]
    table = estimates(draws)
    poorest = table.loc["r", "net_earnings_change", 1]
    assert poorest[NUMBERS].isna().all()
    assert poorest["note"] == "no positive earnings after tax in some draws"
    assert table.loc[("r", "mean_tax_change", 1), "value"] == pytest.approx(-5)
    richest = table.loc["r", "net_earnings_change", 10]
    assert (richest["value"], richest["note"]) == (pytest.approx(500 / (100 - poll_tax)), "")
    assert (table[NUMBERS].isna().any(axis=1) == (table["note"] != "")).all()


def test_the_report_says_why_a_ratio_of_net_losses_is_empty(tiny, simulate, flat, tmp_path):
    flat.write_text(FLAT.replace("{of: earnings, rate: rate}", "{of: 1_000_000}"))
    (grant := tmp_path / "grant.yaml").write_text("credits: {grant: {of: 9, refundable: true}}")
    comparison = compare(tiny, simulate(20, 2), flat, [grant])
    found = values(comparison, "grant")
    empty = ["gini_after_tax", "net_earnings_change", "gini_after_tax_change"]
    assert found.index[found.isna()].tolist() == empty
    assert "after tax, % | \u2013<sup>a</sup> |" in (report := comparison.markdown())
    assert "<sup>a</sup> No positive earnings after tax in some draws." in report


def test_small_cells_are_suppressed(tiny, simulate, flat):
    comparison = compare(tiny, simulate(99, 2), flat)
    assert comparison.deciles[["value", "se", "draw_q0.05", "n"]].isna().all(axis=None)
    assert comparison.summary["value"].notna().all()
    assert "| 10 | \u2013<sup>a</sup> |" in (report := comparison.markdown())
    assert "<sup>a</sup> Fewer than 10 people." in report
    with pytest.raises(SagaError, match="at least 10 people"):
        compare(tiny, simulate(9, 2), flat)


@pytest.mark.parametrize(("payers", "shown"), [(0, True), (1, False), (9, False), (10, True)])
def test_a_reform_that_singles_out_a_few_people_is_suppressed(payers, shown):
    earnings = np.arange(1.0, 201)
    draw = np.stack([earnings, 0.3 * earnings, earnings * (earnings > 200 - payers)])
    known = estimates([draw, draw])[["value", "se"]].notna()
    assert known.loc["baseline"].all(axis=None)
    assert (known.loc["r"] == shown).all(axis=None)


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

    done = run(f"--schedule sweden-2022 --reform {odd}.yaml --earnings-scale 20 --by school")
    assert done.exit_code == 0, done.exception
    written = [name for name in FILES if not name.startswith("by_")]
    assert {file.name for file in Path("out").iterdir()} == {*written, ".saga-tax"}
    summary = pd.read_csv("out/summary.csv").set_index(["scenario", "metric"]).loc[f"'{odd}"]
    assert summary.loc["mean_tax_change", "unit"] == "SEK of 2022"
    assert summary.loc["gini_after_tax_change", "value"] < 0 < summary.loc["losers", "value"]
    assert not any(b"id-2" in Path("out", name).read_bytes() for name in written)
