import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import saga
from saga.config import load_config
from saga.forecasters.base import Sampler
from saga.forecasters.registry import forecaster_class
from saga.noise import Noise
from saga.panel.economy import Economy
from saga.panel.reading.build import build_panel
from saga.study.in_money import InMoney
from saga.study.placebos import Placebo
from saga.study.placebos.sampling import Shown
from saga.study.placebos.training import trained_blind
from saga.study.workflow.job import Job
from saga.study.workflow.plan import Plan
from saga.study.workflow.steps.fit import fit
from saga.study.workflow.steps.imputer import imputer
from saga.study.workflow.steps.runs import run_of

ROOT = Path(__file__).parents[1]


class Replay(Sampler):
    """Forecasts the window itself."""

    def sample(self, windows, horizon, noise):
        return windows.earnings[:, :horizon, None].astype(np.float32)


@pytest.fixture
def windows(simulate):
    return build_panel(simulate(30, 1), load_config().panel)


def test_a_job_cannot_read_a_key_outside_its_slice_even_after_an_override():
    config = Job(settings={"seed": 1, "gkos": {"bootstrap": 30}}).config
    changed = config.override({"sampling": {"paths": 7}})
    assert (changed.seed, changed.gkos.bootstrap, changed.sampling.paths) == (1, 30, 7)
    for read in (lambda: config.sampling.paths, lambda: changed.gkos.particles):
        with pytest.raises(AttributeError):
            read()


def test_the_steps_give_the_lifetimes_of_saga_fit(simulate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = simulate(200, 1)
    frame["rent"] = frame["earnings"] / 3 + 1000 * 1.02 ** (frame["year"] - 2000)
    frame.to_parquet("own.parquet")
    settings = {
        "panel": {"path": "own.parquet", "continuous": ["rent"]},
        "model": {"name": "ar1"},
        "split": {"test": 0.0001},  # nobody, as in saga.fit
        "training": {"steps": 2},
        "sampling": {"paths": 8},
        "evaluation": {"models": ["ar1"]},
    }
    plan = Plan(ROOT, settings, tmp_path)
    job = plan.job("lifetime", "ar1")
    for step in (fit, imputer):
        (out := job.paths[step.__name__]).parent.mkdir()
        step(plan.job(step.__name__, "ar1"), out)
    people = frame.query("person_id % 20 == 0")
    found, wanted = (
        model.forecast(people).lifetime
        for model in (run_of(job).fitted_model(), saga.fit(frame, settings))
    )
    pd.testing.assert_frame_equal(found, wanted)


def test_only_a_placebo_that_hides_inputs_is_fitted_anew(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan = Plan(ROOT, {"preset": "smoke"}, tmp_path)
    fits = {
        variant: plan.job("score", f"saga-{variant}").inputs["fit"]
        for variant in ("full", "shuffled_years", "five_years")
    }
    assert fits["full"] == fits["shuffled_years"] != fits["five_years"]
    assert plan.job("score", "gkos-R8") == plan.job("score", "gkos-full")


def test_a_known_truth_keeps_its_money_under_any_wage_level(windows):
    economy = Economy(first_year=2000, log_level=[-0.3, 0.0], trend=0.01)
    noise, years = Noise(windows.ids, 1, 0), windows.end[:, None] + [1, 2]
    drawn = InMoney(Replay(), economy, 0.05).sample(economy.deflate(windows, 0.05), 2, noise)
    assert drawn[..., 0] * economy.level(years, 0.05) == pytest.approx(windows.earnings[:, :2])


def test_placebos_hide_or_shuffle_what_a_forecaster_is_shown(windows):
    def shown(**placebo):
        noise = Noise(windows.ids, 1, 0)
        return Shown(Replay(), Placebo(**placebo), 0).sample(windows, 16, noise)[..., 0]

    real = shown()
    assert np.isnan(shown(years=5)[:, :11]).all()
    assert (shown(years=5)[:, 11:] == real[:, 11:]).all()
    for shuffle, axis in [("people", 0), ("years", 1)]:
        assert (shown(shuffle=shuffle) != real).mean() > 0.8
        assert (np.sort(shown(shuffle=shuffle), axis) == np.sort(real, axis)).all()


def test_a_network_trained_blind_is_given_only_the_years_after_the_window(windows):
    config = load_config({"model": {"name": "mlp", "width": 8}, "training": {"steps": 1}})
    kind = trained_blind(forecaster_class("mlp"), Placebo(hide_earnings=True))
    logs = kind.fit(windows, windows, config).network.encode(windows)["numbers"][..., 0]
    assert logs.isnan().any(dim=0).tolist() == [True] * 10 + [False] * 6


def test_a_stored_model_that_was_trained_blind_is_refused(tmp_path):
    stored = min(ROOT.glob("tests/stored_models/format-1/**/model.json"))
    file = shutil.copytree(stored.parent, tmp_path / "model") / "model.json"
    manifest = json.loads(file.read_bytes())
    manifest["config"]["placebo"] = {"years": 5}
    file.write_text(json.dumps(manifest))
    with pytest.raises(saga.SagaError, match="trained with its inputs hidden"):
        saga.load(file.parent)
