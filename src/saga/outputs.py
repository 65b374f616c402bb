"""Writing results so that a failure leaves nothing half-written and nothing foreign is lost."""

import hashlib
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from saga.errors import SagaError
from saga.files import exists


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


class OutputFolder:
    """A user's folder. A hidden list records which of its files are ours to replace."""

    def __init__(self, path: str | Path, kind: str, names: Iterable[str]) -> None:
        """Refuse at once if writing any of `names` would destroy someone else's work."""
        self.path = Path(path)
        self._list = self.path / f".saga-{kind}"
        self._partial = f".saga-{kind}-partial-"
        ancestry = (self.path, *self.path.absolute().parents)
        self._new = [folder for folder in ancestry if not exists(folder)]
        if not (nearest := ancestry[len(self._new)]).is_dir():
            raise SagaError(f"{nearest}: is a file, so it cannot hold the {kind}")
        listed = self._list.read_text("utf-8").split() if exists(self._list) else []
        self._ours = {name for name in names if exists(self.path / name)}
        if foreign := sorted(self._ours - set(listed)):
            raise SagaError(
                f"{self.path / foreign[0]}: exists and was not written by saga; "
                "move it or choose another folder"
            )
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
            written = sorted(file.name for file in folder.iterdir())
            (folder / self._list.name).write_text("\n".join(written), "utf-8")
            for name in self._ours:  # from here on nothing needs room on the disk
                (self.path / name).unlink(missing_ok=True)
            for name in (self._list.name, *written):
                (folder / name).replace(self.path / name)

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
