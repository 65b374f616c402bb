import numpy as np
import pytest

from saga import SagaError
from saga.config import PanelConfig, load_config
from saga.panel.economy import Economy
from saga.panel.reading.build import build_panel


def test_growth_and_a_slump_are_told_apart_from_age(simulate):
    frame = simulate(4000, 1)
    frame["earnings"] *= np.exp(0.03 * (frame["year"] - frame["birth_year"]))
    frame.loc[frame["year"] == 2008, "earnings"] *= np.exp(-0.1)
    frame["bonus"] = frame["hours"] * np.exp(0.02 * frame["year"] - 40)
    config = load_config({"panel": {"continuous": ["hours", "bonus"]}})
    economy = Economy.estimate(build_panel(frame, config.panel), config)
    years = np.arange(2000, 2016)
    assert economy.log_level == pytest.approx(
        0.02 * (years - 2015) - 0.1 * (years == 2008), abs=0.03
    )
    assert economy.money == ["bonus"]


def test_low_earners_who_leave_do_not_look_like_a_boom(simulate):
    frame = simulate(4000, 1)
    frame = frame[(frame["year"] < 2008) | (frame["school"] == "high")]  # they earn 0.4 more
    economy = Economy.estimate(build_panel(frame, PanelConfig()), load_config())
    growth = np.diff(economy.log_level)
    assert growth == pytest.approx(np.full(15, 0.02), abs=0.015)


def test_a_trend_that_the_cohorts_cannot_show_is_not_invented(simulate):
    frame = simulate(1000, 2).assign(birth_year=lambda f: 1970 + f["person_id"] % 2)
    assert Economy.estimate(build_panel(frame, PanelConfig()), load_config()).trend == 0


def test_later_years_follow_the_growth_setting_or_the_trend():
    economy = Economy(first_year=2000, log_level=[-0.1, 0.0], trend=0.05)
    years = np.array([2000, 2001, 2003])
    assert economy.level(years, 0.01) == pytest.approx([np.exp(-0.1), 1, 1.01**2])
    assert economy.level(years, None) == pytest.approx([np.exp(-0.1), 1, np.exp(0.1)])


def test_a_given_index_is_used_and_must_cover_the_panel(simulate):
    panel = build_panel(simulate(50, 1), PanelConfig())
    config = load_config({"economy": {"wage_index": {2000: 50, 2015: 100, 2017: 121}}})
    level = Economy.estimate(panel, config).level(np.array([2000, 2016, 2018]), 0.0)
    assert level == pytest.approx([0.5, 1.1, 1.21])
    with pytest.raises(SagaError, match="covers 2005-2015"):
        Economy.estimate(panel, load_config({"economy": {"wage_index": {2005: 1, 2015: 1}}}))
