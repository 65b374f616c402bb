import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

import saga
from saga.cli import app
from saga.errors import SagaError
from saga.summary import FILES, charts

ODD = "=<b>$x"
OPTIONS = {"paths": 3, "config": {"panel": {"weight": "weight"}, "economy": {"growth": 0.01}}}


@pytest.fixture(scope="module")
def people(simulate):
    """A tenth leave before the last wave, and three people are alone in their region."""
    frame = simulate(240, 7)
    number = frame["person_id"] % 1000
    frame["weight"] = 1 + number % 3
    frame["region"] = np.select([number % 80 == 1, number % 3 == 0], [ODD, "north"], "south")
    return frame[(number % 10 > 0) | (frame["year"] < 2013)]


@pytest.fixture(scope="module")
def summary(model, people):
    return saga.summarize(model, people, by=["school", "region", "year"], **OPTIONS)


def careers_of(model, people, growth=0.01):
    config = OPTIONS["config"] | {"economy": {"growth": growth}}
    last = people.loc[people["year"] == 2015, ["person_id", "weight", "school"]]
    rows = model.forecast(people, paths=3, config=config).careers.merge(last)
    return rows.assign(pv=rows["earnings"] * 1.02 ** (rows["age"].min() - rows["age"]))


@pytest.fixture(scope="module")
def careers(model, people):
    return careers_of(model, people)


def lifetimes(careers):
    """A column for each path, in which ten rows stand for each unit of weight."""
    sums = careers.groupby(["person_id", "weight", "path"])["pv"].sum().unstack()
    return np.sort(sums.to_numpy().repeat(10 * sums.index.get_level_values(1), axis=0), axis=0)


@pytest.mark.parametrize("school", [None, "low"])
def test_lifetime_statistics_are_those_of_the_careers(summary, careers, school):
    x = lifetimes(careers[careers["school"] == school] if school else careers)
    p10, p50, p90 = np.quantile(x, [0.1, 0.5, 0.9], axis=0, method="inverted_cdf")
    tenths = x.reshape(10, -1, 3).sum(axis=1) / x.sum(axis=0) * 100
    expected = {
        "mean": x.mean(axis=0),
        "p50": p50,
        "p90_p10": p90 / p10,
        "gini": abs(x[::10, None] - x[::10]).mean(axis=(0, 1)) / (2 * x.mean(axis=0)),
        "top_10_share": tenths[-1],
        "bottom_50_share": tenths[:5].sum(axis=0),
    }
    chosen = "by == 'school' and school == 'low'" if school else "by == 'everyone'"
    found = pd.concat([summary.lifetime, summary.inequality]).query(chosen).set_index("metric")
    for name, draws in expected.items():
        assert found.loc[name, "value"] == pytest.approx(draws.mean(), rel=1e-4), name
    if not school:
        shares = summary.deciles.query(f"{chosen} and metric == 'share'")["value"]
        assert shares.tolist() == pytest.approx(tenths.mean(axis=1), rel=1e-4)


@pytest.mark.parametrize("x", ["age", "year"])
def test_profiles_are_those_of_the_careers(summary, careers, x):
    amounts = {
        "employment_rate": 100 * (careers["earnings"] > 0),
        "mean_earnings": careers["earnings"],
        "share_imputed": 100 * (careers["source"] == "imputed"),
        "share_forecast": 100 * (careers["source"] == "forecast"),
        "share_alive": 100 * careers["alive"],
    }
    cells, weight = [careers["school"], careers[x].astype(int)], careers["weight"]
    expected = pd.DataFrame(amounts).mul(weight, axis=0).groupby(cells).sum()
    expected = expected.div(weight.groupby(cells).sum(), axis=0)
    found = summary.tables[f"by_{x}"].query("by == 'school'")
    found = found.pivot(index=["school", x], columns="metric", values="value")[list(amounts)]
    assert len(found) == len(expected)
    assert len(shown := found.dropna()) > 0.8 * len(found)
    assert shown.to_numpy() == pytest.approx(expected.loc[shown.index].to_numpy(), rel=1e-4)


