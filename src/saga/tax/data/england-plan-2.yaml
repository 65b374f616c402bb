extends: england-plan-5
description: >-
  England's Plan 2 student loans, for courses that started from 2012 to July 2023. Repayments are on
  annual earnings; other income and voluntary repayments are left out.

parameters:
  threshold:
    source: GOV.UK and PolicyEngine/policyengine-uk; frozen to April 2030, then follows RPI
    values:
      2016: [21000, 21000, 25000, 25725, 26575, 27295, 27295, 27295, 27295, 28470]
      2026: [29385, 29385, 29385, 29385]
  upper_threshold:
    unit: pounds a year
    source: Regulation 21AA; PolicyEngine/policyengine-uk
    unverified: The upper interest threshold before 2024 is from memory.
    values:
      2016: [41000, 41000, 45000, 46305, 47835, 49130, 49130, 49130, 49130, 51245]
      2026: [52885, 52885, 52885, 52885]
    uprate: rpi
    lag: 1
  top_margin: {value: 0.03, unit: interest over RPI at the upper threshold, source: GOV.UK}
  interest_cap:
    values: {2025: 1, 2026: 0.06, 2027: 1}
    unverified: The cap of 6% for 2026/27 comes from press reports.
  term: {value: 30, unit: years, unverified: The term comes from secondary guides.}

amounts:
  over_threshold: {of: earnings, minus: threshold}
  taper_width: {of: upper_threshold, minus: threshold}
  margin: {of: top_margin * over_threshold / taper_width, at_most: top_margin}
  interest_rate: {of: [rpi_inflation, margin], at_most: interest_cap}
