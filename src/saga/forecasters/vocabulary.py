"""Coding categories the same way in training and in any later file."""

from typing import ClassVar

import numpy as np
from pydantic import BaseModel

from saga.panel.data import Panel


class Vocabulary(BaseModel):
    """The categories that training saw often enough. All others read as missing."""

    min_people: ClassVar[int] = 10

    labels: dict[str, list[str]]

    @classmethod
    def learn(cls, panel: Panel, names: tuple[str, ...]) -> "Vocabulary":
        labels = {}
        for name in names:
            codes = np.sort(panel.categorical[name], axis=1)
            distinct = codes[np.diff(codes, axis=1, prepend=0) > 0]
            common = np.flatnonzero(np.bincount(distinct) >= cls.min_people)
            labels[name] = [panel.levels[name][code - 1] for code in common]
        return cls(labels=labels)

    @property
    def sizes(self) -> list[int]:
        return [len(labels) + 1 for labels in self.labels.values()]

    def encode(self, panel: Panel) -> np.ndarray:
        """(N, T, columns) codes in this vocabulary."""
        codes = np.zeros((*panel.earnings.shape, len(self.labels)), np.int64)
        for column, (name, labels) in enumerate(self.labels.items()):
            known = {label: code for code, label in enumerate(labels, start=1)}
            recode = np.array([0, *(known.get(label, 0) for label in panel.levels[name])])
            codes[..., column] = recode[panel.categorical[name]]
        return codes
