"""Hashes of what Snakemake does not watch: imported code, and files inside a folder."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path

_SOURCE = Path(__file__).parents[3]
# Only some jobs reach the lazy imports of these files, and the plan names the modules for those.
# Were they followed, an edit to a chart or an upgrade of torch would refit every model.
_BRANCHING = {_SOURCE / "saga/study" / name for name in ("run.py", "workflow/steps/fit.py")}
_DATA_FOLDERS = ("data", "templates")
_LIBRARIES = {"lightgbm", "matplotlib", "numpy", "pandas", "pyarrow", "scipy", "torch"}
_version = cache(version)


@cache
def fingerprint(*modules: str) -> str:
    """Covers the modules, all of ours that they import, the data folders beside those, and the
    versions of the libraries that they compute with."""
    seen: set[Path] = set()
    waiting = {file for module in modules if (file := _file(module))}
    while waiting:
        seen |= waiting
        waiting = set().union(*map(_imported_files, waiting)) - seen
    libraries = _LIBRARIES & {name.partition(".")[0] for file in seen for name in _imports(file)}
    for folder in {file.parent / name for file in seen for name in _DATA_FOLDERS}:
        seen |= set(folder.glob("[!.]*.*"))
    digest = hashlib.sha256(repr([_version(name) for name in sorted(libraries)]).encode())
    for file in sorted(seen):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def folder_fingerprint(path: str | None) -> str:
    """For a panel that is a folder, whose own time stamp misses a change to one of its parts."""
    files = sorted(Path(path).rglob("*")) if path else []
    parts = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16] if parts else ""


@cache
def _file(module: str) -> Path | None:
    base = _SOURCE.joinpath(*module.split("."))
    candidates = (base.with_suffix(".py"), base / "__init__.py")
    return next((c for c in candidates if module.startswith("saga.") and c.is_file()), None)


@cache
def _imported_files(file: Path) -> set[Path]:
    return {found for name in _imports(file) if (found := _file(name))}


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """`ast.walk` would visit every expression too, which doubles the time to plan."""
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for statement in getattr(node, block, ()):
            yield statement
            yield from _statements(statement)


@cache
def _imports(file: Path) -> list[str]:
    names = []
    for node in _statements(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom) and not (node.is_lazy and file in _BRANCHING):
            names += [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    return names
