import re
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

import saga
from saga.config.yaml_files import yaml_text

SETTINGS = {
    "window": {"years": 6, "min_observed": 3},
    "training": {"steps": 2},
    "split": {"calibration": 0.5},
    "sampling": {"paths": 100},
}


@pytest.fixture(scope="module")
def example(simulate, tmp_path_factory):
    """What the example in the docs defines, and the folder of its model."""
    page = (Path(__file__).parents[1] / "docs/architecture.md").read_text("utf-8")
    folder, names = tmp_path_factory.mktemp("own"), {}
    simulate(800, 1).to_csv(folder / "panel.csv")
    (folder / "settings.yaml").write_text(yaml_text(SETTINGS))
    with chdir(folder):
        exec(re.search(r"```python\n([\s\S]*?)```", page)[1], names)
    return names["AroundTheMean"], names["model"], folder / "model"


def test_it_gets_calibrated_intervals_though_it_knows_no_zeros(example, simulate):
    frame = simulate(1000, 2)
    no_past = {"lifetime": {"first_age": 54}}  # to impute one takes most of the time
    annual = example[1].forecast(frame, origin=2014, horizon=1, config=no_past).annual.merge(frame)
    annual = annual[annual["calibrated"]]
    assert len(annual) > 900
    covered = annual["earnings"].between(annual["lower_80"], annual["upper_80"])
    assert covered.mean() == pytest.approx(0.8, abs=0.06)


def test_it_gets_whole_lives_under_its_own_name(example, simulate):
    forecast = example[1].forecast(simulate(20, 2), paths=5)
    assert set(forecast.careers["source"]) == {"observed", "imputed", "forecast"}
    assert len(forecast.lifetime) == 20
    assert forecast.assumptions["model"] == "custom:AroundTheMean"


def test_loading_needs_the_same_class(example):
    own, _, folder = example
    with pytest.raises(saga.SagaError, match="pass forecaster=AroundTheMean"):
        saga.load(folder)
    with pytest.raises(saga.SagaError, match="'custom:AroundTheMean', not Other"):
        saga.load(folder, forecaster=type("Other", (own,), {}))


def test_what_is_no_forecaster_is_refused_before_the_panel_is_read():
    with pytest.raises(saga.SagaError, match="a built-in one is chosen by model"):
        saga.fit("absent.csv", forecaster="ar1")
    with pytest.raises(saga.SagaError, match="Empty must define fit, load, sample, save"):
        saga.fit("absent.csv", forecaster=type("Empty", (saga.Forecaster,), {}))


@pytest.mark.parametrize(
    ("fault", "message"), [(lambda x: x[..., :1], "shape"), (np.negative, "negative earnings")]
)
def test_faulty_draws_are_refused(example, simulate, monkeypatch, fault, message):
    own, model, _ = example
    sample = own.sample
    monkeypatch.setattr(own, "sample", lambda *arguments: fault(sample(*arguments)))
    with pytest.raises(saga.SagaError, match=message):
        _ = model.forecast(simulate(20, 2), horizon=2).annual
