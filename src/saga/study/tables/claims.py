"""Each headline claim of the paper, judged on our tables."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from saga.study.claims.definition import Claim, load_claims, select
from saga.study.claims.reported import reported
from saga.study.claims.verdicts import UNTESTABLE, Estimate, verdict
from saga.study.run import Run
from saga.study.tables import Row

type Tables = Mapping[str, pd.DataFrame]

_SEEDS = {"model": "saga", "scale": "paper", "variant": "seed_spread", "metric": "crps_change"}
_RESAMPLED = {"model": "saga", "variant": "bootstrap", "group": "n = all", "metric": "marginal"}


def build(runs: list[Run]) -> pd.DataFrame:
    return judge({name: pd.read_parquet(path) for run in runs for name, path in run.files.items()})


def judge(tables: Tables) -> pd.DataFrame:
    """`low` and `high` bound the 95% interval; `rule` is the range that the paper claims."""
    rows = [
        {"group": topic, "metric": name, "claim": claim.text, "measure": claim.measure}
        | {"paper": _papers_value(claim), "rule": "" if claim.untestable else claim.rule}
        | _result(claim, tables)
        for topic, claims in load_claims().items()
        for name, claim in claims.items()
    ]
    columns = ["group", "metric", "value", "se", "n", "low", "high", "paper", "rule", "verdict"]
    return pd.DataFrame(rows, columns=[*columns, "claim", "measure", "converged", "note"])


def _papers_value(claim: Claim) -> float:
    table = reported(claim.table).rename(columns={"paper": "value"}).assign(se=np.nan)
    values = (select(table, claim.stated) if claim.stated else claim.quantities(table))["value"]
    return round(values.iloc[claim.least_favourable(values)], 6)


def _result(claim: Claim, tables: Tables) -> Row:
    table = tables.get(claim.table, pd.DataFrame())
    selected = claim.quantities(table)
    rows = selected if selected.empty else selected.dropna(subset=["value", "se"])
    if rows.empty:
        return {"verdict": UNTESTABLE, "note": _why_empty(claim, table)}

    estimates = [Estimate(value, se) for value, se in rows[["value", "se"]].to_numpy()]
    notes, obstacle = [claim.caveat], claim.untestable
    if claim.fits or claim.ablation:
        seeds = _known(tables, "ablations", _SEEDS)
        if seeds is not None:
            fits = 1 + 1 / seeds["n"] if claim.ablation else claim.fits
            # The spread is in percent of the CRPS; ratios are centred on 1, not on 0.
            spread = seeds["value"] * np.sqrt(fits) / (100 if claim.centre == 1 else 1)
            estimates = [Estimate(x.value, x.se, spread, seeds["n"]) for x in estimates]
        elif claim.ablation:
            obstacle = "one seed cannot tell an ablation from chance; raise evaluation.replicates"
        else:
            notes.append("the spread between seeds is unknown and left out")
    if claim.calibrated:
        resampled = _known(tables, "calibration_sensitivity", _RESAMPLED)
        if resampled is None:
            notes.append("the error from the calibration sample is unknown and left out")
        else:
            estimates = [replace(x, se=np.hypot(x.se, resampled["se"])) for x in estimates]

    worst = claim.least_favourable(rows["value"])
    if len(selected) > 1:
        varying = [key for key in claim.cells if selected[key].nunique() > 1]
        where = ", ".join(str(rows[key].iloc[worst]).replace("_", " ") for key in varying)
        notes.append(f"shown is the least favourable of {len(rows)} cells ({where})")
    shown = estimates[worst]
    low, high = shown.interval()
    return {
        "value": shown.value,
        "se": np.hypot(shown.se, shown.seed_noise),
        "n": rows["n"].iloc[worst],
        "low": low,
        "high": high,
        "verdict": UNTESTABLE if obstacle else verdict(estimates, *claim.bounds),
        "converged": _converged(claim, rows, tables),
        "note": "; ".join(filter(None, [obstacle, *notes])) or None,
    }


def _known(tables: Tables, name: str, keys: dict[str, str]) -> pd.Series | None:
    rows = select(tables.get(name, pd.DataFrame()), keys)
    return rows.iloc[0] if len(rows) and rows["value"].notna().all() else None


def _why_empty(claim: Claim, table: pd.DataFrame) -> str:
    others = (claim.cells | changes for changes in ({}, claim.minus, claim.closer_than))
    for keys in [{"metric": "skipped"}, *others]:
        rows = select(table, keys)
        if "note" in rows and rows["note"].notna().any():
            return rows["note"].dropna().iloc[0]
    for key, wanted in [*claim.cells.items(), *claim.minus.items(), *claim.closer_than.items()]:
        if select(table, {key: wanted}).empty:
            return f"the table {claim.table} has no row with {key} = {wanted}"
    return f"the table {claim.table} has no figure for it"


def _converged(claim: Claim, rows: pd.DataFrame, tables: Tables) -> bool:
    if "converged" in rows and not claim.closer_than:
        return not rows["converged"].eq(False).any()
    # These rows do not say, or leave out the rival, but the accuracy table has the same fits.
    named = [claim.cells.get("model"), claim.cells.get("variant"), claim.closer_than.get("model")]
    models = [name for name in named if isinstance(name, str)]
    return select(
        tables.get("accuracy", pd.DataFrame()), {"model": models, "converged": False}
    ).empty
