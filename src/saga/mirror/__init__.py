"""A shareable panel generated from a trained model, and the checks of its likeness and privacy."""

from saga.mirror.assessment import assess
from saga.mirror.generation import generate, mirror_config
from saga.mirror.membership import Membership, leaking_mirror, membership_auc
from saga.mirror.moments import compare_moments

__all__ = [
    "Membership",
    "assess",
    "compare_moments",
    "generate",
    "leaking_mirror",
    "membership_auc",
    "mirror_config",
]
