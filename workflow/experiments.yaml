# Every experiment. A run is one model under one variant, and its settings are the workflow's
# config with both laid over it. Runs whose settings agree for a step share that step's result,
# so a variant is refitted only if it changes the fit.

models:
  saga: {calibration: {score: paper}}
  saga_plus: {training: {tolerance: 0}} # its loss is a log density, of which 1% is a lot

# like: start from another variant      config: settings to change
# without, only: covariates to drop or keep      width: factor on model.width
# focus: score only h = 10, or the nearest horizon      paths: at most this many
# where: score only these people      needs_register: skipped on other panels
# on_register: settings to change on the synthetic register alone
# calibrated: with conformal intervals; a lifetime without them has evaluation.lifetime_paths
# discount_rate: read the lifetime sums at this rate      against: the variant to compare with
# placebo: `shuffle` years or people, show only the last `years`, or `hide_earnings`
variants:
  base: {calibrated: true}
  calibration_people: {focus: true, config: {evaluation: {people: calibration}}}
  gkos_world:
    needs_register: true
    paths: 100
    config: {synthetic: {world: gkos}, evaluation: {horizons: [1, 5, 10, 20]}}
  population: {}
  last_origin: # as `saga fit` does by default
    calibrated: true
    config: {window: {origin: last}, split: {cohorts: null, rules: origin, look_ahead: true}}

  full: {title: Full model, focus: true, paths: 40}

  A1: {title: No occupation or industry, like: full, without: [occupation, industry]}
  A2:
    title: No family features
    like: full
    without: [marital_status, children, youngest_child, household_size, family_size,
              partner_earnings, parental_leave_days]
  A3: {title: LSTM backbone, like: full, config: {model: {name: lstm}}}
  A4: {title: Static feed-forward network, like: full, config: {model: {name: mlp, static: true}}}
  A5: {title: "Point head only, recalibrated", like: A11, config: {evaluation: {recalibrate: true}}}
  A6: {title: No year embedding, like: full, config: {model: {omit: [year]}}}
  A7: {title: Half the width, like: full, width: 0.5}
  A8: {title: Twice the width, like: full, width: 2}
  A9: {title: No missingness flags, like: full, config: {model: {omit: [flags]}}}
  A10: {title: No age embedding, like: full, config: {model: {omit: [age]}}}
  A11: {title: "Point head only, raw", like: full, config: {model: {head: point}}}
  A12:
    title: GKOS, recalibrated
    like: full
    config: {model: {name: gkos}, evaluation: {recalibrate: true}}
  A13: {title: Mixture head, like: full, config: {model: {head: mixture}}}
  earnings_alone: {title: Earnings and age alone, like: full, only: []}
  one_layer: {title: One layer, like: full, config: {model: {layers: 1}}}

  R1:
    title: Trained on cohorts 1965-79
    like: full
    needs_register: true
    config: {split: {cohorts: {train: [1965, 1979]}}}
  R2: {title: Men, like: full, where: {sex: [men, male, man, m]}}
  R3: {title: Stable employer, like: full, where: {employer changes: ["0 or 1"]}}
  R4:
    title: One calibration cohort
    like: full
    needs_register: true
    calibrated: true
    config: {split: {cohorts: {calibration: [1982, 1982]}}}
  R5a: {title: "Lifetime sum, discounted at 0%", discount_rate: 0}
  R5b: {title: "Lifetime sum, discounted at 1%", discount_rate: 0.01}
  R5c: {title: "Lifetime sum, discounted at 3%", discount_rate: 0.03}
  R6:
    title: HICP deflator (unverified series), wage level from the panel
    like: full
    needs_register: true
    config:
      economy: {wage_index: null}
      panel:
        # The register is in KPI prices, so this is HICP over KPI, held level before 1996. The
        # HICP figures are recalled, not checked against Eurostat.
        prices:
          base_year: 2022
          index: {
            1990: 0.9265, 1991: 0.9265, 1992: 0.9265, 1993: 0.9265, 1994: 0.9265, 1995: 0.9265,
            1996: 0.9265, 1997: 0.9373, 1998: 0.9495, 1999: 0.95, 2000: 0.9534, 2001: 0.9567,
            2002: 0.9547, 2003: 0.9579, 2004: 0.9633, 2005: 0.9667, 2006: 0.968, 2007: 0.9631,
            2008: 0.9621, 2009: 0.9857, 2010: 0.9929, 2011: 0.9773, 2012: 0.9776, 2013: 0.982,
            2014: 0.9858, 2015: 0.9932, 2016: 0.9944, 2017: 0.9952, 2018: 0.996, 2019: 0.9953,
            2020: 0.9969, 2021: 1.0021, 2022: 1.0
          }
  R7:
    title: Holdout cohorts 1986-90
    like: full
    needs_register: true
    config: {split: {cohorts: {test: [1986, 1990]}}}
  R8:
    title: Only features that the PSID has
    like: full
    without: [occupation, employers, employer_size, employer_mean_pay]
  R9:
    title: The recession year 2009, forecast from 2008
    like: full
    config: {evaluation: {origin: 2008, horizons: [1]}}
  with_employer:
    title: People who had an employer in the window
    like: full
    where: {employer changes: ["0 or 1", "2 or 3", "4 or more"]}
  cut_off: # with the paths of `base`, since it stands beside the headline
    title: No look-ahead
    focus: true
    config: {split: {look_ahead: false}, economy: {wage_index: null, growth: null}}

  shuffled_years:
    {title: Years shuffled within a person, like: full, placebo: {shuffle: years}}
  shuffled_people:
    {title: Windows swapped between people, like: full, placebo: {shuffle: people}}
  # The register's first windows start at 16, so their first five years say little.
  later:
    title: Full model, at the five-year window's origin
    like: full
    against: later
    on_register: {evaluation: {origin: 2022}}
  five_years: {title: Five-year window, like: later, placebo: {years: 5}}
  demographics:
    title: Fixed demographics only
    like: full
    only: [sex, birth_region, race]
    placebo: {hide_earnings: true}

