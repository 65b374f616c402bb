# Tax-Calculator is PSLmodels/Tax-Calculator. Its brackets and EITC limits agree with the IRS.
description: >-
  US federal income tax and the employee's payroll taxes in 2022, for a single filer without
  children who has only wages and takes the standard deduction. The employer's share is shown, but
  not counted.
currency: USD
year: 2022
average_wage: 63795  # the Social Security Administration's wage index
assumed_age: 40

parameters:
  standard_deduction:
    value: 12950
    unit: dollars a year
    source: Tax-Calculator
    unverified: The higher standard deduction from age 65 is left out.
  top_rate: {value: 0.37, unit: share of taxable income, source: "IRS, Tax-Calculator"}
  taxable_maximum: {value: 147000, unit: dollars a year, source: Tax-Calculator}
  social_security_rate: {value: 0.062, unit: share of wages, source: Tax-Calculator}
  medicare_rate: {value: 0.0145, unit: share of wages, source: Tax-Calculator}
  additional_medicare_rate: {value: 0.009, unit: share of wages, source: Tax-Calculator}
  eitc_rate: {value: 0.0765, unit: share of wages, source: Tax-Calculator}
  eitc_maximum: {value: 560, unit: dollars a year, source: "IRS, Tax-Calculator"}
  eitc_phase_out_start: {value: 9160, unit: dollars a year, source: Tax-Calculator}

amounts:
  taxable_income: {of: earnings, minus: standard_deduction}
  capped_earnings: {of: earnings, at_most: taxable_maximum}
  employer_payroll_tax: {of: [social_security_rate * capped_earnings, medicare_rate * earnings]}
  eitc_phase_out: {of: earnings, minus: eitc_phase_out_start, rate: eitc_rate}
  eitc_limit: {of: eitc_maximum, minus: eitc_phase_out}

taxes:
  income_tax:
    source: The IRS's rate schedule for 2022
    unverified: Under 100,000 dollars, filers use tables that differ from this by a few dollars.
    of: taxable_income
    brackets:
      - {above: 0, rate: 0.10}
      - {above: 10275, rate: 0.12}
      - {above: 41775, rate: 0.22}
      - {above: 89075, rate: 0.24}
      - {above: 170050, rate: 0.32}
      - {above: 215950, rate: 0.35}
      - {above: 539900, rate: top_rate}
    round: &cents {to: 0.01, direction: half_up}
  social_security_tax: {of: capped_earnings, rate: social_security_rate, round: *cents}
  medicare_tax: {of: earnings, rate: medicare_rate, round: *cents}
  additional_medicare_tax:
    {of: earnings, minus: 200000, rate: additional_medicare_rate, round: *cents}

credits:
  eitc:
    source: Earned income tax credit; Tax-Calculator
    of: earnings
    rate: eitc_rate
    at_most: eitc_limit
    round: *cents
    when: {age: {at_least: 25, at_most: 64}}
    against: income_tax
    refundable: true
