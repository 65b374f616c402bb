# The published sizes and training recipe. This needs GPUs and days.
synthetic: {train: 1626545, calibration: 141074, test: 141074, holdout: 235124, gkos_people: 500000}
split: {rules: paper}
model: {width: 384, layers: 6, heads: 8, dropout: 0.1, stochastic_depth: 0.1}
compute: {gpus: 8}
training:
  steps: 300000
  batch_size: 16384
  micro_batch: 512 # four pieces for each GPU
  optimiser: adamw
  learning_rate: 3.0e-4
  weight_decay: 0.01
  warmup_steps: 2000
  decay: cosine
  validate_every: 5000
  patience: 20
gkos: {bootstrap: 1000}
sampling: {paths: 500}
gbt: {examples: 2000000, max_trees: 5000}
evaluation:
  replicates: {saga_plus: 5, saga: 5, lstm: 5, mlp: 5, gbt: 5, gbt_two_part: 5, gkos: 5}
  far_people: null
  lifetime_paths: 500
  mirror_people: 500000
