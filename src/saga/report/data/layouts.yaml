# How each table is printed. The CSV always holds every row; a view shows the rows that match
# `where`, with one column for each value of `columns`. `paper` lists the columns that get the
# paper's figure beside them, and `extra` adds columns that the table carries itself.

labels:
  model:
    {saga_plus: SAGA+, saga: SAGA, gkos: GKOS, ar1: AR(1), oracle: Oracle, true_gkos: True model,
     observed: Observed}
  variant:
    {raw: Raw, calibrated: Calibrated, paper_score: Paper's score, register: Register,
     gkos: GKOS world, panel: Panel}
  group:
    {all: All, train: Train, validation: Validation, calibration: Calibration, test: Test,
     other cohorts: Other cohorts}
  metric:
    crps: CRPS
    crps_gap: Gap to the true model, %
    mae: MAE
    rmse: RMSE
    pinball: Pinball loss
    coverage_50: Coverage at 50%
    coverage_80: Coverage at 80%
    coverage_90: Coverage at 90%
    coverage_95: Coverage at 95%
    width_90: Relative width at 90%
    mean: Mean
    median: Median
    p10: P10
    p90: P90
    p99: P99
    gini: Gini
    top_1_share: Top 1% share, %
    zero_share: Years without earnings, %
    people: People
    forecastable: People with a full enough window
    person_years: Person-years
    birth_year: Mean birth year
    mean_earnings: Mean earnings
    missing_share: Rows with missing earnings, %
    gap_share: Years in a gap, %

tables:
  accuracy:
    title: Forecast accuracy on test people
    caption: >-
      Lower is better, except for coverage, which is in percent. h is the number of years after the
      origin. MAE scores the median, RMSE the mean, and the pinball loss is the mean over the
      paper's seven quantiles. Intervals are calibrated, for SAGA by the paper's score; their width
      is relative to the range of outcomes. The oracle knows each simulated person's hidden state.
    views:
      - title: The paper's scale, log(max(earnings, 1))
        where: {scale: paper}
        rows: [metric, model]
        columns: horizon
        paper: [10]
      - title: Log earnings, given that they are positive
        where: {scale: positive}
        rows: [metric, model]
        columns: horizon
      - title: Money, in the panel's unit
        where: {scale: money}
        rows: [metric, model]
        columns: horizon

  coverage:
    title: Coverage of prediction intervals on test people, %
    caption: >-
      Closer to the nominal level is better. Raw intervals are the model's central quantiles.
      Calibrated ones use the rank score, which allows for the mass at zero; the paper's score ties
      there. Standard errors cover the test people alone; the calibration people add about as much
      again. The CSV holds every level and horizon for every group.
    views:
      - title: Everyone, at 90%
        where: {group: all, metric: coverage_90}
        rows: [variant, model]
        columns: horizon
        paper: [10]
      - title: Everyone, at h = 10
        where: {group: all, horizon: 10}
        rows: [variant, model]
        columns: metric
      - title: Calibrated, by group, at 90% and h = 10
        where: {variant: calibrated, metric: coverage_90, horizon: 10}
        rows: [group]
        columns: model
      - title: The paper's score, by group, at 90% and h = 10
        where: {variant: paper_score, metric: coverage_90, horizon: 10}
        rows: [group]
        columns: model
        paper: [saga]

  lifetime:
    title: Discounted lifetime earnings of test people
    caption: >-
      Observed years up to the origin plus simulated years after it, in the panel's unit. Each
      statistic is computed within a draw of the whole population and then averaged over draws.
      Years without earnings are those after the origin. Lifetime intervals are not calibrated.
    views:
      - title: Everyone
        where: {group: all}
        rows: [metric]
        columns: model
      - title: People followed to the last age
        where: {group: followed}
        rows: [metric]
        columns: model
        paper: [saga, observed]

  sample:
    title: The sample
    caption: >-
      The four sets share no person. Figures are unweighted. A gap is a year without a row, between
      a person's first and last rows.
    views:
      - {rows: [metric], columns: group}

  synthetic_moments:
    title: The synthetic register against Swedish figures
    caption: >-
      The simulator was calibrated to these targets before any model was compared on it. Where a
      source gives a range, the target is its midpoint. The CSV names the source of each.
    views:
      - {rows: [metric, group], extra: {target: Target}}

  gkos_parameters:
    title: GKOS estimates
    caption: >-
      Simulated method of moments on the training people, with standard errors from the bootstrap
      covariance of the moments. Guvenen, Karahan, Ozkan and Song (2021) published their values for
      US men. Those are the truth in the GKOS world, and only a point of reference elsewhere.
    views:
      - {rows: [metric], columns: variant, extra: {published: "Published, US"}}

  null_world:
    title: A world in which GKOS is the truth
    caption: >-
      CRPS on the paper's scale. The true model has the true parameters and sees the same window, so
      no forecaster should have a gap significantly below zero. Gaps are paired by person.
    views:
      - {rows: [metric, model], columns: horizon}
