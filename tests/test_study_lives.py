"""The workflow's lifetime and tax tables are what a user gets for the same people."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import saga
from saga.config import load_config
from saga.lives.population import Tally, metrics
from saga.study.figures import lifetime_distribution, tax_rates
from saga.study.lifetimes import LifetimeDraws
from saga.study.run import Run
from saga.study.tables import careers as careers_table
from saga.study.tables import lifetime as lifetime_table
from saga.study.tables import tax as tax_table
from saga.study.workflow.job import Job
from saga.study.workflow.slices import needed_by
from saga.study.workflow.steps.fit import fit
from saga.study.workflow.steps.imputer import imputer
from saga.study.workflow.steps.lifetime import lifetime

FLAT = "{currency: crowns, year: 2015, taxes: {flat: {of: earnings, minus: 9000, rate: 0.3}}}"
AGES = {"first_age": 30, "last_age": 45, "discount_rate": 0}


@pytest.fixture(scope="module")
def study(simulate, tmp_path_factory):
    """The run, its model, and its test people as a user's frame. Every fifth lacks 2012."""
    folder = tmp_path_factory.mktemp("study")
    frame = simulate(400, 3).assign(birth_year=1970, w=lambda x: 1.0 + x["person_id"] % 3)
    frame = frame.query("person_id % 5 > 0 or year != 2012")
    frame.to_parquet(folder / "panel.parquet")
    (folder / "flat.yaml").write_text(FLAT)
    settings = {
        "panel": {"path": str(folder / "panel.parquet"), "weight": "w"},
        "model": {"name": "ar1"},
        "window": {"years": 6, "min_observed": 3, "origin": 2008},
        "split": {"test": 0.3, "calibration": 0.4},
        "training": {"steps": 5},
        "sampling": {"paths": 40},
        "lifetime": AGES,
        "evaluation": {"schedules": [str(folder / "flat.yaml")]},
    }
    inputs = {name: str(folder / name) for name in ("data", "fit", "imputer")}
    inputs["lifetime"], config = str(folder / "lifetime.npz"), load_config(settings)
    about = {"calibrated": True, "discount_rates": [0.03]}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name, step in {"fit": fit, "imputer": imputer, "lifetime": lifetime}.items():
            job = Job(settings=needed_by(name, config), inputs=inputs, about=about)
            step(job, job.paths[name])
    run = Run(config, job.paths, "ar1")
    return run, run.fitted_model(), frame[frame["person_id"].isin(run.sets["test"].ids)]


def numbers(table, model="ar1", group="all"):
    rows = table[(table["model"] == model) & (table["group"] == group)]
    return rows.set_index("metric")[["value", "se", "n"]]


def assert_same(ours, users):
    np.testing.assert_allclose(ours, users[["value", "se", "n"]].astype(float), rtol=1e-5)


def test_the_lifetime_table_is_the_users(study):
    run, model, frame = study
    table = lifetime_table.build([run, replace(run, calibrated=True)])
    forecast = model.forecast(frame, pooled=True)
    tally = Tally.of(forecast.lives(), lambda x: {"sum": x.present_value()}, run.config.seed)
    chosen = {"mean": metrics.mean("sum"), "gini": metrics.gini("sum")}
    chosen["p90"] = metrics.quantile("sum", 0.9)
    assert_same(numbers(table).loc[list(chosen)], tally.sample.estimate(chosen))

    users = forecast.lifetime.set_index("person_id").loc[run.sets["test"].ids]
    observed = LifetimeDraws.load(run.files["lifetime"]).observed
    covered = (users["lower_90"] <= observed) & (observed <= users["upper_90"])
    coverage = numbers(table, group="followed").loc["coverage_90", "value"]
    assert coverage == pytest.approx(100 * np.average(covered, weights=users["weight"]))
    assert users["calibrated"].all()


def test_the_tax_table_is_the_users(study):
    run, model, frame = study
    users = saga.compare(model, frame, run.config.evaluation.schedules[0]).summary
    assert_same(
        numbers(tax_table.build([run])).loc[["tax_mean", "rate_of_totals"]],
        users.set_index("metric").loc[["mean_tax", "average_rate"]],
    )


def test_an_observed_lifetime_is_the_record_with_only_its_gaps_imputed(study):
    run, _, frame = study
    ids = run.sets["test"].ids
    observed = pd.Series(LifetimeDraws.load(run.files["lifetime"]).observed, ids)
    imputed = observed - frame.groupby("person_id")["earnings"].sum()[ids]
    assert imputed[ids % 5 > 0].abs().max() < 1
    assert imputed[ids % 5 == 0].mean() == pytest.approx(frame["earnings"].mean(), rel=0.5)


def test_the_figures_rank_the_same_lifetimes(study):
    run = study[0]
    draws = LifetimeDraws.load(run.files["lifetime"])
    _, observed = lifetime_distribution.draw([run]).axes[1].lines[:2]
    people, shares = observed.get_data()
    ranked = np.sort(draws.observed.repeat(draws.weight.astype(int)))
    expected = np.interp(people, np.linspace(0, 100, len(ranked) + 1), np.r_[0, ranked.cumsum()])
    assert shares == pytest.approx(100 * expected / ranked.sum(), rel=1e-5)
    rates = tax_rates.draw([run]).axes[0].lines[0].get_ydata()
    assert 0 < rates[0] < rates[-1] < 30


def test_another_discount_rate_needs_no_new_lives(study):
    run, model, frame = study
    users = model.forecast(frame, config={"lifetime": {"discount_rate": 0.03}}).lifetime
    means = users.set_index("person_id").loc[run.sets["test"].ids, "mean"]
    totals = LifetimeDraws.load(run.files["lifetime"]).totals_by_rate[:, 0]
    assert totals.mean(axis=1) == pytest.approx(means.to_numpy(), rel=1e-5)


def test_careers_are_the_years_after_the_origin(study):
    run, model, frame = study
    ids, draws = run.sets["test"].ids, LifetimeDraws.load(run.files["lifetime"])
    wide = frame.pivot(index="person_id", columns="year", values="earnings")
    real = wide.reindex(index=ids, columns=range(2009, 2029))
    np.testing.assert_allclose(draws.observed_careers, real, rtol=1e-6)
    users = model.forecast(frame).careers.query("path == 0 and year == 2009")
    first = users.set_index("person_id").loc[ids, "earnings"]
    np.testing.assert_allclose(draws.careers[:, 0, 0], first, rtol=1e-6)
    table = careers_table.build([run]).query("model == 'observed' and metric == 'zero_share'")
    weight = draws.weight[:, None] * real.notna()
    assert table["value"].item() == pytest.approx(np.average(real == 0, weights=weight))
