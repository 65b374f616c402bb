"""Asking about a file that the user named."""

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
