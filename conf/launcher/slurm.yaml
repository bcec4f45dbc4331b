# @package _global_
# Jobs as one Slurm array, through submitit (extra: slurm).
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  launcher:
    partition: null
    cpus_per_task: 1  # also the job's number of threads
    # null: one if a job has a neural segmenter, unless segmenter.device=cpu.
    gpus_per_node: null
    mem_gb: 8
    timeout_min: 240
