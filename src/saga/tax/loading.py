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
from saga.tax.definition import Definition, Reform
from saga.tax.schedule import Schedule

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
    settings = read_yaml(path)
    name = " + ".join(Path(file).stem for file in (path, *reform_files))
    reforms = [reform for file in reform_files for reform in _with_included(Path(file))]
    files = input_paths(path, *(file for file, _ in reforms))
    with _blaming(name_or_path):
        schedule = Schedule(name, Definition.model_validate(settings), files)
    for file, reform in reforms:
        with _blaming(file):
            settings, before = _reformed(settings, reform), schedule
            schedule = Schedule(name, Definition.model_validate(settings), files)
            _refuse_idle_additions(before.definition, schedule.definition)
    return schedule


def _with_included(first: Path) -> list[tuple[Path, Reform]]:
    """The reforms in the order in which they apply."""
    read = cache(_read_reform)

    def visit(file: Path, parents: tuple[Path, ...]) -> Iterator[tuple[Path, Reform]]:
        reform = read(file)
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
    merged = merge(settings, reform.model_dump(exclude_unset=True, exclude={"include"}))
    merged["description"] = reform.description
    # A new value must not keep the old one's source.
    merged["parameters"] = settings.get("parameters", {}) | reform.parameters
    for section in ("amounts", "taxes", "credits"):
        known = settings.get(section, {})
        for name, rule in getattr(reform, section).items():
            if name not in known and "of" not in (rule or {}):
                raise SagaError(f"'{name}' is not among the {section}; {suggest(name, known)}")
            if rule is None:
                del merged[section][name]
    return merged


def _refuse_idle_additions(before: Definition, after: Definition) -> None:
    """A mistyped parameter would otherwise be a new one, and the reform would do nothing."""
    known = {*before.parameters, *before.amounts}
    read = {name for rule in after.rules.values() for name in rule.names()}
    for name in (*after.parameters, *after.amounts):
        if name not in known | read:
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
