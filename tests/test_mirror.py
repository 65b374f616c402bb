import numpy as np
import pandas as pd
import pytest

import saga
from saga.cli.synthesize import synthesize
from saga.config import PanelConfig, load_config
from saga.errors import SagaError
from saga.forecasters.base import Sampler
from saga.forecasters.predictor import Predictor
from saga.mirror import assess, compare_moments, generate, leaking_mirror, membership_auc
from saga.mirror.cells import Table
from saga.panel.economy import Economy
from saga.panel.reading.build import build_panel
from saga.panel.reading.read import read_panel
from saga.panel.selection import assign_splits


class RandomWalk(Sampler):
    def sample(self, windows, horizon, noise):
        steps = np.stack([0.1 * noise.normal() for _ in range(horizon)], axis=1)
        return (windows.earnings[:, -1:, None] * np.exp(steps.cumsum(axis=1))).astype(np.float32)


def walk(frame, people, seed=0, **panel):
    config = load_config({"panel": panel})
    predictor = Predictor(RandomWalk(), Economy(), 64, config)
    return generate(predictor, build_panel(frame, config.panel), people, seed)


@pytest.fixture(scope="module")
def sets(model, simulate):
    panel = build_panel(simulate(4000, 0), model.config.panel)
    split = assign_splits(panel, model.config, with_test=False)
    return panel.take(split == "train"), panel.take(split == "calibration")


@pytest.fixture(scope="module")
def mirror(model, sets):
    return generate(model.predictor, sets[0], 2501, seed=1)


@pytest.fixture(scope="module")
def table(model, sets, mirror):
    return assess(*sets, mirror, model.config).set_index(["variant", "group", "metric"])


def test_mirror_has_new_people_and_copies_no_earnings(mirror, sets):
    core = ["person_id", "year", "birth_year", "earnings"]
    assert list(mirror) == [*core, "hours", "school", "industry"]
    assert mirror["person_id"].unique().tolist() == list(range(1, 2502))
    positive = mirror["earnings"][mirror["earnings"] > 0]
    # Single-precision draws can hit a real amount by chance, so compare with people never seen.
    copied, chance = (np.isin(positive, people.earnings).sum() for people in sets)
    assert copied <= 2 * chance + 10
    assert mirror.groupby("person_id")["school"].nunique().max() == 1
    assert mirror["hours"].agg(["mean", "std"]).tolist() == pytest.approx([38, 5], abs=0.3)


@pytest.mark.parametrize("group", ["all", "school: high", "school: low"])
def test_moments_are_close(table, group):
    for metric, limit in {"mean": 0.06, "sd": 0.06, "zero_share": 0.02}.items():
        assert abs(table.loc[("gap", group, metric), "value"]) < limit


def test_the_attack_finds_a_leak_and_none_in_the_mirror(table):
    value = table.xs("membership", level="group")["value"]
    assert value["mirror", "auc"] == pytest.approx(0.5, abs=0.04)
    assert value["mirror", "tpr_at_1pct"] < 0.04
    assert value["leaking control", "auc"] > 0.95
    assert value["leaking control", "tpr_at_1pct"] > 0.9


def test_the_attack_finds_a_partial_leak(sets):
    members, outsiders = sets
    leak = leaking_mirror(members.take(slice(None, None, 5)), seed=0)
    attack = membership_auc(members, outsiders, leak, seed=0)
    assert attack.auc > 0.5 + 4 * attack.se
    assert attack.tpr == pytest.approx(0.2, abs=0.04)


def test_rare_people_leave_no_trace(simulate):
    frame = simulate(500, 1).assign(sex=lambda f: np.where(f["person_id"] % 2, "f", "m"))
    frame.loc[frame["school"] == "high", "sex"] = "f"
    rare = frame["person_id"] < 100_009
    odd = {"industry": "royalty", "birth_year": 1930, "school": "high", "sex": "m", "hours": 999}
    frame = pd.concat([frame[~rare], frame[rare].assign(**odd, year=lambda f: f["year"] + 1)])
    made = walk(frame, 3000, continuous=["hours"], categorical=["school", "sex", "industry"])
    assert "royalty" not in made["industry"].cat.categories
    assert not ((made["school"] == "high") & (made["sex"] == "m")).any()
    assert made["birth_year"].min() >= 1960
    assert made["year"].max() == 2015
    assert made["hours"].max() < 999


