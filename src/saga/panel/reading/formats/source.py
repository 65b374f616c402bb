"""The bytes of a file, unpacked as they are read, so that no copy of a panel is left on disk."""

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self
from zipfile import ZipFile

from saga.errors import SagaError

MAX_BYTES = 50 * 10**9  # of a format that is read in one piece
MAX_RATIO = 600  # panels pack to a tenth or so, and gzip reaches 1,030 on a run of one byte
_SMALL = 10**8  # bytes that may be packed to any ratio
CHUNK = 2**20

UNPACKERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
_NO_PANEL = re.compile(r"(^|/)(\.|__MACOSX/|(read.?me|licen[cs]e)[^/]*$)|/$", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    path: Path
    suffix: str  # of the unpacked file, in lower case
    unpack: Callable[..., Any] = nullcontext

    @classmethod
    def of(cls, path: Path, known: tuple[str, ...]) -> Self:
        """`known` holds the suffixes that tell the panel from the other files of an archive."""
        suffix = path.suffix.lower()
        if suffix in UNPACKERS:
            return cls(path, Path(path.stem).suffix.lower() or ".csv", UNPACKERS[suffix])
        if suffix != ".zip":
            return cls(path, suffix)
        with ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not _NO_PANEL.search(name)]
        panels = [name for name in names if name.lower().endswith((*known, *UNPACKERS, ".zip"))]
        if len(panels) != 1:
            raise SagaError(f"the archive must hold one panel, but has {names[:10]}; unpack it")
        return cls.member(path, panels[0])

    @classmethod
    def member(cls, path: Path, name: str) -> Self:
        def unpack(packed: IO[bytes]) -> IO[bytes]:
            try:
                return ZipFile(packed).open(name)
            except RuntimeError as error:  # a password, or a method such as Deflate64
                raise SagaError(f"cannot be unpacked here; unpack it first ({error})") from error

        return cls(path, Path(name).suffix.lower(), unpack)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Without limits: go through `chunks` first."""
        with self.path.open("rb") as packed, self.unpack(packed) as file:
            yield file

    def chunks(self) -> Iterator[bytes]:
        size = 0
        limit_size(self.path.stat().st_size)
        with self.path.open("rb") as packed, self.unpack(packed) as file:
            while chunk := file.read(CHUNK):
                size += len(chunk)
                limit_size(size, packed.tell())
                yield chunk

    def whole(self) -> Path | io.BytesIO:
        """For a reader that jumps about in its file."""
        if self.unpack is nullcontext:
            return self.path
        held = io.BytesIO()
        held.writelines(self.chunks())
        held.seek(0)
        return held


def limit_size(size: int, packed: int = MAX_BYTES) -> None:
    if size > MAX_BYTES:
        raise SagaError(f"the file exceeds {MAX_BYTES / 1e9:g} GB; convert it to Parquet")
    if size > max(_SMALL, MAX_RATIO * packed):
        raise SagaError(
            f"unpacks to over {MAX_RATIO} times its size, which is the limit; "
            "if it is a panel, store it uncompressed or as Parquet"
        )
