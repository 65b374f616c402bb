# Each figure's caption, and the table that it follows. `needs` is printed if it is absent.

crps_by_horizon:
  title: CRPS by horizon
  table: accuracy
  caption: >-
    Lower is better. The upper row is the mean CRPS on three scales. The lower row is the same as a
    percentage of the benchmark's, so a line below zero beats it. On the first scale, whether a
    person earns anything at all dominates the score.

calibration:
  title: Calibration by level and group
  table: coverage
  caption: >-
    Well-calibrated intervals lie on the black lines. Above: coverage less its nominal level, for
    every model; positive means too wide. Below: coverage of the 90% interval in the largest groups,
    for the main models, with 95% intervals for the sampling of test people.

fan_charts:
  title: Example forecasts
  table: coverage
  needs: the synthetic register
  caption: >-
    Six simulated people who are followed to the end, chosen by their mean earnings in the window
    and not by how well they were forecast. Over many people, nine outcomes in ten should fall in
    the light band. One person's misses come in runs, since shocks persist. Ticks along the top mark
    horizons that too few calibration people reached; there the bands are the model's own. Where the
    chance of no earnings fills the lower tail, the interval runs from zero to the dashes; the band
    goes on to where a central interval would end, and so holds more than its level.

lifetime_distribution:
  title: Distribution of lifetime earnings
  table: lifetime
  caption: >-
    A good model follows the observed line, where there is one. The right panel enlarges the
    differences between the Lorenz curves: a line below zero means more inequality than in the
    benchmark. Each curve is an average over draws of the whole population, and bins with fewer than
    ten people are left out.

tax_rates:
  title: Lifetime tax rates
  table: tax
  needs: a tax schedule in evaluation.schedules
  caption: >-
    Total discounted tax over total discounted earnings, in bins of at least ten people ranked by
    lifetime earnings within each draw. The lower row subtracts the benchmark, so a good model stays
    near zero.

ablations:
  title: Ablations against the spread between seeds
  table: ablations
  needs: saga in evaluation.models
  caption: >-
    A point to the right of zero means that the change made the forecast worse. Bars cover the
    sampling of test people. The grey band is where a refit of the full model with another seed
    would fall 95% of the time; a point inside it may be the luck of training. Few seeds make the
    band wide, and one seed gives none. The axis is linear up to 5% and logarithmic beyond.

attention:
  title: Attention of the published model
  table: placebo
  needs: saga in evaluation.models
  caption: >-
    The attention of the step that forecasts each year ahead, averaged over people, paths, layers
    and heads. Left: how the part that falls on the window is shared between its years; each row
    sums to 100. Right: how large that part is; the rest goes to the years simulated so far. Below:
    attention on a year that differs from the one before, over that on other people's steady years
    at the same place in the window, with 95% intervals.
    Attention shows where the network looks, not what changes its forecast.

integrated_gradients:
  title: Integrated gradients of the published model
  table: placebo
  needs: saga in evaluation.models and the synthetic register
  caption: >-
    Why the point forecast of next year's log earnings for five simulated people differs from the
    mean forecast for 25 earners, spread evenly by income. Blue raises it and orange lowers it. Bars
    by feature, above, and by year, below, each add up to the total. They describe the network, and
    are not causal effects.

training_curves:
  title: Training curves
  table: compute
  caption: >-
    The loss that early stopping watches, on training batches and on validation people. A validation
    line that still falls at the right edge calls for more steps. SAGA+ has another loss than the
    other networks, so its level cannot be compared with theirs.
