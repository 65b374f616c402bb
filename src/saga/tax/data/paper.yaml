description: >-
  The simplified Swedish schedule of the SAGA paper. It has no earned-income credit, so it
  overstates the tax on most wages.
currency: SEK
year: 2022
average_wage: 494513  # OECD Taxing Wages 2023

parameters:
  price_base: {value: 48300, unit: SEK a year, source: "Prisbasbelopp; FAR, OECD Taxing Wages 2023"}
  municipal_rate: {value: 0.324, unit: share of taxable income, source: The paper}
  state_rate: {value: 0.20, unit: share of earnings, source: The paper}
  state_threshold: {value: 554900, unit: SEK of earnings a year, source: The paper}

amounts:
  basic_allowance:
    source: Grundavdrag; inkomstskattelagen 63:2-3
    unverified: The size of the paper's basic allowance is assumed to be the statutory one.
    of: earnings
    brackets:
      - {above: 0, amount: 0.423 * price_base}
      - {above: 0.99 * price_base, rate: 0.20}
      - {above: 2.72 * price_base, amount: 0.77 * price_base}
      - {above: 3.11 * price_base, rate: -0.10}
      - {above: 7.88 * price_base, amount: 0.293 * price_base}
    round: {to: 100, direction: up}

taxes:
  municipal_tax: {of: earnings, minus: basic_allowance, rate: municipal_rate}
  # 554,900 is the statutory threshold before the allowance, so it applies to earnings.
  state_tax: {of: earnings, brackets: [{above: state_threshold, rate: state_rate}]}
