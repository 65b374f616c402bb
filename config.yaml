# Settings of the workflow. docs/config.md lists every key.
# To change some, edit this file, or pass --configfile FILE or --config KEY=VALUE.

seed: 20260601
panel:
  path: null # null: the synthetic register
  columns: {person: person_id, year: year, birth_year: birth_year, earnings: earnings}
  weight: null
window: {years: 10, min_observed: 5}
model: {name: saga_plus, width: 64, layers: 2, heads: 4}
lifetime: {discount_rate: 0.02, first_age: null} # null: 20, if the panel has people that young
synthetic: # the models were developed on the people of replicates 0 and 1
  {replicate: 2, train: 38000, calibration: 5400, test: 5400, holdout: 2500, growth: 0.015}
evaluation:
  horizons: [1, 5, 10, 20, 30]

# Defaults for the simulated panels alone. A key given anywhere else wins over these.
worlds:
  register:
    panel:
      continuous: [
        capital_income, transfers, sickness_days, parental_leave_days, unemployment_days,
        weeks_employed, full_time_share, employers, employer_size, employer_mean_pay,
        partner_earnings, household_size, years_since_qualification, commute_distance,
      ]
      categorical: [
        occupation, industry, county, education, field_of_study, sex, birth_region,
        marital_status, children, youngest_child,
      ]
      groups: [sex, education]
    window: {origin: first}
    split:
      cohorts: {train: [1960, 1979], calibration: [1980, 1982], test: [1983, 1985]}
    sampling: {paths: 100} # the tables average over people, so few paths suffice
    training: &recipe # the same for every network, which trains until its loss has settled
      {batch_size: 64, learning_rate: 0.005, tolerance: 0.01, validate_every: 150}
    lifetime: {last_age: 64, population: all}
    evaluation:
      {subgroups: [area], employer: employer_id, schedules: [sweden-2022, paper], far_people: 2700}
    economy:
      growth: 0.015
      # Sweden's income index (inkomstindex) over the consumer price index (KPI), 2022 = 1.
      wage_index: {
        1990: 0.6339, 1991: 0.6473, 1992: 0.6982, 1993: 0.6787, 1994: 0.6859, 1995: 0.6820,
        1996: 0.6905, 1997: 0.6984, 1998: 0.7201, 1999: 0.7409, 2000: 0.7470, 2001: 0.7400,
        2002: 0.7452, 2003: 0.7698, 2004: 0.7934, 2005: 0.8087, 2006: 0.8197, 2007: 0.8278,
        2008: 0.8361, 2009: 0.8920, 2010: 0.8848, 2011: 0.8753, 2012: 0.9102, 2013: 0.9442,
        2014: 0.9507, 2015: 0.9713, 2016: 0.9813, 2017: 0.9998, 2018: 0.9957, 2019: 1.0082,
        2020: 1.0409, 2021: 1.0409, 2022: 1.0000
      }
  gkos:
    window: {origin: first}
    economy: {wage_index: {1980: 1, 2030: 1}} # this world has no growth
    evaluation: {far_people: 3000}
    training: *recipe
