"""Tax schedules: written in YAML, applied to arrays of annual earnings."""

from saga.tax.loading import built_in, load_schedule
from saga.tax.schedule import Schedule

__all__ = ["Schedule", "built_in", "load_schedule"]
