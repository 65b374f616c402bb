# A schedule for a panel that holds no loans: --schedule examples/graduates.yaml
extends: england-plan-5
description: Plan 5, as if everyone owed 42,800 pounds in the prices of 2026 at the age of 25.
parameters:
  prices_in_2026: {value: 169.67, unit: the index of prices}
  typical_loan: {value: 42800, source: "The mean for those who started in 2023/24; DfE, by Wonkhe"}
columns:
  loan_amount: {default: typical_loan * prices at 25 / prices_in_2026}
  loan_year: {default: [birth_year, 25]}
