import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import saga
from saga.config import Training, merge
from saga.config.yaml_files import yaml_text
from saga.forecasters.neural import training

BIN = Path(sys.executable).parent


def test_two_processes_fit_the_model_that_one_does(simulate, small_settings, tmp_path):
    changes = {
        "panel": {"categorical": []},  # which leaves a weight without a gradient
        "model": {"dropout": 0.1, "stochastic_depth": 0.3},
        # Three unequal pieces, so that one process accumulates and the other does not.
        "training": {"steps": 12, "batch_size": 50, "micro_batch": 20, "validate_every": 4},
        "sampling": {"paths": 32},
        "compute": {"device": "cpu"},
    }
    panel, config, one, two = (tmp_path / x for x in ("panel.parquet", "c.yaml", "one", "two"))
    config.write_text(yaml_text(merge(small_settings, changes)))
    simulate(300, 0).to_parquet(panel)
    saga.fit(panel, config).save(one)

    launcher = [BIN / "torchrun", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    done = subprocess.run(
        [*launcher, "--no-python", BIN / "saga", "fit", panel, "--out", two, "--config", config],
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("training in 2 processes on cpu") == 1
    assert set(tmp_path.iterdir()) == {panel, config, one, two}

    alone, shared = (json.loads((x / "forecaster.json").read_text())["history"] for x in (one, two))
    for losses in ("training", "validation"):
        assert shared[losses] == pytest.approx(alone[losses], rel=1e-4)
    weights = [load_file(folder / "weights.safetensors") for folder in (one, two)]
    torch.testing.assert_close(*weights, atol=1e-3, rtol=0)


def test_a_batch_is_cut_so_that_every_process_has_a_piece(monkeypatch):
    def sizes(**settings):
        return [len(piece) for piece in training._cut(Training(**settings))]

    monkeypatch.setenv("WORLD_SIZE", "3")
    assert sizes() == [128]
    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "test")
    assert sizes() == [43, 43, 42]
    assert sizes(micro_batch=32) == [32] * 4
    with pytest.raises(saga.SagaError, match="too few for 3 processes"):
        sizes(batch_size=2)
