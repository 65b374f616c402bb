"""A full disk, a locked folder and input past the limits, as a user of the command meets them."""

import gzip
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import saga
from saga.config import PanelConfig
from saga.errors import SagaError
from saga.forecasters.vocabulary import Vocabulary
from saga.mirror import generate
from saga.outputs import OutputFolder, atomic
from saga.panel.reading import table
from saga.panel.reading.build import assemble, build_panel

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

HEADER = b"person_id,year,birth_year,earnings\n"
NO_ROOM = (
    "error: cannot write the output: File too large. "
    "Earlier outputs are unchanged; make room and run the same command again\n"
)
SMALL_MEMORY = "-d 1000000"  # kB; 200 million rows would take several times that


def run(command, folder, limit="-f unlimited"):
    program = Path(sys.executable).with_name("saga")
    shell = ["bash", "-c", f'ulimit {limit} && exec "$0" {command}', program]
    if os.geteuid() == 0:  # root would ignore permissions
        shell = ["setpriv", "--inh-caps=-all", "--bounding-set=-all", *shell]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}  # every thread's stack counts as memory
    return subprocess.run(shell, cwd=folder, env=one_thread, capture_output=True, text=True)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def fitted(simulate, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    simulate(300, 1).to_csv(folder / "panel.csv", index=False)
    (folder / "quick.yaml").write_text(
        "model: {name: ar1}\nsampling: {paths: 10}\ntraining: {steps: 5}"
    )
    saga.fit(folder / "panel.csv", folder / "quick.yaml").save(folder / "model")
    return folder


@pytest.fixture
def folder(fitted, tmp_path):
    return shutil.copytree(fitted, tmp_path / "work")


@pytest.mark.parametrize(
    "command",
    [
        "fit panel.csv --config quick.yaml",
        "forecast model panel.csv --horizon 1",
        "tax model panel.csv --schedule paper --earnings-scale 10 --origin 2010",
    ],
)
def test_a_full_disk_loses_nothing_and_the_same_command_then_succeeds(folder, command):
    command += " --out out --quiet"
    assert run(command, folder).returncode == 0
    before = contents(folder)
    failed = run(command, folder, "-f 2")
    assert (failed.returncode, failed.stderr) == (1, NO_ROOM)
    assert contents(folder) == before
    assert run(command, folder).returncode == 0


def test_a_first_run_that_fails_leaves_no_folder(folder):
    command, before = "forecast model panel.csv --horizon 1 --out new/out --quiet", contents(folder)
    assert run(command, folder, "-f 2").stderr == NO_ROOM
    assert contents(folder) == before


def test_a_forecast_keeps_others_out_and_if_killed_leaves_nothing_behind_the_next(folder):
    program, before = Path(sys.executable).with_name("saga"), set(folder.iterdir())
    slow = [program, "forecast", "model", "panel.csv", "--out", "out", "--paths", "10000"]
    with subprocess.Popen(slow, cwd=folder, stderr=subprocess.DEVNULL) as process:
        while not any(folder.rglob("annual.parquet")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGSTOP)
        second = run("forecast model panel.csv --out out", folder)
        process.kill()
    assert "out: another run is writing its forecast here" in second.stderr
    assert any(folder.rglob("annual.parquet"))
    assert set(folder.iterdir()) - before == {folder / "out"}
    assert run("forecast model panel.csv --out out", folder).returncode == 0
    assert list(folder.rglob("annual.parquet")) == [folder / "out/annual.parquet"]


def test_a_full_disk_leaves_no_starter_config_in_the_way(folder):
    command, before = "check panel.csv --out starter.yaml", contents(folder)
    assert run(command, folder, "-f 0").stderr == NO_ROOM
    assert contents(folder) == before


@pytest.mark.parametrize(
    "command",
    [
        "check locked/panel.csv",
        "check panel.csv --out locked/starter.yaml",
        "fit panel.csv --out locked/model",
        "forecast locked/model panel.csv --out out",
        "tax model panel.csv --schedule locked/tax.yaml --out out",
        "run --dry-run --config 'panel={path: locked/panel.csv}'",
    ],
)
def test_a_locked_folder_is_named_as_the_cause(folder, command):
    (folder / "locked").mkdir(mode=0)
    failed = run(command, folder)
    (folder / "locked").chmod(0o700)
    assert re.search(r"error: \S*locked/\S+: permission denied\n", failed.stderr), failed.stderr


@pytest.mark.parametrize("out", ["kept", "kept/new/out"])
def test_a_read_only_folder_is_refused_before_the_panel_is_read(tmp_path, out):
    (tmp_path / "kept").mkdir(mode=0o555)
    failed = run(f"check absent.csv --out {out}/starter.yaml", tmp_path)
    assert failed.stderr == (
        f"error: {out}: cannot write there: permission denied; choose another folder\n"
    )


def test_an_unreadable_panel_is_not_called_malformed(folder):
    (folder / "panel.dta").touch(mode=0)
    failed = run("run results/fit/ar1 --config 'panel={path: panel.dta}'", folder)
    assert "panel.dta: permission denied" in failed.stderr


def test_an_unreadable_model_is_not_called_damaged(folder):
    (folder / "model/sums.json").chmod(0)
    failed = run("forecast model panel.csv --out out", folder)
    assert failed.stderr == "error: model/sums.json: permission denied\n"


def test_outputs_are_staged_with_the_permissions_of_their_folder(tmp_path):
    """On Windows, files keep what they inherit from the folder that they were written in."""
    (plain := tmp_path / "plain").mkdir()
    with atomic(plain / "a") as staged, OutputFolder(plain, "model", []).writing() as scratch:
        staged.touch()
        assert {x.parent.stat().st_mode for x in (staged, scratch)} == {plain.stat().st_mode}


def many_lines(path):
    path.write_bytes(gzip.compress(HEADER) + gzip.compress(b"1,2000,1970,5\n" * 10**6) * 201)


def many_parquet_rows(path):
    path.mkdir()
    pq.write_table(pa.table({"person_id": np.zeros(10**6, np.int8)}), first := path / "0.parquet")
    for part in range(1, 201):
        shutil.copy(first, path / f"{part}.parquet")


def many_wide_years(path):
    names = ["person_id", "birth_year", *(f"earnings_{year}" for year in range(1960, 2010))]
    pq.write_table(pa.table(dict.fromkeys(names, pa.repeat(1970, 4_000_001))), path)


@pytest.mark.parametrize(
    ("name", "write"),
    [("a.csv.gz", many_lines), ("a", many_parquet_rows), ("a.parquet", many_wide_years)],
)
def test_too_many_rows_are_refused_in_little_memory(tmp_path, name, write):
    write(tmp_path / name)
    (line,) = run(f"check {name}", tmp_path, SMALL_MEMORY).stderr.splitlines()
    assert line.startswith(f"error: {name}: the panel has at least 20")
    assert "the limit is 200,000,000" in line


def test_a_panel_that_does_not_fit_in_memory_gets_one_line(tmp_path):
    rows = gzip.compress(b"1,2000,1970,5\n" * 10**6) * 100
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(HEADER) + rows)
    (line,) = run("check a.csv.gz", tmp_path, SMALL_MEMORY).stderr.splitlines()
    assert line.startswith("error: a.csv.gz: does not fit in memory")


