"""What a forecast's numbers rest on, in words."""

from collections.abc import Mapping
from typing import Any


def in_words(assumptions: Mapping[str, Any]) -> dict[str, str]:
    """Of `Forecast.assumptions`, by topic."""
    lifetime, wave = assumptions["lifetime"], assumptions["population_wave"]
    first, last = lifetime["first_age"], lifetime["last_age"]
    known = [assumptions[f"{end}_year_of_known_wage_level"] for end in ("first", "last")]
    origin = assumptions["window"]["origin"]
    origin = origin if isinstance(origin, int) else f"each person's {origin} possible origin"
    words = {
        "Population": f"The people present in {wave}." if wave else "Everyone in the panel.",
        "Weights": "None: every person counts once."
        if not assumptions["weighted"]
        else f"The panel's weights {f'of {wave}' if wave else 'at the origin'}.",
        "Excluded": f"{assumptions['excluded_share_of_weight']:.2%} of the population's weight "
        "has no lifetime, and is left out.",
        "Ages": f"{first} to {last}, for everyone. Years that were not observed are imputed up to "
        f"{origin}, and forecast after it.",
        "Survival": _survival(assumptions["survival"], assumptions["known_deaths"]),
        "Discounting": f"{lifetime['discount_rate']:.2%} a year, to age {first}.",
        "Wage growth": f"The wage level is known for {known[0]}\u2013{known[1]}. It is taken to "
        f"grow by {assumptions['earlier_wage_growth']:.2%} a year before that, and by "
        f"{assumptions['later_wage_growth']:.2%} after it.",
        "Model": f"{assumptions['model']}, with {assumptions['paths']:,} paths a person and seed "
        f"{assumptions['seed']}.",
        "Reading the panel": " ".join(
            map(_sentence, [assumptions["top_codes"], *assumptions["reading"]])
        ),
    }
    if age := assumptions["old_age_profile_after"]:
        words["Old age"] = f"After age {age}, work follows lifetime.old_age, and not the panel."
    if confirmed := assumptions["confirmed"]:
        words["Confirmed as right"] = _sentence(", ".join(confirmed))
    return words


def _survival(table: str | Mapping[str, Any], known_deaths: int) -> str:
    known = f" The panel records the deaths of {known_deaths:,} people." * bool(known_deaths)
    if isinstance(table, str):
        return f"Results are {table}: no death is simulated.{known}"
    text = f"Deaths follow the life table {table['life_table']}, by "
    text += " and ".join(["age", *table["by"]])
    if gradient := table["income_gradient"]:
        text += (
            f"; at age {gradient['age']}, the top {gradient['share']:.0%} of earners expect to "
            f"outlive the bottom {gradient['share']:.0%} by {gradient['gap']:g} years"
        )
    return f"{text}.{known}"


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."
