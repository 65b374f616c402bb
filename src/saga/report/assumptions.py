"""What a forecast's numbers rest on, in words."""

from collections.abc import Mapping, Sequence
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
    if scenario := assumptions.get("scenario"):
        words["Scenario"] = _scenario(scenario)
        if scenario["growth"] or scenario["later_growth"] is not None:
            words["Wage growth"] += " Where the scenario gives a rate, that counts instead."
        if scenario["targets"]:
            words["Targets"] = _targets(scenario["targets"])
    if set(factors := assumptions["level_correction"]["factors"]) != {1}:
        words["Level correction"] = (
            f"The model's draws are multiplied by {factors[0]:.3f} at the shortest horizon and "
            f"{factors[-1]:.3f} at the longest, to match the mean earnings of its training panel."
        )
    if age := assumptions["old_age_profile_after"]:
        words["Old age"] = f"After age {age}, work follows lifetime.old_age, and not the panel."
    if confirmed := assumptions["confirmed"]:
        words["Confirmed as right"] = _sentence(", ".join(confirmed))
    return words


def _scenario(scenario: Mapping[str, Any]) -> str:
    rates = [f"{rate:.2%} in {year}" for year, rate in scenario["growth"].items()]
    if (later := scenario["later_growth"]) is not None:
        rates.append(f"{later:.2%} a year {'after that' if rates else 'beyond the known years'}")
    text = f"The future follows '{scenario['name']}'."
    if rates:
        text += f" Real wages grow by {', '.join(rates)}."
    if spread := scenario["growth_sd"]:
        text += (
            " Each draw of the population has its own wage path, whose growth has a standard "
            f"deviation of {spread:.2%} a year."
        )
    return f"{text} No interval is calibrated from the first year that it changes."


def _targets(targets: Sequence[Mapping[str, Any]]) -> str:
    years = sorted({target["year"] for target in targets})
    text = (
        f"{len(targets):,} target{'s' * (len(targets) > 1)} for "
        f"{years[0]}{f'\u2013{years[-1]}' * (len(years) > 1)}. Lost jobs fall on those most at "
        "risk, and later years remember them and any change in pay."
    )
    rates, means = (
        [(x[name], x["reached"][name]) for x in targets if name in x]
        for name in ("employment_rate", "mean_earnings")
    )
    if rates:
        miss = 100 * max(abs(reached - wanted) for wanted, reached in rates)
        text += f" Employment rates are met within {miss:.2f} points."
    if means:
        miss = max(abs(reached / wanted - 1) for wanted, reached in means)
        text += f" Mean earnings are met within {miss:.2%}."
    return text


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
