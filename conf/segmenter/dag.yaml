# jieba's method, with word frequencies and an HMM that are learned from the corpus.
defaults:
  - shared/rules@_here_
  - _self_

_target_: segmenters.DAG
name: dag

# train, official, or a file.
dictionary: train
# Find OOV words in runs of single characters. null: false with dictionary=official, else true.
hmm: null
# Added to every count of the HMM.
smoothing: 1.0
# The HMM learns from one-character words, and from words seen at most this often.
rare_count: 2
