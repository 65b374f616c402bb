# SFB is socialförsäkringsbalken (2010:110), read in its 2025 consolidation. Typfallsmodellen is a
# port of the Pensions Agency's model (mathiasboos/Typfallsmodellen). A list runs year by year.
description: >-
  Sweden's income and premium pensions, under the rules for people born from 1954, claimed in
  January. Revenue is the pension rights paid in. Leaves out the guarantee pension, supplements,
  credits for children or study, the older ATP system and tax on pensions.
currency: SEK
year: 2025
average_wage: 494513  # OECD Taxing Wages 2023, for 2022
last_age: 110

indices:
  prices:
    source: KPI, annual mean, 1980 = 100; Typfallsmodellen. Later years assume the 2% target
    growth: 0.02
    values:
      1960: [27.85, 28.55, 29.77, 30.65, 31.7, 33.27, 35.38, 36.95, 37.65, 38.7, 41.33, 44.48,
        47.11, 50.26, 55.34, 60.77, 66.9, 74.61, 82.14, 87.92, 100, 112.1, 121.73, 132.53, 143.19,
        153.75, 160.26, 166.97, 176.7, 188.08, 207.58, 227.18, 232.58, 243.57, 248.83, 254.94,
        256.3, 257.99, 257.3, 258.49, 260.81, 267.09, 272.85, 278.11, 279.14, 280.41, 284.22,
        290.51, 300.5, 299.01, 302.47, 311.43, 314.2, 314.06, 313.49, 313.35, 316.43, 322.11, 328.4,
        334.26, 335.92, 343.19, 371.91, 403.7, 415.15, 417.98]
  wages:
    source: Inkomstindex; Typfallsmodellen. Later years assume 1.6% over prices
    unverified: >-
      The balance index, which replaced the income index in 2010-17, is left out, and so is any
      future balancing.
    growth: 0.036
    values:
      1960: [6.54, 6.98, 7.45, 7.98, 8.45, 9.01, 9.75, 10.78, 11.4, 11.82, 12.38, 13.49, 14.5,
        15.61, 16.79, 18.45, 20.83, 23.8, 26.72, 29, 30.81, 34.63, 38.68, 40.89, 43.81, 47.03,
        50.69, 53.41, 56.75, 62.7, 68.71, 76.78, 84.79, 86.32, 89.12, 90.79, 92.41, 94.08, 96.75,
        100, 101.73, 103.2, 106.16, 111.79, 115.64, 118.41, 121.65, 125.57, 131.18, 139.26, 139.74,
        142.34, 149.32, 154.84, 155.61, 158.91, 162.14, 168.16, 170.73, 175.96, 182.58, 186.52,
        194.19, 203.13, 208.41, 220.23, 228.08]

