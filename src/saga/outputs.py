"""Writing results so that a failure leaves nothing half-written and nothing foreign is lost."""

import hashlib
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from saga.errors import SagaError
from saga.files import exists, reason, spare_inputs


@contextmanager
def _temporary_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """With the parent's permissions. On Windows, a file made in one of `tempfile`'s folders
    stays its owner's alone after it is moved out."""
    (folder := parent / f"{prefix}{secrets.token_hex(8)}").mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary name that becomes the file or folder `path` if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _temporary_folder(path.parent, ".partial-") as folder:
        staged = folder / path.name
        yield staged
        if staged.is_dir() and path.exists():
            shutil.rmtree(path)
        staged.replace(path)


@contextmanager
def checkpoints_in(folder: Path) -> Iterator[dict[str, dict[str, str]]]:
    """Yield the setting that puts checkpoints in `folder`, and remove them if all goes well."""
    yield {"compute": {"checkpoints": str(folder)}}
    shutil.rmtree(folder, ignore_errors=True)


def require_writable(folder: Path) -> list[Path]:
    """Refuse a folder that cannot be made or written in. Return those that are yet to be made."""
    ancestry = (folder, *folder.absolute().parents)
    new = list(takewhile(lambda path: not _taken(path), ancestry))
    if not (nearest := ancestry[len(new)]).is_dir():
        raise SagaError(f"{nearest}: is a file, so it cannot hold the output")
    try:  # permissions alone say nothing of a read-only disk or a network share
        with _temporary_folder(nearest, ".saga-trial-"):
            return new
    except OSError as error:
        raise SagaError(
            f"{folder}: cannot write there: {reason(error)}; choose another folder"
        ) from None


def _taken(path: Path) -> bool:
    return exists(path) or path.is_symlink()


class OutputFolder:
    """A user's folder. A hidden list of hashes records which of its files are ours to replace."""

    def __init__(
        self, path: str | Path, kind: str, names: Iterable[str], inputs: Iterable[Path] = ()
    ) -> None:
        """Refuse at once if writing `names` would fail, or harm `inputs` or someone's work."""
        self.path = Path(path)
        self._names = set(names)
        self._list = self.path / f".saga-{kind}"
        self._partial = f".saga-{kind}-partial-"
        spare_inputs([self.path, *(self.path / name for name in sorted(self._names))], inputs)
        self._new = require_writable(self.path)
        self._replaceable(self._names)
        for scratch in self.path.glob(f"{self._partial}*"):
            try:
                with FileLock(scratch / "lock", timeout=0):
                    pass
            except Timeout:
                raise SagaError(
                    f"{self.path}: another run is writing its {kind} here; "
                    "wait for it, or choose another folder"
                ) from None
            shutil.rmtree(scratch)  # a killed run's

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a scratch folder whose files replace our earlier ones if all goes well."""
        with self._scratch() as folder:
            yield folder
            written = {file.name: sha256(file) for file in sorted(folder.iterdir())}
            listing = "".join(f"{digest}  {name}\n" for name, digest in written.items())
            (folder / self._list.name).write_text(listing, "utf-8")
            # Asked again, since a user may have edited a file during a long run.
            for file in self._replaceable({*self._names, *written}):
                file.unlink()  # from here on nothing needs room on the disk
            for name in (self._list.name, *written):
                (folder / name).replace(self.path / name)

    def _replaceable(self, names: Iterable[str]) -> list[Path]:
        """Those of the files that exist. Refuse unless each is as we left it."""
        listing = self._list.read_text("utf-8", "replace") if exists(self._list) else ""
        lines = (line.rpartition("  ") for line in listing.splitlines())
        digests = {name: digest for digest, _, name in lines}
        files = [file for name in sorted(names) if _taken(file := self.path / name)]
        for file in files:
            if file.name not in digests:
                cause = "exists and was not written by saga; move it"
            elif not digests[file.name]:
                cause = (
                    "saga 0.1 wrote it and kept no hash, so it may have been edited; "
                    f"move or delete {', '.join(file.name for file in files)},"
                )
            elif file.is_symlink() or not file.is_file() or sha256(file) != digests[file.name]:
                cause = "has changed since saga wrote it; move or delete it,"
            else:
                continue
            raise SagaError(f"{file}: {cause} or choose another folder")
        return files

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        """Inside the folder, so that a killed run leaves nobody's forecast anywhere else."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with (
                _temporary_folder(self.path, self._partial) as scratch,
                FileLock(scratch / "lock"),
            ):
                (folder := scratch / "files").mkdir()
                yield folder
        except BaseException:
            with suppress(OSError):
                for made in self._new:
                    made.rmdir()
            raise


def sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def write_parquet(parts: Iterable[Mapping[str, pa.Table]], folder: Path) -> None:
    """Append each part's tables to the files of their names, holding one part at a time."""
    with ExitStack() as files:
        writers: dict[str, pq.ParquetWriter] = {}
        for part in parts:
            for name, table in part.items():
                if name not in writers:
                    repeated = [x.name for x in table.schema if not pa.types.is_floating(x.type)]
                    path = folder / f"{name}.parquet"
                    writer = pq.ParquetWriter(path, table.schema, use_dictionary=repeated)
                    writers[name] = files.enter_context(writer)
                writers[name].write_table(table)


def write_csv(frame: pd.DataFrame, path: Path, float_format: str | None = None) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = frame.replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
    safe.to_csv(path, index=False, float_format=float_format, lineterminator="\n")
