# @package _global_
# A dry run of the submitit launcher on this machine. All jobs start at once.
defaults:
  - override /hydra/launcher: submitit_local

hydra:
  launcher:
    cpus_per_task: 1
    timeout_min: 240
