"""The distribution of (alpha, beta, z) at the end of a window, by a mixture Kalman filter.

Given which normal each shock came from, the process is linear and Gaussian. A particle is one
such history, with the exact mean and covariance of the state, so the fixed effects are never
sampled and cannot degenerate. Each year every particle branches into all its possible
continuations, and the branches are thinned back to a fixed number.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtri

from saga.gkos_process import ADULT_AGE, AGES, PART_YEAR_LOGS, Process, Profile, State
from saga.noise import Noise

# logistic(x) is the sum of share * Phi(x / spread) to within 6e-4.
_PROBITS = ((0.56442, 1 / 0.76862), (0.43558, 1 / 0.43525))
# The log share of a part-worked year is skewed, so it is cut into four near-normal pieces.
_PART_YEAR_PIECES = np.digitize(PART_YEAR_LOGS, [-2.0, -0.9, -0.3]) == np.arange(4)[:, None]
_OUTLIER_SD = 2.0
_TINY = 1e-30
_Z = 2  # position of z in the state


class Belief(NamedTuple):
    """For each of N people, a mixture of K normals over (alpha, beta, z)."""

    log_weight: np.ndarray  # (N, K)
    mean: np.ndarray  # (3, N, K)
    covariance: np.ndarray  # (3, 3, N, K)

    @property
    def weight(self) -> np.ndarray:
        weight = np.exp(self.log_weight - self.log_weight.max(axis=1, keepdims=True))
        return weight / weight.sum(axis=1, keepdims=True)

    def pick(self, particles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Copies of the means and covariances of these (N, M) particles."""
        people, count = self.log_weight.shape
        flat = particles + count * np.arange(people)[:, None]
        mean, covariance = self.mean.reshape(3, -1), self.covariance.reshape(3, 3, -1)
        return mean.take(flat, axis=1), covariance.take(flat, axis=2)


class _Errors(NamedTuple):
    """The E normals that a year's measurement error can come from."""

    log_share: np.ndarray  # (N, E)
    mean: np.ndarray  # (N, E)
    variance: np.ndarray  # (N, E)
    sign: np.ndarray  # (N, E): 1 if the year has a spell, -1 if not, 0 if it was not observed


def condition(
    process: Process,
    earnings: np.ndarray,
    ages: np.ndarray,
    noise: Noise,
    particles: int,
    outlier_share: float = 0.0,
) -> Belief:
    """The belief in the last year of (N, T) earnings, where NaN is a year not observed."""
    belief = _prior(process, ages[:, 0] - 1, particles)
    for column in range(earnings.shape[1]):
        age, earned = ages[:, [column]], earnings[:, [column]]
        errors = _errors(process, age, earned, outlier_share)
        belief = _advance(process, belief, age, earned, errors, noise)
    return belief


def draw_states(belief: Belief, noise: Noise) -> State:
    """(N, M) draws of each part of the state."""
    # In order of z, so that stratified picks spread over it.
    order = belief.mean[_Z].argsort(axis=1, kind="stable")
    chosen = _systematic(np.take_along_axis(belief.weight, order, 1), noise.paths, noise.offset())
    # Shuffled, so that a path's number says nothing about its place in the distribution.
    chosen = np.take_along_axis(chosen, noise.uniform().argsort(axis=1).argsort(axis=1), 1)
    mean, covariance = belief.pick(np.take_along_axis(order, chosen, 1))
    for part in (_Z, 0, 1):
        sd = np.sqrt(covariance[part, part].clip(_TINY))
        column = covariance[part] / sd
        mean += column * noise.normal()
        covariance -= column * column[:, None]
    return State(*mean)


