"""GMM estimation of the GKOS process, with standard errors."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import OptimizeResult, approx_fprime, least_squares

from saga.config.forecasters import Gkos
from saga.errors import SagaError
from saga.forecasters.estimates import Estimate
from saga.forecasters.gkos import moments
from saga.forecasters.gkos.quadrature import model_sums
from saga.forecasters.gkos.specification import ADULT, Specification
from saga.forecasters.log_earnings import FEWEST, LogEarnings
from saga.gkos_process import (
    ADULT_AGE,
    LAST_PUBLISHED_AGE,
    PUBLISHED,
    PUBLISHED_LAMBDA,
    PUBLISHED_PROFILE,
    PUBLISHED_UNIT,
    Process,
    decades,
)
from saga.progress import log, track

_SHRINKAGE = 0.5  # share of each covariance between two moments that the weights ignore
# No moment counts as known better than this. On a large panel that the process does not quite
# describe, a few razor-sharp moments would otherwise decide the whole fit.
_MODEL_ERROR = 0.01
_TOLERANCE = 1e-3  # the search stops once a step gains less than this share of the criterion
_STEP = 1e-7
_AT_BOUND = 0.25  # standard errors
_PROFILE_LABELS = {
    "a0": "Age profile: constant a0, in thousands",
    "a1": "Age profile: linear term a1",
    "a2": "Age profile: quadratic term a2",
    "a": "Non-employment: constant a",
    "b": "Non-employment: age slope b",
}


class Fit(NamedTuple):
    process: Process
    estimates: list[Estimate]
    converged: bool


class _Problem:
    """The moments of one panel, and their weighted distance from those of any parameters."""

    def __init__(self, data: LogEarnings, replicates: int, seed: int) -> None:
        self.specification, self.design = Specification(data), moments.design_for(data)
        self.start, self.low, self.high, self.width = np.array(
            [free[1:] for free in self.specification.free]
        ).T
        sums = moments.bootstrap_sums(
            data, self.design, 2 * replicates, np.random.default_rng(seed)
        )
        measured = moments.moments(sums, self.design)
        self.used = moments.well_measured(moments.Sums(sums.ages[0], sums.pairs[0]), self.design)
        self.used &= measured.std(axis=0) > 1e-9
        _check_support(data, self.used[: 5 * self.design.changes])
        self.measured = measured[:, self.used]
        self.targets = [self.specification.targets(by_age) for by_age in sums.ages]
        # Weights and standard errors get separate replicates: weights favour the directions in
        # which their own replicates happen to vary least.
        self.covariance = np.cov(self.measured[1 : replicates + 1], rowvar=False)
        self.spare = range(replicates + 1, 2 * replicates + 1)

    def whitener(self, model_error: float) -> np.ndarray:
        """(K, K) a square root of the weights: the inverse of the shrunk bootstrap covariance."""
        own = _SHRINKAGE * self.covariance.diagonal() + model_error**2
        shrunk = (1 - _SHRINKAGE) * self.covariance + np.diag(own)
        return solve_triangular(np.linalg.cholesky(shrunk), np.eye(len(shrunk)), lower=True)

    def process(self, vector: np.ndarray, replicate: int = 0) -> Process:
        return self.specification.process(vector, *self.targets[replicate])[0]

    def misfit(self, vector: np.ndarray, whitener: np.ndarray, replicate: int = 0) -> np.ndarray:
        """(K + P,) weighted errors of the moments, then each parameter's pull from its prior."""
        process, chain = self.specification.process(vector, *self.targets[replicate])
        sums = model_sums(process, chain, self.specification.centre, self.design)
        errors = moments.moments(sums, self.design)[self.used] - self.measured[replicate]
        return np.concatenate([whitener @ errors, (vector - self.start) / self.width])

    def search(self, start: np.ndarray, whitener: np.ndarray, iterations: int) -> OptimizeResult:
        # A step that overshoots is tried again, shorter, so an iteration may take two trials.
        trials = 2 * iterations
        ticks = track(range(trials), trials, "GKOS search")
        misfit = partial(self.misfit, whitener=whitener)

        def jacobian(vector: np.ndarray) -> np.ndarray:
            next(ticks, None)
            return approx_fprime(vector, misfit, _STEP)

        result = least_squares(
            misfit,
            start,
            jacobian,
            bounds=(self.low, self.high),
            x_scale=self.width,
            ftol=_TOLERANCE,
            max_nfev=trials,
        )
        log.info("GKOS: criterion %.0f on %d moments", 2 * result.cost, self.used.sum())
        return result


