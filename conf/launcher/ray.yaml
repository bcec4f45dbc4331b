# @package _global_
# Jobs on a Ray cluster (extra: ray).
defaults:
  - override /hydra/launcher: ray

hydra:
  launcher:
    ray:
      init:
        # HOST:PORT or auto for a running cluster. null: RAY_ADDRESS, or else this machine alone.
        address: null
      remote:
        num_cpus: 1  # also the job's number of threads
        # null: one if a job has a neural segmenter and the cluster has GPUs.
        num_gpus: null