def _prior(process: Process, age: np.ndarray, particles: int) -> Belief:
    """The population at these (N,) ages. Particles differ in their past kinds of eta."""
    rng = np.random.default_rng(0)
    z_mean = np.zeros((len(AGES), particles))
    z_variance = np.full((len(AGES), particles), process.parameters.sd_z0**2)
    rho, eta = process.parameters.rho, process.eta(np.array(ADULT_AGE))
    for now in AGES[ADULT_AGE:]:
        first = rng.permutation(particles) + rng.random() < eta.p * particles
        z_mean[now] = rho * z_mean[now - 1] + np.where(first, eta.mean1, eta.mean2)
        z_variance[now] = rho**2 * z_variance[now - 1] + np.where(first, eta.sd1, eta.sd2) ** 2
    index = age.clip(AGES[0], AGES[-1])
    mean, covariance = np.zeros((3, len(age), particles)), np.zeros((3, 3, len(age), particles))
    mean[_Z], covariance[_Z, _Z] = z_mean[index], z_variance[index]
    covariance[:_Z, :_Z] = process.fixed_covariance[:, :, None, None]
    return Belief(np.zeros((len(age), particles)), mean, covariance)


def _errors(process: Process, age: np.ndarray, earned: np.ndarray, outliers: float) -> _Errors:
    eps = process.eps(age)
    one = np.ones(age.shape)
    rows = [(p * (1 - outliers) * one, mean, sd**2, -1) for p, mean, sd in eps.components]
    rows.append((outliers * one, 0 * one, _OUTLIER_SD**2 * one, -1))
    chance = process.part_year(age)
    for piece in _PART_YEAR_PIECES:
        share, first, second = ((chance * piece * PART_YEAR_LOGS**k).sum(-1) for k in range(3))
        mean = first / share
        rows.append((share, mean, second / share - mean**2 + eps.variance, 1))
    shares, means, variances, signs = zip(*rows, strict=True)
    positive = earned > 0
    # Without positive earnings the error is irrelevant, and one branch takes all the weight.
    weight = np.where(positive, np.hstack(shares), np.arange(len(rows)) == 0)
    with np.errstate(divide="ignore"):
        log_share = np.log(weight)
    sign = np.where(positive, signs, earned == 0)
    return _Errors(log_share, np.hstack(means), np.hstack(variances), sign)


def _advance(
    process: Process,
    belief: Belief,
    age: np.ndarray,
    earned: np.ndarray,
    errors: _Errors,
    noise: Noise,
) -> Belief:
    """One year: carry z forward, branch, thin, and update on what was seen."""
    now, rho, eta = process.at(age), process.rho(age), process.eta(age)
    belief.mean[_Z] *= rho
    belief.covariance[_Z] *= rho
    belief.covariance[:, _Z] *= rho
    eta_mean, eta_variance = np.hstack([eta.mean1, eta.mean2]), np.hstack([eta.sd1, eta.sd2]) ** 2
    positive = earned > 0
    residual = np.log(np.where(positive, earned, 1.0)) - now.level
    loading = np.stack([now.on_alpha, now.on_beta, now.on_z])

    # Branches are laid out as (person, eta component, error component, particle).
    def by_particle(values: np.ndarray) -> np.ndarray:
        return values.astype(np.float32)[:, None, None, :]

    def by_eta(values: np.ndarray) -> np.ndarray:
        return values.astype(np.float32)[:, :, None, None]

    def by_error(values: np.ndarray) -> np.ndarray:
        return values.astype(np.float32)[:, None, :, None]

    cross = _project(loading, belief.covariance)
    surprise = by_particle(residual - _project(loading, belief.mean)) - by_eta(now.on_z * eta_mean)
    surprise = surprise - by_error(errors.mean)
    variance = by_particle(_project(loading, cross)) + by_eta(now.on_z**2 * eta_variance)
    variance = variance + by_error(errors.variance)
    precision = by_particle(positive) / variance
    z_cross = by_particle(cross[_Z]) + by_eta(now.on_z * eta_variance)
    z_mean = by_particle(belief.mean[_Z]) + by_eta(eta_mean) + z_cross * precision * surprise
    z_variance = by_particle(belief.covariance[_Z, _Z]) + by_eta(eta_variance)
    z_variance = z_variance - z_cross**2 * precision
    # A rough chance of the year's employment state steers the thinning and is then divided out.
    index = by_particle(now.spell_intercept) + by_particle(now.spell_slope) * z_mean
    index /= np.sqrt(1 + by_particle(now.spell_slope**2 * np.pi / 8) * z_variance.clip(0))
    rough = -np.log1p(np.exp((-by_error(errors.sign) * index).clip(-30, 30)))
    log_weight = by_particle(belief.log_weight) + by_eta(np.log([[eta.p, 1 - eta.p]]))
    log_weight = log_weight + by_error(errors.log_share) + rough
    log_weight -= (precision * surprise**2 + by_particle(positive) * np.log(variance)) / 2

    people, particles = belief.log_weight.shape
    flat = log_weight.reshape(people, -1)
    kept = _systematic(np.exp(flat - flat.max(axis=1, keepdims=True)), particles, noise.offset())
    eta_kind, error_kind, parent = np.unravel_index(kept, log_weight.shape[1:])

    def of_kept(values: np.ndarray) -> np.ndarray:
        return np.take_along_axis(values.reshape(people, -1), kept, 1)

    mean, covariance = belief.pick(parent)
    mean[_Z] += np.take_along_axis(eta_mean, eta_kind, 1)
    covariance[_Z, _Z] += np.take_along_axis(eta_variance, eta_kind, 1)
    cross = _project(loading, covariance)
    error_variance = np.take_along_axis(errors.variance, error_kind, 1)
    gain = cross * (positive / (_project(loading, cross) + error_variance))
    mean += gain * of_kept(surprise)
    covariance -= gain * cross[:, None]
    sign = np.take_along_axis(errors.sign, error_kind, 1)
    thinned = Belief(-of_kept(rough).astype(float), mean, covariance)
    return _update_on_spell(thinned, now, sign, noise)


