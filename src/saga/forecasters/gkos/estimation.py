"""GMM estimation of the GKOS process, with standard errors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import least_squares

from saga.config import Gkos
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
_TOLERANCE = 1e-3  # the search stops once a step gains less than this share of the criterion
_STEP = 1e-7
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


def estimate(data: LogEarnings, settings: Gkos, seed: int) -> Fit:
    specification, design = Specification(data), moments.design_for(data)
    # Weights and standard errors get separate replicates: weights favour the directions in
    # which their own replicates happen to vary least.
    sums = moments.bootstrap_sums(data, design, 2 * settings.bootstrap, np.random.default_rng(seed))
    measured = moments.moments(sums, design)
    used = moments.well_measured(moments.Sums(sums.ages[0], sums.pairs[0]), design)
    used &= measured.std(axis=0) > 1e-9
    _check_support(data, used[: 5 * design.changes])
    measured = measured[:, used]
    whiten = _whitener(measured[1 : settings.bootstrap + 1])
    start, low, high, width = np.array([free[1:] for free in specification.free]).T

    def evaluate(vector: np.ndarray, replicate: int = 0) -> tuple[np.ndarray, Process]:
        process, chain = specification.process(vector, *specification.targets(sums.ages[replicate]))
        implied = moments.moments(model_sums(process, chain, specification.centre, design), design)
        misfit = whiten @ (implied[used] - measured[replicate])
        return np.concatenate([misfit, (vector - start) / width]), process

    log.info("GKOS: fitting %d parameters to %d moments", len(start), used.sum())
    # A step that overshoots is tried again, shorter, so an iteration may take two trials.
    trials = 2 * settings.max_iterations
    ticks = track(range(trials), trials, "GKOS search")

    def jacobian(vector: np.ndarray) -> np.ndarray:
        next(ticks, None)
        return _derivative(lambda point: evaluate(point)[0], vector)

    result = least_squares(
        lambda vector: evaluate(vector)[0],
        start,
        jacobian,
        bounds=(low, high),
        x_scale=width,
        ftol=_TOLERANCE,
        max_nfev=trials,
    )
    log.info("GKOS: criterion %.0f after %d steps", 2 * result.cost, result.njev)
    residual, process = evaluate(result.x)

    # The sandwich formula, applied to each replicate's misfit so that it covers the profiles too.
    influence = -np.linalg.pinv(result.jac)
    rng = np.random.default_rng([seed, 1])
    replicates = range(settings.bootstrap + 1, len(measured))
    profile = _profile_terms(process, data)
    gradient = _derivative(lambda point: _profile_terms(evaluate(point)[1], data), result.x)
    draws = []
    for replicate in track(replicates, len(replicates), "GKOS standard errors"):
        other, other_process = evaluate(result.x, replicate)
        # The prior is redrawn as well, so a parameter the data leave open keeps a wide error.
        other[-len(start) :] += rng.standard_normal(len(start))
        shift = influence @ (other - residual)
        draws.append([*_profile_terms(other_process, data) + gradient @ shift, *shift])

    labels = [*_PROFILE_LABELS.values(), *(free.label for free in specification.free)]
    published = published_values()
    estimates = [
        Estimate(parameter=label, value=value, se=se, published=published.get(label))
        for label, value, se in zip(
            labels, [*profile, *result.x], np.std(draws, axis=0, ddof=1), strict=True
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


def _whitener(replicates: np.ndarray) -> np.ndarray:
    """(K, K) a square root of the weights: the inverse of the shrunk bootstrap covariance."""
    covariance = np.cov(replicates, rowvar=False)
    shrunk = (1 - _SHRINKAGE) * covariance + _SHRINKAGE * np.diag(covariance.diagonal())
    return solve_triangular(np.linalg.cholesky(shrunk), np.eye(len(shrunk)), lower=True)


def _derivative(function: Callable[[np.ndarray], np.ndarray], point: np.ndarray) -> np.ndarray:
    moved = [function(point + step) for step in _STEP * np.eye(len(point))]
    return (np.array(moved) - function(point)).T / _STEP


def _published_ages(data: LogEarnings) -> np.ndarray:
    return data.ages[(data.ages >= ADULT_AGE) & (data.ages <= LAST_PUBLISHED_AGE)]


def _profile_terms(process: Process, data: LogEarnings) -> np.ndarray:
    """a0, a1, a2, a and b: the published polynomials that come closest to the free profiles."""
    ages = _published_ages(data)
    now, fit = process.at(ages), np.polynomial.polynomial.polyfit
    level = fit(decades(ages), now.level - np.log(PUBLISHED_UNIT), 2)
    return np.concatenate([level, fit(decades(ages), now.spell_intercept, 1)])
