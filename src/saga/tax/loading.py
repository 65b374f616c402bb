"""Reading a schedule, and laying reforms over it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from saga.config import merge, read_yaml
from saga.errors import SagaError, suggest
from saga.files import exists, input_paths
from saga.tax.definition import PRICES, SECTIONS, UPRATING, Definition, Reform, dated
from saga.tax.schedule import Schedule
from saga.tax.terms import parts

MAX_INCLUDES = 100
MAX_INCLUDE_DEPTH = 20

_DATA = Path(__file__).parent / "data"


def built_in() -> list[str]:
    """The names of the schedules that come with the package."""
    return sorted(file.stem for file in _DATA.glob("*.yaml"))


def schedule_file(name_or_path: str | Path) -> Path:
    return _DATA / f"{name_or_path}.yaml" if name_or_path in built_in() else Path(name_or_path)


def load_schedule(name_or_path: str | Path, *reform_files: str | Path) -> Schedule:
    """A built-in schedule or a YAML file, with each reform applied on top of those before it."""
    path = schedule_file(name_or_path)
    if not exists(path) or path.is_dir():
        raise SagaError(
            f"{name_or_path}: neither a file nor a built-in schedule; "
            f"{suggest(str(name_or_path), built_in())}"
        )
    name = " + ".join(Path(file).stem for file in (path, *reform_files))
    settings, reforms = _layers(path)
    reforms += [reform for file in reform_files for reform in _with_included(Path(file))]
    files = input_paths(path, *(file for file, _ in reforms))
    with _blaming(name_or_path):
        schedule = Schedule(name, Definition.model_validate(settings), files)
    for file, reform in reforms:
        with _blaming(file):
            settings, before = _reformed(settings, reform), schedule
            schedule = Schedule(name, Definition.model_validate(settings), files)
            _refuse_idle_additions(before.definition, schedule.definition)
    return schedule


def _layers(path: Path) -> tuple[dict[str, Any], list[tuple[Path, Reform]]]:
    """The settings of the schedule that a file extends, if any, and the changes to them."""
    settings = read_yaml(path)
    if "extends" not in settings:
        return settings, []
    if (base := settings["extends"]) not in built_in():
        raise SagaError(
            f"{path}: extends: '{base}' is no built-in schedule; {suggest(str(base), built_in())}"
        )
    settings, reforms = _layers(schedule_file(base))
    return settings, reforms + _with_included(path, whole=True)


def _with_included(first: Path, *, whole: bool = False) -> list[tuple[Path, Reform]]:
    """The reforms in the order in which they apply."""
    read = cache(_read_reform)

    def visit(file: Path, parents: tuple[Path, ...]) -> Iterator[tuple[Path, Reform]]:
        reform = read(file)
        if reform.extends and (parents or not whole):
            raise SagaError(f"{file}: 'extends' makes it a schedule; a reform lists only changes")
        if file.resolve() in parents:
            raise SagaError(f"{file}: includes itself")
        if len(parents) > MAX_INCLUDE_DEPTH:
            raise SagaError(f"{first}: include: nested past the limit of {MAX_INCLUDE_DEPTH} files")
        for included in reform.include:
            yield from visit(file.parent / included, (*parents, file.resolve()))
        yield file, reform

    reforms = list(islice(visit(first, ()), MAX_INCLUDES + 2))
    if len(reforms) - 1 > MAX_INCLUDES:
        raise SagaError(f"{first}: include: past the limit of {MAX_INCLUDES} files, with repeats")
    return reforms


def _read_reform(file: Path) -> Reform:
    settings = read_yaml(file)
    with _blaming(file):
        return Reform.model_validate(settings)


def _reformed(settings: dict[str, Any], reform: Reform) -> dict[str, Any]:
    changes = reform.model_dump(exclude_unset=True, exclude={"include", "extends"})
    merged = merge(settings, changes, {"description": reform.description})
    year = int(settings["year"])
    for section in ("indices", "parameters"):
        known = settings.get(section, {})
        given = getattr(reform, section).items()
        merged[section] = known | {k: _revalued(k, known.get(k), new, year) for k, new in given}
    for section in SECTIONS:
        known = settings.get(section, {})
        for name, rule in getattr(reform, section).items():
            if name not in known and "of" not in (rule or {}):
                raise SagaError(f"'{name}' is not among the {section}; {suggest(name, known)}")
            if rule is None:
                del merged[section][name]
    return merged


def _revalued(name: str, old: Any, new: Any, year: int) -> Any:
    """A parameter or index after a reform. A new value does not keep the old one's source."""
    if old is None:
        return new
    old = old if isinstance(old, dict) else {"value": old}
    if not isinstance(new, dict) and old.get("uprate"):
        raise SagaError(
            f"{name} follows {old['uprate']}, so a new amount needs its date: write "
            f"{{values: {{YEAR: {new}}}}}, or {{value: {new}}} for that sum in every year"
        )
    if not isinstance(new, dict) or "value" in new:
        return new
    if "uprate" in new and new["uprate"] is None:
        old = {k: x for k, x in old.items() if k not in UPRATING}
    if "values" not in new:
        return old | new
    try:
        first = min(values := dated(new["values"]))
        earlier = dated(old.get("values", {}))
        if "value" in old:
            earlier = {year if old.get("uprate") else first - 1: old["value"]}
        values = _before(first, earlier) | values
    except TypeError, ValueError:
        return new  # validation names the fault
    rest = {k: x for k, x in old.items() if k not in ("value", "source")}
    if "unrounded" in rest:
        rest["unrounded"] = _before(first, dated(rest["unrounded"]))
    return rest | new | {"values": values}


def _before(date: int, values: dict[int, Any]) -> dict[int, Any]:
    return {key: given for key, given in values.items() if key < date}


def _refuse_idle_additions(before: Definition, after: Definition) -> None:
    """A mistyped parameter would otherwise be a new one, and the reform would do nothing."""
    known, now = ([*x.parameters, *x.amounts, *x.indices, *x.columns] for x in (before, after))
    read = {parts(text).name for text in after.reads()}
    read |= {PRICES, *(given.uprate for given in after.parameters.values() if given.uprate)}
    for name in now:
        if name not in known and name not in read:
            raise SagaError(f"'{name}' is new and no rule uses it; {suggest(name, known)}")


@contextmanager
def _blaming(source: str | Path) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]  # later ones often only follow from the first
        keys, message = ".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")
        raise SagaError(": ".join(filter(None, (str(source), keys, message)))) from None
    except SagaError as error:
        raise SagaError(f"{source}: {error}") from None
