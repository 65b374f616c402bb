"""The text of a starter config."""

import json
from typing import Any

from saga.check.guess import Proposal

_RESERVED = ("null", "true", "false", "yes", "no", "on", "off")
_LISTS = {
    "continuous": "numeric covariates; remove a # to use a column",
    "categorical": "covariates that are categories; move a column between the lists as needed",
    "groups": "columns within which coverage must hold, such as sex",
}
_HINTS = {
    "absent": ("If a year without pay has no row, or a blank:", "zero"),
    "prices": (
        "Amounts must be in constant prices. For nominal ones, give a price index:",
        {"base_year": 2021, "index": {2020: 97.9, 2021: 100}},
    ),
    "currency": (
        "If the currency changed, the old units in a new one, by its first year:",
        {"changes": {2002: 1.95583}},
    ),
    "top_code": ("Ties at a year's top count as a top code. To declare one, or 'none':", 150000),
}


def starter_text(proposal: Proposal) -> str:
    settings = proposal.settings
    panel = dict(settings.pop("panel", {}))
    offered = {"continuous": proposal.continuous, "categorical": proposal.categorical}

    def line(key: str, value: Any) -> str:
        *parents, name = key.split(".")
        note = "  # a guess" if key in proposal.guesses else ""
        return f"{'  ' * len(parents)}{name}: {_inline(value)}{note}"

    def choices(parent: str, taken: dict[str, Any]) -> list[str]:
        """Commented lines that settle a doubt, each with what the setting holds already."""
        indent, found = "  " * len(parent.split(".")), []
        for key, values in proposal.options.items():
            if key.rpartition(".")[0] == parent:
                name = key.rpartition(".")[2]
                note = "  # in place of the line above" * (name in taken)
                found += [line(key, taken[name])] if name in taken else []
                found += [
                    f"{indent}# {name}: {_inline(_joined(taken.get(name), value))}{note}"
                    for value in values
                ]
        return [f"{indent}# A doubt. Remove the # before what is true:", *found] if found else []

    def block(parent: str, values: dict[str, Any]) -> list[str]:
        keys = {name: f"{parent}.{name}" for name in values}
        sure = [
            line(key, values[name]) for name, key in keys.items() if key not in proposal.options
        ]
        return sure + choices(parent, {k: x for k, x in values.items() if x not in (None, (), {})})

    lines = ["# Settings for 'saga fit --config'. Confirm every line that is marked as a guess."]
    lines += ["panel:", "  columns:", *block("panel.columns", panel.pop("columns", {}))]
    lines += [f"    {role}: null  # name the column here" for role in proposal.unknown]
    if lines[-1] == "  columns:":
        lines[-1] += " {}"
    lines += block("panel", {key: value for key, value in panel.items() if key not in _LISTS})
    for key, (advice, example) in _HINTS.items():
        if key not in panel and f"panel.{key}" not in proposal.options:
            lines += [f"  # {advice}", f"  # {key}: {_inline(example)}"]
    for key, meaning in _LISTS.items():
        lines.append(f"  {key}: [  # {meaning}")
        lines += [f"    {_inline(name)}," for name in panel.get(key, ())]
        lines += [f"    # {_inline(name)}," for name in offered.get(key, ())]
        lines.append("  ]")
    for section, value in settings.items():
        if isinstance(value, dict) and value:
            lines += [f"{section}:", *block(section, value)]
        else:
            lines.append(line(section, value))
    return "\n".join(lines) + "\n"


def _joined(held: Any, more: Any) -> Any:
    if isinstance(held, dict) and isinstance(more, dict):
        return held | {key: _joined(held.get(key), value) for key, value in more.items()}
    return [*held, *more] if isinstance(held, list | tuple) and isinstance(more, list) else more


def _inline(value: Any) -> str:
    """One line of YAML that reads back as `value`, whatever a column is called."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(k)}: {_inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if isinstance(value, str) and value.isidentifier() and value.lower() not in _RESERVED:
        return value
    # JSON is YAML 1.2, whose readers refuse some characters that JSON leaves unescaped.
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)
