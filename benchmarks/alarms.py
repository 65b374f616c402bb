"""How often do the checks of plausibility refuse a sound panel, and what do they cost?

    python benchmarks/alarms.py [--survey FILE] [--seed N]

Each panel is screened whole, as `saga fit` would. A few of its people are then screened and
compared with the rest, as `saga forecast` would.
"""

import argparse
import logging
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import ROOT, SETTINGS, register, seconds
from worlds import LAST_YEAR, WORLDS, lives

from saga.config import load_config
from saga.errors import SagaError
from saga.panel.economy import Economy
from saga.panel.reading.build import build_panel
from saga.panel.reading.read import read_panel
from saga.panel.screening import screen
from saga.panel.screening.likeness import SAMPLE, Likeness

NEW_PEOPLE = (1, 10, 100)


def alarms(frame, config, rng):
    """The messages, and the years in which a top code was found."""
    panel, found = build_panel(frame, config.panel), []
    try:
        panel = screen(panel, config.panel)
    except SagaError as error:
        return [str(error)], []
    economy = Economy.estimate(panel.thinned(SAMPLE), config)
    likeness = Likeness.of(economy.deflate(panel.thinned(SAMPLE), None), {})
    for count in NEW_PEOPLE:
        few = panel.take(rng.permutation(np.flatnonzero(panel.observed.any(axis=1)))[:count])
        try:
            few = screen(few, config.panel, panel.top_codes, pooled=False)
            likeness.check(economy.deflate(few, None), {}, config.panel)
        except SagaError as error:
            found.append(f"{count} new people: {error}")
    return found, list(panel.top_codes)


def world(name, rng, people):
    waves = WORLDS[name][1]
    return lives(name, rng, rng.integers(waves[0] - 55, LAST_YEAR - 26, people))[0]


def recession(frame, rng):
    """Pay falls by a tenth, for one year or for good."""
    year = rng.choice(frame["year"].unique())
    hit = frame["year"] == year if rng.random() < 0.5 else frame["year"] >= year
    return frame.assign(earnings=frame["earnings"] * np.where(hit, 0.9, 1))


def small(frame, rng):
    """20 to 300 people over 3 to 15 waves, which a tenth of them join late."""
    years = np.sort(frame["year"].unique())
    first = rng.integers(len(years) - 2)
    frame = frame[frame["year"].isin(years[first : first + rng.integers(3, 16)])]
    ids = rng.permutation(frame["person_id"].unique())[: rng.integers(20, 301)]
    late = frame["person_id"].isin(ids[::10]) & (frame["year"] == years[first])
    return frame[frame["person_id"].isin(ids) & ~late]


def cost(frame, config):
    """The time of screening over that of reading."""
    with tempfile.TemporaryDirectory() as folder:
        frame.to_parquet(Path(folder, "a.parquet"))
        frame.to_csv(Path(folder, "a.csv"), index=False)
        for path in sorted(Path(folder).iterdir()):
            panel = read_panel(path, config.panel)
            reading = min(seconds(read_panel, path, config.panel) for _ in range(5))
            screening = min(seconds(screen, panel, config.panel) for _ in range(5))
            print(
                f"{len(frame):,} rows, {len(config.panel.needed)} columns, {path.suffix}: "
                f"reading {reading:.2f} s, checks {screening / reading:.1%} of that"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--survey", type=Path, help="the NLSY79 panel")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    logging.disable()
    rng, plain = np.random.default_rng(arguments.seed), load_config()
    sources = {name: (world(name, rng, 30_000), plain) for name in WORLDS}
    sources["register"] = register(40_000), load_config(SETTINGS)
    if arguments.survey:
        config = load_config(ROOT / "examples" / "nlsy79.yaml")
        sources["NLSY79"] = pd.read_parquet(arguments.survey), config
    for name, (frame, config) in sources.items():
        some = frame[frame["person_id"].isin(rng.permutation(frame["person_id"].unique())[:5_000])]
        trials = {
            "whole": [frame],
            "in a recession": (recession(frame, rng) for _ in range(3)),
            "small": (small(some, rng) for _ in range(50)),
            "small, in a recession": (recession(small(some, rng), rng) for _ in range(50)),
        }
        for kind, frames in trials.items():
            found, coded = zip(*(alarms(x, config, rng) for x in frames), strict=True)
            print(
                f"{name}, {kind}: {sum(map(bool, found))} of {len(found)} refused; "
                f"top codes in {sum(map(bool, coded))}",
                *(f"\n    {message[:170]}" for messages in found for message in messages),
                flush=True,
            )
    million = sources["register"][0].head(1_000_000)
    cost(million, sources["register"][1])
    cost(million[list(plain.panel.needed)], plain)
