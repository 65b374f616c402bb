import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock
from PIL import Image

import saga
from saga.config.yaml_files import yaml_text
from saga.study.readme import results
from saga.study.workflow.settings import Settings
from saga.synthetic.register import CATEGORICAL, CONTINUOUS
from saga.synthetic.register.economy import WAGE_LEVEL

ROOT = Path(__file__).parents[1]
MODELS = {"saga_plus", "saga", "lstm", "mlp", "gbt", "gbt_two_part", "gkos", "ar1"}
TABLES = {
    *("sample", "synthetic_moments", "accuracy", "diebold_mariano", "coverage", "lifetime"),
    *("tax", "ablations", "robustness", "heterogeneity", "placebo", "null_world", "mirror"),
    *("calibration_sensitivity", "conformal_stress", "gkos_parameters", "compute", "claims"),
    "careers",
}
LIFETIMES = {
    *(f"lifetime/{name}-population" for name in ("saga_plus", "saga", "gkos", "ar1", "oracle")),
    *("lifetime/saga-population-seed2", "lifetime/saga_plus"),
}
REPORT = {"report/report"}


def command(directory, *arguments, config=(), cores=2):
    options = ["--cores", str(cores), "--directory", directory, "--config", "preset=smoke"]
    return [Path(sys.executable).with_name("saga"), "run", *arguments, *options, *config]


def run(directory, *arguments, check=True, env=None, **options):
    done = subprocess.run(
        command(directory, *arguments, **options),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=env,
    )
    assert (done.returncode == 0) == check, done.stdout[-4000:]
    return done.stdout


def planned(directory, *arguments, **options):
    output = run(directory, *arguments, "--dry-run", **options)
    return set(re.findall(r"log: results/logs/(\S+)\.log", output))


def table(directory, name):
    return pd.read_csv(directory / "paper_tables" / f"{name}.csv")


def tables(*names):
    return {f"{step}/{name}" for step in ("table", "render") for name in names}


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    directory = tmp_path_factory.mktemp("work") / "a smoke's run"
    run(directory)
    return directory


def test_smoke_builds_every_table_and_figure_and_the_report(smoke):
    for name in TABLES:
        rows = table(smoke, name)
        assert rows[["value", "n"]].notna().any().all(), name
        assert rows["data"].str.contains("seed 20260601").all()
        assert "Data: " in (smoke / "paper_tables" / f"{name}.md").read_text("utf-8")
        assert r"\bottomrule" in (smoke / "paper_tables" / f"{name}.tex").read_text("utf-8")
    figures = list((smoke / "paper_tables/figures").glob("*.png"))
    assert len(figures) == 9
    assert (smoke / "paper_tables/report.html").read_text("utf-8").count("<img") == len(figures)


def test_every_variant_of_the_paper_is_there_and_differs_from_the_full_model(smoke):
    crps = table(smoke, "ablations").query("metric == 'crps' and scale == 'paper'")
    crps = crps.query("model == 'saga'").set_index("variant")["value"]
    assert crps[["full", "seed2", *(f"A{k}" for k in range(1, 14))]].nunique() == 15
    rows = table(smoke, "robustness").query("metric == 'crps_gain'")
    checks = ["R1", "R2", "R5a", "R5b", "R5c", "R6", "R7", "R8", "R9", "cut_off"]
    gains = rows.pivot(index="variant", columns=["model", "scale"], values="seed_1")
    assert gains.loc[["full", *checks]].nunique().tolist() == [11] * 6
    assert gains.loc["R4"].equals(gains.loc["full"])


def test_the_headline_has_every_seed_and_the_result_without_look_ahead(smoke):
    rows = table(smoke, "accuracy").query("model == 'saga' and metric == 'cut_off_crps_gain'")
    assert rows["value"].to_numpy() == pytest.approx(rows[["seed_1", "seed_2"]].mean(axis=1))
    claims = table(smoke, "claims").set_index("metric")["seeds_in_range"]
    assert claims[["crps_gkos_10", "gini_level", "tax_rate_closer"]].str.endswith("of 2").all()
    assert results(smoke / "paper_tables").count("without look-ahead") == 2
    assert "Without look-ahead" in (smoke / "paper_tables/report.html").read_text("utf-8")


