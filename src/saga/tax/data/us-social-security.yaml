# The series are the Social Security Administration's (SSA), read in Gregable/social-security-tools
# and compared with SSA's calculator data in anthonycolavito/pyanypia. A list runs year by year.
description: >-
  US Social Security for a retired worker: the payroll tax of employee and employer, and the benefit
  on the worker's own record, claimed in January. Leaves out spouses, survivors, disability, the
  earnings test, the special minimum and the income tax on benefits.
currency: USD
year: 2025
average_wage: 69847  # SSA's wage index for 2024
last_age: 110

indices:
  prices:
    source: CPI-U, the mean of the Bureau of Labor Statistics' months (datasets/cpi-us)
    unverified: Future inflation of 2.4% is the Trustees' long-run rate from memory.
    growth: 0.024
    values:
      1951: [25.958, 26.55, 26.767, 26.85, 26.775, 27.183, 28.092, 28.858, 29.15, 29.575, 29.892,
        30.25, 30.625, 31.017, 31.508, 32.458, 33.358, 34.783, 36.683, 38.825, 40.492, 41.817, 44.4,
        49.308, 53.817, 56.908, 60.608, 65.233, 72.575, 82.408, 90.925, 96.5, 99.6, 103.883,
        107.567, 109.608, 113.625, 118.258, 123.967, 130.658, 136.192, 140.317, 144.458, 148.225,
        152.383, 156.85, 160.517, 163.008, 166.575, 172.2, 177.067, 179.875, 183.958, 188.883,
        195.292, 201.592, 207.342, 215.303, 214.537, 218.055, 224.939, 229.594, 232.957, 236.736,
        237.017, 240.007, 245.12, 251.107, 255.657, 258.811, 270.97, 292.655, 304.702, 313.689,
        321.943]
  wages:
    source: SSA's national average wage index; growth of the 2026 Trustees' intermediate case
    growth: 0.036
    values:
      1951: [2799.16, 2973.32, 3139.44, 3155.64, 3301.44, 3532.36, 3641.72, 3673.8, 3855.8, 4007.12,
        4086.76, 4291.4, 4396.64, 4576.32, 4658.72, 4938.36, 5213.44, 5571.76, 5893.76, 6186.24,
        6497.08, 7133.8, 7580.16, 8030.76, 8630.92, 9226.48, 9779.44, 10556.03, 11479.46, 12513.46,
        13773.1, 14531.34, 15239.24, 16135.07, 16822.51, 17321.82, 18426.51, 19334.04, 20099.55,
        21027.98, 21811.6, 22935.42, 23132.67, 23753.53, 24705.66, 25913.9, 27426, 28861.44,
        30469.84, 32154.82, 32921.92, 33252.09, 34064.95, 35648.55, 36952.94, 38651.41, 40405.48,
        41334.97, 40711.61, 41673.83, 42979.61, 44321.67, 44888.16, 46481.52, 48098.63, 48642.15,
        50321.89, 52145.8, 54099.99, 55628.6, 60575.07, 63795.13, 66621.8, 69846.57]

