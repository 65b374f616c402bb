"""Finding the configured columns among those of a long or a wide table."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from saga.config.panel import Columns, PanelConfig, plain_name
from saga.errors import Doubt, SagaError, suggest
from saga.panel.reading.cells import full_year
from saga.panel.reading.doubts import about_century
from saga.progress import log

YEAR_NAMES = "(calendar|income|tax|survey|s)year|yr|[aå]r|inkomst[aå]r|jahr|ann[eé]e"

_ANY_YEAR = 2000  # offered for a panel that has no calendar
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_SHORT_YEARS = re.compile(r"(?<!\d)\d\d(?!\d)"), re.compile(r"(?<!\d)\d(?!\d)")
_JOINERS = " _.-()[]"


@dataclass(frozen=True)
class Layout:
    """Positions of the needed columns."""

    single: dict[str, int]
    yearly: dict[str, dict[int, int]] = field(default_factory=dict)  # by year; empty if long
    birth_year: str = ""  # the name of that column, if it is read
    age: str = ""  # likewise
    undated: bool = False  # a long table whose years follow from its ages
    age_year: int = 0  # of the one age in a wide table, or of the first row in an undated one

    @property
    def years(self) -> list[int]:
        return sorted({year for by_year in self.yearly.values() for year in by_year})

    @property
    def positions(self) -> list[int]:
        yearly = [k for by_year in self.yearly.values() for k in by_year.values()]
        return sorted({*self.single.values(), *yearly})


def bare_name(name: str) -> str:
    """The form in which a name is matched with the usual names for a role."""
    return re.sub(r"[\W_]", "", name.casefold())


def split_year(name: str, short_from: int | None = None) -> tuple[str, int] | None:
    """The stem and year of a name such as `pay_2001`, `2001 pay` or `pay2001_sek`.

    With `short_from`, also of `pay01`.
    """
    for pattern in (_YEAR, *(_SHORT_YEARS if short_from else ())):
        if years := pattern.findall(name):
            break
    if len(years) != 1:
        return None
    parts = (part.strip(_JOINERS) for part in pattern.split(name))
    year = full_year(int(years[0]), short_from or 0) if pattern is not _YEAR else int(years[0])
    return "_".join(filter(None, parts)), year


def among(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Those of the `wanted` columns that a long or a wide table has."""
    stems = (found[0] for name in names if (found := split_year(name)))
    held = {plain_name(name) for name in (*names, *stems)}
    return [name for name in wanted if plain_name(name) in held]


def has_short_year(name: str) -> bool:
    return not _YEAR.search(name) and bool(_SHORT_YEARS[0].search(name))


def locate(names: Sequence[str], config: PanelConfig) -> Layout:
    """A table is wide if it has no year column, and earnings columns with years in their names."""
    columns, earnings = config.columns, _stem_key(config.columns.earnings)
    dated = _by_stem(names, earnings, config.two_digit_years_from)
    _check_mentions(names, {stem for stem, found in dated.items() if found}, config)
    if not _matches(names, columns.year):
        if not config.two_digit_years_from:
            _refuse_short_years(names, config, [year for year, _ in dated[earnings]])
        if dated[earnings]:
            return _wide(names, dated, config)
        if undated := _undated(names, config):
            return undated
        if stems := [stem for stem in dated if len(dated[stem]) > 2]:
            raise SagaError(
                f"no column '{columns.year}', and none such as '{columns.earnings}_2001'; "
                f"for a wide panel, set panel.columns.earnings to one of {stems[:30]}"
            )
    return _layout({name: _find(names, name) for name in config.needed}, {}, config)


type _Dated = dict[str, list[tuple[int, int]]]  # years and positions, by stem


def _by_stem(names: Sequence[str], earnings: str, short_from: int | None) -> _Dated:
    dated: _Dated = defaultdict(list)
    for position, name in enumerate(names):
        if found := split_year(name, short_from):
            dated[_stem_key(found[0])].append((found[1], position))
    dated[earnings] = dated[earnings] or dated[""]  # bare years
    return dated


