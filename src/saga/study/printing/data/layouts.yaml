# How each table is printed, in the order of the report. The CSV always holds every row.
#
# A view shows the rows that match `where`; the horizon `focus` is the one nearest to 10, and {h}
# in a title names it. `each` repeats the view for every value of a key, which {each} names.
# `rows` are the label columns, with the values in `first` on top, and there is one column for each
# value of `columns`. `paper` lists the columns that get the paper's figure beside them. `extra`
# and `text` add columns that the table carries itself; `interval` joins its `low` and `high`.
# `widths` are percentages of the page. A table's own `labels` win over the shared ones.

labels:
  heading: {model: Model, metric: Metric, variant: Variant, group: Group, value: Value}
  group: {all: All}
  scale:
    paper: The paper's scale, log(max(earnings, 1))
    positive: Log earnings, given that they are positive
    money: Money, in the panel's unit
  metric:
    crps: CRPS
    crps_gain: CRPS gain over GKOS, %
    mae: MAE
    rmse: RMSE
    pinball: Pinball loss
    coverage_50: Coverage at 50%
    coverage_80: Coverage at 80%
    coverage_90: Coverage at 90%
    coverage_95: Coverage at 95%
    width_90: Relative width at 90%
    mean: Mean
    zero_share: Years without earnings, %
    marginal: Coverage, everyone, %
    lowest_quintile: Coverage, lowest quintile, %
    gap_p95: P95 of the gap from 90, points
    lipschitz: Lipschitz constant
    theorem_2: Bound of Theorem 2, points
    beta_low: Beta range, from, %
    beta_high: Beta range, to, %

