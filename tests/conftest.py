import pickle

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from hypothesis import settings

import saga

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """The longest file starts first, so that both workers end together."""
    items.sort(key=lambda item: item.path.name != "test_workflow.py")


def _simulate(people, seed):
    """Log earnings: 10 + a fixed effect + an AR(1) + 0.02 a year, with a tenth of years at zero."""
    rng = np.random.default_rng(seed)
    years = np.arange(2000, 2016)
    skilled = rng.random(people) < 0.5
    state, logs = rng.normal(0, 0.25, people), []
    fixed = 10 + 0.4 * skilled + rng.normal(0, 0.3, people)
    for year in years:
        state = 0.8 * state + rng.normal(0, 0.15, people)
        logs.append(fixed + state + 0.02 * (year - 2015))
    earnings = np.exp(logs).T * (rng.random((people, len(years))) > 0.1)
    return pd.DataFrame(
        {
            "person_id": np.arange(people).repeat(len(years)) + 100_000 * seed,
            "year": np.tile(years, people),
            "birth_year": rng.integers(1960, 1981, people).repeat(len(years)),
            "earnings": earnings.ravel().round(2),
            "hours": rng.normal(38, 5, earnings.size).round(1),
            "industry": rng.choice(["mining", "retail", "care"], earnings.size),
            "school": np.where(skilled, "high", "low").repeat(len(years)),
        }
    )


@pytest.fixture(scope="session")
def simulate():
    return _simulate


@pytest.fixture(scope="session")
def small_settings():
    return {
        "panel": {
            "continuous": ["hours"],
            "categorical": ["industry", "school"],
            "groups": ["school"],
        },
        "window": {"years": 6, "min_observed": 3},
        "model": {"width": 16, "layers": 2, "heads": 2},
        "training": {"steps": 500, "batch_size": 64, "learning_rate": 0.01},
        "split": {"calibration": 0.4},
        "sampling": {"paths": 100},
        "compute": {"precision": "float32"},
    }


@pytest.fixture(scope="session")
def model(simulate, small_settings, tmp_path_factory, worker_id):
    """Fitted by the first worker that needs it. `save` would hide what saving loses."""
    own = tmp_path_factory.getbasetemp()
    file = (own if worker_id == "master" else own.parent) / "model.pickle"
    with FileLock(file.with_suffix(".lock")):
        if not file.exists():
            file.write_bytes(pickle.dumps(saga.fit(simulate(4000, 0), small_settings)))
    return pickle.loads(file.read_bytes())
