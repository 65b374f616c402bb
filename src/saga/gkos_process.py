"""The earnings process of Guvenen, Karahan, Ozkan and Song (2021), "GKOS".

    earnings = (1 - nu) exp(level + alpha + beta t + z + eps),   t = (age - 24) / 10
    z = rho z_previous + eta,   z ~ N(0, sd_z0) at age 24
    nu = min(1, Exponential(lambda)) with probability logistic(a + b t + (c + d t) z), else 0

eta and eps are mixtures of two normals. Everything that varies with age sits in a `Profile`, so
the published process and the more flexible estimated one share a single transition.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict
from scipy.special import expit, ndtri

ADULT_AGE = 25
LAST_PUBLISHED_AGE = 60
AGES = np.arange(101)
PART_YEAR_LOGS = -np.arange(0.05, 12, 0.1)  # quadrature points for log(1 - nu)

_EDGE = 1e-7  # keeps rescaled single-precision uniforms strictly inside (0, 1)


def decades(age: np.ndarray) -> np.ndarray:
    """The published age scale t."""
    return (age - (ADULT_AGE - 1)) / 10


class Parameters(BaseModel):
    """The parameters that do not vary with age. Spreads are standard deviations."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    sd_alpha: float
    sd_beta: float
    correlation: float
    rho: float
    sd_z0: float
    p_eta: float
    mean_eta1: float
    sd_eta1: float
    sd_eta2: float
    p_eps: float
    mean_eps1: float
    sd_eps1: float
    sd_eps2: float
    c: float
    d: float
    youth_rho: float = 1.0  # autocorrelation of z before 25, where its spread stays at sd_z0


# Table IV, column 6, and Table D.III of the Econometrica paper; thousands of 2010 dollars.
PUBLISHED = Parameters(
    sd_alpha=0.300,
    sd_beta=0.196,
    correlation=0.768,
    rho=0.959,
    sd_z0=0.714,
    p_eta=0.407,
    mean_eta1=-0.085,
    sd_eta1=0.364,
    sd_eta2=0.069,
    p_eps=0.130,
    mean_eps1=0.271,
    sd_eps1=0.285,
    sd_eps2=0.037,
    c=-5.034,
    d=-2.895,
)
PUBLISHED_PROFILE = {"a0": 2.581, "a1": 0.812, "a2": -0.185, "a": -3.353, "b": -0.859}
PUBLISHED_LAMBDA = 0.0001
PUBLISHED_UNIT = 1000.0


class Profile(NamedTuple):
    """What varies with age: arrays of one shape, indexed by age until `Process.at` reads them."""

    level: np.ndarray
    spell_intercept: np.ndarray
    spell_slope: np.ndarray
    spell_rate: np.ndarray  # lambda: a spell lasts the whole year with probability exp(-lambda)
    on_alpha: np.ndarray  # the loadings of log earnings: 1, t and 1 for adults
    on_beta: np.ndarray
    on_z: np.ndarray
    noise: np.ndarray  # spread of a normal shock added to eps: 0 for adults


class Mixture(NamedTuple):
    """Two normals with an overall mean of zero."""

    p: float
    mean1: np.ndarray
    sd1: np.ndarray
    sd2: np.ndarray

    @property
    def mean2(self) -> np.ndarray:
        return -self.p * self.mean1 / (1 - self.p)

    @property
    def components(self) -> list[tuple[float, np.ndarray, np.ndarray]]:
        """Probability, mean and spread of each normal."""
        return [(self.p, self.mean1, self.sd1), (1 - self.p, self.mean2, self.sd2)]

    @property
    def variance(self) -> np.ndarray:
        return np.sum([p * (mean**2 + sd**2) for p, mean, sd in self.components], axis=0)

    def draw(self, uniform: np.ndarray) -> np.ndarray:
        """One uniform picks the component and the value, so stratified draws stay stratified."""
        first = uniform < self.p
        within = np.where(first, uniform / self.p, (uniform - self.p) / (1 - self.p))
        normal = ndtri(within.clip(_EDGE, 1 - _EDGE))
        return np.where(first, self.mean1 + self.sd1 * normal, self.mean2 + self.sd2 * normal)


class State(NamedTuple):
    alpha: np.ndarray
    beta: np.ndarray
    z: np.ndarray


