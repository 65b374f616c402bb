# The indices chain the yearly rates of the Office for Budget Responsibility (OBR), forecasts from
# 2026, as PolicyEngine/policyengine-uk has them. A list runs year by year.
description: >-
  England's Plan 5 student loans, for courses that start from August 2023. Repayments are on annual
  earnings; other income and voluntary repayments are left out.
currency: GBP
year: 2026

indices:
  prices:
    source: CPI, 2008 = 100; OBR's outlook of October 2026, then the 2% target
    unverified: CPI and RPI come from a secondary copy of the OBR's tables.
    growth: 0.02
    values:
      2008: [100.00, 102.20, 105.78, 110.33, 113.30, 115.91, 117.19, 117.30, 118.59, 121.91, 124.72,
        126.84, 127.60, 132.70, 144.74, 155.30, 159.19, 164.55, 169.67, 175.47, 179.16, 182.92,
        186.60, 190.33]
  rpi:
    source: RPI, 2021 = 100; OBR's outlook of October 2026, then its long-run rate
    unverified: RPI before 2021 is carried back at its long-run rate.
    growth: 0.0239
    values:
      2021: [100.00, 111.58, 122.39, 126.79, 132.02, 136.76, 142.67, 146.99, 151.37, 154.84, 158.22]

parameters:
  threshold:
    unit: pounds a year
    source: GOV.UK; follows RPI from April 2027
    unverified: A tax year's threshold is applied to the calendar year in which it starts.
    values: {2026: 25000}
    uprate: rpi
    lag: 1
  repayment_rate: {value: 0.09, unit: share of earnings over the threshold, source: GOV.UK}
  term: {value: 40, unit: years, unverified: The term comes from secondary guides.}

columns:
  loan_amount: {empty: 0, at_least: 0, unit: "pounds owed in loan_year, in the money of that year"}
  loan_year: {empty: 0, unit: the calendar year in which repayment starts}

amounts:
  rpi_inflation:
    unverified: >-
      Interest follows the calendar year's RPI, and not that of the March before. The cap at
      market rates is left out.
    of: rpi / previous rpi
    minus: 1
  interest_rate: {of: rpi_inflation}
  due:
    unverified: >-
      Payroll works month by month and drops the pence, so it takes a little less from steady pay
      and more from uneven pay.
    of: earnings
    minus: threshold
    rate: repayment_rate

loan:
  amount: loan_amount
  first_year: loan_year
  years: term
  interest_rate: interest_rate
  due: due
  unverified: >-
    Interest while studying must be part of loan_amount, so it counts as lending.
