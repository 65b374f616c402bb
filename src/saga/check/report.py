"""The findings about a panel, and their text. Counts only, never a person."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import pandas as pd

from saga.config import Config
from saga.conformal.thresholds import LEAST_IN_GROUP
from saga.panel.data import TopCode
from saga.panel.screening.top_codes import describe

_WIDTH = 100


@dataclass(frozen=True)
class Report:
    config: Config  # with the guesses applied
    guesses: dict[str, Any]  # by dotted key
    wide: bool
    people: int
    rows: int  # person-years
    waves: list[int]  # years in which anyone's earnings are known
    ages: tuple[int, int]
    zeros: int  # losses included
    losses: int
    missing: dict[str, int]  # rows, by column
    gaps: int  # years without a row between a person's first and last
    top_codes: dict[int, TopCode]  # by year
    notes: tuple[str, ...]  # what reading changed or left out
    zero_weights: int | None  # people; None without weights
    effective_people: float | None  # Kish's effective sample size
    excluded: dict[str, int]  # people who would get no forecast, by reason
    thin: dict[str, int]  # people whose forecast would not be calibrated, by reason
    split: dict[str, int]  # people in each set of a fit
    horizons: pd.DataFrame  # one row for each horizon that any calibration person reaches
    oldest_age: int
    warnings: list[str]
    unused: list[str]  # columns that could be covariates
    starter: str  # YAML

    @property
    def top_ties(self) -> dict[int, int]:
        """People with top-coded earnings, by year."""
        return {year: code.people for year, code in self.top_codes.items()}

    def __str__(self) -> str:
        sections = {
            "Guessed settings (confirm them)": [(k, str(v)) for k, v in self.guesses.items()],
            "Read": self._contents(),
            "Excluded from forecasts": [
                (_share(count, self.people), reason) for reason, count in self.excluded.items()
            ]
            or [("nobody", "")],
            "Forecast, but not calibrated": [
                (_share(count, self.people), reason) for reason, count in self.thin.items()
            ],
            "A fit": self._fit(),
            "Warnings": [("-", warning) for warning in self.warnings],
        }
        return "\n\n".join(_section(title, rows) for title, rows in sections.items() if rows)

    def _contents(self) -> list[tuple[str, str]]:
        missing = [f"{name} {_share(n, self.rows)}" for name, n in self.missing.items() if n]
        weights = (
            f"'{self.config.panel.weight}', worth {self.effective_people:,.0f} equally weighted "
            f"people; {self.zero_weights:,} people have weight 0"
            if self.effective_people is not None
            else "none"
        )
        prices = self.config.panel.prices
        return [
            ("people", f"{self.people:,}"),
            ("rows", f"{self.rows:,} person-years, from a {'wide' if self.wide else 'long'} table"),
            ("years", f"{_runs(self.waves)} ({len(self.waves)} waves)"),
            ("ages", f"{self.ages[0]}-{self.ages[1]}"),
            ("prices", f"converted to {prices.base_year}" if prices else "taken to be constant"),
            ("zero earnings", _share(self.zeros, self.rows)),
            ("losses", f"{self.losses:,}, counted among the zeros" if self.losses else "none"),
            ("missing", "; ".join(missing) or "none"),
            ("gaps", f"{self.gaps:,} years without a row inside people's histories"),
            ("top codes", describe(self.top_codes)),
            ("weights", weights),
            ("unused columns", ", ".join(self.unused) or "none"),
            *(("note", note) for note in self.notes),
        ]

    def _fit(self) -> list[tuple[str, str]]:
        usable = self.horizons[self.horizons["calibrated"]]
        rows = [
            ("people", ", ".join(f"{n:,} {name}" for name, n in self.split.items())),
            (
                "oldest age",
                f"{self.oldest_age}, where lifetimes end unless lifetime.last_age is set",
            ),
            ("calibrated horizons", _runs(usable["horizon"])),
        ]
        if len(usable):
            ends = usable.iloc[[0, -1]].drop_duplicates()
            counts = (f"{row.people:,} at horizon {row.horizon}" for row in ends.itertuples())
            rows.append(("calibration people", ", ".join(counts)))
        rows.append(("other horizons", "uncalibrated; each needs 19 people, more if weighted"))
        if self.config.panel.groups:
            every = usable["horizon"][usable["calibrated_groups"] == usable["groups"]]
            some = usable["horizon"][usable["calibrated_groups"] > 0]
            rows += [
                ("within every group", _runs(every)),
                ("within some groups", f"{_runs(some)}; a group needs {LEAST_IN_GROUP} people"),
            ]
        return rows


def _share(count: int, total: int) -> str:
    return f"{count:,} ({count / total:.1%})"


def _runs(numbers: Iterable[int]) -> str:
    """Ascending numbers as text such as "1-4, 6"."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda x: x[1] - x[0])]
    return ", ".join(f"{r[0]}-{r[-1]}" if len(r) > 1 else str(r[0]) for r in runs) or "none"


def _section(title: str, rows: list[tuple[str, str]]) -> str:
    indent = max(len(label) for label, _ in rows) + 4
    lines = [title]
    for label, text in rows:
        # A column's name must not be able to steer the terminal.
        plain = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
        wrapped = textwrap.wrap(plain, _WIDTH - indent, break_on_hyphens=False)
        lines.append((f"  {label}".ljust(indent) + f"\n{' ' * indent}".join(wrapped)).rstrip())
    return "\n".join(lines)
