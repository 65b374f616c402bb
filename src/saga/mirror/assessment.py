"""Every check of a mirror, as one long table."""

import numpy as np
import pandas as pd

from saga.config import Config
from saga.disclosure import LEAST_PEOPLE
from saga.mirror.generation import mirror_config
from saga.mirror.membership import leaking_mirror, membership_auc
from saga.mirror.moments import COLUMNS, compare_moments
from saga.panel.data import Panel
from saga.panel.reading.build import build_panel

MEMBERSHIP = "membership"  # the group of the attack's rows


def assess(
    members: Panel, outsiders: Panel, mirror_frame: pd.DataFrame, config: Config
) -> pd.DataFrame:
    """Moments against `members`, then the attack on the mirror and on a leaking control.

    The mirror must have been generated from `members` alone. With too few outsiders the attack's
    cells are empty.
    """
    mirror = build_panel(mirror_frame, mirror_config(config).panel)
    groups = tuple(name for name in config.panel.groups if name in mirror.categorical)
    rows = []
    control = leaking_mirror(members, config.seed)
    for variant, records in (("mirror", mirror), ("leaking control", control)):
        auc = tpr = (np.nan, np.nan, np.nan)
        if len(members) >= LEAST_PEOPLE and len(outsiders) >= 2 * LEAST_PEOPLE:
            attack = membership_auc(members, outsiders, records, config.seed)
            auc, tpr = (attack.auc, attack.se, attack.n), (attack.tpr, attack.tpr_se, attack.n)
        rows += [(variant, MEMBERSHIP, "auc", *auc), (variant, MEMBERSHIP, "tpr_at_1pct", *tpr)]
    tables = [compare_moments(members, mirror, groups), pd.DataFrame(rows, columns=COLUMNS)]
    return pd.concat(tables, ignore_index=True)
