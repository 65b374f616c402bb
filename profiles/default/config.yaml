cores: all
# The default scheduler solves an integer program for every free core, which costs minutes here.
scheduler: greedy
show-failed-logs: true
# A killed run must resume with the same command. The Snakefile takes a lock that dies with it.
rerun-incomplete: true
nolock: true
