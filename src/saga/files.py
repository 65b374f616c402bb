"""Asking about a file that the user named."""

from collections.abc import Iterable
from pathlib import Path

from saga.errors import SagaError


def exists(path: Path) -> bool:
    """`Path.exists` answers no for a file in a locked folder, which hides the cause."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError:
        return False
    except OSError as error:
        raise SagaError(f"{path}: {reason(error)}") from error
    return True


def reason(error: Exception) -> str:
    """Of a system error, only words such as "permission denied", without its number and file."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror[0].lower() + error.strerror[1:]
    return str(error)


def input_paths(*sources: object) -> tuple[Path, ...]:
    """The `sources` that name a file or folder, in a form that outlasts a change of directory."""
    return tuple(Path(x).absolute() for x in sources if isinstance(x, str | Path))


def spare_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse outputs that are an input or lie inside one, by whatever name or link."""
    owners = {
        _identity(part): given
        for given in inputs
        for part in (given, *given.rglob("*"))
        if exists(part)
    }
    for output in outputs:
        real = output.resolve()
        for place in (real, *real.parents):
            if place.exists() and (given := owners.get(_identity(place))):
                relation = "is" if place == real else "lies inside"
                raise SagaError(
                    f"{output}: {relation} the input {given}; choose another folder for the output"
                )


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
