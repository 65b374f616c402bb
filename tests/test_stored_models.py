"""Models saved by earlier releases. Never regenerate one: add a folder for each new format."""

from pathlib import Path

import pandas as pd
import pytest

import saga

STORED = sorted(Path(__file__).with_name("stored_models").glob("format-*/*/"))


@pytest.mark.parametrize("folder", STORED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_stored_model_opens_and_forecasts_as_it_did(folder):
    model = saga.load(folder, compute={"precision": "float32"})
    found = model.forecast(folder.parent / "people.csv", horizon=3, paths=2000).annual
    expected = pd.read_csv(folder.parent / "expected.csv").query("model == @folder.name")
    # Loose enough for other random numbers, tight enough to catch a misread weight.
    assert found["q0.5"].tolist() == pytest.approx(expected["q0.5"].tolist(), rel=0.05)
    assert found["p_zero"].tolist() == pytest.approx(expected["p_zero"].tolist(), abs=0.03)
    assert found["calibrated"].all()
    assert model.config.training.optimiser == "adamw"


@pytest.mark.parametrize("folder", STORED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_stored_model_draws_the_past_as_it_did_or_asks_for_a_refit(folder):
    forecast = saga.load(folder).forecast(folder.parent / "people.csv", horizon=1, paths=500)
    if (file := folder.parent / "lifetimes.csv").exists():
        expected = pd.read_csv(file).query("model == @folder.name")["mean"]
        assert forecast.lifetime["mean"].tolist() == pytest.approx(expected.tolist(), rel=0.03)
    else:
        assert forecast.excluded["reason"].str.contains("fit it again").sum() == 2