def _update_on_spell(belief: Belief, now: Profile, sign: np.ndarray, noise: Noise) -> Belief:
    """Learn about z from whether there was a spell: a noisy index of z crossed zero, or not.

    A year without a spell leaves z nearly normal, so its new mean and variance are enough. Spells
    skew z, so a particle with one draws the index itself, which is exact.
    """
    particles = sign.shape[1]
    cross = belief.covariance[_Z] * (sign * now.spell_slope)
    index = sign * (now.spell_intercept + now.spell_slope * belief.mean[_Z])
    index_variance = cross[_Z] * sign * now.spell_slope
    sd = np.stack([np.sqrt(index_variance + spread**2) for _, spread in _PROBITS])
    score = index / sd
    log_chance = log_ndtr(score)
    log_joint = log_chance + np.log([share for share, _ in _PROBITS])[:, None, None]
    log_total = np.logaddexp(*log_joint)
    posterior = np.exp(log_joint - log_total)
    hazard = np.exp(-(score**2) / 2 - log_chance) / np.sqrt(2 * np.pi)
    shift = np.add(*(posterior * hazard / sd))
    shrink = shift**2 + np.add(*(posterior * hazard * score / sd**2))

    # Two irrational steps give neighbours, which are often copies, well-spread pairs of uniforms.
    for_probit, for_index = (
        (noise.offset() + step * np.arange(particles)) % 1 for step in (0.7548777, 0.5698403)
    )
    spell = sign > 0
    first = for_probit[spell] < posterior[0, spell]
    drawn_sd = np.where(first, *sd[:, spell])
    tail = for_index[spell] * np.exp(np.where(first, *log_chance[:, spell]))
    shift[spell] = -ndtri(tail.clip(_TINY, 1 - 1e-9)) / drawn_sd
    shrink[spell] = drawn_sd**-2

    log_weight = belief.log_weight + log_total
    return Belief(
        log_weight - log_weight.max(axis=1, keepdims=True),
        belief.mean + cross * shift,
        belief.covariance - cross * shrink * cross[:, None],
    )


def _project(loading: np.ndarray, values: np.ndarray) -> np.ndarray:
    # Written out, because a matrix product's rounding can depend on the size of the batch.
    return loading[0] * values[0] + loading[1] * values[1] + loading[2] * values[2]


def _systematic(weight: np.ndarray, count: int, offset: np.ndarray) -> np.ndarray:
    """(N, count) columns of each row, drawn in proportion to `weight` at equal spacing."""
    total = weight.cumsum(axis=1, dtype=float)
    reached = np.floor(total / total[:, -1:] * count + offset.clip(0, 1 - 1e-7)).astype(int)
    copies = np.diff(reached, axis=1, prepend=0)
    return np.arange(weight.size).repeat(copies.ravel()).reshape(-1, count) % weight.shape[1]
