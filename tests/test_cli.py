import subprocess
import sys
from pathlib import Path

import pandas as pd

from saga.config.yaml_files import yaml_text


def saga(*arguments, cwd):
    command = [Path(sys.executable).with_name("saga"), *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)


def test_fit_then_forecast_new_people(simulate, small_settings, tmp_path):
    settings = small_settings | {"training": {"steps": 20}}
    (tmp_path / "my settings.yaml").write_text(yaml_text(settings))
    simulate(300, 1).to_csv(tmp_path / "old.csv", sep=";", decimal=",", index=False)
    new = simulate(4, 2).assign(person_id=lambda f: "=" + f["person_id"].astype(str))
    new = new.drop(new.index[-16:-2])  # the last person enters after the origin
    new.to_parquet(tmp_path / "new.parquet")

    fit = saga("fit", "old.csv", "--out", "a model", "--config", "my settings.yaml", cwd=tmp_path)
    assert fit.returncode == 0, fit.stderr
    options = "--origin 2012 --horizon 3 --paths 7 --quantiles 0.1,0.5 --save-paths --quiet"
    run = saga("forecast", "a model", "new.parquet", "--out", "out", *options.split(), cwd=tmp_path)
    assert (run.returncode, run.stderr) == (0, "")

    annual = pd.read_parquet(tmp_path / "out/annual.parquet")
    assert annual["year"].tolist() == [2013, 2014, 2015] * 3
    assert annual["person_id"].unique().tolist() == ["=200000", "=200001", "=200002"]
    assert len(pd.read_parquet(tmp_path / "out/paths.parquet")) == 3 * 3 * 7
    assert pd.read_csv(tmp_path / "out/excluded.csv")["person_id"].tolist() == ["'=200003"]


def test_bad_input_gets_one_line_and_leaves_nothing(tmp_path):
    (tmp_path / "panel.csv").write_text("person_id,year,birth_year,earnings\n5,2000,1970,n.a\n")
    run = saga("fit", "panel.csv", "--out", "model", cwd=tmp_path)
    assert run.returncode == 1
    assert run.stderr == (
        "error: panel.csv: column 'earnings', person 5, year 2000: 'n.a' is not a number\n"
    )
    assert [file.name for file in tmp_path.iterdir()] == ["panel.csv"]


def test_help_loads_no_heavy_library(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    run = saga("forecast", "--help", cwd=tmp_path)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "--save-paths" in run.stdout
    assert "saga.cli.forecast" in loaded
    assert not loaded & {"numpy", "pandas", "torch", "matplotlib", "saga.config"}
