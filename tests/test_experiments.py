"""Each experiment of the workflow does what its title says."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, ttest_1samp

from saga.calibration.annual import Calibration
from saga.config import load_config
from saga.forecasters.base import Sampler
from saga.forecasters.predictor import Predictor
from saga.panel.economy import Economy
from saga.panel.reading.build import build_panel
from saga.study.annual import Scorer
from saga.study.placebos.sampling import Shown
from saga.study.readme import current_readme
from saga.study.run import Run
from saga.study.tables import diebold_mariano
from saga.study.tables.lifetime import within_central_90
from saga.study.tables.resampling import Coverage
from saga.study.tables.seeds import across_seeds
from saga.study.workflow.plan import Plan
from saga.synthetic.register.economy import times

ROOT = Path(__file__).parents[1]


class Watched(Sampler):
    """A standard lognormal for everyone, which remembers the ages that it was shown."""

    def __init__(self):
        self.ages = set()

    def sample(self, windows, horizon, noise):
        self.ages |= set(windows.ages[windows.observed].tolist())
        return 1e4 * np.exp(np.stack([noise.normal() for _ in range(horizon)], axis=1))


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("plan"))
        return Plan(ROOT, {}, folder)


def people(count, last_year):
    """Like the register's test people. Men's earnings vary far less than women's."""
    person, year = np.mgrid[:count, 1999 : last_year + 1].reshape(2, -1)
    shock = np.random.default_rng(count).normal(size=len(year)) * (0.2 + 2 * (person % 2))
    frame = pd.DataFrame({"person_id": person, "year": year, "birth_year": 1983 + person % 3})
    frame = frame.assign(earnings=1e4 * np.exp(shock), sex=np.where(person % 2, "w", "m"))
    frame = frame.query("year - birth_year >= 16")
    return build_panel(frame, load_config({"panel": {"groups": ["sex"]}}).panel)


def scored(job, count=30, calibration=None, **changes):
    plain = {"panel": {"groups": ["sex"]}, "evaluation": {"subgroups": [], "employer": None}}
    config, watched = load_config(job.settings).override(plain).override(changes), Watched()
    predictor = Predictor(Shown(watched, job.placebo, 0), Economy(), 64, config)
    fitted = Calibration.fit(predictor, calibration, ["paper"], [10]) if calibration else None
    scorer = Scorer(predictor, fitted or Calibration(), people(count, 2047), {})
    return scorer.score(scorer.truth.hiding_after(2022)), watched.ages


def test_r9_scores_the_recession_with_the_full_models_fit(plan):
    job = plan.job("score", "saga-R9")
    scores, _ = scored(job)
    assert set(scores["origin"] + scores["horizon"]) == {2009}
    assert len(scores) == 30
    assert (times(2009, 1983, 0).slack > 1.2 * times(2008, 1983, 0).slack).all()
    assert job.inputs["fit"] == plan.job("score", "saga").inputs["fit"]


def test_the_five_year_placebo_hides_working_years_of_the_same_forecasts(plan):
    (whole, seen), (short, left) = (
        scored(plan.job("score", f"saga-{variant}")) for variant in ("later", "five_years")
    )
    assert (seen, left) == (set(range(28, 40)), set(range(33, 40)))
    pd.testing.assert_frame_equal(*(x[["person_id", "origin", "outcome"]] for x in (whole, short)))
    about = [run.about for run in plan.job("table", "placebo").runs]
    assert {x["against"] for x in about if x["variant"] == "five_years"} == {"later"}


def test_fewer_people_at_far_horizons_change_no_score(plan):
    job, keys = plan.job("score", "saga"), ["horizon", "person_id"]
    everyone, some = (
        scored(job, 200, evaluation={"far_people": most})[0].set_index(keys)["paper.crps"]
        for most in (None, 100)
    )
    assert some.groupby("horizon").size().tolist() == [200, 200, 200, 100, 100]
    pd.testing.assert_series_equal(some, everyone[some.index])


def test_the_pooled_threshold_holds_overall_and_not_by_group(plan):
    scores, _ = scored(plan.job("score", "saga-full"), 600, people(700, 2022))
    covered = scores.groupby("group.sex")[["paper.covered_80", "pooled.covered_80"]].mean()
    assert covered["paper.covered_80"].tolist() == pytest.approx([0.8, 0.8], abs=0.08)
    assert covered["pooled.covered_80"].tolist() == pytest.approx([1, 0.6], abs=0.08)


