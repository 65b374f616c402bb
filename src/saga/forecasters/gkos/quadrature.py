"""The sums that a process implies for a panel's own pattern of observation.

Employment depends on z alone, and everything else is independent of z and enters the moments as
a polynomial. Putting z on a grid therefore gives the moments without simulation: they carry no
noise and are smooth in every parameter.
"""

from dataclasses import dataclass
from math import comb
from typing import Self

import numpy as np
from scipy.special import expit

from saga.forecasters.gkos.moments import (
    FREQUENCIES,
    ORDERS,
    PAIR_ROWS,
    Design,
    Pairs,
    Sums,
    add_independent,
    powers,
)
from saga.forecasters.log_earnings import LOG_RANGE
from saga.gkos_process import ADULT_AGE, PART_YEAR_LOGS, Process

_POINTS = 201
_SPAN = 5.5  # half-width of the grid, in standard deviations of z at its widest


@dataclass(frozen=True)
class Chain:
    """z as a Markov chain on G points, at A consecutive ages."""

    ages: np.ndarray  # (A,)
    z: np.ndarray  # (G,)
    mass: np.ndarray  # (A, G)
    youth_move: np.ndarray  # (G, G) transition into an age below 25
    adult_move: np.ndarray  # (G, G)

    @classmethod
    def of(cls, process: Process, ages: np.ndarray) -> Self:
        p = process.parameters
        years = np.arange(max(ages[-1] - ADULT_AGE, 0) + 1)
        built_up = process.eta(np.array(ADULT_AGE)).variance * (p.rho ** (2 * years)).sum()
        z = np.linspace(-_SPAN, _SPAN, _POINTS) * (p.sd_z0**4 + built_up**2) ** 0.25

        def move(age: np.ndarray) -> np.ndarray:
            parts = process.eta(age).components
            carried = process.rho(age) * z[:, None]
            return np.sum([p * _normal_on(z, carried + mean, sd) for p, mean, sd in parts], axis=0)

        adult_move = move(np.array(ADULT_AGE))
        mass = [_normal_on(z, np.zeros(1), np.array(p.sd_z0))]
        for _ in years:
            mass.append(mass[-1] @ adult_move)
        by_age = np.array(mass)[(ages - ADULT_AGE + 1).clip(0)]
        return cls(ages, z, by_age, move(np.array(ADULT_AGE - 1)), adult_move)

    def expect(self, values: np.ndarray) -> np.ndarray:
        """(K, A, G) next year's expected `values`, given z at each age; zero at the last age."""
        result = np.zeros_like(values)
        young = np.count_nonzero(self.ages[1:] < ADULT_AGE)
        youth, adult = values[:, 1 : young + 1], values[:, young + 1 :]
        # One large product is much quicker than the K small ones that `@` would make.
        result[:, :young] = np.tensordot(youth, self.youth_move, (2, 1))
        result[:, young:-1] = np.tensordot(adult, self.adult_move, (2, 1))
        return result


def earning_moments(process: Process, chain: Chain, centre: np.ndarray, orders: int) -> np.ndarray:
    """(orders, A, G) E[x^k; earnings are positive | z], leaving alpha and beta out of x."""
    now = process.at(chain.ages[:, None])
    risk = expit(now.spell_intercept + now.spell_slope * chain.z)
    lost = powers(PART_YEAR_LOGS.clip(LOG_RANGE[0]), orders) @ process.part_year(chain.ages).T
    parts = process.eps(chain.ages).components
    full = np.sum([p * _normal_moments(mean, sd**2, orders) for p, mean, sd in parts], axis=0)
    shock = full[:, :, None] * (1 - risk) + add_independent(full, lost)[:, :, None] * risk
    return add_independent(shock, powers(now.level - centre[:, None] + now.on_z * chain.z, orders))


