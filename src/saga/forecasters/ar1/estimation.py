"""Estimates of: log earnings = level(age) + alpha + u, where u = rho u_previous + shock."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from saga.disclosure import LEAST_PEOPLE
from saga.errors import SagaError
from saga.forecasters.log_earnings import FEWEST, LogEarnings, later
from saga.gkos_process import ADULT_AGE

RHO_LIMIT = 0.99

_INSTRUMENTS = 4  # lagged levels, each collapsed over ages into one moment
_REPLICATES = 200
_RHOS = np.linspace(-RHO_LIMIT, RHO_LIMIT, 19_801)
_SMALLEST_VARIANCE = 1e-4


class Dynamics(NamedTuple):
    rho: float
    sd_shock: float
    sd_alpha: float

    @property
    def variance_u(self) -> float:
        return self.sd_shock**2 / (1 - self.rho**2)


def estimate_dynamics(
    data: LogEarnings, residual: np.ndarray, seed: int, skipped: int = 0
) -> tuple[Dynamics, np.ndarray]:
    """Two-step Arellano-Bond GMM on adults, with (3,) standard errors from a person bootstrap.

    `residual` is (N, A) log earnings net of the age profile. Differences are taken over one
    year and, for biennial waves, over two, where the coefficient is rho squared. The nearest
    lagged levels share any transitory noise with the changes, and can be `skipped`.
    """
    usable = data.positive & (data.ages >= ADULT_AGE)
    x = residual * usable
    outcomes, regressors, spacings = _instrument_sums(x, usable, skipped)
    step = spacings.min()
    pair = usable & later(usable, step)
    squares = np.stack([((later(x, step) - x) * pair) ** 2, pair, x**2, usable]).sum(axis=2)
    slopes = _RHOS[:, None] ** spacings

    def solve(weight: np.ndarray, metric: np.ndarray) -> Dynamics:
        misfit = weight @ outcomes - slopes * (weight @ regressors)
        # With even spacings alone the sign of rho is open, and the positive one is taken.
        criterion = np.where((step == 1) | (_RHOS >= 0), (misfit @ metric * misfit).sum(1), np.inf)
        rho = float(_RHOS[criterion.argmin()])
        change, pairs, level, years = squares @ weight
        variance_u = change / pairs / (2 * (1 - rho**step))
        variance_alpha = max(level / years - variance_u, _SMALLEST_VARIANCE)
        return Dynamics(rho, np.sqrt(variance_u * (1 - rho**2)), np.sqrt(variance_alpha))

    first = solve(data.weight, np.eye(len(spacings)))
    by_person = data.weight[:, None] * (outcomes - first.rho**spacings * regressors)
    metric = np.linalg.pinv(by_person.T @ by_person)
    rng = np.random.default_rng(seed)
    draws = [solve(data.weight * rng.exponential(size=len(x)), metric) for _ in range(_REPLICATES)]
    return solve(data.weight, metric), np.std(draws, axis=0, ddof=1)


def youth_loadings(
    data: LogEarnings, residual: np.ndarray, dynamics: Dynamics
) -> tuple[np.ndarray, np.ndarray]:
    """(A,) loadings on alpha and on u: 1 for adults, and what the data say before 25."""
    on_alpha, on_u = np.ones((2, len(data.ages)))
    for column in np.flatnonzero(data.ages < ADULT_AGE):
        weight = data.weight * data.positive[:, column]
        # Years far enough ahead to share little with this one but alpha.
        far = data.positive & (data.ages >= max(ADULT_AGE, data.ages[column] + 5))
        pairs = weight @ far.sum(axis=1)
        product = (weight * residual[:, column]) @ (residual * far).sum(axis=1)
        if pairs >= FEWEST and np.count_nonzero(weight * far.any(axis=1)) >= LEAST_PEOPLE:
            on_alpha[column] = np.clip(product / pairs / dynamics.sd_alpha**2, -1, 1)
        if np.count_nonzero(weight) >= LEAST_PEOPLE:
            variance = weight @ residual[:, column] ** 2 / weight.sum()
            rest = max(variance - (on_alpha[column] * dynamics.sd_alpha) ** 2, variance / 10)
            on_u[column] = np.sqrt(max(rest, _SMALLEST_VARIANCE) / dynamics.variance_u)
    return on_alpha, on_u


def employment_chain(data: LogEarnings) -> tuple[np.ndarray, np.ndarray]:
    """(A+,) the zero share, and how much a zero at this age adds to the chance of one next year."""

    def share(events: np.ndarray, trials: np.ndarray) -> np.ndarray:
        return expit(data.smooth_log_odds(data.weight @ (events & trials), data.weight @ trials))

    persistence, evidence = [], []
    for lag in (1, 2):
        zero, seen = later(data.zero, lag), later(data.observed, lag)
        gap = share(zero, data.zero & seen) - share(zero, data.positive & seen)
        persistence.append(gap.clip(0) ** (1 / lag))
        evidence.append((data.observed & seen).sum(axis=0))
    # Two-year transitions stand in at the ages where waves are biennial.
    biennial = (2 * evidence[0] < evidence[1])[evidence[1] > 0]
    use_two = np.interp(data.modelled_ages, data.ages[evidence[1] > 0], biennial) > 0.5
    return share(data.zero, data.observed), np.where(use_two, persistence[1], persistence[0])


def _instrument_sums(
    x: np.ndarray, usable: np.ndarray, skipped: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(N, K) sums of instrument times change, the same for the lagged change, and (K,) spacings."""
    outcomes, regressors, spacings = [], [], []
    annual = np.zeros_like(usable)
    for step in (1, 2):
        triple = usable & later(usable, step) & later(usable, 2 * step) & ~annual
        annual = triple | later(usable, 1)
        change = (later(x, 2 * step) - later(x, step)) * triple
        lagged_change = (later(x, step) - x) * triple
        for back in range(step * skipped, step * _INSTRUMENTS, step):
            instrument = later(x[:, ::-1], back)[:, ::-1]
            if np.count_nonzero(np.abs(instrument * lagged_change) > 1e-12) >= FEWEST:
                outcomes.append((instrument * change).sum(axis=1))
                regressors.append((instrument * lagged_change).sum(axis=1))
                spacings.append(step)
    if not spacings:
        raise SagaError(
            f"The AR(1) model needs at least {FEWEST} runs of three positive, varying earnings, "
            f"one or two years apart, from age {ADULT_AGE} on. The training people have fewer."
        )
    return np.transpose(outcomes), np.transpose(regressors), np.array(spacings)
