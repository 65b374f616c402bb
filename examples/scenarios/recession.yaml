# An invented recession for the tutorial's panel, which ends in 2022 with about 93% in work.
growth: {2023: 0.01, 2024: -0.02, 2025: 0.0, later: 0.015}
targets: recession.csv
