# The paper's claims, by topic. All are about `saga` as published. definition.py explains each field.
# The paper's value of each quantity is worked out from reported.csv in the same way as ours.
# `within` is the margin that the paper itself states or attains, unless a caveat says otherwise.

Accuracy:
  crps_gkos_10: &gain
    text: SAGA beats GKOS ten years ahead
    measure: CRPS gain, %
    table: diebold_mariano
    cells: &tested {model: saga, variant: gkos, horizon: 10, metric: crps_gain}
    fits: 1
  crps_gkos_with_employer:
    <<: *gain
    text: It does so without the people who had no employer
    table: heterogeneity
    cells: {model: saga, horizon: 10, group: "with an employer: all", metric: crps_gain}
    caveat: &thin the paper drops thin histories, so it has hardly any such people
  crps_gkos_20:
    {<<: *gain, text: SAGA beats GKOS twenty years ahead, cells: {<<: *tested, horizon: 20}}
  mae_gkos_20:
    <<: *gain
    text: SAGA's median beats that of GKOS twenty years ahead
    measure: MAE gain, %
    cells: {<<: *tested, horizon: 20, metric: mae_gain}
  crps_ar1_10:
    {<<: *gain, text: SAGA beats the AR(1) ten years ahead, cells: {<<: *tested, variant: ar1}}
  crps_gbt_10:
    <<: *gain
    text: SAGA beats boosted trees ten years ahead
    cells: {<<: *tested, variant: gbt}
    fits: 2
  crps_lstm_10:
    <<: *gain
    text: SAGA beats the LSTM ten years ahead
    cells: {<<: *tested, variant: lstm}
    fits: 2
  crps_mlp_10:
    <<: *gain
    text: SAGA beats the feed-forward network ten years ahead
    cells: {<<: *tested, variant: mlp}
    fits: 2

Coverage:
  marginal_coverage: &coverage
    text: Intervals hold their level overall, at 50, 80, 90 and 95%
    measure: coverage less nominal, points
    table: coverage
    cells: &covered {model: saga, horizon: 10, variant: pooled, group: all, metric: coverage_*}
    from_nominal: true
    within: 0.4
    calibrated: true
  subgroup_coverage:
    <<: *coverage
    text: 90% intervals nearly hold their level by sex, education and income
    cells:
      <<: *covered
      group: ["sex: *", "education: *", "income quintile: *"]
      metric: coverage_90
    within: 2.4
  cohort_coverage:
    text: Coverage stays within the stated bound when a cohort is left out of calibration
    measure: coverage, %
    table: calibration_sensitivity
    cells:
      {model: saga, horizon: 10, variant: leave_one_cohort_out, group: n = all, metric: marginal}
    centre: 90
    within: 2.4
  lifetime_coverage:
    text: 90% intervals for lifetime earnings nearly hold their level
    measure: coverage, %
    table: lifetime
    cells: {model: saga, group: followed, metric: path_coverage_90}
    centre: 90
    within: 0.8

Lifetime earnings and tax:
  gini_level:
    text: SAGA's lifetime Gini is near the observed one
    measure: SAGA less observed
    table: lifetime
    cells: &gini {model: saga, group: followed, metric: gini}
    minus: {model: observed}
    within: 0.014
  gini_closer: &closer
    text: SAGA gets the lifetime Gini closer than GKOS
    measure: error of GKOS less that of SAGA
    table: lifetime
    cells: *gini
    minus: {model: observed}
    closer_than: {model: gkos}
  top_share_closer:
    <<: *closer
    text: SAGA gets the top 1% share closer than GKOS
    measure: error of GKOS less that of SAGA, points
    cells: {<<: *gini, metric: top_1_share}
  tax_rate_level:
    text: SAGA's mean lifetime tax rate is near the observed one
    measure: SAGA less observed, points
    table: tax
    cells: &rate {model: saga, variant: paper, group: followed, metric: rate_mean}
    minus: {model: observed}
    within: 0.5
  tax_rate_closer:
    <<: *closer
    text: SAGA gets the mean tax rate closer than GKOS
    measure: error of GKOS less that of SAGA, points
    table: tax
    cells: *rate
  top_tax_rate:
    text: GKOS overstates the highest tax rates
    measure: P99 under GKOS less observed, points
    table: tax
    cells: {<<: *rate, model: gkos, metric: rate_p99}
    minus: {model: observed}