# What each table and figure reads, in order of priority. `all` stands for evaluation.models, and
# `own` for model.name. The step `model` gives a run's data and fit. The models under `seeds` are
# run with each of their evaluation.replicates.
tables:
  accuracy:
    needs:
      - {step: score, models: [all, oracle], seeds: [all]}
      - {step: score, models: &compared [saga_plus, saga, gkos], variants: [cut_off],
         seeds: &main [saga_plus, saga]}
  coverage:
    needs:
      - {step: score, models: [all]}
      - {step: score, models: [own], variants: [last_origin]}
  diebold_mariano:
    needs: [{step: score, models: [all], seeds: [all]}]
  careers:
    needs: &lifetimes
      - &lives {step: lifetime, models: [saga_plus, saga, gkos, ar1, oracle], variants: [population]}
  lifetime:
    needs: [{<<: *lives, seeds: [all]}, {step: lifetime, models: [own]}]
  tax:
    requires: [schedules]
    needs: [{<<: *lives, seeds: [all]}]
  sample:
    needs: [{step: data, models: [own]}]
  synthetic_moments:
    requires: [register]
    needs: [{step: data, models: [own]}]
  heterogeneity:
    requires: [gkos]
    needs: [{step: score, models: [gkos, saga_plus, saga], seeds: [all]}]
  gkos_parameters:
    requires: [gkos]
    needs: [{step: fit, models: [gkos], variants: [base, gkos_world]}]
  null_world:
    requires: [register]
    needs: [{step: score, models: [true_gkos, saga_plus, gkos, saga], variants: [gkos_world]}]
  ablations:
    needs:
      - {step: score, models: *compared, variants: [full], seeds: *main}
      - {step: score, models: [saga_plus], variants: [earnings_alone, A1, A7, one_layer]}
      - step: score
        models: [saga]
        variants: [A1, A2, A3, A4, A5, A6, A7, A8, A9, A10, A11, A12, A13]
  robustness:
    requires: [gkos]
    needs: # with every seed wherever that costs no further job
      - {step: score, models: *compared, variants: [full, cut_off, with_employer], seeds: *main}
      - {step: score, models: *compared, variants: [R1]}
      - {step: score, models: *compared, variants: [R2, R3], seeds: *main}
      - {step: score, models: *compared, variants: [R4]}
      - {step: lifetime, models: *compared, variants: [R5a, R5b, R5c], seeds: [all]}
      - {step: score, models: *compared, variants: [R6, R7, R8, R9]}
      - {step: score, models: [saga_plus, gkos], variants: [earnings_alone]}
  placebo:
    requires: [gkos]
    needs:
      - {step: score, models: [gkos], variants: [full, later]}
      - step: score
        models: *main
        variants: [full, shuffled_years, shuffled_people, demographics, later, five_years]
  calibration_sensitivity:
    needs: [{step: score, models: [saga, saga_plus], variants: [calibration_people, base]}]
  conformal_stress:
    needs: [{step: settings, models: [own]}]
  mirror:
    needs: [{step: release, models: [own]}]
  compute:
    needs: [{step: model, models: [all]}]
  claims:
    tables: [accuracy, diebold_mariano, coverage, lifetime, tax, ablations, robustness,
             heterogeneity, placebo, calibration_sensitivity, gkos_parameters, mirror]

figures:
  crps_by_horizon: {tables: [accuracy]}
  calibration: {tables: [coverage]}
  fan_charts:
    requires: [register]
    needs: [{step: release, models: [own]}]
  lifetime_distribution: {needs: *lifetimes}
  tax_rates: {requires: [schedules], needs: *lifetimes}
  ablations: {requires: [saga], tables: [ablations]}
  attention: {requires: [saga], needs: [{step: model, models: [saga]}]}
  integrated_gradients: {requires: [saga, register], needs: [{step: model, models: [saga]}]}
  training_curves: {needs: [{step: fit, models: [saga_plus, saga, lstm, mlp]}]}
