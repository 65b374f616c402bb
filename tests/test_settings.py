"""What a settings file means, and what it may not say."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from saga.config import Config, load_config, read_yaml
from saga.config.yaml_files import yaml_text
from saga.errors import SagaError
from saga.panel.reading.build import build_panel
from saga.study.workflow.plan import Plan
from saga.study.workflow.settings import Settings
from saga.study.workflow.slices import needed_by

ROOT = Path(__file__).parents[1]
TYPED = {
    **{text: text for text in ("0114", "-09", "01.10", "10_20", "_", "no", "NO", "yes", "on")},
    **{text: text for text in ("1:30", "2025-02-30", "2025-02-03", "=", "Malmö")},
    **{"1e-3": 0.001, "1_000": 1000, "-1_000.5": -1000.5, "0": 0, "-0.05": -0.05, "0x10": 16},
    **{"true": True, "null": None, "'7'": "7"},
}


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    file = tmp_path_factory.mktemp("settings") / "a.yaml"

    def written(text, encoding="utf-8"):
        file.write_bytes(text.encode(encoding))
        return file

    return written


@pytest.mark.parametrize("start", ["", "\ufeff", "%YAML 1.1\n---\n"])
def test_values_mean_what_was_typed(write, start):
    found = read_yaml(write(start + "a:\n" + "".join(f"- {text}\n" for text in TYPED)))["a"]
    assert [(x, type(x)) for x in found] == [(x, type(x)) for x in TYPED.values()]


def test_a_missing_code_erases_itself_and_no_other(write):
    config = load_config(write("panel: {categorical: [county], missing: {county: [0114, NO]}}"))
    people = {"person_id": range(4), "year": 2000, "birth_year": 1970, "earnings": 30_000}
    panel = build_panel(
        pd.DataFrame(people | {"county": ["0114", "0076", "NO", "0"]}), config.panel
    )
    assert (panel.categorical["county"][:, 0] > 0).tolist() == [False, True, False, True]


def test_no_break_spaces_separate_as_spaces_do(write):
    text = "panel:\n\xa0\xa0missing:\xa0{county:\xa0[9,\xa0a\xa0b]}"
    assert read_yaml(write(text)) == {"panel": {"missing": {"county": [9, "a\xa0b"]}}}


def test_older_spellings_keep_their_meaning(write):
    text = """
        split: {look_ahead: no}
        panel: {missing: {retired: [true]}}
        seed: 010
        gbt: &shared {horizons: [10, 1, 10]}
        evaluation: {<<: *shared, recalibrate: on, mirror_people: 10_00}
        training: {steps: 1_000, learning_rate: 1e-3}
    """
    config = load_config(write(text, "utf-16"))
    assert (config.split.look_ahead, config.evaluation.recalibrate) == (False, True)
    assert (config.seed, config.panel.missing) == (10, {"retired": (1,)})
    assert (config.evaluation.horizons, config.evaluation.mirror_people) == ((1, 10), 1000)
    assert (config.training.steps, config.training.learning_rate) == (1000, 0.001)


TEXT = st.sampled_from([*TYPED, "<<", "~", "", "a: b", "a:\xa0b", "# c"]) | st.text(
    "01_.-+e xé\n'", max_size=6
)
VALUE = TEXT | st.integers() | st.floats(allow_nan=False) | st.booleans() | st.none()


@given(st.dictionaries(TEXT, VALUE | st.lists(VALUE, max_size=4), max_size=4))
def test_what_is_written_reads_back(write, settings):
    assert list(read_yaml(write(yaml_text(settings))).items()) == list(settings.items())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("panel: {}\nseed: 1\npanel: {}", "line 3: the key 'panel' repeats the one on line 1"),
        ("gbt: &a {}\ngkos: {<<: *a, particles: 8, particles: 9}", "line 2: the key 'particles'"),
        ("economy: {wage_index: {2020: 1, '2020': 2}}", "the key '2020' repeats"),
        ("economy: {wage_index: {2020: 1, 2020.0: 2}}", "duplicate key"),
        ("seed: &a [*a]", "an alias contains itself"),
        ("seed: 1\n---\nseed: 2", "line 2: expected a single document"),
        ("[a]: 1", "a key must be a name"),
        ("seed: !!int x", "cannot read"),
        ("seed: !!bool x", "cannot read"),
        ("seed: !!python/name:os.sep", "cannot read"),
        ('seed: "\\UFFFFFFFF"', "cannot read"),
        ("%YAML 1.7\n---\nseed: 1", "cannot read"),
        ("# Skåne\nseed: 1", "save the file as UTF-8"),
        ("window:\n\tyears: 5", "line 2: .*use spaces, not tabs"),
        ("false", "must be lines of the form"),
        ("window: {origin: 2025-02-30}", "window.origin: "),
        ("window: {origin: true}", "window.origin: takes a number"),
        ("lifetime: {discount_rate: false}", "lifetime.discount_rate: takes a number"),
        ("lifetime: {discount_rate: no}", "lifetime.discount_rate: .* valid number"),
        ("gbt: {horizons: [5, true]}", "gbt.horizons: takes a number"),
        ("economy: {wage_index: {2020: true}}", "economy.wage_index: takes a number"),
        ("panel: {sheet: true}", "panel.sheet: takes a number"),
        ("panel: {top_code: true}", "panel.top_code: takes a number"),
        ("training: {batch_size: 1e10}", "training.batch_size: .* equal to 1000000"),
        ("training: {learning_rate: 0.5, weight_decay: 3}", "learning_rate times weight_decay"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(write, text, message):
    with pytest.raises(SagaError, match=rf"a\.yaml: .*{message}"):
        load_config(write(text, "latin-1"))


def test_every_number_has_an_upper_limit():
    def unlimited(schema, key):
        if isinstance(schema, dict):
            numeric = schema.get("type") in ("integer", "number")
            if numeric and not {"maximum", "exclusiveMaximum"} & set(schema):
                yield key
            for name, part in schema.items():
                yield from unlimited(part, f"{key}.{name}")
        elif isinstance(schema, list):
            for part in schema:
                yield from unlimited(part, key)

    schema = Config.model_json_schema()
    for section in ("PanelConfig", "Prices", "Currency", "Sex"):  # the file's own codes and amounts
        del schema["$defs"][section]
    assert list(unlimited(schema, "")) == []


LOAD = """
import resource, sys
from saga.errors import SagaError
from saga.tax import load_schedule
resource.setrlimit(resource.RLIMIT_DATA, (500 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
for file in sys.argv[1:]:
    try:
        load_schedule("paper", file)
    except SagaError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
def test_small_files_that_stand_for_huge_ones_are_refused_in_little_time_and_memory(tmp_path):
    def chain(first, link):
        links = (f"a{k + 1}: &a{k + 1} " + link.replace("*", f"*a{k}") for k in range(30))
        return "\n".join([f"a0: &a0 {first}", *links])

    files = {
        "aliases": (chain("[x]", "[*, *, *, *]"), "20,000 values"),
        "merges": (chain("{x: 1}", "{<<: [*, *, *, *]}"), "20,000 values"),
        "long": (chain("x" * 5000, "[*, *, *, *]"), "1,000,000 characters"),
        "chain": (chain("x", "[*]"), "20 levels"),
        "brackets": ("a: " + "[" * 2000 + "]" * 2000, "20 levels"),
        "large": ("#" * 1_000_001, "1,000,000 bytes"),
        "tree": ("include: t12", "100 files"),
    }
    for name, (text, _) in files.items():
        (tmp_path / name).write_text(text.replace("include: t12", "include: t12"))
    (tmp_path / "t0").write_text("parameters: {state_rate: 0.3}")
    for k in range(12):
        (tmp_path / f"t{k + 1}").write_text(f"include: {[f't{k}'] * 9}")
    command = [sys.executable, "-c", LOAD, *files]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    for line, (name, (_, limit)) in zip(done.stdout.splitlines(), files.items(), strict=True):
        assert line.startswith(f"{name}: ") and limit in line, line


def test_the_workflow_reads_its_files_as_every_command_does(write):
    file = write("seed: 1\nwindow: {years: 7, min_observed: 2}\npanel: {missing: [0114, 'null']}")
    config = Settings(ROOT, {"seed": 2, "window": {"years": "8"}}, ROOT, [file]).resolve({})
    assert (config.seed, config.window.years, config.window.min_observed) == (2, 8, 2)
    assert config.panel.missing == {"all": ("0114", "null")}


def test_the_workflow_does_not_write_into_its_panel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SagaError, match="results: lies inside the input"):
        Plan(ROOT, {"panel": {"path": "."}}, tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["ar1", "saga_plus"])
def test_a_job_reads_the_same_earnings_with_or_without_the_covariates(simulate, name):
    panel = {
        "continuous": ["hours"],
        "multiply": {"earnings": 1000, "hours": 2},
        "currency": {"changes": {2002: 2}, "columns": ["hours"]},
        "top_code": {2001: 10**9},
        "skip_years": [2015],
        "confirmed": [2002, "hours"],
    }
    config, frame = load_config({"panel": panel, "model": {"name": name}}), simulate(20, 1)
    sliced = load_config(needed_by("fit", config)).panel
    assert sliced.model_copy(update={"continuous": ("hours",)}) == config.panel
    whole, part = (build_panel(frame, settings).earnings for settings in (config.panel, sliced))
    assert part == pytest.approx(whole, nan_ok=True)