def test_long_horizons_are_scored_on_sealed_years_but_never_calibrated_on_them(smoke):
    crps = table(smoke, "accuracy").query("metric == 'crps' and scale == 'paper'")
    crps = crps.pivot(index="horizon", columns="model", values="value")
    assert crps.index.tolist() == [1, 5, 10, 20, 30]
    assert set(crps.dropna(axis=1)) == MODELS | {"oracle"}
    assert crps.mean().idxmin() == "oracle"
    calibrated = table(smoke, "coverage").query("variant == 'calibrated' and group == 'all'")
    assert (calibrated["value"].notna() == (calibrated["horizon"] <= 10)).all()


def test_the_release_forecasts_its_own_mirror(smoke):
    release = smoke / "results/release"
    mirror = pd.read_parquet(release / "mirror.parquet").head(300)
    annual = saga.load(release).forecast(mirror, horizon=2).annual.merge(mirror)
    age = annual["year"] - annual["birth_year"] - annual["horizon"]
    assert (annual["calibrated_within"] != "none")[age == 25].all()
    assert (age == 25).any()
    assert not annual["calibrated"][age > 30].any()
    assert set(pd.read_csv(release / "calibration.csv")["level"]) == {0.5, 0.8, 0.9, 0.95}


def test_each_model_that_draws_lifetimes_shares_one_imputer(smoke):
    assert len(list((smoke / "results/imputer").iterdir())) == 1


def test_a_changed_setting_reruns_what_depends_on_it_and_nothing_else(smoke):
    assert planned(smoke) == planned(smoke, config=["compute={gpus: 1}"]) == set()
    assert planned(smoke, config=["lifetime={discount_rate: 0.04}"]) == {
        *(LIFETIMES | tables("lifetime", "tax", "careers", "robustness", "mirror", "claims")),
        *("release/release", "figure/lifetime_distribution", "figure/tax_rates"),
        *("figure/fan_charts", *REPORT),
    }
    refitted = {job for job in planned(smoke, config=["gbt={max_trees: 9}"]) if "fit/" in job}
    assert refitted == {"fit/gbt", "fit/gbt_two_part"}
    filtered = planned(smoke, config=["gkos={particles: 9}"])
    assert "score/gkos" in filtered
    assert not any(job.startswith("fit/") for job in filtered)