def test_the_growth_column_is_what_a_forecast_with_that_growth_gives(model, people, summary):
    mean = summary.lifetime.iloc[0]
    faster = lifetimes(careers_of(model, people, 0.015)).mean()
    assert mean["faster_growth"] == pytest.approx(faster - mean["value"], rel=1e-3)
    assert mean["slower_growth"] < 0 < mean["faster_growth"]


def test_a_small_group_is_hidden_and_cannot_be_worked_out(summary):
    for table in summary.tables.values():
        hidden = table[table["region"] == ODD]
        assert len(hidden)
        assert hidden[["value", "se", "faster_growth", "draw_q0.05", "n"]].isna().all().all()
    assert set(summary.lifetime.dropna(subset="value")["region"].dropna()) == {"south"}
    figure = charts.profile(summary.by_age.query("by == 'region'"), "age", "region")
    drawn = {x.get_label() for x in figure.axes[0].lines if np.isfinite(x.get_ydata()).any()}
    assert drawn == {"south"}


def test_the_page_says_what_it_rests_on_and_needs_nothing_else(summary):
    page = summary.html()
    for words in (
        "Data: a data frame; 216 people.",
        "the people present in 2015, with their weights",
        "24 who are outside the population",
        "conditional on survival",
        "discounted at 2.00% a year to age 20",
        "0.00% of the population&#39;s weight",
        "=&lt;b&gt;$x",
    ):
        assert words in page
    stated = re.search(r"Mean lifetime earnings are ([\d,]+)", page)[1].replace(",", "")
    assert float(stated) == pytest.approx(summary.lifetime.loc[0, "value"], rel=0.01)
    assert len(re.findall(r'<img alt="[^"]{20,}" src="data:', page)) == page.count("<img") > 5
    assert not re.search("<script|<b>|https?:|\\bnan\\b", page)
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r'id="([^"]+)"', page))


def test_the_command_writes_the_same_numbers_everywhere(model, people, tmp_path):
    model.save(tmp_path / "model")
    few = people[people["person_id"] < 700_040].assign(birth_year=lambda x: 1970 + x.person_id % 2)
    few.to_csv(tmp_path / "few.csv", index=False)
    files = [str(tmp_path / name) for name in ("model", "few.csv", "out")]
    options = ["--by", " birth_year, ", "--paths", "2", "--out"]
    done = CliRunner().invoke(app, ["summarize", *files[:2], *options, files[2]])
    assert done.exit_code == 0, done.exception
    assert {file.name for file in (tmp_path / "out").glob("[!.]*")} == set(FILES)
    means = pd.read_csv(tmp_path / "out" / "lifetime.csv").query("metric == 'mean'")
    assert means["n"].tolist() == [36, 16, 20]
    assert means["birth_year"].tolist()[1:] == [1970, 1971]
    book = openpyxl.load_workbook(tmp_path / "out" / "summary.xlsx", read_only=True)
    values = [row[4] for row in book["lifetime"].values if row[2] == "mean"]
    assert values == pytest.approx(means["value"].tolist())
    assert ("Data", "few.csv") in book["assumptions"].values


def test_a_large_population_gets_fewer_paths_or_is_refused(model, people, monkeypatch):
    monkeypatch.setattr("saga.lives.population.tally._PATHS_IN_ALL", 100)
    monkeypatch.setattr("saga.lives.population.tally.MAX_LIFETIMES", 1000)
    few = people[people["person_id"] < 700_020]
    assert saga.summarize(model, few).assumptions["paths"] == 5
    with pytest.raises(SagaError, match="2,000 lifetimes"):
        saga.summarize(model, few, paths=100)


@pytest.mark.parametrize(("by", "cause"), [("decile", "use that name"), ("colour", "colour")])
def test_a_column_that_cannot_group_is_refused(model, people, by, cause):
    with pytest.raises(SagaError, match=cause):
        saga.summarize(model, people, by=by)
