"""The README's results, from the committed tables: `python -m saga.study.readme`."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from saga.study.claims.definition import select
from saga.study.claims.verdicts import VERDICTS
from saga.study.names import model_name

_BETWEEN_MARKERS = re.compile(r"(?<=<!-- results -->\n).*?(?=<!-- end of results -->)", re.DOTALL)
_MODELS = ("saga_plus", "saga", "gkos", "oracle")
_TEN = {"horizon": 10, "scale": "paper"}
_POSITIVE = _TEN | {"scale": "positive"}

# A row's label, its table, the keys of its cells, and their format.
_ROWS: list[tuple[str, str, dict[str, Any], str]] = [
    ("[CRPS] of log earnings ten years ahead", "accuracy", _TEN | {"metric": "crps"}, "{0:.3f}"),
    (
        "[Gain] over GKOS, %",
        "diebold_mariano",
        _TEN | {"variant": "gkos", "metric": "crps_gain"},
        "{0:.1f} ({1:.1f})",
    ),
    (
        "The same [without look-ahead]",
        "accuracy",
        _TEN | {"metric": "cut_off_crps_gain"},
        "{0:.1f} ({1:.1f})",
    ),
    (
        "[Gain] on positive earnings alone, %",
        "accuracy",
        _POSITIVE | {"metric": "crps_gain"},
        "{0:.1f} ({1:.1f})",
    ),
    (
        "The same [without look-ahead]",
        "accuracy",
        _POSITIVE | {"metric": "cut_off_crps_gain"},
        "{0:.1f} ({1:.1f})",
    ),
    (
        "[Coverage] of calibrated 90% intervals ten years ahead, %",
        "coverage",
        {"horizon": 10, "variant": "calibrated", "group": "all", "metric": "coverage_90"},
        "{0:.1f}",
    ),
    ("Mean [lifetime earnings], SEK", "lifetime", {"group": "all", "metric": "mean"}, "{2:,.0f}"),
    ("[Gini] of lifetime earnings", "lifetime", {"group": "all", "metric": "gini"}, "{0:.3f}"),
]


def results(folder: Path) -> str:
    """A row that the tables in `folder` lack is left out."""
    lines = [f"| | {' | '.join(map(model_name, _MODELS))} |", "|---|" + "--:|" * len(_MODELS)]
    for label, name, keys, form in _ROWS:
        rows = select(pd.read_csv(folder / f"{name}.csv"), keys).dropna(subset="value")
        cells = {
            row["model"]: form.format(row["value"], row["se"], round(row["value"], -4))
            for row in rows.to_dict("records")
        }
        if cells:
            link = label.replace("]", f"]({folder.name}/{name}.md)")
            lines.append(f"| {link} | {' | '.join(cells.get(model, '') for model in _MODELS)} |")
    counts = Counter(pd.read_csv(folder / "claims.csv")["verdict"])
    tally = "; ".join(f"{verdict}, {counts[verdict]}" for verdict in VERDICTS)
    claims = f"[Verdicts]({folder.name}/claims.md) on {counts.total()} claims:"
    return "\n".join([*lines, "", claims, f"{tally}.", ""])


def current_readme(root: Path) -> str:
    text, fresh = (root / "README.md").read_text("utf-8"), results(root / "paper_tables")
    return _BETWEEN_MARKERS.sub(lambda _: fresh, text)


if __name__ == "__main__":
    Path("README.md").write_text(current_readme(Path()), "utf-8")
