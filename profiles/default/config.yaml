# Jobs hand their steps to treeport's workers, and need no interpreter of their own.
force-use-threads: true
# Without these, a run waits a second at its end and solves an ILP for each job.
max-jobs-per-timespan: 100/0s
scheduler: greedy
# treeport holds a lock that a killed run does not leave behind, and picks up where it stopped.
nolock: true
rerun-incomplete: true
quiet: [rules, host]