def _layout(
    single: dict[str, int], yearly: dict[str, dict[int, int]], config: PanelConfig, then: int = 0
) -> Layout:
    age = config.columns.age or ""
    return Layout(single, yearly, "" if age else config.columns.birth_year, age, age_year=then)


def _refuse_short_years(names: Sequence[str], config: PanelConfig, full: list[int]) -> None:
    """Names such as `pay99`, alone or leading up to `pay2000`, which would else be passed over."""
    earnings = _stem_key(config.columns.earnings)
    found = _by_stem(names, earnings, max(full, default=2000) - 90)[earnings]
    short = {year: names[k] for year, k in found if has_short_year(names[k]) and year not in full}
    if full:
        doubted = any(abs(year - other) <= 2 for year in short for other in full)
    else:
        doubted = len(short) > 1 or (bool(short) and not _matches(names, config.columns.earnings))
    if doubted:
        raise about_century(
            f"no column '{config.columns.year}', and '{short[min(short)]}' has no four-digit year",
            (year % 100 for year in short),
            max([*full, *short]) if full else None,
        )


def _wide(names: Sequence[str], dated: _Dated, config: PanelConfig) -> Layout:
    columns = config.columns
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
    if columns.age and len(ages := yearly.get(columns.age, {})) == 1:
        ((then, single[columns.age]),) = ages.items()  # it holds even if that year is skipped
        return _layout(single, {n: x for n, x in yearly.items() if n != columns.age}, config, then)
    if columns.age not in single:
        return _layout(single, yearly, config)
    if not config.age_year:
        years = sorted(yearly[columns.earnings])
        raise Doubt(
            f"column '{columns.age}' does not say in which year people had that age; set "
            f"panel.age_year, or put the year in its name, as in '{columns.age}_{years[-1]}'",
            {"panel.age_year": sorted({years[0], years[-1]})},
        )
    return _layout(single, yearly, config, config.age_year)


def _undated(names: Sequence[str], config: PanelConfig) -> Layout | None:
    """A long table with ages, unless it seems to hold its years under another name."""
    columns, age = config.columns, config.columns.age or "age"
    if (
        columns.year != Columns().year
        or any(re.fullmatch(YEAR_NAMES, bare_name(name)) for name in names)
        or not (_matches(names, age) and _matches(names, columns.earnings))
    ):
        return None
    born = columns.birth_year
    if born == Columns().birth_year and not _matches(names, born):
        born = ""
    if not (born or config.age_year):
        raise Doubt(
            f"no column '{columns.year}' or '{columns.birth_year}'; name one under panel.columns, "
            "or, if there are only ages, set panel.age_year to the year of each person's first row",
            {"panel.age_year": [_ANY_YEAR]},
        )
    wanted = [name for name in config.needed if name not in (columns.year, columns.birth_year)]
    single = {name: _find(names, name) for name in (*wanted, age, born) if name}
    return Layout(single, {}, born, age, undated=True, age_year=config.age_year or 0)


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
    converted = {
        "prices.columns": config.prices.columns if config.prices else (),
        "currency.columns": config.currency.columns if config.currency else (),
        "multiply": [name for name, factor in config.multiply.items() if factor != 1],
    }
    amounts = [config.columns.earnings, *config.continuous]
    for setting, listed in converted.items():
        for name in listed:
            if plain_name(name) not in known:
                raise SagaError(
                    f"no column '{name}', which panel.{setting} names; {suggest(name, amounts)}"
                )
            stem = (split_year(name, config.two_digit_years_from) or ("",))[0]
            one_year = plain_name(stem) in map(plain_name, amounts) and name not in amounts
            if one_year and not _matches(names, config.columns.year):
                raise SagaError(f"panel.{setting} takes '{stem}' for all years, not '{name}'")
    for name in config.missing:
        if plain_name(name) not in known | {"all", "categorical"}:
            log.warning("no column '%s', which panel.missing names", name)