def test_an_upgraded_library_reruns_what_computes_with_it(smoke, tmp_path):
    (record := tmp_path / "lightgbm-99.dist-info").mkdir()
    (record / "METADATA").write_text("Name: lightgbm\nVersion: 99\n")
    jobs = planned(smoke, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert {job for job in jobs if job.startswith("fit/")} == {"fit/gbt", "fit/gbt_two_part"}


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("report/**/table.md.j2", {f"render/{name}" for name in TABLES} | REPORT),
        ("study/tables/placebo.py", tables("placebo", "claims") | REPORT),
        (
            "forecasters/ar1/estimation.py",
            {"fit/ar1", "calibrate/ar1", "score/ar1", "lifetime/ar1-population", *REPORT}
            | tables("accuracy", "coverage", "diebold_mariano", "lifetime", "tax")
            | tables("careers", "compute", "claims")
            | {f"figure/{x}" for x in ("crps_by_horizon", "calibration", "tax_rates")}
            | {"figure/lifetime_distribution"},
        ),
    ],
)
def test_an_edit_reruns_what_depends_on_it_and_nothing_else(smoke, tmp_path, pattern, expected):
    for name in ("src", "workflow", "profiles", "envs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, tmp_path)
    (edited,) = (tmp_path / "src/saga").glob(pattern)
    edited.write_text(edited.read_text("utf-8") + "\n", "utf-8")
    assert planned(smoke, env=os.environ | {"PYTHONPATH": str(tmp_path / "src")}) == expected


def test_a_committed_table_is_recomputed_from_only_what_it_needs(smoke, tmp_path):
    shutil.copytree(smoke / "paper_tables", tmp_path / "paper_tables")
    assert planned(tmp_path, "paper_tables/sample.tex") == {"data/register"} | tables("sample")


def test_a_table_built_on_one_core_through_three_kills_equals_the_clean_one(smoke, tmp_path):
    target = "paper_tables/heterogeneity.csv"
    for step in ("data", "fit", "score"):
        process = subprocess.Popen(
            command(tmp_path, target, cores=1), stderr=subprocess.DEVNULL, start_new_session=True
        )
        while not any((tmp_path / "results" / step).glob(".partial-*")):
            assert process.poll() is None
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    run(tmp_path, target, cores=1)
    assert (tmp_path / target).read_bytes() == (smoke / target).read_bytes()
    assert not list(tmp_path.rglob(".partial-*"))


def test_a_second_run_in_the_same_directory_is_refused(tmp_path):
    with FileLock(tmp_path / "results" / ".lock"):
        assert "another run is using this directory" in run(tmp_path, check=False)


def test_a_mistyped_key_stops_the_run_with_a_suggestion(tmp_path):
    assert "did you mean 'window'?" in run(tmp_path, config=["windw={years: 3}"], check=False)


@pytest.mark.parametrize("plain", [False, True])
def test_a_configfile_follows_the_rules_of_every_other_file(tmp_path, plain):
    program = ["snakemake", "--snakefile", ROOT / "Snakefile"] if plain else ["saga", "run"]
    program[0] = Path(sys.executable).with_name(program[0])
    # Snakemake's own parser crashes on this date, so `saga run` must keep the file from it.
    (tmp_path / "a.yaml").write_text(f"seed: 1\nseed: {2 if plain else '2025-02-30'}")
    arguments = ["--configfile", "a.yaml", "--dry-run", "--cores", "1"]
    done = subprocess.run([*program, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert "a.yaml: cannot read the settings: line 2: the key 'seed' repeats" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.fixture
def own_panel(simulate, tmp_path):
    simulate(600, 1).rename(columns={"earnings": "pay"}).to_csv(tmp_path / "own.csv")
    settings = {
        "panel": {"path": "own.csv", "columns": {"earnings": "pay"}, "groups": ["school"]},
        "evaluation": {"models": ["saga_plus", "ar1"], "schedules": ["tax.yaml"]},
    }
    shutil.copy(ROOT / "src/saga/tax/data/paper.yaml", tmp_path / "tax.yaml")
    (tmp_path / "own.yaml").write_text(yaml_text(settings))
    return "--configfile", tmp_path / "own.yaml"


def test_own_panel_gets_its_tables_with_reasons_and_follows_its_input_files(own_panel, tmp_path):
    run(tmp_path, *own_panel)
    crps = table(tmp_path, "accuracy").query("metric == 'crps'")
    assert (crps["value"].notna() == (crps["horizon"] <= 10)).all()
    assert set(crps["note"].dropna()) == {"no outcome is observed"}
    assert "school: high" in set(table(tmp_path, "coverage")["group"])
    assert "needs the synthetic register" in table(tmp_path, "null_world")["note"].item()
    with Image.open(tmp_path / "paper_tables/figures/fan_charts.png") as reason:
        assert reason.height < 200  # a line of text, and nobody's history

    with (tmp_path / "tax.yaml").open("a") as file:
        file.write("# changed\n")
    assert planned(tmp_path, *own_panel) == {
        *("lifetime/saga_plus", "lifetime/saga_plus-population", "lifetime/ar1-population"),
        *("figure/lifetime_distribution", "figure/tax_rates"),
        *(tables("lifetime", "tax", "careers", "claims") | REPORT),
    }
    with (tmp_path / "own.csv").open("a") as file:
        file.write("\n")
    assert planned(tmp_path, "paper_tables/sample.md", *own_panel) == tables("sample")


def test_variants_that_need_absent_columns_are_skipped_and_the_rest_run(own_panel, tmp_path):
    changes = ["panel={categorical: [industry]}", "evaluation={models: [saga, gkos]}"]
    jobs = planned(tmp_path, "paper_tables/ablations.md", *own_panel, config=changes)
    assert {"fit/saga-A1", "fit/saga-A6"} <= jobs
    assert "fit/saga-A2" not in jobs


@pytest.mark.skipif("NLSY79" not in os.environ, reason="set NLSY79 to the panel's path")
def test_the_nlsy79_example_runs(tmp_path):
    panel = f"panel={{path: '{os.environ['NLSY79']}'}}"
    run(
        tmp_path,
        "paper_tables/accuracy.csv",
        "--configfile",
        ROOT / "examples/nlsy79.yaml",
        config=[panel],
    )
    assert table(tmp_path, "accuracy").query("metric == 'crps'")["value"].notna().all()


def test_a_relative_panel_path_starts_where_the_command_is_typed(own_panel, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert planned(tmp_path / "elsewhere", "paper_tables/sample.md", *own_panel) == tables("sample")


def test_schedules_are_found_and_checked_before_any_job(own_panel, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    jobs = planned(tmp_path / "elsewhere", "paper_tables/tax.md", *own_panel)
    assert "lifetime/ar1-population" in jobs
    mistyped = ["evaluation={schedules: [sweden-22]}"]
    assert "did you mean 'sweden-2022'?" in run(tmp_path, config=mistyped, check=False)


def test_a_baseline_is_fitted_with_the_survey_weights(simulate, tmp_path):
    frame = simulate(600, 1).assign(w=lambda f: 1 + 999 * (f["school"] == "high"))
    frame.loc[frame["school"] == "low", "earnings"] *= 1 + frame["year"] * frame["person_id"] % 3
    frame.to_csv(tmp_path / "own.csv")
    fits = []
    for weight in ("null", "w"):
        run(tmp_path, "results/fit/ar1", config=[f"panel={{path: own.csv, weight: {weight}}}"])
        fits.append((tmp_path / "results/fit/ar1/forecaster.json").read_bytes())
    assert fits[0] != fits[1]


def test_the_paper_preset_plans(tmp_path):
    jobs = planned(tmp_path, config=["preset=paper"])
    assert {
        "fit/saga-seed5",
        "fit/gkos-seed5",
        "fit/saga_plus-seed5",
        "fit/saga-A13",
        *tables(*TABLES),
    } <= jobs


def test_only_jobs_that_run_a_network_request_gpus(tmp_path):
    output = run(tmp_path, "--dry-run", config=["compute={gpus: 2}"])
    gpus = dict(re.findall(r"log: results/logs/(\S+)\.log\n(?: .*\n)*? .*gpu=(\d)", output))
    assert re.search(r"fit/saga_plus\.log\n(?: .*\n)*? +resources: .* nodes=1", output)
    expected = {
        "2": ["fit/saga_plus", "fit/lstm", "fit/saga-A1"],
        "1": ["score/saga", "release/release", "table/compute", "figure/attention"],
        "0": ["fit/gkos", "fit/gbt", "score/oracle", "table/accuracy", "figure/training_curves"],
    }
    for count, jobs in expected.items():
        assert {job: gpus[job] for job in jobs} == dict.fromkeys(jobs, count)


@pytest.mark.parametrize("name", ["default", "slurm"])
def test_only_a_folder_under_profiles_replaces_a_profile(tmp_path, monkeypatch, name):
    def profile():
        chosen = ["--workflow-profile", name] * (name != "default")
        output = run(tmp_path, "paper_tables/sample.md", "--dry-run", *chosen)
        return Path(re.search(r"specific profile (.+) for setting", output)[1]).resolve()

    monkeypatch.chdir(tmp_path)
    (tmp_path / name).mkdir()
    assert profile() == ROOT / "profiles" / name
    own = shutil.copytree(ROOT / "profiles" / name, tmp_path / "profiles" / name)
    assert profile() == own


def test_several_gpus_fit_in_as_many_processes_and_refit_only_if_they_recut_the_batch(tmp_path):
    def using(gpus):
        halves = "training={batch_size: 32, micro_batch: 16}"
        return [f"compute={{gpus: {gpus}, device: cpu}}", halves]

    run(tmp_path, "results/fit/mlp", config=using(2))
    assert "training in 2 processes" in (tmp_path / "results/logs/fit/mlp.log").read_text("utf-8")
    assert planned(tmp_path, "results/fit/mlp", config=using(0)) == set()
    assert planned(tmp_path, "results/fit/mlp", config=using(3)) == {"fit/mlp"}


def test_the_registers_defaults_match_the_simulator_and_stay_off_other_panels():
    config = Settings(ROOT, {}, ROOT).resolve({})
    assert (config.panel.continuous, config.panel.categorical) == (CONTINUOUS, CATEGORICAL)
    assert config.economy.wage_index == pytest.approx(WAGE_LEVEL.to_dict(), abs=5e-5)
    own = Settings(ROOT, {"panel": {"path": "README.md"}}, ROOT).resolve({})
    assert (own.panel.categorical, own.window.origin, own.economy.growth) == ((), "last", None)
