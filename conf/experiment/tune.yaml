# @package _global_
# Optuna searches for the best dev F1. The best trial is then scored on test, once (extra: optuna).
defaults:
  - override /segmenter: fastcrf
  - override /hydra/sweeper: optuna

hydra:
  mode: MULTIRUN
  sweeper:
    n_trials: 20
    n_jobs: 1  # trials that are suggested together, for a parallel launcher
    sampler:
      seed: ${seed}
    params:
      segmenter.learning_rate: tag(log, interval(0.03, 1.0))
      segmenter.margin: interval(0.0, 6.0)
      segmenter.dropout: interval(0.0, 0.5)
