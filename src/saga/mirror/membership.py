"""Whether a mirror gives away who was in the training set."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import rankdata

from saga.disclosure import LEAST_PEOPLE
from saga.errors import SagaError
from saga.panel.data import Panel

FALSE_POSITIVE_RATE = 0.01

_MOST_PEOPLE = 2_000  # each of members, outsiders and reference people
_RECORDS_AT_ONCE = 2_000
_MOST_LABELS = 16
_NEAREST = 1e-3  # squared distance; below it single precision cannot tell records apart
_RESAMPLES = 200
_LEVELS = np.linspace(0.005, 0.995, 100)


@dataclass(frozen=True)
class Membership:
    auc: float  # 0.5: members look no closer to the mirror than outsiders do
    se: float
    n: int  # members and outsiders tested
    tpr: float  # share of members found where `FALSE_POSITIVE_RATE` of outsiders are accused
    tpr_se: float


def membership_auc(members: Panel, outsiders: Panel, mirror: Panel, seed: int) -> Membership:
    """Try to tell members from outsiders by their distance to the closest mirror record.

    An ordinary person is close to some record of any panel, so the distance is set against that to
    the closest reference record. These are outsiders who are not themselves tested.
    """
    if len(members) < LEAST_PEOPLE or len(outsiders) < 2 * LEAST_PEOPLE:
        raise SagaError(
            f"the membership test needs {LEAST_PEOPLE} members and {2 * LEAST_PEOPLE} outsiders, "
            f"and has {len(members):,} and {len(outsiders):,}"
        )
    rng = np.random.default_rng(seed)
    inside = members.take(rng.permutation(len(members))[:_MOST_PEOPLE])
    order = rng.permutation(len(outsiders))[: 2 * _MOST_PEOPLE]
    outside, reference = outsiders.take(order[::2]), outsiders.take(order[1::2])

    space = _Space(reference, mirror)
    targets = np.concatenate([space.place(inside), space.place(outside)])
    score = np.log(space.closest(targets, reference) / space.closest(targets, mirror))
    return _separation(score[: len(inside)], score[len(inside) :], rng)


def leaking_mirror(members: Panel, seed: int, noise: float = 0.05) -> Panel:
    """A positive control, never to be shared: the members' own records with relative `noise`."""
    rng = np.random.default_rng(seed)

    def blurred(values: np.ndarray) -> np.ndarray:
        return values * np.exp(noise * rng.standard_normal(values.shape, np.float32))

    return replace(
        members,
        ids=pd.RangeIndex(len(members)),
        earnings=blurred(members.earnings),
        continuous={name: blurred(values) for name, values in members.continuous.items()},
    )


class _Space:
    """Records as points: birth year, each year's earnings and presence, and mean covariates."""

    def __init__(self, reference: Panel, mirror: Panel) -> None:
        self._years = np.unique(reference.years[reference.observed])
        self._earnings = _knots(reference.earnings)
        self._birth_spread = max(reference.birth_year.std(), 1) / 2
        self._birth_mean = reference.birth_year.mean()
        self._numbers = {
            name: _knots(values)
            for name, values in reference.continuous.items()
            if name in mirror.continuous
        }
        self._labels = {
            name: [reference.levels[name][k] for k in _commonest(codes)]
            for name, codes in reference.categorical.items()
            if name in mirror.categorical
        }

    def place(self, panel: Panel) -> np.ndarray:
        """(N, D) coordinates."""
        years = np.broadcast_to(self._years, (len(panel), len(self._years)))
        earnings = panel.at(panel.earnings, years)
        parts = [
            (panel.birth_year - self._birth_mean) / self._birth_spread,
            np.nan_to_num(np.interp(earnings, *self._earnings)),
            np.isnan(earnings),
        ]
        for name, knots in self._numbers.items():
            values = panel.continuous[name]
            known = ~np.isnan(values)
            parts.append(np.interp(_mean(values, known), *knots) * known.any(axis=1))
        for name, labels in self._labels.items():
            # Each panel numbers its labels in its own way, so they are matched by their text.
            codes = panel.categorical[name]
            for code in pd.Index(panel.levels[name]).get_indexer(labels) + 1:
                parts.append(_mean(codes == code, codes > 0))
        return np.column_stack(parts).astype(np.float32)

    def closest(self, targets: np.ndarray, records: Panel) -> np.ndarray:
        """(len(targets),) squared distance to the closest of `records`."""
        best = np.full(len(targets), np.inf, np.float32)
        for _, block in records.batches(_RECORDS_AT_ONCE):
            points = self.place(block)
            partial = targets @ (-2 * points.T)
            partial += (points**2).sum(axis=1)
            best = np.minimum(best, partial.min(axis=1))
        return (best + (targets**2).sum(axis=1)).clip(_NEAREST)


def _knots(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A map to normal scores, so that no variable or outlier rules the distance."""
    known = values[~np.isnan(values)]
    if not len(known):
        return np.zeros(1), np.zeros(1)
    knots, tie = np.unique(np.quantile(known, _LEVELS), return_inverse=True)
    return knots, ndtri(np.bincount(tie, _LEVELS) / np.bincount(tie))


def _commonest(codes: np.ndarray) -> np.ndarray:
    return np.argsort(-np.bincount(codes.ravel())[1:], kind="stable")[:_MOST_LABELS]


def _mean(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    return np.where(known, values, 0).sum(axis=1) / known.sum(axis=1).clip(1)


def _separation(inside: np.ndarray, outside: np.ndarray, rng: np.random.Generator) -> Membership:
    """The AUC with DeLong's standard error, and the true-positive rate with a bootstrap's."""
    ranks = rankdata(np.r_[inside, outside])
    wins = (ranks[: len(inside)] - rankdata(inside)) / len(outside)
    losses = (ranks[len(inside) :] - rankdata(outside)) / len(inside)
    se = np.sqrt(wins.var(ddof=1) / len(wins) + losses.var(ddof=1) / len(losses))

    def found(members: np.ndarray, others: np.ndarray) -> np.ndarray:
        threshold = np.quantile(others, 1 - FALSE_POSITIVE_RATE, axis=-1, keepdims=True)
        return (members > threshold).mean(axis=-1)

    again = found(*(rng.choice(x, (_RESAMPLES, len(x))) for x in (inside, outside)))
    tpr = float(found(inside, outside))
    return Membership(float(wins.mean()), float(se), len(ranks), tpr, float(again.std(ddof=1)))
