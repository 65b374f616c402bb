"""The free parameters, and the process that a vector of them stands for."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from saga.forecasters.gkos.quadrature import Chain, earning_moments
from saga.forecasters.log_earnings import LogEarnings, at_every_age
from saga.gkos_process import ADULT_AGE, Parameters, Process, Profile, decades


class Free(NamedTuple):
    """A generic starting value, its bounds, and the width of a weak prior around it."""

    label: str
    start: float
    low: float
    high: float
    width: float = 1.0


_SLOPES = (-100, 100)  # a steeper logistic is a step between two points of the grid of z

# The bounds of the wide and the narrow parts meet, so that the two cannot trade places. The grid
# of z cannot tell a persistent shock under 0.02 from none.
ADULT = {
    "sd_alpha": Free("Level effect alpha: sd", 0.4, 0.01, 2),
    "sd_beta": Free("Growth effect beta: sd per decade", 0.1, 0.005, 1),
    "correlation": Free("Correlation of alpha and beta", 0, -0.99, 0.99),
    "rho": Free("Persistence rho", 0.9, 0.2, 1),
    "sd_z0": Free("Persistent state z: sd at 24", 0.4, 0.05, 2),
    "p_eta": Free("Persistent shock: probability of the wide part", 0.25, 0.01, 0.9),
    "mean_eta1": Free("Persistent shock: mean of the wide part", 0, -1.5, 1.5),
    "sd_eta1": Free("Persistent shock: sd of the wide part", 0.5, 0.15, 2),
    "sd_eta2": Free("Persistent shock: sd of the narrow part", 0.1, 0.02, 0.15),
    "p_eps": Free("Transitory shock: probability of the wide part", 0.25, 0.01, 0.9),
    "mean_eps1": Free("Transitory shock: mean of the wide part", 0, -2, 2),
    "sd_eps1": Free("Transitory shock: sd of the wide part", 0.5, 0.15, 2),
    "sd_eps2": Free("Transitory shock: sd of the narrow part", 0.1, 0.02, 0.15),
    "c": Free("Non-employment: slope on z, c", -2, *_SLOPES, 10),
    "d": Free("Non-employment: slope on z by age, d", 0, *_SLOPES, 10),
    "spell_rate": Free("Non-employment: rate of the spell length, lambda", 0.2, 1e-5, 3),
}
# Before 25, each of these is piecewise linear in age.
YOUTH = {
    "on_alpha": Free("loading on alpha", 0.5, -10, 10),
    "on_beta": Free("loading on beta", 0, -40, 40, 2),
    "on_z": Free("loading on z", 0.7, -10, 10),
    "noise": Free("sd of extra noise", 0.4, 0.01, 2),
    "spell_slope": Free("non-employment slope on z", -2, *_SLOPES, 10),
    "spell_rate": Free("rate of the spell length", 0.2, 1e-5, 3),
}
YOUTH_RHO = Free("Under 25: persistence of z", 0.8, 0.1, 0.99)

_HIGHEST_RISK = 0.98


class Specification:
    """Maps a parameter vector to a process whose age profiles match the data's."""

    def __init__(self, data: LogEarnings) -> None:
        self.data, self.ages = data, data.modelled_ages
        young = self.ages[self.ages < ADULT_AGE]
        parts = min(3, (len(young) + 2) // 3)
        self.knots = young[np.linspace(len(young) - 1, 0, parts).round().astype(int)[::-1]]
        self.free = list(ADULT.values())
        if parts:
            self.free.append(YOUTH_RHO)
            for free in YOUTH.values():
                self.free += [free._replace(label=f"Age {a}: {free.label}") for a in self.knots]
        self.centre = at_every_age(data.centre, data.ages)[self.ages]

    def targets(self, age_sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Smoothed mean log earnings and zero share at each modelled age."""
        seen, positive, total = age_sums[:3]
        log_odds = self.data.smooth_log_odds((seen - positive).clip(0), seen)
        return self.data.smooth_level(positive, total), expit(log_odds).clip(1e-6, 0.97)

    def process(
        self, vector: np.ndarray, mean_log: np.ndarray, zero_share: np.ndarray
    ) -> tuple[Process, Chain]:
        """The level and the non-employment intercept are solved for, one age at a time."""
        values = dict(zip(ADULT, vector.tolist(), strict=False))
        one, t = np.ones(len(self.ages)), decades(self.ages)
        by_age = {
            "on_alpha": one,
            "on_beta": t,
            "on_z": one,
            "noise": 0 * one,
            "spell_slope": values["c"] + values["d"] * t,
            "spell_rate": values.pop("spell_rate") * one,
        }
        if len(self.knots):
            values["youth_rho"] = vector[len(ADULT)]
            at_knots = vector[len(ADULT) + 1 :].reshape(len(YOUTH), -1)
            for name, knots in zip(YOUTH, at_knots, strict=True):
                youth = np.interp(self.ages, self.knots, knots)
                by_age[name] = np.where(self.ages < ADULT_AGE, youth, by_age[name])
        # Where most people earn nothing, enough spells must last the whole year.
        rate = np.minimum(by_age["spell_rate"], np.log(_HIGHEST_RISK / zero_share))
        by_age |= {"spell_rate": rate, "level": 0 * one, "spell_intercept": 0 * one}
        profile = Profile(**{name: at_every_age(v, self.ages) for name, v in by_age.items()})
        process = Process(Parameters(**values), profile)

        chain = Chain.of(process, self.ages)
        intercept = _intercept(chain, by_age["spell_slope"], zero_share * np.exp(rate))
        process = self._with(process, "spell_intercept", intercept)
        share, total = (earning_moments(process, chain, 0 * one, 2) * chain.mass).sum(axis=2)
        return self._with(process, "level", mean_log - total / share), chain

    def _with(self, process: Process, name: str, values: np.ndarray) -> Process:
        change = {name: at_every_age(values, self.ages)}
        return replace(process, profile=process.profile._replace(**change))


def _intercept(chain: Chain, slope: np.ndarray, risk: np.ndarray) -> np.ndarray:
    """(A,) intercepts that give each age this mean risk of a spell, by Newton's method."""
    index, target = slope[:, None] * chain.z, logit(risk)
    intercept = target * np.sqrt(1 + np.pi / 8 * (chain.mass * index**2).sum(axis=1))
    for _ in range(50):
        chance = 1 / (1 + np.exp(-(intercept[:, None] + index).clip(-60, 60)))
        mean = (chain.mass * chance).sum(axis=1)
        growth = (chain.mass * chance * (1 - chance)).sum(axis=1) / (mean * (1 - mean))
        step = ((target - logit(mean)) / growth).clip(-10, 10)
        intercept += step
        if np.abs(step).max() < 1e-7:
            break
    return intercept
