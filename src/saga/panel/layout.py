"""Finding the configured columns among those of a long or a wide table."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from saga.config.panel import PanelConfig, plain_name
from saga.errors import SagaError, suggest
from saga.progress import log

_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_JOINERS = " _.-()[]"


@dataclass(frozen=True)
class Layout:
    """Positions of the needed columns."""

    single: dict[str, int]
    yearly: dict[str, dict[int, int]]  # by year; empty for a long table

    @property
    def years(self) -> list[int]:
        return sorted({year for by_year in self.yearly.values() for year in by_year})

    @property
    def positions(self) -> list[int]:
        yearly = [k for by_year in self.yearly.values() for k in by_year.values()]
        return sorted({*self.single.values(), *yearly})


def split_year(name: str) -> tuple[str, int] | None:
    """The stem and year of a name such as `pay_2001`, `2001 pay` or `pay2001_sek`."""
    years = _YEAR.findall(name)
    if len(years) != 1:
        return None
    parts = (part.strip(_JOINERS) for part in _YEAR.split(name))
    return "_".join(filter(None, parts)), int(years[0])


def locate(names: Sequence[str], config: PanelConfig) -> Layout:
    """A table is wide if it has no year column, and earnings columns with years in their names."""
    columns = config.columns
    dated: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for position, name in enumerate(names):
        if found := split_year(name):
            dated[_stem_key(found[0])].append((found[1], position))
    earnings = _stem_key(columns.earnings)
    dated[earnings] = dated[earnings] or dated[""]  # bare years
    _check_mentions(names, {stem for stem, found in dated.items() if found}, config)
    long = bool(_matches(names, columns.year))
    if not long and not dated[earnings] and (stems := [s for s in dated if len(dated[s]) > 2]):
        raise SagaError(
            f"no column '{columns.year}', and none such as '{columns.earnings}_2001'; "
            f"for a wide panel, set panel.columns.earnings to one of {stems[:30]}"
        )
    if long or not dated[earnings]:
        return Layout({name: _find(names, name) for name in config.needed}, {})

    single, yearly = {}, {}
    for name in config.needed:
        if name == columns.year:
            continue
        if name != columns.person and (found_in := dated[_stem_key(name)]):
            yearly[name] = dict(found_in)
            if len(yearly[name]) < len(found_in):
                raise SagaError(f"two columns hold '{name}' for the same year")
        else:
            single[name] = _find(names, name)
    if columns.age in single:
        raise SagaError(
            f"column '{columns.age}' does not say in which year people had that age; "
            f"put the year in its name, as in '{columns.age}_{max(yearly[columns.earnings])}'"
        )
    return Layout(single, yearly)


def _stem_key(name: str) -> str:
    return plain_name(name.strip(_JOINERS))


def _matches(names: Sequence[str], name: str) -> list[int]:
    return [k for k, column in enumerate(names) if column == name] or [
        k for k, column in enumerate(names) if plain_name(column) == plain_name(name)
    ]


def _find(names: Sequence[str], name: str) -> int:
    matches = _matches(names, name)
    if len(matches) > 1:
        raise SagaError(f"{len(matches)} columns are named '{name}'")
    if not matches:
        raise SagaError(
            f"no column '{name}'; {suggest(name, names)} Name your columns under 'panel' in the "
            "config; 'saga check' writes one"
        )
    return matches[0]


def _check_mentions(names: Sequence[str], stems: set[str], config: PanelConfig) -> None:
    """A misspelt name in these settings would leave codes or nominal amounts in the data."""
    known = stems | {plain_name(name) for name in (*names, *config.needed)}
    for name in config.prices.columns if config.prices else ():
        if plain_name(name) not in known:
            raise SagaError(f"no column '{name}', which panel.prices.columns names")
    for name in config.missing:
        if plain_name(name) not in known | {"all", "categorical"}:
            log.warning("no column '%s', which panel.missing names", name)
