defaults:
  - _self_
  - pipeline: segmentation
  - corpus: sample
  # Trains on another corpus than the scored one: corpus@train_corpus=msr
  - corpus@train_corpus: null
  - segmenter: fmm
  - optional tagger: ${pipeline}
  - scorer: ${pipeline}
  - tracking: mlflow
  - launcher: null
  - experiment: null
  - override hydra/help: segbench
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

# The random seed of training. Splits use corpus.split_seed.
seed: 0
# Reuse a fitted model when settings, training data, seed and code are the same.
cache: true
# Continue the last sweep with the same overrides, and run only its unfinished jobs.
resume: false

hydra:
  job:
    name: segbench
  callbacks:
    segbench:
      _target_: pipelines.sweep.application.DriverCallback