def estimate(data: LogEarnings, settings: Gkos, seed: int) -> Fit:
    problem = _Problem(data, settings.bootstrap, seed)
    whitener = problem.whitener(_MODEL_ERROR)
    result = problem.search(problem.start, whitener, settings.max_iterations)
    if 2 * result.cost < problem.used.sum():
        # The misfit is no more than noise, so the allowance for model error only costs precision.
        whitener = problem.whitener(0)
        result = problem.search(result.x, whitener, settings.max_iterations)
    process = problem.process(result.x)
    profile = _profile_terms(process, data)
    gradient = approx_fprime(result.x, lambda x: _profile_terms(problem.process(x), data), _STEP)

    # The sandwich formula, applied to each replicate's misfit so that it covers the profiles too.
    influence = -np.linalg.pinv(result.jac)
    rng = np.random.default_rng([seed, 1])
    draws = []
    for replicate in track(problem.spare, len(problem.spare), "GKOS standard errors"):
        misfit = problem.misfit(result.x, whitener, replicate)
        # The prior is redrawn as well, so a parameter the data leave open keeps a wide error.
        misfit[-len(result.x) :] += rng.standard_normal(len(result.x))
        shift = influence @ (misfit - result.fun)
        terms = _profile_terms(problem.process(result.x, replicate), data)
        draws.append([*terms + gradient @ shift, *shift])

    labels = [*_PROFILE_LABELS.values(), *(free.label for free in problem.specification.free)]
    published = published_values()
    errors = np.std(draws, axis=0, ddof=1)
    # The search stays strictly inside its bounds, so it only ever comes close to one.
    room = np.minimum(result.x - problem.low, problem.high - result.x)
    held = np.r_[np.full(len(profile), np.inf), room] < _AT_BOUND * errors
    estimates = [
        Estimate(parameter=label, value=value, se=se, published=published.get(label), at_bound=x)
        for label, value, se, x in zip(
            labels, [*profile, *result.x], errors, held.tolist(), strict=True
        )
    ]
    return Fit(process, estimates, bool(result.success))


def published_values() -> dict[str, float]:
    """The published parameters under the labels of the estimates."""
    adult = PUBLISHED.model_dump() | {"spell_rate": PUBLISHED_LAMBDA}
    return {label: PUBLISHED_PROFILE[name] for name, label in _PROFILE_LABELS.items()} | {
        free.label: adult[name] for name, free in ADULT.items()
    }


def _check_support(data: LogEarnings, change_moments: np.ndarray) -> None:
    if len(_published_ages(data)) < 4 or change_moments.sum() < 10:
        raise SagaError(
            f"The GKOS model needs people followed for several years between {ADULT_AGE} and "
            f"{LAST_PUBLISHED_AGE}, with {FEWEST} or more pairs of positive, varying earnings. "
            f"The training people cover ages {data.ages[0]}-{data.ages[-1]} and give only "
            f"{change_moments.sum()} moments of earnings changes."
        )


def _published_ages(data: LogEarnings) -> np.ndarray:
    return data.ages[(data.ages >= ADULT_AGE) & (data.ages <= LAST_PUBLISHED_AGE)]


def _profile_terms(process: Process, data: LogEarnings) -> np.ndarray:
    """a0, a1, a2, a and b: the published polynomials that come closest to the free profiles."""
    ages = _published_ages(data)
    now, fit = process.at(ages), np.polynomial.polynomial.polyfit
    level = fit(decades(ages), now.level - np.log(PUBLISHED_UNIT), 2)
    return np.concatenate([level, fit(decades(ages), now.spell_intercept, 1)])
