# @package _global_
# The CRF without each group of features in turn. It scores dev, since it informs a choice.
defaults:
  - override /corpus: pku
  - override /segmenter: fastcrf

corpus:
  split: dev

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      segmenter.without: "[],[character],[bigram],[classes],[repeats],[lexicon]"
