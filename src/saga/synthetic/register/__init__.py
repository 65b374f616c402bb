"""A structural simulator of a Swedish earnings register, independent of every forecaster."""

from saga.synthetic.register.columns import CATEGORICAL, CONTINUOUS

# Lazy, so that reading the column names does not import pandas.
lazy from saga.synthetic.register.fit import moments
lazy from saga.synthetic.register.population import Register

__all__ = ["CATEGORICAL", "CONTINUOUS", "Register", "moments"]
