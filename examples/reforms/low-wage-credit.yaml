# A reform of sweden-2022.
description: >-
  A refundable credit of up to 6,000 SEK, withdrawn between wages of 200,000 and 320,000 SEK and
  paid for in part by 0.3 points more municipal tax.
parameters:
  municipal_rate: 0.3254
credits:
  low_wage_credit:
    of: earnings
    brackets:
      - {above: 0, rate: 0.05}
      - {above: 120000}
      - {above: 200000, rate: -0.05}
    refundable: true
