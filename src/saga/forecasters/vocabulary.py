"""Coding categories the same way in training and in any later file."""

import numpy as np
from pydantic import BaseModel

from saga.disclosure import LEAST_PEOPLE
from saga.panel.data import Panel


class Vocabulary(BaseModel):
    """The categories that training saw often enough. All others read as missing."""

    labels: dict[str, list[str]]

    @classmethod
    def learn(cls, panel: Panel, names: tuple[str, ...]) -> Vocabulary:
        labels = {}
        for name in names:
            codes = np.sort(panel.categorical[name], axis=1)
            distinct = codes[np.diff(codes, axis=1, prepend=0) > 0]
            common = np.flatnonzero(np.bincount(distinct) >= LEAST_PEOPLE)
            labels[name] = [panel.levels[name][code - 1] for code in common]
        return cls(labels=labels)

    @property
    def sizes(self) -> list[int]:
        return [len(labels) + 1 for labels in self.labels.values()]

    def _recode(self, panel: Panel, name: str) -> np.ndarray:
        """This vocabulary's code for each of the panel's. Letter case counts only if it must."""
        known = {label: code for code, label in enumerate(self.labels[name], start=1)}
        known = {label.casefold(): code for label, code in known.items()} | known
        codes = (known.get(x, known.get(x.casefold(), 0)) for x in panel.levels[name])
        return np.array([0, *codes])

    def encode(self, panel: Panel) -> np.ndarray:
        """(N, T, columns) codes in this vocabulary."""
        codes = np.zeros((*panel.earnings.shape, len(self.labels)), np.int64)
        for column, name in enumerate(self.labels):
            codes[..., column] = self._recode(panel, name)[panel.categorical[name]]
        return codes

    def unknown_shares(self, panel: Panel) -> dict[str, float]:
        """By column, the share of the panel's labels that will read as missing."""
        shares = {}
        for name in self.labels:
            unknown = self._recode(panel, name)[1:] == 0
            counts = np.bincount(panel.categorical[name].ravel(), minlength=len(unknown) + 1)[1:]
            shares[name] = float(counts[unknown].sum() / max(counts.sum(), 1))
        return shares
