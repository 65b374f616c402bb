"""Taxes, pensions and loans: written in YAML, applied to arrays of annual earnings.

`schedule.flows(careers)` takes a block of `Careers` and gives their `Flows`, in the real money of
`schedule.year`. A schedule says what it needs:

    schedule.columns     by name, the person columns that it reads; true for those that it requires
    schedule.nominal     whether it requires `Careers.price_year`
    schedule.last_age    up to which age it pays, and so needs survival; None: only while earning
    schedule.kind        "tax", "pension" or "loan"
    schedule.memoryless  whether `schedule.tax(earnings)` works

For a report there are `schedule.assumptions` (sentences), `schedule.unverified` and
`reform.changes(baseline)` (phrases). `schedule.apply(frame)` gives every rule, for long careers.
"""

from saga.tax.arrays import Careers, Flows, LoanFlows, PensionFlows
from saga.tax.loading import built_in, load_schedule
from saga.tax.schedule import Schedule

__all__ = ["Careers", "Flows", "LoanFlows", "PensionFlows", "Schedule", "built_in", "load_schedule"]
