"""The synthetic register: its files' shape, its fit to Sweden, and its oracle."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import stats

from saga.config import load_config
from saga.errors import SagaError
from saga.synthetic.register import CATEGORICAL, CONTINUOUS, Register, moments
from saga.synthetic.register.tables import read
from saga.synthetic.worlds import register_of


def build(register):
    observed, sealed = zip(*register.shards(), strict=True)
    return pd.concat(observed, ignore_index=True), pd.concat(sealed, ignore_index=True)


@pytest.fixture(scope="module")
def population():
    return build(Register(dict.fromkeys(range(1960, 1991), 600), seed=7, growth=0.015))


@pytest.fixture(scope="module")
def observed(population):
    return population[0]


@pytest.fixture(scope="module")
def fit(observed):
    return moments(observed).set_index(["metric", "group"]).sort_index()


def test_the_seed_fixes_the_register():
    first, again, other = (build(Register({1975: 50}, seed, 0.015)) for seed in (1, 1, 2))
    for frame, same, different in zip(first, again, other, strict=True):
        pd.testing.assert_frame_equal(frame, same)
        assert frame["earnings"].sum() != different["earnings"].sum()


def test_schema(population):
    observed, sealed = population
    keys = ["person_id", "year", "birth_year", "earnings"]
    assert list(observed) == [*keys, *CONTINUOUS, *CATEGORICAL, "area", "employer_id"]
    assert list(sealed) == keys
    assert (observed.dtypes[["earnings", *CONTINUOUS]] == np.float32).all()
    assert (observed[list(CONTINUOUS)].min() >= 0).all()
    sizes = {"occupation": 100, "industry": 48, "county": 21, "education": 4, "birth_region": 8}
    assert observed[list(sizes)].nunique().to_dict() == sizes
    for frame, years in ((observed, (1990, 2022)), (sealed, (2023, 2054))):
        assert (frame["year"].min(), frame["year"].max()) == years
        assert (frame["year"] - frame["birth_year"]).between(16, 64).all()
        assert not frame.duplicated(["person_id", "year"]).any()


def test_shards_append_to_one_parquet_file(tmp_path):
    # The extremes: a cohort with no sealed years, one person alone, and a single observed year.
    shards = list(Register({1940: 20, 1984: 1, 2006: 20}, 3, 0.015).shards())
    for name, frames in zip(("observed", "sealed"), zip(*shards, strict=True), strict=True):
        tables = [pa.Table.from_pandas(frame, preserve_index=False) for frame in frames]
        with pq.ParquetWriter(tmp_path / name, tables[0].schema) as writer:
            for table in tables:
                writer.write_table(table)
        expected = pd.concat(frames, ignore_index=True)
        pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / name), expected)


def test_gaps_zeros_and_missing_values_are_three_states(observed):
    gaps = observed.groupby("person_id")["year"].diff() > 1
    assert 0.002 < gaps.mean() < 0.02
    assert 0 < observed["earnings"].isna().mean() < 0.003
    assert (observed["earnings"] == 0).mean() == pytest.approx(0.074, abs=0.006)
    idle = observed[observed["earnings"] == 0]
    assert (idle["employers"] == 0).all()
    assert idle["occupation"].isna().all()
    assert 0.05 < observed.loc[observed["earnings"] > 0, "occupation"].isna().mean() < 0.1


def test_exits_are_final_and_unrelated_to_earnings(population):
    observed, sealed = population
    years = sealed.groupby("person_id")["year"]
    assert (years.min() == 2023).all()
    assert (years.max() - 2022 == years.size()).all()

    last = observed.query("year == 2022 and birth_region == 'Sweden'").dropna(subset="earnings")
    rank = last.groupby(["birth_year", "sex"])["earnings"].rank(pct=True)
    stays = last["person_id"].isin(sealed.query("year - birth_year == 64")["person_id"])
    assert 0.05 < 1 - stays.mean() < 0.2
    assert rank[~stays].mean() == pytest.approx(rank[stays].mean(), abs=0.025)


@pytest.mark.parametrize(
    ("metric", "tolerance"),
    [
        ("Variance of log earnings", 0.15),
        ("Log earnings, P90-P50", 0.20),
        ("Log earnings, P50-P10", 0.15),
        ("1-year change, standard deviation", 0.10),
        ("1-year change, P90-P10", 0.15),
        ("1-year change, kurtosis", 0.20),
        ("Share of earnings", 0.15),
        ("Mean earnings and benefits, thousand 2020 SEK", 0.10),
        ("Share with tertiary education", 0.10),
        ("Child penalty", 0.20),
    ],
)
def test_moments_are_near_their_targets(fit, metric, tolerance):
    np.testing.assert_allclose(fit.loc[metric, "value"], fit.loc[metric, "target"], rtol=tolerance)


def test_every_target_is_estimated_with_a_standard_error(fit):
    assert len(fit) == len(read("targets"))
    assert (fit[["se", "n"]] > 0).all(axis=None)
    share = fit.loc[("Education share", "women, long tertiary")]
    binomial = np.sqrt(share["value"] * (1 - share["value"]) / share["n"])
    assert 0.4 < share["se"] / binomial < 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("people", [5, 1500])
def test_moments_of_a_small_register(observed, people):
    ids = np.random.default_rng(0).choice(observed["person_id"].unique(), people, replace=False)
    table = moments(observed[observed["person_id"].isin(ids)])
    assert table["value"].isna().any() == (people == 5)


def test_unemployment_follows_the_national_rate():
    years, days = [1991, 1994, 1997, 2001, 2007], []
    for year in years:
        # People aged 30 each time, to hold the life cycle fixed.
        observed, _ = build(Register({year - 30: 8000}, 5, 0.015))
        days.append(observed.loc[observed["year"] == year, "unemployment_days"].mean())
    rate = read("macro").set_index("year").filter(like="unemployment").mean(axis=1)
    assert np.corrcoef(days, rate[years])[0, 1] > 0.9


def test_growth_scales_the_sealed_years_only():
    flat, growing = (Register({1984: 100}, 4, growth) for growth in (0.0, 0.02))
    (observed, sealed), (same, grown) = build(flat), build(growing)
    pd.testing.assert_frame_equal(observed, same)
    expected = sealed["earnings"] * 1.02 ** (sealed["year"] - 2022)
    np.testing.assert_allclose(grown["earnings"], expected, rtol=1e-5)


def test_the_realised_future_is_one_more_oracle_path():
    register = Register({1983: 700, 1984: 800}, 11, 0.015)
    rows = pd.concat(build(register))
    earnings = rows.pivot(index="person_id", columns="year", values="earnings")
    ids, horizon, paths = earnings.index.to_numpy(), 40, 40
    origin = 2008 + ids % 3
    draws = register.oracle(ids, origin, horizon, paths)
    assert (draws.shape, draws.dtype) == ((len(ids), horizon, paths), np.float32)

    rng = np.random.default_rng(0)
    for h in (1, 2, 10, 25, 36):
        truth = earnings.to_numpy()[np.arange(len(ids)), origin + h - earnings.columns[0]]
        known = ~np.isnan(truth)
        sample, truth = draws[known, h - 1], truth[known, None]
        # Ties at zero are broken at random, which makes the rank exactly uniform.
        ties = rng.random(len(truth)) * ((sample == truth).sum(axis=1) + 1)
        pit = ((sample < truth).sum(axis=1) + ties) / (paths + 1)
        assert stats.kstest(pit, "uniform").pvalue > 0.005
        if h == 1:  # the population's distribution would be uniform too, but not this sharp
            assert np.corrcoef(sample.mean(axis=1), truth[:, 0])[0, 1] > 0.75


def test_the_oracle_leaves_the_true_state_alone():
    register = Register({1983: 30, 1984: 30}, 1, 0.015)
    ids, origin = np.array([3, 10]), np.array([2008, 2010])
    first = register.oracle(ids, origin, 5, 8)
    np.testing.assert_array_equal(register.oracle(ids, origin, 5, 8), first)
    register.oracle(ids + 30, origin, 5, 8)
    np.testing.assert_array_equal(register.oracle(ids, origin, 5, 8), first)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Register({1984: 0}, 1, 0.015), "at least one person"),
        (lambda: Register({2010: 5}, 1, 0.015), "born in 2010"),
        (lambda: Register({1984: 5}, 1, 1.5), "yearly rate"),
        (lambda: Register({1984: 5}, 1, 0.015).oracle([6], [2009], 1, 1), "Person 6 is not in"),
        (lambda: Register({1984: 5}, 1, 0.015).oracle([2], [1995], 1, 1), "Person 2 is 11"),
    ],
)
def test_impossible_requests_name_their_cause(call, message):
    with pytest.raises(SagaError, match=message):
        call()


def test_another_replicate_has_other_people():
    def earnings(replicate):
        config = load_config({"synthetic": {"train": 100, "replicate": replicate}})
        return next(register_of(config).shards())[0]["earnings"]

    assert earnings(1).equals(earnings(1))
    assert not earnings(1).equals(earnings(0))
