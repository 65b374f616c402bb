import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from filelock import FileLock

from saga.synthetic.register import CATEGORICAL, CONTINUOUS
from saga.synthetic.register.economy import WAGE_LEVEL
from saga.workflow.settings import Settings

ROOT = Path(__file__).parents[1]
MODELS = {"saga_plus", "saga", "gkos", "ar1"}
TABLES = ["accuracy", "coverage", "lifetime", "sample", "gkos_parameters"]
SYNTHETIC_TABLES = ["synthetic_moments", "null_world"]


def run(directory, *arguments, config=(), check=True):
    command = [Path(sys.executable).with_name("saga"), "run", *arguments, "--cores", "2"]
    command += ["--directory", directory, "--config", "preset=smoke", *config]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert (done.returncode == 0) == check, done.stdout[-4000:]
    return done.stdout


def planned(directory, *arguments, config=()):
    output = run(directory, *arguments, "--dry-run", config=config)
    return set(re.findall(r"log: results/logs/(\S+)\.log", output))


def table(directory, name):
    return pd.read_csv(directory / "paper_tables" / f"{name}.csv")


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    directory = tmp_path_factory.mktemp("work") / "a smoke's run"
    run(directory)
    return directory


def test_smoke_builds_every_table_in_every_format(smoke):
    for name in TABLES + SYNTHETIC_TABLES:
        rows = table(smoke, name)
        assert rows[["value", "se", "n"]].notna().any().all(), name
        assert rows["data"].str.contains("preset smoke").all()
        assert "Data: " in (smoke / "paper_tables" / f"{name}.md").read_text("utf-8")
        assert r"\bottomrule" in (smoke / "paper_tables" / f"{name}.tex").read_text("utf-8")


def test_long_horizons_are_scored_on_sealed_years_but_never_calibrated_on_them(smoke):
    crps = table(smoke, "accuracy").query("metric == 'crps' and scale == 'paper'")
    crps = crps.pivot(index="horizon", columns="model", values="value")
    assert crps.index.tolist() == [1, 5, 10, 20, 30]
    assert set(crps.dropna(axis=1)) == MODELS | {"oracle"}
    assert crps.mean().idxmin() == "oracle"
    calibrated = table(smoke, "coverage").query("variant == 'calibrated' and group == 'all'")
    assert (calibrated["value"].notna() == (calibrated["horizon"] <= 10)).all()


def test_a_change_reruns_what_depends_on_it_and_nothing_else(smoke):
    assert planned(smoke) == set()
    assert planned(smoke, config=["lifetime={discount_rate: 0.03}"]) == {
        *(f"lifetime/{name}" for name in MODELS | {"oracle"}),
        *("table/lifetime", "render/lifetime"),
    }
    refitted = {job for job in planned(smoke, config=["training={steps: 9}"]) if "fit/" in job}
    assert refitted == {"fit/saga", "fit/saga_plus", "fit/null_saga", "fit/null_saga_plus"}


def test_a_committed_table_is_recomputed_from_only_what_it_needs(smoke, tmp_path):
    shutil.copytree(smoke / "paper_tables", tmp_path / "paper_tables")
    expected = {"data/saga_plus", "table/sample", "render/sample"}
    assert planned(tmp_path, "paper_tables/sample.tex") == expected


def test_a_second_run_in_the_same_directory_is_refused(tmp_path):
    with FileLock(tmp_path / "results" / ".lock"):
        assert "another run is using this directory" in run(tmp_path, check=False)


def test_a_mistyped_key_stops_the_run_with_a_suggestion(tmp_path):
    assert "did you mean 'window'?" in run(tmp_path, config=["windw={years: 3}"], check=False)


def test_own_panel_gets_tables_with_reasons_for_empty_cells(simulate, tmp_path):
    simulate(600, 1).rename(columns={"earnings": "pay"}).to_csv(tmp_path / "own.csv")
    settings = {
        "panel": {"path": "own.csv", "columns": {"earnings": "pay"}, "groups": ["school"]},
        "evaluation": {"models": ["saga_plus", "ar1"]},
    }
    (tmp_path / "own.yaml").write_text(yaml.safe_dump(settings))
    run(tmp_path, "--configfile", tmp_path / "own.yaml")
    assert {file.stem for file in (tmp_path / "paper_tables").iterdir()} == set(TABLES)
    crps = table(tmp_path, "accuracy").query("metric == 'crps'")
    assert (crps["value"].notna() == (crps["horizon"] <= 10)).all()
    assert set(crps["note"].dropna()) == {"no outcome is observed"}
    assert "school: high" in set(table(tmp_path, "coverage")["group"])


@pytest.mark.skipif("NLSY79" not in os.environ, reason="set NLSY79 to the panel's path")
def test_the_nlsy79_example_runs(tmp_path):
    panel = f"panel={{path: '{os.environ['NLSY79']}'}}"
    run(tmp_path, "--configfile", ROOT / "examples/nlsy79.yaml", config=[panel])
    assert table(tmp_path, "accuracy").query("metric == 'crps'")["value"].notna().all()


def test_the_paper_preset_plans(tmp_path):
    assert "fit/saga" in planned(tmp_path, config=["preset=paper"])


def test_the_registers_defaults_match_the_simulator_and_stay_off_other_panels():
    config = Settings(ROOT, {}, ROOT).resolve({})
    assert (config.panel.continuous, config.panel.categorical) == (CONTINUOUS, CATEGORICAL)
    assert config.economy.wage_index == pytest.approx(WAGE_LEVEL.to_dict(), abs=5e-5)
    own = Settings(ROOT, {"panel": {"path": "README.md"}}, ROOT).resolve({})
    assert (own.panel.categorical, own.window.origin, own.economy.growth) == ((), "last", None)
