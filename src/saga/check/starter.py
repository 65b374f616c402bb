"""The text of a starter config."""

import math
from typing import Any

import yaml

from saga.check.guess import Proposal

_LISTS = {
    "continuous": "numeric covariates; remove a # to use a column",
    "categorical": "covariates that are categories; move a column between the lists as needed",
    "groups": "columns within which coverage must hold, such as sex",
}


def starter_text(proposal: Proposal) -> str:
    settings = proposal.settings
    panel = dict(settings.pop("panel", {}))
    offered = {"continuous": proposal.continuous, "categorical": proposal.categorical}

    def line(key: str, value: Any) -> str:
        *parents, name = key.split(".")
        note = "  # a guess" if key in proposal.guesses else ""
        return f"{'  ' * len(parents)}{name}: {_inline(value)}{note}"

    lines = ["# Settings for 'saga fit --config'. Confirm every line that is marked as a guess."]
    lines += ["panel:", "  columns:"]
    lines += [line(f"panel.columns.{role}", x) for role, x in panel.pop("columns", {}).items()]
    lines += [f"    {role}: null  # name the column here" for role in proposal.unknown]
    if lines[-1] == "  columns:":
        lines[-1] += " {}"
    lines += [line(f"panel.{key}", value) for key, value in panel.items() if key not in _LISTS]
    if "prices" not in panel:
        lines += [
            "  # Amounts must be in constant prices. For nominal ones, give a price index:",
            "  # prices: {base_year: 2021, index: {2020: 97.9, 2021: 100}}",
        ]
    for key, meaning in _LISTS.items():
        lines.append(f"  {key}: [  # {meaning}")
        lines += [f"    {_inline(name)}," for name in panel.get(key, ())]
        lines += [f"    # {_inline(name)}," for name in offered.get(key, ())]
        lines.append("  ]")
    for section, value in settings.items():
        if isinstance(value, dict) and value:
            lines += [f"{section}:", *(line(f"{section}.{key}", x) for key, x in value.items())]
        else:
            lines.append(line(section, value))
    return "\n".join(lines) + "\n"


def _inline(value: Any) -> str:
    """One line of YAML that reads back as `value`, whatever a column is called."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(k)}: {_inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_inline, value)) + "]"
    style = '"' if isinstance(value, str) and not value.isidentifier() else None
    text = yaml.safe_dump(value, default_style=style, allow_unicode=True, width=math.inf)
    return text.splitlines()[0]
