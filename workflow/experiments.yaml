# Every run beyond the forecasters in evaluation.models, and the runs behind each table.
#
# A run is the workflow's config with its own `config` laid over it. Runs whose settings agree
# for a step share that step's result. `reference` replaces the fit with a known truth.

runs:
  saga:
    config: {calibration: {score: paper}}
  oracle:
    reference: oracle
    config: {sampling: {paths: 500}}

  null_true:
    label: true_gkos
    reference: true_gkos
    calibrated: false
    config: &gkos_world
      synthetic: {world: gkos}
      evaluation: {horizons: [1, 5, 10, 20]}
  null_saga_plus:
    label: saga_plus
    calibrated: false
    config: {<<: *gkos_world, model: {name: saga_plus}}
  null_saga:
    label: saga
    calibrated: false
    config: {<<: *gkos_world, model: {name: saga}, sampling: {paths: 100}}
  null_gkos:
    label: gkos
    calibrated: false
    config: {<<: *gkos_world, model: {name: gkos}}

# `step` is what a table reads from each run. `models` stands for evaluation.models, and `base`
# for the config as it is. Tables come in order of priority.
tables:
  accuracy: {step: score, runs: [models, oracle]}
  coverage: {step: score, runs: [models]}
  lifetime: {step: lifetime, runs: [models, oracle]}
  sample: {step: data, runs: [base]}
  synthetic_moments: {step: data, runs: [base], synthetic_only: true}
  gkos_parameters: {step: fit, runs: [gkos, null_gkos]}
  null_world:
    {step: score, runs: [null_true, null_saga_plus, null_saga, null_gkos], synthetic_only: true}