parameters:
  taxable_maximum:
    unit: dollars a year
    source: SSA; from 1995, 60,600 times the wage index of two years before over that of 1992
    unverified: The projected taxable maximum is not frozen after a year without a COLA.
    values:
      1951: [3600, 3600, 3600, 3600, 4200, 4200, 4200, 4200, 4800, 4800, 4800, 4800, 4800, 4800,
        4800, 6600, 6600, 7800, 7800, 7800, 7800, 9000, 10800, 13200, 14100, 15300, 16500, 17700,
        22900, 25900, 29700, 32400, 35700, 37800, 39600, 42000, 43800, 45000, 48000, 51300, 53400,
        55500, 57600, 60600, 61200, 62700, 65400, 68400, 72600, 76200, 80400, 84900, 87000, 87900,
        90000, 94200, 97500, 102000, 106800, 106800, 106800, 110100, 113700, 117000, 118500, 118500,
        127200, 128400, 132900, 137700, 142800, 147000, 160200, 168600, 176100, 184500]
    uprate: wages
    lag: 2
    unrounded: {2026: 184548.708591}
    round: {to: 300, direction: half_up}
    never_falls: true
  quarter_of_coverage:
    unit: dollars
    source: SSA; 250 times the wage index of two years before over that of 1976
    unverified: Before 1978 a quarter took 50 dollars in that quarter; here, 50 at any time of year.
    values:
      1951: [50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50,
        50, 50, 50, 50, 50]
      1978: [250, 260, 290, 310, 340, 370, 390, 410, 440, 460, 470, 500, 520, 540, 570, 590, 620,
        630, 640, 670, 700, 740, 780, 830, 870, 890, 900, 920, 970, 1000, 1050, 1090, 1120, 1120,
        1130, 1160, 1200, 1220, 1260, 1300, 1320, 1360, 1410, 1470, 1510, 1640, 1730, 1810, 1890]
    uprate: wages
    lag: 2
    unrounded: {2026: 1892.557346}
    round: {to: 10, direction: half_up}
    never_falls: true
  past_cola:
    unit: share; a year's cost-of-living adjustment is paid from the next January
    source: SSA
    values:
      1975: [0.08, 0.064, 0.059, 0.065, 0.099, 0.143, 0.112, 0.074, 0.035, 0.035, 0.031, 0.013,
        0.042, 0.04, 0.047, 0.054, 0.037, 0.03, 0.026, 0.028, 0.026, 0.029, 0.021, 0.013, 0.025,
        0.035, 0.026, 0.014, 0.021, 0.027, 0.041, 0.033, 0.023, 0.058, 0, 0, 0.036, 0.017, 0.015,
        0.017, 0, 0.003, 0.02, 0.028, 0.016, 0.013, 0.059, 0.087, 0.032, 0.025, 0.028]
  last_known_cola: {value: 2025, unit: year}
  payroll_rate:
    unit: share of taxable earnings, for employee and employer each
    source: OASDI; SSA for 1974-83, and secondary tables after
    unverified: The payroll rates before 1974 are from memory.
    values: {1951: 0.015, 1954: 0.02, 1957: 0.0225, 1959: 0.025, 1960: 0.03, 1962: 0.03125,
      1963: 0.03625, 1966: 0.0385, 1967: 0.039, 1968: 0.038, 1969: 0.042, 1971: 0.046, 1973: 0.0485,
      1974: 0.0495, 1978: 0.0505, 1979: 0.0508, 1981: 0.0535, 1982: 0.054, 1984: 0.057,
      1988: 0.0606, 1990: 0.062}
  payroll_holiday: {values: {2010: 0, 2011: 0.02, 2013: 0}, unit: share of taxable earnings}
  full_age_months:
    by: birth_year
    source: SSA's full retirement age
    values: {1937: [780, 782, 784, 786, 788, 790, 792], 1955: [794, 796, 798, 800, 802, 804]}
  late_credit:
    by: birth_year
    unit: share of the benefit a year
    unverified: The credits for claiming late are from memory for people born before 1943.
    values: {1917: 0.03, 1925: 0.035, 1927: 0.04, 1929: 0.045, 1931: 0.05, 1933: 0.055, 1935: 0.06,
      1937: 0.065, 1939: 0.07, 1941: 0.075, 1943: 0.08}
  first_rate: 0.90
  second_rate: 0.32
  third_rate: 0.15
  quarters_needed: 40

columns:
  claim_age_months:
    default: full_age_months
    at_least: 744
    at_most: 840
    unit: months of age
    unverified: >-
      Birthdays are unknown, so the claim falls in January of the year whose age is nearest to the
      age at the claim.

amounts:
  taxable_earnings: {of: earnings, at_most: taxable_maximum}
  quarters_earned: {of: earnings / quarter_of_coverage, at_most: 4, round: {direction: down}}
  quarters: {of: [previous quarters, quarters_earned]}
  indexing_factor: {of: wages at 60 / wages, when: {age: {below: 60}}, otherwise: 1}
  indexed_earnings: {of: taxable_earnings * indexing_factor}
  aime:
    source: Average indexed monthly earnings, of the years before this one; SSA's worked examples
    unverified: People born before 1929 had fewer than 35 years counted; here all have 35.
    of: previous indexed_earnings / 420
    best: 35
    round: {direction: down}
    when: &eligible {age: {at_least: 62}}
  # 9,779.44 is the wage index of 1977.
  bend_point_1: {of: 180 * wages at 60 / 9779.44, round: {direction: half_up}}
  bend_point_2: {of: 1085 * wages at 60 / 9779.44, round: {direction: half_up}}
  cola:
    of: prices / previous prices
    minus: 1
    round: {to: 0.001, direction: half_up}
    when: {year: {above: last_known_cola}}
    otherwise: past_cola
  pia:
    source: Primary insurance amount, in January; SSA's worked examples
    of: aime
    brackets:
      - {above: 0, rate: first_rate}
      - {above: bend_point_1, rate: second_rate}
      - {above: bend_point_2, rate: third_rate}
    round: {to: 0.1, direction: down}
    compound: {rate: cola, from_age: 62}
    when: *eligible
  claim_age: {of: claim_age_months / 12, round: {direction: half_up}}
  # Until the claim, monthly_benefit shows what a claim in this year would give.
  age_months: {of: 12 * age, when: {age: {below: claim_age}}, otherwise: claim_age_months}
  early_reduction:
    of: full_age_months
    minus: age_months
    brackets: [{above: 0, rate: 5 / 900}, {above: 36, rate: 5 / 1200}]
    when: *eligible
  late_increase: {of: age_months, minus: full_age_months, rate: late_credit / 12, when: *eligible}
  claim_factor: {of: [1, late_increase], minus: early_reduction, when: *eligible}
  monthly_benefit:
    of: pia * claim_factor
    round: {direction: down}
    when: {age: {at_least: 62}, previous quarters: {at_least: quarters_needed}}
  employee_rate: {of: payroll_rate, minus: payroll_holiday}

taxes:
  employee_tax: {of: taxable_earnings, rate: employee_rate}
  employer_tax: {of: taxable_earnings, rate: payroll_rate}

benefits:
  annual_benefit: {of: 12 * monthly_benefit, when: {age: {at_least: claim_age}}}

pension: {first_age: claim_age}
