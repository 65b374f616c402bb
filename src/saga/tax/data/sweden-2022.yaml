# IL is inkomstskattelagen (1999:1229), read in its 2025 consolidation, cited by chapter and section.
# Typfallsmodellen is a port of the Pensions Agency's model (mathiasboos/Typfallsmodellen), and
# skattesnurra an unofficial calculator (inthevidual/skattesnurra).
description: >-
  Swedish tax and fees on wages in income year 2022, for a person under 65 on 1 January, at the mean
  municipal rate. Leaves out the church fee, the regional reduction and employers' contributions.
currency: SEK
year: 2022
average_wage: 494513  # OECD Taxing Wages 2023

round_earnings: {to: 100, direction: down}  # IL 1:5, 67:6

parameters:
  price_base: {value: 48300, unit: SEK a year, source: "Prisbasbelopp; FAR, OECD Taxing Wages 2023"}
  income_base: {value: 71000, unit: SEK a year, source: "Inkomstbasbelopp; FAR"}
  municipal_rate:
    value: 0.3224
    unit: share of taxable income
    source: Mean municipal and regional rate; skattesnurra; reproduces OECD Taxing Wages 2023
  state_rate: {value: 0.20, unit: share of taxable income, source: "IL 65:5"}
  state_threshold:
    value: 540700
    unit: SEK of taxable income a year
    source: Skiktgräns, by ordinance; Skatteverket. It is reached at a wage of 554,900
  burial_rate:
    value: 0.00261
    unit: share of taxable income
    source: skattesnurra
    unverified: The mean burial fee comes from one unofficial calculator.
  public_service_rate: {value: 0.01, unit: share of taxable income, source: Typfallsmodellen}
  pension_rate: {value: 0.07, unit: share of earnings, source: "Law 1994:1744, sections 2-4"}
  phase_out_rate: {value: 0.03, unit: share of earnings, source: Typfallsmodellen}
  phase_out_start: {value: 13.54, unit: price base amounts, source: Typfallsmodellen}

amounts:
  basic_allowance:
    source: Grundavdrag; IL 63:2-3
    of: earnings
    brackets:
      - {above: 0, amount: 0.423 * price_base}
      - {above: 0.99 * price_base, rate: 0.20}
      - {above: 2.72 * price_base, amount: 0.77 * price_base}
      - {above: 3.11 * price_base, rate: -0.10}
      - {above: 7.88 * price_base, amount: 0.293 * price_base}
    at_most: earnings
    round: {to: 100, direction: up}
  taxable_income: {of: earnings, minus: basic_allowance}
  pension_base:
    source: Law 1994:1744, sections 2-4
    unverified: >-
      The lower limit is tested on rounded earnings, so wages of 20,431-20,499 pay no pension fee.
    of: earnings
    zero_below: 0.423 * price_base
    at_most: 8.07 * income_base
  public_service_base: {of: taxable_income, at_most: 1.87 * income_base}
  earned_income_base:
    source: Jobbskatteavdrag; Typfallsmodellen, skattesnurra
    unverified: >-
      The earned-income credit follows two calculators, not the 2022 statute. They differ on 1.812
      against 1.813 price base amounts, which is worth about 16 SEK.
    of: earnings
    brackets:
      - {above: 0, rate: 1}
      - {above: 0.91 * price_base, rate: 0.3874}
      - {above: 3.24 * price_base, amount: 1.812 * price_base, rate: 0.128}
      - {above: 8.08 * price_base, amount: 2.432 * price_base}
  earned_income_gross: {of: earned_income_base, minus: basic_allowance, rate: municipal_rate}
  earned_income_phase_out:
    of: earnings
    brackets: [{above: phase_out_start * price_base, rate: phase_out_rate}]

# Every tax and credit drops its öre.
taxes:
  municipal_tax: {of: taxable_income, rate: municipal_rate, round: {direction: down}}
  state_tax:
    source: IL 65:5
    of: taxable_income
    brackets: [{above: state_threshold, rate: state_rate}]
    round: {direction: down}
  pension_fee:
    source: Allmän pensionsavgift; law 1994:1744, sections 2-4
    of: pension_base
    rate: pension_rate
    round: {to: 100, direction: half_down}
  burial_fee: {of: taxable_income, rate: burial_rate, round: {direction: down}}
  public_service_fee:
    source: Typfallsmodellen, skattesnurra
    unverified: The public service fee stops at 1,327 SEK here; two calculators give 1,328.
    of: public_service_base
    rate: public_service_rate
    round: {direction: down}

# The order and the limits follow Skatteverket's guidance 2022.8, Björn Lundén and Wolters Kluwer.
credits:
  pension_credit: {of: pension_fee, against: [state_tax, municipal_tax]}
  earned_income_credit:
    source: Jobbskatteavdrag; Typfallsmodellen, skattesnurra
    of: earned_income_gross
    minus: earned_income_phase_out
    round: {direction: down}
    against: municipal_tax
  income_credit:
    source: Skattereduktion för förvärvsinkomst; IL 67:46-47
    of: taxable_income
    brackets: [{above: 40000, rate: 0.0075}, {above: 240000}]
    round: {direction: down}
    against: municipal_tax
  temporary_credit:
    source: Temporary reduction for 2021-22; law 2021:930, section 4
    of: earnings
    brackets: [{above: 60000, rate: 0.0125}, {above: 240000}, {above: 300000, rate: -0.01125}]
    round: {direction: down}
    against: [municipal_tax, state_tax]
