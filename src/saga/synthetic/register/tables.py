"""The data files and the labels that the simulator's integer codes stand for."""

from importlib.resources import files

import pandas as pd

FIRST_YEAR, LAST_YEAR = 1990, 2022
FIRST_AGE, LAST_AGE = 16, 64

SEXES = ("men", "women")
EDUCATION = ("compulsory", "upper secondary", "short tertiary", "long tertiary")
COMPULSORY, UPPER_SECONDARY, SHORT_TERTIARY, LONG_TERTIARY = range(4)
FIELDS = (
    "general",
    "teaching",
    "humanities",
    "business and law",
    "natural science",
    "engineering",
    "health and care",
    "services",
)


def read(name: str) -> pd.DataFrame:
    """A file under `data/`, whose comment lines name its sources."""
    with (files(__package__) / "data" / f"{name}.csv").open(encoding="utf-8") as file:
        return pd.read_csv(file, comment="#")
