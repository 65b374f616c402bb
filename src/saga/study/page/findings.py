"""The sentences that open the report, each computed from the tables."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from saga.report.content import Finding
from saga.study.claims.definition import select
from saga.study.claims.verdicts import REVERSED, VERDICTS
from saga.study.names import model_name
from saga.study.printing.layouts import skip_reason, table_titles
from saga.study.printing.views import focus

type Tables = Mapping[str, pd.DataFrame]

_REFERENCES = ("oracle", "observed")
_SCALES = {"paper": "on the paper's scale", "positive": "on positive earnings", "money": "in money"}


def findings(tables: Tables, undrawn: Mapping[str, str]) -> list[Finding]:
    """`undrawn` says, by title, what each missing figure needs."""
    found = [
        Finding("Most accurate", "accuracy", list(_best(tables))),
        Finding("Against GKOS", "diebold_mariano", list(_against_gkos(tables))),
        Finding("Without look-ahead", "accuracy", list(_without_look_ahead(tables))),
        Finding("Coverage", "coverage", list(_coverage(tables))),
        Finding("Lifetime earnings", "lifetime", list(_lifetime(tables))),
        Finding("The paper's claims", "claims", list(_claims(tables))),
        Finding("Convergence", "", list(_convergence(tables))),
        Finding("Left out", "", list(_left_out(tables, undrawn))),
    ]
    return [finding for finding in found if finding.sentences]


def _known(tables: Tables, name: str, **keys: Any) -> pd.DataFrame:
    rows = select(tables.get(name, pd.DataFrame()), keys)
    return rows if rows.empty else rows.dropna(subset="value")


def _join(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def _best(tables: Tables) -> Iterator[str]:
    rows = _known(tables, "accuracy", scale="paper", metric="crps")
    if rows.empty:
        return
    horizon = focus(rows)
    fitted = rows[~rows["model"].isin(_REFERENCES)].sort_values("value", kind="stable")
    ranked = fitted[fitted["horizon"] == horizon]
    if ranked.empty:
        return
    best, *rest = (f"{model_name(x.model)} ({x.value:.3f})" for x in ranked[:3].itertuples())
    followed = f", followed by {_join(rest)}" if rest else ""
    yield f"At h = {horizon}, the lowest CRPS on the paper's scale is that of {best}{followed}."
    for oracle in select(rows, {"model": "oracle", "horizon": horizon}).itertuples():
        yield f"The oracle, which knows each person's hidden state, scores {oracle.value:.3f}."
    winners = fitted.groupby("horizon")["model"].first().drop(horizon)
    if len(winners) and rest:
        wins = (
            f"{model_name(model)} at h = {', '.join(map(str, horizons.index))}"
            for model, horizons in winners.groupby(winners, sort=False)
        )
        yield f"At the other horizons the lowest belongs to {'; '.join(wins)}."


def _against_gkos(tables: Tables) -> Iterator[str]:
    for model in ("saga_plus", "saga"):
        rows = _known(tables, "diebold_mariano", model=model, variant="gkos", metric="crps_gain")
        if rows.empty:
            continue
        row = rows[rows["horizon"] == focus(rows)].iloc[0]
        side = "below" if row["value"] >= 0 else "above"
        yield (
            f"At h = {row['horizon']}, the CRPS of {model_name(model)} is {abs(row['value']):.1f}% "
            f"{side} that of GKOS (standard error {row['se']:.1f})."
        )
        tests = _known(
            tables, "diebold_mariano", model=model, variant="gkos", metric="crps_statistic"
        )
        clear = tests.loc[tests["p"] < 0.05, "value"]
        yield (
            f"It is significantly better at {(clear > 0).sum()} of {len(rows)} horizons and "
            f"significantly worse at {(clear < 0).sum()}."
        )
        employed = _known(tables, "heterogeneity", model=model, group="with an employer: all")
        for gain in employed.itertuples():
            yield f"Without the people who had no employer, its gain is {gain.value:.1f}%."


def _without_look_ahead(tables: Tables) -> Iterator[str]:
    rows = _known(tables, "accuracy", metric=["crps_gain", "cut_off_crps_gain"])
    if (cut_off := select(rows, {"metric": "cut_off_crps_gain"})).empty:
        return
    yield "Those fits have seen the economy of the years that they forecast; a real one has not."
    headline = select(rows, {"metric": "crps_gain"}).set_index(["model", "scale"])["value"]
    for model, own in cut_off.groupby("model", sort=False):
        changes = _join(
            f"from {headline[model, x.scale]:.1f}% to {x.value:.1f}% (standard error {x.se:.1f}) "
            f"{_SCALES[str(x.scale)]}"
            for x in own.itertuples()
        )
        yield f"Without it, the gain of {model_name(str(model))} over GKOS goes {changes}."


def _coverage(tables: Tables) -> Iterator[str]:
    rows = _known(tables, "coverage", metric="coverage_90")
    if rows.empty:
        return
    models = list(rows["model"].unique())
    for model in [m for m in models if m in ("saga_plus", "saga")] or models[:1]:
        variant, how = ("calibrated", "calibration")
        if model == "saga":
            variant, how = "pooled", "the paper's calibration"
        own = select(rows, {"model": model, "variant": variant})
        if own.empty:
            yield f"No interval of {model_name(model)} could be calibrated."
            continue
        horizon = focus(own)
        by_group = own[own["horizon"] == horizon].set_index("group")["value"]
        groups = by_group.drop("all")
        spread = f", and {groups.min():.1f}% to {groups.max():.1f}% by group" if len(groups) else ""
        yield (
            f"After {how}, the 90% intervals of {model_name(model)} hold {by_group['all']:.1f}% of "
            f"outcomes at h = {horizon}{spread}."
        )
    measured, calibrated = (
        set(select(rows, {"variant": variant})["horizon"]) for variant in ("raw", "calibrated")
    )
    if raw := sorted(measured - calibrated):
        yield f"Intervals at h = {_join(map(str, raw))} lack calibration people and stay raw."


def _lifetime(tables: Tables) -> Iterator[str]:
    for benchmark, group, whose in [
        ("oracle", "all", "the oracle's"),
        ("observed", "followed", "the observed one"),
    ]:
        rows = _known(tables, "lifetime", group=group, metric=["mean", "gini"])
        if rows.empty or benchmark not in set(rows["model"]):
            continue
        values = rows.pivot_table("value", "model", "metric", sort=False)
        truth, models = values.loc[benchmark], values.drop(list(_REFERENCES), errors="ignore")
        if models.empty:
            continue
        gaps = 100 * (models["mean"] / truth["mean"] - 1)
        means = _join(f"{gap:+.1f}% for {model_name(model)}" for model, gap in gaps.items())
        ginis = _join(f"{gini:.3f} for {model_name(m)}" for m, gini in models["gini"].items())
        yield f"Mean lifetime earnings differ from {whose} by {means}."
        yield f"The Gini is {ginis}; {whose} is {truth['gini']:.3f}."
        return


def _claims(tables: Tables) -> Iterator[str]:
    claims = tables.get("claims", pd.DataFrame())
    if "verdict" not in claims:
        return
    counts = Counter(claims["verdict"])
    tally = "; ".join(f"{name}, {counts[name]}" for name in VERDICTS)
    yield f"Verdicts on {len(claims)} claims, which concern SAGA and not SAGA+: {tally}."
    if counts[REVERSED]:
        against = claims.loc[claims["verdict"] == REVERSED, "claim"]
        yield f"These data contradict: {'; '.join(f'“{text}”' for text in against)}."


def _convergence(tables: Tables) -> Iterator[str]:
    fits: dict[str, list[str]] = defaultdict(list)
    # The other tables show the same fits again.
    fitted = ("accuracy", "ablations", "robustness", "placebo", "null_world")
    checked = [name for name in fitted if name in tables and "converged" in tables[name]]
    for name in checked:
        for row in select(tables[name], {"converged": False}).to_dict("records"):
            variant = f" {row['variant']}" if "title" in row else ""
            fits[name].append(model_name(row["model"]) + variant)
    if fits:
        yield "Some fits were still improving when they ended, which may understate those models."
        for name, labels in fits.items():
            yield f"{table_titles()[name]}: {', '.join(dict.fromkeys(labels))}."
    elif checked:
        yield "Every fit met its stopping rule."


def _left_out(tables: Tables, undrawn: Mapping[str, str]) -> Iterator[str]:
    reasons: dict[str, list[str]] = defaultdict(list)
    for name, table in tables.items():
        title = table_titles()[name]
        if reason := skip_reason(table):
            reasons[reason].append(f"the table “{title}”")
        elif name != "claims":
            for row in select(table, {"note": "skipped: *"}).to_dict("records"):
                part = row.get("variant") or row.get("group") or row["metric"]
                reasons[row["note"].removeprefix("skipped: ")].append(f"{name} {part}")
    for title, needs in undrawn.items():
        reasons[f"it needs {needs}"].append(f"the figure “{title}”")
    for reason, parts in reasons.items():
        yield f"Skipped because {reason}: {_join(dict.fromkeys(parts))}."
