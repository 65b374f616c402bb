"""What each part of a model is worth, beside what a change of seed does."""

import numpy as np
import pandas as pd

from saga.backtesting.scoring import SCALES
from saga.study.run import Run
from saga.study.tables import mean
from saga.study.tables.comparison import convergence, excess, skipped, variant_keys


def build(runs: list[Run]) -> pd.DataFrame:
    """Changes are from each person's mean loss over the seeds of the model's full version."""
    horizon, rows = runs[0].config.evaluation.focus, []
    for model in dict.fromkeys(run.model for run in runs):
        own = [run for run in runs if run.model == model]
        seeds = [run for run in own if run.variant == "full"]
        for scale in SCALES:
            losses = pd.concat([run.scores()[f"{scale}.crps"] for run in seeds], axis=1)
            weight = seeds[0].scores()["weight"]
            keys = {"model": model, "horizon": horizon, "scale": scale}
            for run in own:
                named = keys | variant_keys(run)
                if (seed := run.replicate + 1) > 1:
                    named |= {"variant": f"seed{seed}", "title": f"Seed {seed}"}
                if run.skipped:
                    rows.append(named | {"metric": "crps"} | skipped(run.skipped))
                    continue
                scores = run.scores()
                crps, done = scores[f"{scale}.crps"], convergence(scores)
                change = excess(crps, losses.mean(axis=1), weight)
                rows.append(named | {"metric": "crps"} | mean(crps, scores["weight"]) | done)
                rows.append(named | {"metric": "crps_change"} | change | done)
            if len(seeds) > 1:
                means = np.array([mean(loss, weight)["value"] for _, loss in losses.items()])
                spread = means.std(ddof=1)
                named = keys | {
                    "variant": "seed_spread",
                    "title": "Standard deviation between seeds",
                }
                rows += [
                    named | {"metric": metric, "value": value, "se": np.nan, "n": len(seeds)}
                    for metric, value in [
                        ("crps", spread),
                        ("crps_change", 100 * spread / means.mean()),
                    ]
                ]
    return pd.DataFrame(rows)
