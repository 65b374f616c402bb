"""The moments that estimation matches, and their person bootstrap.

Every moment is a function of sums over ages, or over pairs of years in a range of ages. The data
and the model supply the same sums, so one piece of code turns both into moments.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb
from typing import NamedTuple

import numpy as np

from saga.forecasters.log_earnings import FEWEST, LogEarnings, later
from saga.gkos_process import ADULT_AGE
from saga.progress import track

ORDERS = 6  # powers 0 to 5
CHANGE_BINS = ((25, 34), (30, 39), (35, 44), (40, 49), (50, 59))
CHANGE_LAGS = (1, 3, 5)
LINK_LAGS = (1, 2, 4, 10, 20)  # even beyond the first, so that biennial waves have them
# The characteristic function of changes sees the narrow peak, which powers barely register.
FREQUENCIES = np.array([1.5, 4.0, 10.0])
PAIR_ROWS = 20

_PEOPLE_AT_ONCE = 2048


class Pairs(NamedTuple):
    """Quantities of two years, where x is log earnings net of the age's centre."""

    change: np.ndarray  # (ORDERS, ...) powers of the change in x, both years positive
    before: np.ndarray  # the earlier x, both positive
    product: np.ndarray  # the product of the two, both positive
    reversal: np.ndarray  # the earlier x times the squared change, both positive
    both_zero: np.ndarray
    exit: np.ndarray  # (2, ...) powers 0 and 1 of the earlier x, when the later year is zero
    entry: np.ndarray  # (2, ...) the same of the later x, when the earlier year is zero
    wave: np.ndarray  # (6, ...) cosines, then sines, of each frequency times the change

    def stacked(self) -> np.ndarray:
        """(PAIR_ROWS, ...) everything along one axis."""
        singles = [self.before, self.product, self.reversal, self.both_zero]
        return np.stack([*self.change, *singles, *self.exit, *self.entry, *self.wave])

    @classmethod
    def unstack(cls, rows: np.ndarray) -> Pairs:
        return cls(
            rows[:6], rows[6], rows[7], rows[8], rows[9], rows[10:12], rows[12:14], rows[14:]
        )


class Sums(NamedTuple):
    """Sums over people. The data's have a leading axis of bootstrap replicates."""

    ages: np.ndarray  # (..., 5, A) the count, then powers 0 to 3 of x among positive years
    pairs: np.ndarray  # (..., PAIR_ROWS, C) `Pairs` in each cell


@dataclass(frozen=True)
class Design:
    """Which pairs of years make up each of C cells, and how often the panel shows them."""

    lag: np.ndarray  # (C,)
    member: np.ndarray  # (C, A) whether a pair that starts at this age is in the cell
    count: np.ndarray  # (C, A) weighted number of such pairs
    seen: np.ndarray  # (A,) weighted number of people at each age
    groups: np.ndarray  # (G, A) the age groups of moments in levels
    changes: int  # this many leading cells give moments of changes; the rest link levels


