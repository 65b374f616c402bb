"""Writes docs/config.md from the schema: `python -m saga.config.reference > docs/config.md`."""

import json
from collections.abc import Iterator
from typing import get_args

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from saga.config import Config
from saga.config.section import Section
from saga.config.yaml_files import MAX_BYTES, MAX_DEPTH, MAX_VALUES

_INTRODUCTION = f"""\
# Config reference

One validated config serves the workflow, the command and Python. This page is generated from the
schema by `python -m saga.config.reference`.

| Interface | Give settings with |
|---|---|
| `saga fit`, `saga forecast` and the other commands | `--config FILE` |
| Python | a mapping or the name of a YAML file |
| The workflow | `config.yaml`, `--configfile FILE` or `--config KEY=VALUE` |

In the workflow, each of these wins over those before it: the defaults below, the defaults of a
simulated panel (`worlds` in `config.yaml`), the rest of `config.yaml`, the preset, your settings,
and an experiment's variant. Mappings merge key by key, and lists are replaced.

Files are YAML 1.2. `0114`, `NO`, `1:30` and dates mean what was typed; `1e-3` and `1_000` are
numbers; a switch takes `true`, `false`, `yes` or `no`. A repeated key is refused, and so is one of
those four words where a number belongs. Counting every use of an alias, a file may hold
{MAX_BYTES:,} bytes and {MAX_VALUES:,} keys and values, nested {MAX_DEPTH} deep.

Plain `snakemake` parses a `--configfile` once without limits before these rules apply. `saga run`
does not.
"""
_BOUNDS = {"gt": "above", "ge": "from", "lt": "below", "le": "up to"}


def _range(field: FieldInfo) -> str:
    bounds = [
        f"{word} {getattr(bound, key):,}"
        for key, word in _BOUNDS.items()
        for bound in field.metadata
        if hasattr(bound, key)
    ]
    return f" {', '.join(bounds).capitalize()}." if bounds else ""


def _rows(section: type[Section], prefix: str) -> Iterator[str]:
    fields = section.model_fields.items()
    for name, field in sorted(
        fields, key=lambda x: x[0] not in section.__annotations__
    ):  # inherited last
        if field.description:
            default = (
                json.dumps(to_jsonable_python(field.default)) if not field.is_required() else ""
            )
            choices = [f"`{x}`" for x in get_args(field.annotation) if isinstance(x, str)]
            text = " ".join(field.description.split()) + _range(field)
            if not all(choice in text for choice in choices):
                text += f" One of {', '.join(choices)}."
            yield f"| `{prefix}{name}` | {f'`{default}`' if default else 'required'} | {text} |"
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, Section):
                yield from _rows(kind, f"{prefix}{name}.")


def reference() -> str:
    return "\n".join(
        [_INTRODUCTION, "| Key | Default | Meaning |", "|---|---|---|", *_rows(Config, "")]
    )


if __name__ == "__main__":
    print(reference())
