# Every rule at a size that only shows that it runs. Do not read the figures.
synthetic: {train: 1000, calibration: 240, test: 240, holdout: 100, gkos_people: 1000}
model: {width: 16, layers: 1, heads: 2}
training: {steps: 40, batch_size: 32, validate_every: 10}
gkos: {bootstrap: 20, max_iterations: 1, particles: 16}
sampling: {paths: 20}
gbt: {examples: 1000, max_trees: 10}
evaluation: {replicates: {saga: 2}, far_people: 120, lifetime_paths: 8, mirror_people: 500}
worlds: {register: {panel: {continuous: [capital_income, partner_earnings, employer_size]}}}
