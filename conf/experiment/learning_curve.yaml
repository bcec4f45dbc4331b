# @package _global_
# F1 against the amount of training text. The report draws the curves.
defaults:
  - override /corpus: pku

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      segmenter: hmm,dag,fastcrf
      corpus.train_fraction: 0.01,0.03,0.1,0.3,1.0