def test_each_seed_is_one_fit_and_one_set_of_lives_for_every_table(plan):
    def files(table, model, variants):
        runs = plan.job("table", table).runs
        chosen = [x for x in runs if x.about["model"] == model and x.about["variant"] in variants]
        return {file for run in chosen for file in run.files()}

    for model in ("saga_plus", "saga", "gkos"):
        lives = files("tax", model, ["population"])
        assert len(lives) == len(files("accuracy", model, ["base"])) == 3
        assert files("robustness", model, ["R5a", "R5b", "R5c"]) == lives
    fits = [plan.job("score", f"saga{x}-seed3").inputs["fit"] for x in ("", "-full")]
    assert fits[0] == fits[1] != plan.job("score", "saga").inputs["fit"]


def test_the_default_model_is_fitted_on_earnings_alone_and_from_the_last_year(plan):
    panel = plan.job("fit", "saga_plus-earnings_alone").config.panel
    assert (panel.continuous, panel.categorical) == ((), ())
    config, default = plan.job("calibrate", "saga_plus-last_origin").config, load_config()
    assert (config.window, config.split) == (default.window, default.split)


def test_a_table_is_the_mean_over_seeds_with_their_spread_in_its_error():
    values = {"a": [1.0, 2.0, 6.0], "b": [5.0]}
    runs = [Run(None, {}, m, replicate=k) for m, x in values.items() for k in range(len(x))]

    def build(runs):
        return pd.DataFrame(
            {"model": x.model, "value": values[x.model][x.replicate], "se": 1.0}
            | {"converged": x.replicate < 2}
            for x in runs
        )

    for paired in (True, False):
        a, b = across_seeds(build, runs, paired).to_dict("records")
        assert [a[x] for x in ("value", "seed_1", "seed_2", "seed_3")] == [3, 1, 2, 6]
        assert (a["se"], a["converged"]) == (pytest.approx((1 + 7 / 3) ** 0.5), False)
        assert (b["value"], b["se"], b["seeds"], b["converged"]) == (5, 1, 1, True)


def test_equal_accuracy_is_a_t_test_when_only_the_seeds_vary(tmp_path):
    config, runs = load_config({"evaluation": {"horizons": [10]}}), []
    for model, seed, loss in [("saga", 0, 7.0), ("saga", 1, 8), ("saga", 2, 9), ("gkos", 0, 10)]:
        columns = {"paper.crps": loss, "paper.mae": loss, "weight": 1.0, "converged": True}
        scores = pd.DataFrame({"person_id": range(20), "horizon": 10} | columns)
        scores.to_parquet(file := tmp_path / f"{model}{seed}")
        runs.append(Run(config, {"score": file}, model, replicate=seed))
    row = diebold_mariano.build(runs).set_index("metric").loc["crps_statistic"]
    expected = ttest_1samp([3, 2, 1], 0)
    assert [row["value"], row["p"]] == pytest.approx([expected.statistic, expected.pvalue])


@pytest.mark.parametrize("paths", [8, 25, 100])
def test_a_true_model_covers_90_percent_with_any_number_of_paths(paths):
    draws = np.random.default_rng(0).normal(size=(20_000, paths + 1))
    assert within_central_90(draws[:, 1:], draws[:, 0]).mean() == pytest.approx(0.9, abs=0.005)


def test_the_lipschitz_constant_is_the_highest_density_and_ties_have_none():
    scores = np.random.default_rng(0).normal(0, 2, 100_000)
    weights = np.ones(len(scores))
    assert Coverage(scores, weights).lipschitz == pytest.approx(norm.pdf(0, scale=2), rel=0.04)
    assert Coverage(scores.clip(0), weights).lipschitz == np.inf


def test_the_readme_shows_the_committed_tables():
    text = (ROOT / "README.md").read_text("utf-8")
    assert text == current_readme(ROOT), "run: python -m saga.study.readme"
    rows = pd.read_csv(ROOT / "paper_tables/accuracy.csv").set_index("model")
    crps = rows.query("metric == 'crps' and scale == 'paper' and horizon == 10")["value"]
    assert f"| {crps['saga_plus']:.3f} | {crps['saga']:.3f} | {crps['gkos']:.3f} |" in text
