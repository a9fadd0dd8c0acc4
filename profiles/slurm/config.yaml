# Needs the `slurm` extra, and a folder that all nodes share. See docs/cluster.md.
executor: slurm
jobs: 100
# Works without Slurm's accounting database too.
slurm-status-command: squeue
# A retry asks for twice the memory and time.
retries: 1
latency-wait: 30
