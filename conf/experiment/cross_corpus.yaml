# @package _global_
# Train on each corpus and test on each. The report draws a heat map.
defaults:
  - override /segmenter: fastcrf

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      corpus@train_corpus: pku,msr,cityu
      corpus: pku,msr,cityu
