# @package _global_
# Parallel jobs on this machine.
defaults:
  - override /hydra/launcher: joblib

hydra:
  launcher:
    n_jobs: -1  # one for each core
    batch_size: 1