def test_waves_exits_and_weights_carry_over(simulate):
    frame = simulate(1000, 1).assign(w=lambda f: np.where(f["school"] == "high", 3, 1))
    leaves = frame["person_id"] % 2 == 0
    frame = frame[(frame["year"] % 2 == 0) & ~(leaves & (frame["year"] > 2008))]
    made = walk(frame, 1200, weight="w", groups=["school"])
    assert "w" not in made
    assert set(made["year"]) == set(range(2000, 2016, 2))
    people = made.groupby("person_id").last()
    assert people["year"].value_counts(normalize=True).to_dict() == pytest.approx(
        {2008: 0.5, 2014: 0.5}, abs=0.06
    )
    assert (people["school"] == "high").mean() == pytest.approx(0.75, abs=0.05)


def test_the_seed_decides_the_mirror(simulate):
    first, again, other = (walk(simulate(400, 1), 20, seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_too_small_a_source_is_refused(simulate):
    with pytest.raises(SagaError, match="too few for a mirror"):
        walk(simulate(15, 1), 100)


def test_small_cells_are_pooled_without_bias():
    context = np.arange(2000) // 20
    outcome = (np.arange(2000) % 20 < 2).astype(int)  # two people in each context
    cells = Table(outcome, {"x": context}, [("x",)], np.arange(2000), np.ones(2000))
    drawn = cells.draw({"x": context.repeat(10)}, 20_000, np.random.default_rng(0))
    assert drawn.mean() == pytest.approx(0.1, abs=0.01)


def test_moments_match_pandas_and_errors_match_repeated_samples(simulate):
    frame = simulate(6000, 1)
    panel = build_panel(frame, PanelConfig())
    logs = np.log(frame["earnings"].where(frame["earnings"] > 0))
    change = logs.groupby(frame["person_id"]).diff()

    def overall(people):
        moments = compare_moments(people, people, ())
        return moments.query("variant == 'source' and group == 'all'").set_index("metric")

    whole = overall(panel)
    expected = [0.1, logs.mean(), logs.std(), logs.skew(), logs.kurt() + 3, change.std()]
    assert whole["value"].tolist()[:6] == pytest.approx(expected, abs=0.003)
    parts = np.array([overall(part)["value"] for _, part in panel.batches(150)])
    assert whole["se"].to_numpy() == pytest.approx(parts.std(axis=0) / np.sqrt(40), rel=0.35)


def test_small_groups_are_suppressed(simulate):
    frame = simulate(100, 1)
    frame.loc[frame["person_id"] < 100_009, "school"] = "unique"
    panel = build_panel(frame, PanelConfig(groups=("school",)))
    moments = compare_moments(panel, panel.take(slice(9)), ("school",))
    assert "school: unique" not in set(moments["group"])
    assert moments.query("variant != 'source'")[["value", "se", "n"]].isna().all(axis=None)


@pytest.mark.parametrize(("people", "note"), [(4000, "assumes"), (900, "not the panel of the fit")])
def test_command_writes_a_readable_mirror(model, simulate, tmp_path, people, note):
    model.save(tmp_path / "model")
    simulate(people, 0).to_parquet(tmp_path / "panel.parquet")
    out = tmp_path / "out"
    synthesize(tmp_path / "model", tmp_path / "panel.parquet", out, people=200, quiet=True)

    settings = load_config(out / "mirror.yaml").panel
    assert settings.labelled == model.config.panel.labelled
    assert len(read_panel(out / settings.path, settings)) == 200
    attack = pd.read_csv(out / "assessment.csv").query("group == 'membership'")
    assert attack["note"].str.startswith(note).tolist() == [True] * 4


def test_a_mirror_is_in_levels_and_real_prices_however_its_source_was_saved(simulate, tmp_path):
    frame, index = simulate(1500, 0), {year: 1.1 ** (year - 2015) for year in range(2000, 2016)}
    nominal = frame["earnings"] * frame["year"].map(index)
    saved = frame.assign(earnings=np.log(nominal.clip(1)), note="Malmö")
    saved.to_csv(tmp_path / "panel.csv", index=False, encoding="cp1252")
    prices = {"index": index, "base_year": 2015}
    reading = {"earnings_scale": "log", "prices": prices, "encoding": "cp1252"}
    settings = {
        "panel": reading,
        "model": {"name": "ar1"},
        "sampling": {"paths": 10},
        "training": {"steps": 5},
    }
    saga.fit(tmp_path / "panel.csv", settings).save(tmp_path / "model")
    (changes := tmp_path / "changes.yaml").write_text("panel: {encoding: cp1252}")
    out = tmp_path / "out"
    synthesize(tmp_path / "model", tmp_path / "panel.csv", out, config=changes, quiet=True)

    mirror = read_panel(out / "mirror.parquet", load_config(out / "mirror.yaml").panel)
    assert np.nanmean(mirror.earnings) == pytest.approx(frame["earnings"].mean(), rel=0.05)
    gaps = pd.read_csv(out / "assessment.csv").query("variant == 'gap' and group == 'all'")
    assert abs(gaps.set_index("metric").loc["mean", "value"]) < 0.05