def test_a_wide_table_with_too_many_years_is_refused_unread():
    names = ["person_id", "birth_year", *(f"earnings_{year}" for year in range(1990, 2020))]
    wide = table.Table(names, 10_000_000, lambda _: pytest.fail("the table was loaded"))
    with pytest.raises(SagaError, match="at least 300,000,000 rows"):
        assemble(wide, PanelConfig())


def test_too_many_paths_are_refused_in_little_memory(folder):
    people = {"person_id": range(200_001), "year": 2015, "birth_year": 1980, "earnings": 30_000}
    pd.DataFrame(people).to_parquet(folder / "many.parquet")
    failed = run("forecast model many.parquet --out out --paths 10000", folder, SMALL_MEMORY)
    assert failed.stderr.startswith("error: that makes 2,000,010,000 paths, and the limit is")
    assert not (folder / "out").exists()


def test_a_mirror_with_too_many_rows_is_refused(fitted, simulate):
    source = build_panel(simulate(50, 1), PanelConfig())
    with pytest.raises(SagaError, match="1 to 12,500,000 people"):
        generate(saga.load(fitted / "model").predictor, source, 10**12, seed=0)


@pytest.mark.parametrize(("known", "said"), [(["a"], "such as ['a']"), ([], "it knows none")])
def test_the_warning_of_new_labels_says_what_the_model_knows(fitted, simulate, caplog, known, said):
    sampler = saga.load(fitted / "model").predictor.sampler
    sampler.vocabulary = Vocabulary(labels={"school": known})
    sampler.warn_of_new_labels(build_panel(simulate(5, 1), PanelConfig(categorical=["school"])))
    assert said in caplog.text
