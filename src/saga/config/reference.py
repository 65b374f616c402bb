"""Writes docs/config.md from the schema: `python -m saga.config.reference > docs/config.md`."""

import json
from collections.abc import Iterator
from typing import get_args

from pydantic_core import to_jsonable_python

from saga.config import Config
from saga.config.section import Section

_INTRODUCTION = """\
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
"""


def _rows(section: type[Section], prefix: str) -> Iterator[str]:
    for name, field in section.model_fields.items():
        if field.description:
            default = (
                json.dumps(to_jsonable_python(field.default)) if not field.is_required() else ""
            )
            choices = [f"`{x}`" for x in get_args(field.annotation) if isinstance(x, str)]
            text = " ".join(field.description.split())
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