def model_sums(process: Process, chain: Chain, centre: np.ndarray, design: Design) -> Sums:
    """Expected sums. The chain and the (A,) `centre` may run beyond the design's last age."""
    now, seen = process.at(chain.ages), len(design.seen)
    loading = np.stack([now.on_alpha, now.on_beta], axis=1)
    fixed = loading @ process.fixed_covariance @ loading.T
    given_z = earning_moments(process, chain, centre, ORDERS)
    weighted = given_z * chain.mass
    fixed_moments = _normal_moments(np.zeros(len(fixed)), fixed.diagonal(), 4)
    levels = add_independent(weighted[:4].sum(axis=2), fixed_moments)

    waves = _earning_waves(process, chain, centre)
    waves_before = waves.conj() * chain.mass

    pairs = np.empty((PAIR_ROWS, len(design.lag)))
    ahead, start = np.concatenate([given_z, waves.real, waves.imag]), np.arange(len(fixed))
    for lag in range(1, design.lag.max() + 1):
        if lag > design.lag[: design.changes].max():
            ahead = ahead[:2]  # long lags need no higher powers and no waves
        ahead = chain.expect(ahead)
        if (cells := design.lag == lag).any():
            end = np.minimum(start + lag, start[-1])
            between = fixed[start, end]
            spread = fixed[start, start] + fixed[end, end] - 2 * between
            drift = between - fixed[start, start]
            by_age = _pairs(chain.mass, weighted, ahead[:ORDERS], between, spread, drift)
            if len(ahead) > ORDERS:
                cosine, sine = np.split(ahead[ORDERS:], 2)
                wave = (waves_before * (cosine + 1j * sine)).sum(axis=2)
                wave *= np.exp(-(FREQUENCIES[:, None] ** 2) * spread / 2)
                by_age = by_age._replace(wave=np.concatenate([wave.real, wave.imag]))
            pairs[:, cells] = by_age.stacked()[:, :seen] @ design.count[cells].T
    return Sums(np.vstack([np.ones(seen), levels[:, :seen]]) * design.seen, pairs)


def _earning_waves(process: Process, chain: Chain, centre: np.ndarray) -> np.ndarray:
    """(F, A, G) like `earning_moments`, for exp(i frequency x) in place of powers of x."""
    now, turn = process.at(chain.ages[:, None]), 1j * FREQUENCIES[:, None]
    risk = expit(now.spell_intercept + now.spell_slope * chain.z)
    lost = np.exp(turn * PART_YEAR_LOGS) @ process.part_year(chain.ages).T
    parts = process.eps(chain.ages).components
    full = np.sum([p * np.exp(turn * mean + (turn * sd) ** 2 / 2) for p, mean, sd in parts], axis=0)
    shift = np.exp(turn[:, :, None] * (now.level - centre[:, None] + now.on_z * chain.z))
    return full[:, :, None] * (1 - risk + lost[:, :, None] * risk) * shift


def _pairs(
    mass: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    between: np.ndarray,
    spread: np.ndarray,
    drift: np.ndarray,
) -> Pairs:
    """Expected `Pairs` by starting age.

    Alpha and beta add `between` to the product of the two years, `spread` to the variance of
    the change, and `drift` to its covariance with the earlier year. Waves, and powers that
    `after` does not reach, are left at zero.
    """
    orders = len(after)
    joint = (before[:orders].transpose(1, 0, 2) @ after.transpose(1, 2, 0)).transpose(1, 2, 0)
    change = np.zeros((ORDERS, len(mass)))
    for order in range(orders):
        terms = (comb(order, k) * (-1) ** k * joint[k, order - k] for k in range(order + 1))
        change[order] = sum(terms)
    reversal = np.zeros(len(mass))
    if orders == ORDERS:
        reversal += joint[1, 2] - 2 * joint[2, 1] + joint[3, 0]
        reversal += joint[1, 0] * spread + 2 * change[1] * drift
    earlier, later = before[:2].sum(axis=2), (after[:2] * mass).sum(axis=2)
    return Pairs(
        change=add_independent(change, _normal_moments(np.zeros(len(mass)), spread, ORDERS)),
        before=joint[1, 0],
        product=joint[1, 1] + between * joint[0, 0],
        reversal=reversal,
        both_zero=1 - earlier[0] - later[0] + joint[0, 0],
        exit=earlier - joint[:2, 0],
        entry=later - joint[0, :2],
        wave=np.zeros((2 * len(FREQUENCIES), len(mass))),
    )


def _normal_on(z: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    # A normal narrower than half a step would snap to the grid; the cap avoids slow subnormals.
    score = (z - mean) / np.maximum(sd, (z[1] - z[0]) / 2)
    density = np.exp(-np.minimum(score**2 / 2, 60))
    return density / density.sum(axis=-1, keepdims=True)


def _normal_moments(mean: np.ndarray, variance: np.ndarray, orders: int) -> np.ndarray:
    raw = [np.ones_like(mean), mean]
    for order in range(2, orders):
        raw.append(mean * raw[-1] + (order - 1) * variance * raw[-2])
    return np.stack(raw)