parameters:
  price_base:
    unit: SEK a year
    source: Prisbasbelopp; Typfallsmodellen
    values:
      1960: [4200, 4300, 4500, 4700, 4800, 5000, 5300, 5500, 5700, 5800, 6000, 6400, 7100, 7300,
        8100, 9000, 9700, 10700, 11800, 13100, 13900, 16100, 17800, 19400, 20300, 21800, 23300,
        24100, 25800, 27900, 29700, 32200, 33700, 34400, 35200, 35700, 36200, 36300, 36400, 36400,
        36600, 36900, 37900, 38600, 39300, 39400, 39700, 40300, 41000, 42800, 42400, 42800, 44000,
        44500, 44400, 44500, 44300, 44800, 45500, 46500, 47300, 47600, 48300, 52500, 57300, 58800,
        59200]
    uprate: prices
    lag: 1
    round: {to: 100, direction: half_up}
  income_base:
    unit: SEK a year
    source: Inkomstbasbelopp; Typfallsmodellen
    values:
      1960: [4200, 4300, 4500, 4700, 4800, 5000, 5300, 5500, 5700, 5800, 6000, 6400, 7100, 7300,
        8100, 9000, 9700, 10700, 11800, 13100, 13900, 16100, 17800, 19400, 20300, 21800, 23300,
        24100, 25800, 27900, 29700, 32200, 33700, 34400, 35200, 36000, 36800, 37000, 37100, 37200,
        37300, 37700, 38800, 40900, 42300, 43300, 44500, 45900, 48000, 50900, 51100, 52100, 54600,
        56600, 56900, 58100, 59300, 61500, 62500, 64400, 66800, 68200, 71000, 74300, 76200, 80600,
        83400]
    uprate: wages
    unrounded: {2026: 83429.0097}
    round: {to: 100, direction: half_up}
  fee_rate:
    value: 0.07
    source: Law 1994:1744, sections 2-4
    unverified: Today's pension fee, floor and ceiling are applied to all past years.
  floor: {value: 0.423, unit: price base amounts, source: SFB chapter 59}
  ceiling: {value: 7.5, unit: income base amounts, source: SFB chapter 59}
  income_rate:
    values: {1994: 0.185, 1995: 0.165, 1999: 0.16}
    source: SFB 61:6; Typfallsmodellen
  premium_rate:
    values: {1994: 0, 1995: 0.02, 1999: 0.025}
    source: SFB 61:6; Typfallsmodellen
  cost_factor: {value: 0.9997489, source: Typfallsmodellen}
  income_norm: {value: 1.016, source: "Growth paid in advance; SFB 62:36, 62:43"}
  premium_norm: {value: 1.0165, source: Typfallsmodellen}
  real_return:
    value: 0.017
    source: Typfallsmodellen's default
    unverified: Premium funds earn the same real return in every year, past ones too.
  target_age:
    by: birth_year
    values: {1957: 65, 1958: 66, 1960: 67}
    unverified: >-
      The target ages of 65, 66 and 67 are assigned to cohorts by the years in which they took
      effect. Later rises are left out.
  inheritance_gain:
    by: age
    source: Survivors at the age before over those at this one, in Statistics Sweden's 2022 table
    unverified: Inheritance gains come from the 2022 life table, not from the Agency's yearly ones.
    values:
      16: [1.000144, 1.000142, 1.000248, 1.000278, 1.000406, 1.000351, 1.000337, 1.000472, 1.000454,
        1.000316, 1.000465, 1.000461, 1.000425, 1.000427, 1.000424, 1.000494, 1.000481, 1.000418,
        1.000529, 1.000469, 1.000608, 1.000465, 1.000587, 1.000730, 1.000649, 1.000753, 1.000882,
        1.000833, 1.000813, 1.000872, 1.000959, 1.000872, 1.001197, 1.001250, 1.001448, 1.001587,
        1.001959, 1.001947, 1.001968, 1.002565, 1.002617, 1.003108, 1.003453, 1.003654, 1.004275,
        1.004794, 1.005154, 1.005828, 1.006226, 1.007100, 1.008195, 1.008928, 1.009739, 1.010855,
        1.012411, 1.013760, 1.015406, 1.016940, 1.018855, 1.019899, 1.022366, 1.025786, 1.029264,
        1.032421, 1.037536, 1.043130, 1.047926, 1.057227, 1.063718, 1.071310, 1.084221, 1.093638,
        1.109388, 1.127621, 1.145418, 1.169116, 1.205528, 1.222383, 1.262154, 1.297361, 1.327045,
        1.369657, 1.418547, 1.474855, 1.540060]
  income_divisor:
    by: age
    source: The formula of SFB 62:36, on Statistics Sweden's 2022 life table with 51.45% boys
    unverified: >-
      Every cohort has the divisors of the 2022 life table: 17.26 at 65, where the Agency has 17.07
      for those born in 1957. Later cohorts will have higher ones, and so lower pensions.
    values:
      61: [19.64, 19.05, 18.45, 17.85, 17.26, 16.66, 16.07, 15.47, 14.87, 14.28, 13.70, 13.11,
        12.53, 11.95, 11.36, 10.78, 10.22, 9.66, 9.10, 8.57, 8.05, 7.53, 7.05, 6.58, 6.11, 5.68,
        5.25, 4.85, 4.48, 4.12, 3.79, 3.52, 3.25, 3.01, 2.80, 2.58, 2.38, 2.20, 2.03, 1.87]
  premium_divisor:
    by: age
    source: The same formula and table, at 1.65%
    unverified: >-
      The premium pension's divisor should rest on cohort mortality. The period table used here
      makes that pension too high.
    values:
      61: [19.52, 18.94, 18.35, 17.76, 17.16, 16.58, 15.99, 15.39, 14.80, 14.22, 13.64, 13.06,
        12.48, 11.90, 11.32, 10.75, 10.18, 9.63, 9.08, 8.54, 8.03, 7.51, 7.03, 6.56, 6.10, 5.67,
        5.24, 4.84, 4.47, 4.11, 3.79, 3.52, 3.24, 3.01, 2.79, 2.58, 2.38, 2.20, 2.02, 1.86]

columns:
  claim_age: {default: target_age, at_least: 61, at_most: 100, unit: years of age}

amounts:
  income: {of: earnings, round: {to: 100, direction: down}}
  fee_base: {of: income, at_most: 8.07 * income_base}
  pension_fee: {of: fee_base, rate: fee_rate, round: {to: 100, direction: half_down}}
  pension_base:
    source: SFB chapter 59; Typfallsmodellen
    of: income
    minus: pension_fee
    at_most: ceiling * income_base
    round: {to: 100, direction: down}
    when: {income: {at_least: floor * price_base}}
  gain_on_right: {of: inheritance_gain, when: {age: {at_least: 65}}, otherwise: 1}
  income_growth: {of: wages / previous wages}
  income_carried:
    of: [previous income_balance * inheritance_gain, previous income_right * gain_on_right]
  income_capital:
    source: Typfallsmodellen
    of: income_carried * income_growth * cost_factor
    round: {direction: down}
  # At the claim all capital becomes pension, and so do the rights of any later work.
  income_balance: {of: income_capital, when: {age: {below: claim_age}}}
  premium_growth: {of: [prices / previous prices, real_return * prices / previous prices]}
  premium_carried: {of: [previous premium_balance * inheritance_gain, previous premium_right]}
  premium_capital: {of: premium_carried * premium_growth}
  premium_balance: {of: premium_capital, when: {age: {below: claim_age}}}

taxes:
  income_right: {of: pension_base, rate: income_rate, round: {direction: down}}
  premium_right: {of: pension_base, rate: premium_rate, round: {direction: down}}

benefits:
  income_pension:
    source: SFB 62:43
    of: [previous income_pension * income_growth / income_norm, income_capital / income_divisor]
    when: {age: {at_least: claim_age}}
  premium_pension:
    of:
      - previous premium_pension * premium_growth / premium_norm
      - premium_capital / premium_divisor
    when: {age: {at_least: claim_age}}

pension: {first_age: claim_age}