tables:
  claims:
    title: The paper's claims
    caption: >-
      All claims are about SAGA as published, not SAGA+. Each says that a quantity lies in the range
      under Claimed. The verdict is “same direction” if our 95% interval lies wholly in that range,
      “reversed” if it lies wholly outside, and “not significant” if it crosses an edge. It is “not
      testable on this data” if the interval reaches into the range but is too wide to fit in it, or
      if there is no interval. For a claim about a level, such as coverage within 0.4 points,
      “reversed” means that the margin is missed in either direction. A claim about several cells
      must hold in all of them, and is reversed by one only after a Bonferroni correction; the cell
      that decides is shown. Intervals include the spread between seeds, with Student's t: the
      quantity's own where it has several, and otherwise that of SAGA in the ablations. Seeds counts
      those on which the quantity itself lies in the range. Annual coverage uses the paper's pooled
      threshold, and adds the spread between calibration samples. Differences between two cells
      treat them as independent, which is cautious. A run on a synthetic register, or on any other
      panel, can neither confirm nor refute a result on the Swedish register. It shows whether the
      result carries over.
    labels:
      heading: {claim: Claim, measure: Quantity, value: Ours}
    views:
      - title: "{each}"
        each: group
        rows: [claim, measure]
        paper: [value]
        text: {interval: 95% interval, rule: Claimed, verdict: Verdict, seeds_in_range: Seeds}
        widths: [24, 15, 11, 9, 11, 10, 12, 7]

  accuracy:
    title: Forecast accuracy on test people
    caption: >-
      Lower is better, except for coverage, which is in percent. h is the number of years after the
      origin. MAE scores the median, RMSE the mean, and the pinball loss is the mean over the
      paper's seven quantiles. Intervals are calibrated, for SAGA by the paper's score; their width
      is relative to the range of outcomes. The paper calibrates SAGA alone. The oracle, where there
      is one, knows each simulated person's hidden state, and so marks the floor. As in the paper,
      a fit sees other people in the years that it forecasts, and so their economy; on the register
      it is also told the true wage growth after the panel. Without look-ahead, it sees no year after
      the first test origin and is told nothing. That is the position of a real forecast.
    brackets: &seeds >-
      Standard errors are in brackets. A figure from several seeds is their mean, with their spread
      in its error; the CSV holds each seed's value.
    labels:
      metric:
        {crps_gain: "Gain over GKOS, %", cut_off_crps: "CRPS, no look-ahead",
         cut_off_crps_gain: "Gain, no look-ahead, %"}
    views:
      - title: "With and without look-ahead at h = {h}. {each}"
        where:
          model: [saga_plus, saga, gkos]
          horizon: focus
          metric: [crps, crps_gain, cut_off_crps, cut_off_crps_gain]
        each: scale
        rows: [model]
        columns: metric
        paper: [crps_gain]
      - title: "{each}"
        where: {metric: [crps, mae, pinball, rmse, coverage_90, width_90]}
        each: scale
        rows: [metric, model]
        columns: horizon
        paper: [10]

  diebold_mariano:
    title: Tests of equal accuracy
    caption: >-
      A positive figure favours the model in the title over the rival, on the paper's scale. Each
      person gives one difference in loss, and a statistic is their mean over its standard error:
      beyond about 2 it is significant at 5%. A gain is the percentage by which the loss lies below
      the rival's. The CSV holds the p-values, from Student's t where there are several seeds.
    brackets: *seeds
    labels:
      heading: {variant: Rival}
      metric:
        {crps_statistic: CRPS statistic, crps_gain: "CRPS gain, %", mae_statistic: MAE statistic,
         mae_gain: "MAE gain, %"}
    views:
      - title: "{each} against each rival"
        each: model
        rows: [metric, variant]
        columns: horizon
        paper: [10, 20]

  coverage:
    title: Coverage of prediction intervals on test people, %
    caption: >-
      Closer to the nominal level is better. Raw intervals are the model's central quantiles.
      Calibrated ones use the rank score, which allows for the mass at zero; the paper's score ties
      there. Both have thresholds by group and income, where the paper has one pooled threshold. The
      rows from the last year are what a user gets by default: people split at random, and
      forecast from as late as their record allows. Standard errors cover the test people alone; a
      calibration set of the same size doubles the variance. The CSV holds every level and horizon
      for every group.
    labels:
      heading: {variant: Interval}
      variant:
        {raw: Raw, calibrated: Calibrated, paper_score: Paper's score,
         pooled: "Paper's score, pooled", last_origin: "Calibrated, from the last year"}
    views:
      - title: Everyone, at 90%
        where: {group: all, metric: coverage_90}
        rows: [variant, model]
        columns: horizon
        paper: [10]
      - title: Everyone, at h = {h}
        where: {group: all, horizon: focus}
        rows: [variant, model]
        columns: metric
      - title: Calibrated, by group, at 90% and h = {h}
        where: {variant: calibrated, metric: coverage_90, horizon: focus}
        rows: [group]
        columns: model
      - title: SAGA with the paper's pooled threshold, by group, at h = {h}
        where: {variant: pooled, model: saga, horizon: focus}
        rows: [group]
        columns: metric
        paper: [coverage_50, coverage_80, coverage_90, coverage_95]

  lifetime:
    title: Discounted lifetime earnings of test people
    caption: >-
      Observed years up to the origin plus simulated years after it, in the panel's unit; the
      paper's amounts are in 2022 SEK. A good model is close to the observed column. Each statistic
      is computed within a draw of the whole population and then averaged over draws. Years without
      earnings are those after the origin. All is conditional on survival, and ages missing from a
      followed person's record are imputed once. The model's own intervals are the paper's: central
      quantiles of its paths, here as if there were very many. The intervals that users get come
      from sampling.paths paths, and are calibrated only where held-out people were followed as far;
      on the register nobody is, and 100 paths cost about one point of coverage.
    brackets: *seeds
    labels:
      metric: {median: Median, p10: P10, p90: P90, p99: P99, gini: Gini,
               top_1_share: "Top 1% share, %", path_coverage_90: "Coverage at 90%, model's own",
               coverage_90: "Coverage at 90%, as users get it"}
      group: &followed {all: Everyone, followed: People followed to the last age}
    views:
      - {title: "{each}", each: group, rows: [metric], columns: model, paper: [saga, gkos, observed]}

  tax:
    title: Discounted lifetime tax of test people
    caption: >-
      A schedule is held fixed in real terms and applied to every year of every path. A person's
      rate is lifetime tax over lifetime earnings. A good model is close to the observed column.
      The schedule named paper has no earned-income credit; sweden-2022 follows the statute. All is
      conditional on survival.
    brackets: *seeds
    labels:
      metric:
        {tax_mean: Mean tax, tax_gini: Gini of tax, rate_mean: "Mean rate, %",
         rate_p99: "P99 of the rate, %", rate_of_totals: "Total tax over total earnings, %"}
      heading: {variant: Schedule}
      group: *followed
    views:
      - title: "{each}"
        each: group
        rows: [variant, metric]
        columns: model
        paper: [saga, observed]

  careers:
    title: How simulated careers move
    caption: >-
      The first 20 years after the origin, for each model's first seed. A simulated year counts only
      where the real one is known, and a good model is close to the observed column. Told apart is
      the cross-validated AUC of boosted trees that tell real careers from simulated ones: 0.5 is
      perfect. The CSV adds each gap with its paired error, transitions between quintiles, and
      profiles by age.
    labels:
      heading: {statistic: Statistic}
    views:
      - {where: {printed: true}, rows: [statistic], columns: model, widths: [22]}

  ablations:
    title: Ablations
    caption: >-
      Each row is a new fit with one change. A positive change means a worse forecast than the full
      model's, averaged over its seeds. Standard errors are paired by person and take the fit as
      given, so read each change against the standard deviation between seeds as well: one within a
      few of those may be the luck of training. That row is absent when there is only one seed. All
      rows use fewer paths than the accuracy table, which raises every CRPS a little.
    labels:
      metric: {crps_change: "Change, %"}
    views:
      - title: "{each}, at h = {h}"
        each: scale
        rows: [model, variant]
        first: [full, seed2, seed3, seed4, seed5, seed_spread]
        columns: metric
        paper: [crps, crps_change]

  robustness:
    title: The gain over GKOS under other choices
    caption: >-
      A positive gain means a lower CRPS than that of GKOS, in percent. A discount rate cannot change
      an annual score, so R5 scores the lifetime sum. The calibration cohort cannot change the CRPS
      either, so R4 adds the coverage. R9 scores the recession year itself, one year ahead. Rows
      without a code are not in the paper; the one without look-ahead keeps every year after the
      first test origin out of the fit. It has the paths of the accuracy table, and the rest fewer.
    brackets: *seeds
    labels:
      scale: {paper: Log scale, positive: Positive earnings, money: Money}
    views:
      - title: "{each}, at h = {h} but for R5 and R9"
        where: {metric: crps_gain}
        each: model
        rows: [variant]
        columns: scale
        paper: [paper, money]
        extra: {n: People, seeds: Seeds}
      - title: With the paper's pooled threshold
        where: {metric: coverage_90}
        rows: [variant, model]
        columns: metric

  heterogeneity:
    title: CRPS gain over GKOS by subgroup, %
    caption: >-
      A positive gain means a lower CRPS than that of GKOS, on the paper's scale. People are grouped
      as they stand at the origin; income is mean earnings in the window, and quintile 1 the lowest.
      Employer changes are unknown for people with no employer in the window; the last rows leave
      them out.
    brackets: *seeds
    views:
      - {title: "At h = {h}", rows: [group], columns: model, paper: [saga], extra: {n: People}}

  placebo:
    title: Placebo tests
    caption: >-
      A ratio above 1 means that the forecast needed what was taken away. The shuffles disturb the
      windows of the fitted model; the other two are new fits. GKOS always sees the intact window.
      Accounts of the paper differ on which shuffle it used, so its ratio stands beside both. On
      the register, the five-year window and the row that it is set against start from 2022, so
      that the hidden years are working years and not ages 16 to 20.
    labels:
      metric: {crps_ratio: Ratio to the full model}
    views:
      - title: "{each}, at h = {h}"
        each: model
        rows: [variant]
        columns: metric
        paper: [crps_ratio, crps_gain]

  null_world:
    title: A world in which GKOS is the truth
    caption: >-
      CRPS on the paper's scale. The true model has the true parameters and sees the same window, so
      no forecaster should be better. A gap can still lie a little below zero, since a CRPS from 100
      paths is up to 1% too high, and least so with the balanced paths of SAGA+. Gaps are paired by
      person.
    labels:
      metric: {crps_gap: "Gap to the true model, %"}
    views:
      - {rows: [metric, model], columns: horizon}

  calibration_sensitivity:
    title: Coverage at 90% under other calibration samples
    caption: >-
      One pooled threshold is fitted to n people drawn with replacement, 1,000 times. It is tested
      on the birth cohort that was left out, or, for the bootstrap, on the test people. With
      exchangeable people and no ties, 95% of calibration samples give a true coverage within the
      exact Beta range. Theorem 2 bounds the same gap; its Lipschitz constant is estimated as the
      steepest slope of the scores' distribution between deciles. It says nothing about a subgroup.
      With the paper's n = 14,107 and constant of 0.65, the formula gives 0.75 points, where the
      paper states 2.4. The gaps here also hold the error of a finite test set, and any difference
      between cohorts.
    brackets: &replicates Standard deviations between the 1,000 samples are in brackets.
    labels:
      heading: {variant: Design, group: Sample}
      variant: {leave_one_cohort_out: Leave one cohort out, bootstrap: Bootstrap}
    views:
      - title: "{each}, at h = {h}"
        each: model
        rows: [variant, group]
        columns: metric
        paper: [marginal, lowest_quintile]
        extra: {n: People}

  conformal_stress:
    title: Coverage at 90% with errors of a known shape
    caption: >-
      A standard normal forecast is calibrated on n simulated people, 1,000 times. The first three
      kinds of error are the paper's, and do not depend on income. The last is added: it is wider at
      low incomes, so the lowest quintile is under-covered while everyone together is not. 95% of
      samples should fall within the exact Beta range. Theorem 2 is computed with the paper's
      formula, and a Lipschitz constant estimated from the scores.
    brackets: *replicates
    labels:
      heading: {variant: Errors, group: Sample}
      variant:
        gaussian: Gaussian
        student_t5: Student's t, 5 d.f.
        skewed_mixture: Skewed mixture
        heteroskedastic: Gaussian, wider at low incomes
    views:
      - {rows: [variant, group], columns: metric, paper: [theorem_2]}

  gkos_parameters:
    title: GKOS estimates
    caption: >-
      Method of moments on the training people, with standard errors from the bootstrap covariance
      of the moments. Guvenen, Karahan, Ozkan and Song (2021) published their values for US men.
      Those are the truth in the GKOS world, and only a point of reference elsewhere. The SAGA paper
      does not say which part of a mixture its other estimates describe, so only rho is compared.
    labels:
      heading: {metric: Parameter}
      variant: {register: Register, gkos: GKOS world, panel: Panel}
    views:
      - rows: [metric]
        columns: variant
        paper: [register, panel]
        extra: {published: "Published, US"}

  mirror:
    title: The shareable mirror panel against its source
    caption: >-
      The mirror is drawn from the trained model. Moments are of log positive earnings, and a gap is
      the mirror's less the source's; a dash means too few people. The attack tries to tell training
      people from others by the mirror alone: chance gives an AUC of 0.5 and finds 0.01 of members.
      The control leaks on purpose, to show that the attack can work. A failed attack is evidence,
      not a guarantee of privacy. The CSV holds both panels' moments for every group.
    labels:
      heading: {variant: Panel}
      variant: {source: Source, mirror: Mirror, gap: Gap, leaking control: Leaking control}
      metric:
        zero_share: Share of zeros
        sd: Standard deviation
        skewness: Skewness
        kurtosis: Kurtosis
        change_1_sd: SD of 1-year changes
        change_2_sd: SD of 2-year changes
        auc: AUC
        tpr_at_1pct: Members found at 1% false alarms
    views:
      - {title: Everyone, where: {group: all}, rows: [metric], columns: variant}
      - {title: Gaps by group, where: {variant: gap}, rows: [group], columns: metric}
      - title: Membership inference
        where: {group: membership}
        rows: [variant]
        columns: metric
        paper: [auc]

  compute:
    title: Cost of each model
    caption: >-
      Wall time and peak memory of the whole fitting job, on the machine of this run and beside
      whatever else it was running. A forecast is 500 paths of 20 years. The paper's network is far
      larger than the default here, and was trained on eight A100 cards and timed on one. A fit
      that resumed from a checkpoint shows only its last attempt.
    labels:
      metric:
        {fit_seconds: "Fit, s", fit_memory_mb: "Peak memory, MB",
         forecast_ms: "Forecast, ms a person"}
    views:
      - {rows: [model], columns: metric, paper: [fit_seconds, forecast_ms]}

  sample:
    title: The sample
    caption: >-
      The four sets share no person. Figures are unweighted. A gap is a year without a row, between
      a person's first and last rows.
    labels:
      group:
        {train: Train, validation: Validation, calibration: Calibration, test: Test,
         other cohorts: Other cohorts}
      metric:
        people: People
        forecastable: People with a full enough window
        person_years: Person-years
        birth_year: Mean birth year
        mean_earnings: Mean earnings
        missing_share: Rows with missing earnings, %
        gap_share: Years in a gap, %
    views:
      - {rows: [metric], columns: group, paper: [all]}

  synthetic_moments:
    title: The synthetic register against Swedish figures
    caption: >-
      The simulator was calibrated to these targets before any model was compared on it. Where a
      source gives a range, the target is its midpoint. A dash means too thin a sample. The CSV
      names the source of each target.
    labels:
      heading: {value: Register}
    views:
      - {rows: [metric, group], extra: {target: Target, target_low: From, target_high: To}}
