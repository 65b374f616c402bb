"""What a backtest's numbers say, in sentences. Only a gap beyond chance counts as one."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from saga.backtesting.careers import TITLES
from saga.backtesting.designs import CUT_OFF, HELD_OUT
from saga.backtesting.tables import EVERYONE, SUM, YEARS
from saga.config.forecasters import CUSTOM, FORECASTERS

type Tables = Mapping[str, pd.DataFrame]

CHANCE = 2  # standard errors
CHANCE_AMONG_MANY = 3  # where many figures are searched for the worst
LEVEL = 0.9

_SLIGHT, _EASY = 0.55, 0.65  # AUCs


def title(model: str) -> str:
    return FORECASTERS[model].title if model in FORECASTERS else model.removeprefix(CUSTOM)


def settings(origin: int) -> dict[str, str]:
    return {
        HELD_OUT: "With other people's later years known",
        CUT_OFF: f"With nothing known after {origin}",
    }


def rows(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """Those with the `wanted` values; by default everyone's."""
    for column, value in ({"by": EVERYONE} | wanted).items():
        table = table[table[column].isin([value])]
    return table


def verdict(tables: Tables, about: Mapping[str, Any]) -> str:
    model, sentences = about["models"][0], []
    for design, setting in settings(about["origin"]).items():
        own = {name: table[table["design"] == design] for name, table in tables.items()}
        clauses = [
            _standing(own["accuracy"], model),
            _bias(own["accuracy"], model),
            _covering(own["coverage"], model),
            _likeness(own["careers"], model),
        ]
        sentences.append(f"{setting}, {'; '.join(filter(None, clauses))}.")
    return " ".join(sentences)


def details(tables: Tables, model: str) -> Iterator[str]:
    """The figures behind one design's verdict, and the model's weak points."""
    gains = _gains(tables["accuracy"])
    for baseline, both in gains.groupby("model", sort=False):
        parts = [
            f"{abs(x['gain']):.1f}% ({x['gain_se']:.1f}) {'lower' if x['gain'] >= 0 else 'higher'} "
            f"for {'single years' if x['target'] == YEARS else 'sums'}"
            for x in both.to_dict("records")
        ]
        yield f"Against {title(str(baseline))}, the CRPS of {title(model)} is {_listed(parts)}."
    for x in rows(tables["coverage"], model=model, target=SUM, level=LEVEL).to_dict("records"):
        yield f"Its {LEVEL:.0%} intervals for sums hold {x['value']:.0%} of the outcomes."
    own = rows(tables["careers"], model=model)
    own = own[own["metric"].isin(TITLES.keys() - {"told_apart"})]
    if misses := [
        f"{statistic(x).lower()} ({x['value']:.2f}, observed {x['value'] - x['gap']:.2f})"
        for x in own[own["gap"].abs() > CHANCE_AMONG_MANY * own["gap_se"]].to_dict("records")
    ]:
        yield f"Its careers differ clearly from the real ones in: {'; '.join(misses)}."
    groups = tables["accuracy"].query("by != @EVERYONE and target == @SUM and metric == 'crps'")
    if losses := [
        f"{x['by']} {x['group']} ({title(x['model'])})"
        for x in groups[groups["gain"] < -CHANCE_AMONG_MANY * groups["gain_se"]].to_dict("records")
    ]:
        yield f"A baseline forecasts sums clearly better for {_listed(losses)}."


def statistic(row: Mapping[Any, Any]) -> str:
    """The title of a row of the careers table."""
    if pd.isna(years := row["years"]):
        return TITLES[row["metric"]]
    return f"{TITLES[row['metric']]}, {over(years)}"


def over(years: Any) -> str:
    return "over 1 year" if years == 1 else f"over {years} years"


def _gains(accuracy: pd.DataFrame) -> pd.DataFrame:
    found = rows(accuracy, metric="crps").dropna(subset="gain")
    return found[found["target"].isin([YEARS, SUM])]


def _standing(accuracy: pd.DataFrame, model: str) -> str:
    """Any clear loss, for years or for sums, is said first."""
    gains, name = _gains(accuracy), title(model)
    kinds: dict[str, list[str]] = {"less": [], "mixed": [], "more": [], "level": []}
    for baseline, both in gains.groupby("model", sort=False):
        wins, loses = ((x * both["gain"] > CHANCE * both["gain_se"]).any() for x in (1, -1))
        kind = ("mixed" if wins else "less") if loses else ("more" if wins else "level")
        kinds[kind].append(title(str(baseline)))
    words = {
        "less": "less accurate than",
        "mixed": "better in one score and worse in the other than",
        "more": "more accurate than",
        "level": "not clearly different in accuracy from",
    }
    parts = [f"{words[kind]} {_listed(names)}" for kind, names in kinds.items() if names]
    return f"{name} is {', and '.join(parts) or 'compared with no baseline'}"


def _bias(accuracy: pd.DataFrame, model: str) -> str:
    (x,) = rows(accuracy, model=model, target=SUM, metric="bias").to_dict("records")
    side = "high" if x["value"] > 0 else "low"
    said = f"its total earnings are {abs(x['value']):.1f}% too {side}"
    return said if abs(x["value"]) > CHANCE * x["se"] else ""


def _covering(coverage: pd.DataFrame, model: str) -> str:
    (x,) = rows(coverage, model=model, target=YEARS, level=LEVEL).to_dict("records")
    hold = "hold only" if LEVEL - x["value"] > CHANCE * x["se"] else "hold"
    return f"its {LEVEL:.0%} intervals for single years {hold} {x['value']:.0%} of outcomes"


def _likeness(careers: pd.DataFrame, model: str) -> str:
    (x,) = rows(careers, model=model, metric="told_apart").to_dict("records")
    if pd.isna(x["value"]):
        return "there are too few people or years to judge whole careers"
    how = "can barely" if x["value"] <= _SLIGHT else "can easily" if x["value"] > _EASY else "can"
    how = how if x["gap"] > CHANCE * x["se"] else "cannot"
    auc = f"AUC {x['value']:.2f} \u00b1 {CHANCE * x['se']:.2f}"
    return f"a classifier {how} tell its careers from real ones ({auc})"


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
