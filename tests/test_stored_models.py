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