def design_for(data: LogEarnings) -> Design:
    ages, observed = data.ages, data.observed
    count = {
        lag: data.weight @ (observed & later(observed, lag))
        for lag in {*LINK_LAGS, *CHANGE_LAGS, *(lag + 1 for lag in CHANGE_LAGS)}
    }
    cells = []
    for first, last in CHANGE_BINS:
        member = (ages >= first) & (ages <= last)
        for lag in CHANGE_LAGS:
            # Biennial waves have no odd lags, and the next even one stands in.
            biennial = 2 * count[lag][member].sum() < count[lag + 1][member].sum()
            cells.append((lag + int(biennial), member))
    changes = len(cells)
    # Behaviour changes fast before 25, so groups are two years wide there and five after.
    label = np.where(ages < ADULT_AGE, (ages - ADULT_AGE) // 2, (ages - ADULT_AGE) // 5)
    groups = label == np.unique(label)[:, None]
    cells += [(lag, member) for member in groups for lag in LINK_LAGS]
    return Design(
        lag=np.array([lag for lag, _ in cells]),
        member=np.array([member for _, member in cells]),
        count=np.array([count[lag] * member for lag, member in cells]),
        seen=data.weight @ observed,
        groups=groups,
        changes=changes,
    )


def bootstrap_sums(
    data: LogEarnings, design: Design, replicates: int, rng: np.random.Generator
) -> Sums:
    """The data's sums in row 0, then those of each replicate.

    People get exponential weights, which resample whole histories and never empty a cell.
    """
    ages = np.zeros((replicates + 1, 5, len(data.ages)))
    pairs = np.zeros((replicates + 1, PAIR_ROWS, len(design.lag)))
    firsts = range(0, len(data.weight), _PEOPLE_AT_ONCE)
    for first in track(firsts, len(firsts), "GKOS data moments"):
        rows = slice(first, first + _PEOPLE_AT_ONCE)
        weight = rng.exponential(size=(replicates + 1, len(data.weight[rows])))
        weight[0] = 1
        weight *= data.weight[rows]
        own = _person_sums(data.x[rows], data.positive[rows], data.zero[rows], design)
        ages += (weight @ own.ages).swapaxes(0, 1)
        pairs += (weight @ own.pairs).swapaxes(0, 1)
    return Sums(ages, pairs)


def moments(sums: Sums, design: Design) -> np.ndarray:
    """(..., K) every moment; NaN where its cell is empty."""
    return np.concatenate([value for value, _ in _moments_and_sizes(sums, design)], axis=-1)


def well_measured(sums: Sums, design: Design) -> np.ndarray:
    """(K,) whether a moment of these (unreplicated) sums rests on enough observations."""
    return np.concatenate([size for _, size in _moments_and_sizes(sums, design)]) >= FEWEST


def add_independent(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Raw moments of a sum of independent variables, from theirs along axis 0."""
    return np.stack(
        [
            sum(comb(order, k) * first[k] * second[order - k] for k in range(order + 1))
            for order in range(len(first))
        ]
    )


def powers(values: np.ndarray, orders: int, start: np.ndarray | float = 1.0) -> np.ndarray:
    """(orders, ...) `start` times values to the power 0, 1, ..."""
    result = np.empty((orders, *values.shape))
    result[0] = start
    for order in range(1, orders):
        np.multiply(result[order - 1], values, out=result[order])
    return result


def _person_sums(x: np.ndarray, positive: np.ndarray, zero: np.ndarray, design: Design) -> Sums:
    """Each person's own sums, as (5, N, A) and (PAIR_ROWS, N, C)."""
    pairs = np.empty((PAIR_ROWS, len(x), len(design.lag)))
    for lag in np.unique(design.lag):
        after, later_positive, later_zero = (later(v, lag) for v in (x, positive, zero))
        both = positive & later_positive
        angle = (FREQUENCIES[:, None, None] * (after - x)).astype(np.float32)
        by_age = Pairs(
            change=powers(after - x, ORDERS, both),
            before=x * both,
            product=x * after * both,
            reversal=x * (after - x) ** 2 * both,
            both_zero=zero & later_zero,
            exit=powers(x, 2, positive & later_zero),
            entry=powers(after, 2, zero & later_positive),
            wave=np.concatenate([np.cos(angle), np.sin(angle)]) * both,
        )
        cells = design.lag == lag
        pairs[:, :, cells] = by_age.stacked() @ design.member[cells].T.astype(float)
    return Sums(np.stack([positive | zero, *powers(x, 4, positive)]), pairs)


def _moments_and_sizes(sums: Sums, design: Design) -> list[tuple[np.ndarray, np.ndarray]]:
    rows = np.moveaxis(sums.pairs, -2, 0)
    short = Pairs.unstack(rows[..., : design.changes])
    change = short.change
    link = Pairs.unstack(rows[..., design.changes :])
    level = np.moveaxis(sums.ages @ design.groups.T, -2, 0)[1:]
    with np.errstate(divide="ignore", invalid="ignore"):
        both, after_zero = link.change[0], link.both_zero + link.entry[0]
        mean_before, mean_after = link.before / both, (link.before + link.change[1]) / both
        return [
            *((value, change[0]) for value in _shape(change)),
            *((wave / change[0], change[0]) for wave in short.wave),
            # A transitory shock enters changes symmetrically, so its skew shows only here.
            ((short.reversal - short.before * change[2] / change[0]) / change[0], change[0]),
            *((value, level[0]) for value in list(_shape(level))[1:]),
            (link.product / both - mean_before * mean_after, both),
            (link.both_zero / after_zero, after_zero),
            (link.exit[1] / link.exit[0], link.exit[0]),
            (link.entry[1] / link.entry[0], link.entry[0]),
        ]


def _shape(sums: np.ndarray) -> Iterator[np.ndarray]:
    """The mean, the variance and the standardised higher moments, from sums of powers."""
    raw = sums / sums[0]
    central = add_independent(raw, powers(-raw[1], len(raw)))
    yield from (raw[1], central[2])
    yield from (central[order] / central[2] ** (order / 2) for order in range(3, len(raw)))
