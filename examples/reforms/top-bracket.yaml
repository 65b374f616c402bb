# A reform of sweden-2022.
description: Five points more state tax on taxable income above 750,000 SEK.
taxes:
  state_tax:
    brackets:
      - {above: state_threshold, rate: state_rate}
      - {above: 750000, rate: 0.25}
