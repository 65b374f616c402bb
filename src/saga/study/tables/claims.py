"""Each headline claim of the paper, judged on our tables."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from saga.study.claims.definition import Claim, load_claims, select
from saga.study.claims.reported import reported
from saga.study.claims.verdicts import UNTESTABLE, Estimate, judgement
from saga.study.run import Run
from saga.study.tables import Row

type Tables = Mapping[str, pd.DataFrame]

_SEEDS = {"model": "saga", "variant": "seed_spread", "metric": "crps_change"}
_RESAMPLED = {"model": "saga", "variant": "bootstrap", "group": "n = all", "metric": "marginal"}
_NO_SPREAD = "the spread between seeds is unknown and left out"
_ONE_SEED = "one seed cannot tell an ablation from chance; raise evaluation.replicates"


def build(runs: list[Run]) -> pd.DataFrame:
    return judge({name: pd.read_parquet(path) for run in runs for name, path in run.files.items()})


def judge(tables: Tables) -> pd.DataFrame:
    """`low` and `high` bound the 95% interval; `rule` is the range that the paper claims."""
    rows = [
        {"group": topic, "metric": name, "claim": claim.text, "measure": claim.measure}
        | {"paper": _papers_value(claim), "rule": "" if claim.untestable else claim.rule}
        | dict(zip(("claimed_from", "claimed_to"), claim.bounds, strict=True))
        | {"seeds_in_range": ""}
        | _result(claim, tables)
        for topic, claims in load_claims().items()
        for name, claim in claims.items()
    ]
    columns = ["group", "metric", "value", "se", "n", "low", "high", "paper", "rule", "verdict"]
    columns += ["seeds_in_range", "claimed_from", "claimed_to", "claim", "measure", "converged"]
    return pd.DataFrame(rows, columns=[*columns, "note"])


def _papers_value(claim: Claim) -> float:
    table = reported(claim.table).rename(columns={"paper": "value"}).assign(se=np.nan)
    values = (select(table, claim.stated) if claim.stated else claim.quantities(table))["value"]
    return round(values.iloc[claim.least_favourable(values)], 6)


def _result(claim: Claim, tables: Tables) -> Row:
    table = tables.get(claim.table, pd.DataFrame())
    selected = _quantities(claim, table)
    rows = selected if selected.empty else selected.dropna(subset=["value", "se"])
    if rows.empty:
        return {"verdict": UNTESTABLE, "note": _why_empty(claim, table)}

    found = [_estimate(claim, row, tables) for _, row in rows.iterrows()]
    judged = judgement([estimate for estimate, _ in found], *claim.bounds)
    (shown, lacking), row = found[judged.cell], rows.iloc[judged.cell]
    obstacle, notes = claim.untestable, [claim.caveat, lacking]
    if claim.ablation and lacking:
        obstacle, notes = _ONE_SEED, [claim.caveat]
    elif judged.verdict == UNTESTABLE:
        notes.append("an interval this wide cannot fit in the claimed range")
    if len(selected) > 1:
        varying = [key for key in claim.cells if selected[key].nunique() > 1]
        where = ", ".join(str(row[key]).replace("_", " ") for key in varying)
        notes.append(f"shown is the deciding one of {len(rows)} cells ({where})")
        notes += ["its interval is widened for their number"] * judged.widened
    low, high = (np.nan, np.nan) if obstacle else judged.interval
    return {
        "value": shown.value,
        "se": np.hypot(shown.se, shown.seed_noise),
        "n": row["n"],
        "low": low,
        "high": high,
        "verdict": UNTESTABLE if obstacle else judged.verdict,
        "seeds_in_range": _seeds_in_range(claim, rows),
        "converged": _converged(claim, rows, tables),
        "note": "; ".join(filter(None, [obstacle, *notes])) or None,
    }


def _quantities(claim: Claim, table: pd.DataFrame) -> pd.DataFrame:
    """With the quantity on each seed in `by_seed`, and their spread taken out of `se`."""
    rows = claim.quantities(table)
    if "seeds" not in rows or rows.empty:
        return rows.assign(by_seed=None)
    sampling = np.sqrt((table["se"] ** 2 - table["seed_se"].fillna(0) ** 2).clip(0))
    each = [
        claim.quantities(table.assign(value=table[seed].fillna(table["value"]), se=sampling))
        for seed in table.filter(regex=r"^seed_\d+$")
    ]
    values = np.column_stack([x["value"] for x in each])
    return rows.assign(
        se=rows["se"].mask(rows["seeds"] > 1, each[0]["se"]),
        by_seed=[x[:n] if n > 1 else None for x, n in zip(values, rows["seeds"], strict=True)],
    )


def _estimate(claim: Claim, row: pd.Series, tables: Tables) -> tuple[Estimate, str]:
    """With words for any error that it lacks."""
    se, variance, seeds, fits, lacking = row["se"], 0.0, np.inf, float(claim.fits), ""
    if (own := row["by_seed"]) is not None:
        variance, seeds, fits = own.var(ddof=1) / len(own), len(own), fits - 1
    elif "seeds" in row and not fits:
        lacking = _NO_SPREAD
    if fits > 0 or claim.ablation:
        spread = _known(tables, "ablations", _SEEDS | {"scale": row.get("scale", "paper")})
        if spread is None:
            lacking = _NO_SPREAD
        else:
            fits = 1 + 1 / spread["n"] if claim.ablation else fits
            # The spread is in percent of the CRPS; ratios are centred on 1, not on 0.
            variance += fits * (spread["value"] / (100 if claim.centre == 1 else 1)) ** 2
            seeds = min(seeds, spread["n"])
    if claim.calibrated:
        if (resampled := _known(tables, "calibration_sensitivity", _RESAMPLED)) is None:
            lacking = "the error from the calibration sample is unknown and left out"
        else:
            se = np.hypot(se, resampled["se"])
    return Estimate(row["value"], se, np.sqrt(variance), seeds), lacking


def _seeds_in_range(claim: Claim, rows: pd.DataFrame) -> str:
    """On how many seeds all cells lie in the claimed range. A cell with one fit counts in each."""
    if not (counts := [len(x) for x in rows["by_seed"] if x is not None]):
        return ""
    seeds, (low, high) = min(counts), claim.bounds
    cells = zip(rows["value"], rows["by_seed"], strict=True)
    values = np.array([np.full(seeds, value) if x is None else x[:seeds] for value, x in cells])
    return f"{((low < values) & (values < high)).all(axis=0).sum()} of {seeds}"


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