@dataclass(frozen=True)
class Process:
    """A fully specified process. Its methods take arrays of ages and broadcast against them."""

    parameters: Parameters
    profile: Profile

    def at(self, age: np.ndarray) -> Profile:
        index = age.clip(AGES[0], AGES[-1])
        return Profile(*(values[index] for values in self.profile))

    @property
    def fixed_covariance(self) -> np.ndarray:
        """(2, 2) covariance of alpha and beta."""
        p = self.parameters
        cross = p.correlation * p.sd_alpha * p.sd_beta
        return np.array([[p.sd_alpha**2, cross], [cross, p.sd_beta**2]])

    def rho(self, age: np.ndarray) -> np.ndarray:
        """The share of last year's z that is carried into this age."""
        return np.where(age < ADULT_AGE, self.parameters.youth_rho, self.parameters.rho)

    def eta(self, age: np.ndarray) -> Mixture:
        p, young = self.parameters, age < ADULT_AGE
        renewal = p.sd_z0 * np.sqrt(1 - p.youth_rho**2)
        return Mixture(
            p.p_eta,
            np.where(young, 0.0, p.mean_eta1),
            np.where(young, renewal, p.sd_eta1),
            np.where(young, renewal, p.sd_eta2),
        )

    def eps(self, age: np.ndarray) -> Mixture:
        p, noise = self.parameters, self.at(age).noise
        mean = np.full(noise.shape, p.mean_eps1)
        return Mixture(p.p_eps, mean, np.hypot(p.sd_eps1, noise), np.hypot(p.sd_eps2, noise))

    def part_year(self, age: np.ndarray) -> np.ndarray:
        """(..., Q) the chance that a spell leaves log(1 - nu) at each of `PART_YEAR_LOGS`."""
        rate = self.at(age).spell_rate[..., None]
        density = np.exp(rate * np.exp(PART_YEAR_LOGS) + PART_YEAR_LOGS)
        return -np.expm1(-rate) * density / density.sum(axis=-1, keepdims=True)

    def step(
        self, state: State, age: np.ndarray, uniforms: list[np.ndarray]
    ) -> tuple[State, np.ndarray]:
        """Move from `age - 1` to `age` on three uniforms a path: the new state and earnings."""
        for_eta, for_eps, for_spell = uniforms
        now = self.at(age)
        z = self.rho(age) * state.z + self.eta(age).draw(for_eta)
        latent = now.on_alpha * state.alpha + now.on_beta * state.beta + now.on_z * z
        earnings = np.exp(now.level + latent + self.eps(age).draw(for_eps))
        risk = expit(now.spell_intercept + now.spell_slope * z)
        spell = for_spell < risk
        # Given a spell, the same uniform rescaled is the quantile of its length.
        length = -np.log1p(-for_spell / np.where(spell, risk, 1)) / now.spell_rate
        return state._replace(z=z), earnings * np.where(spell, np.maximum(1 - length, 0), 1)


def published_process() -> Process:
    """The published process in dollars. Ages outside 25-60 behave like the nearest one inside."""
    t = decades(AGES.clip(ADULT_AGE, LAST_PUBLISHED_AGE))
    value = PUBLISHED_PROFILE
    profile = Profile(
        level=np.log(PUBLISHED_UNIT) + value["a0"] + value["a1"] * t + value["a2"] * t**2,
        spell_intercept=value["a"] + value["b"] * t,
        spell_slope=PUBLISHED.c + PUBLISHED.d * t,
        spell_rate=np.full_like(t, PUBLISHED_LAMBDA),
        on_alpha=np.ones_like(t),
        on_beta=t,
        on_z=np.ones_like(t),
        noise=np.zeros_like(t),
    )
    return Process(PUBLISHED, profile)


def simulate_earnings(
    process: Process, people: int, ages: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """(people, len(ages)) earnings at consecutive ages, the first of which is 25 or less."""
    alpha, beta = rng.multivariate_normal(
        np.zeros(2), process.fixed_covariance, people, method="cholesky"
    ).T
    state = State(alpha, beta, rng.normal(0, process.parameters.sd_z0, people))
    earnings = np.empty((people, len(ages)))
    for column, age in enumerate(ages[:, None]):
        state, earnings[:, column] = process.step(state, age, list(rng.random((3, people))))
    return earnings
