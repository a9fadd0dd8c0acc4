# The default scheduler solves an ILP for each job.
scheduler: greedy
# treeport holds a lock that a killed run does not leave behind, and picks up where it stopped.
nolock: true
rerun-incomplete: true
quiet: [rules, host]
