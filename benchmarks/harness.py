"""What the speed benchmarks share: clocks, the `saga` command, and a simulated panel."""

import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import torch

from saga.config import load_config
from saga.config.yaml_files import yaml_text
from saga.synthetic.register import CATEGORICAL, CONTINUOUS, Register

ROOT = Path(__file__).parents[1]
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
SHAPES = [{"width": 64, "layers": 2, "heads": 4}, {"width": 384, "layers": 6, "heads": 8}]
SETTINGS = {
    "panel": {"continuous": list(CONTINUOUS), "categorical": list(CATEGORICAL), "groups": ["sex"]},
    "lifetime": {"last_age": 64},
}
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # of the largest process


def seconds(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    torch.get_device_module(DEVICE).synchronize()
    return time.perf_counter() - began


def fastest(work, repeats=3):
    """The first call compiles kernels, so the best of a few counts."""
    return min(seconds(work) for _ in range(repeats))


def command(*arguments):
    """A small process in between measures, since a child inherits its parent's peak memory."""
    program = [sys.executable, "-c", "from saga.cli import main; main()", *map(str, arguments)]
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _MEASURE, *program], capture_output=True, text=True
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    return Cost(time.perf_counter() - began, int(done.stdout.split()[-1]) * 1024 / 1e9)


def register(people, cohorts=range(1960, 1985)):
    shards = Register(dict.fromkeys(cohorts, people // len(cohorts)), 7, 0.015).shards()
    return pd.concat((observed for observed, _ in shards), ignore_index=True)


def first_people(frame, people):
    return frame[frame["person_id"].isin(frame["person_id"].unique()[:people])]


def config_with(**changes):
    return load_config(SETTINGS).override(changes)


def write_yaml(settings, path):
    path.write_text(yaml_text(settings), "utf-8")
    return path


def show(title, rows):
    print(f"\n{title}\n{pd.DataFrame(rows).to_string(index=False, float_format='{:.4g}'.format)}")
    sys.stdout.flush()