Ablations:
  A1: &ablation
    text: Occupation and industry help (A1)
    measure: rise in CRPS, %
    table: ablations
    cells: &changed {model: saga, horizon: 10, scale: paper, variant: A1, metric: crps_change}
    ablation: true
  A2: {<<: *ablation, text: Family features help (A2), cells: {<<: *changed, variant: A2}}
  A3: {<<: *ablation, text: An LSTM backbone is worse (A3), cells: {<<: *changed, variant: A3}}
  A4:
    {<<: *ablation, text: A feed-forward backbone is worse (A4), cells: {<<: *changed, variant: A4}}
  A5: {<<: *ablation, text: The quantile head helps (A5), cells: {<<: *changed, variant: A5}}
  A6: {<<: *ablation, text: The year embedding helps (A6), cells: {<<: *changed, variant: A6}}
  A7: {<<: *ablation, text: Half the width is worse (A7), cells: {<<: *changed, variant: A7}}
  A8:
    <<: *ablation
    text: Twice the width changes little (A8)
    cells: {<<: *changed, variant: A8}
    within: 1
    caveat: the margin of 1% is this project's
  A9: {<<: *ablation, text: Missingness flags help (A9), cells: {<<: *changed, variant: A9}}
  A10: {<<: *ablation, text: The age embedding helps (A10), cells: {<<: *changed, variant: A10}}
  A11: {<<: *ablation, text: A raw point head is worse (A11), cells: {<<: *changed, variant: A11}}
  A12:
    {<<: *ablation, text: Recalibrated GKOS stays worse (A12), cells: {<<: *changed, variant: A12}}
  A13: {<<: *ablation, text: A mixture head is worse (A13), cells: {<<: *changed, variant: A13}}

Robustness and subgroups:
  every_variant: &robust
    text: The gain over GKOS survives every check, R1 to R9, on every scale
    measure: CRPS gain, %
    table: robustness
    cells: &checked {model: saga, variant: R*, scale: "*", metric: crps_gain}
    fits: 1
  holdout:
    <<: *robust
    text: The gain holds on later cohorts (R7), on every scale
    cells: {<<: *checked, variant: R7}
  survey_features:
    <<: *robust
    text: The gain holds with a survey's features alone (R8), on every scale
    cells: {<<: *checked, variant: R8}
  no_look_ahead:
    <<: *robust
    text: The gain holds without look-ahead, on every scale
    cells: {<<: *checked, variant: cut_off}
    stated: {variant: full}
    caveat: the paper has no such check, so its figure is the headline gain
  mobile_workers: &subgroup
    text: The gain is larger with four or more employer changes than with at most one
    measure: difference in CRPS gain, points
    table: heterogeneity
    cells: &among {model: saga, horizon: 10, group: "employer changes: 4 or more", metric: crps_gain}
    minus: {group: "employer changes: 0 or 1"}
  low_incomes:
    <<: *subgroup
    text: The gain is larger in the lowest income quintile than in the highest
    cells: {<<: *among, group: "income quintile: 1"}
    minus: {group: "income quintile: 5"}
  low_incomes_with_employer:
    <<: *subgroup
    text: It is so without the people who had no employer
    cells: {<<: *among, group: "with an employer: income quintile 1"}
    minus: {group: "with an employer: income quintile 5"}
    caveat: *thin
  short_education:
    <<: *subgroup
    text: The gain is larger with compulsory than with long tertiary education
    cells: {<<: *among, group: "education: compulsory"}
    minus: {group: "education: long tertiary"}

Placebos:
  shuffled_years: &placebo
    text: Shuffling a person's years hurts
    measure: CRPS over the full model's
    table: placebo
    cells: &ratio {model: saga, horizon: 10, variant: shuffled_years, metric: crps_ratio}
    centre: 1
  shuffled_people:
    <<: *placebo
    text: Swapping windows between people hurts
    cells: {<<: *ratio, variant: shuffled_people}
  five_years:
    <<: *placebo
    text: Five years of history are worse than ten
    cells: {<<: *ratio, variant: five_years}
    fits: 2
  demographics:
    <<: *placebo
    text: Fixed demographics alone are worse
    cells: {<<: *ratio, variant: demographics}
    fits: 2

Mirror and benchmark:
  mirror_moments:
    text: The mirror matches the first four moments of its source
    measure: gap, % of the source's moment
    table: mirror
    cells: {variant: gap, group: "*", metric: [mean, sd, skewness, kurtosis]}
    percent_of: {variant: source}
    stated: {metric: largest_gap}
    within: 1.8
    caveat: >-
      the mirror comes from the model in model.name, which need not be SAGA, and a skewness near
      zero makes any gap large in percent
  membership:
    text: An attack on the mirror does no better than chance
    measure: membership AUC
    table: mirror
    cells: {variant: mirror, group: membership, metric: auc}
    centre: 0.5
    within: 0.012
    caveat: the mirror comes from the model in model.name, which need not be SAGA
  gkos_estimates:
    text: GKOS estimates for Sweden resemble those for Norway and the US
    measure: persistence rho
    table: gkos_parameters
    cells: {variant: [register, panel], metric: Persistence rho}
    untestable: it is a statement about Swedish records
