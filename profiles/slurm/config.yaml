# Use with --workflow-profile slurm. The rules declare their memory, time and GPUs.
executor: slurm
jobs: 100
local-cores: 2
# A shared file system can be slow to show the login node what a job wrote.
latency-wait: 60
# A finished job holds up those that follow until it is noticed. The plugin's default is 40.
slurm-init-seconds-before-status-checks: 10

# This profile takes the place of profiles/default, which gives the reasons for these.
scheduler: greedy
show-failed-logs: true
rerun-incomplete: true
nolock: true
