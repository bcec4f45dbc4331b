# A CRF, trained by the compiled online trainer.
defaults:
  - shared/linear@_here_
  - _self_

_target_: segmenters.FastCRF
name: fastcrf

# The teacher that labels corpus.raw for distillation: the path of a model directory, or the name
# of a segmenter to train on the labelled text, such as bert_cpu.
teacher: null

epochs: 8
# Stop after this many epochs without a gain on dev.
patience: 3
learning_rate: 0.4
# The Hamming cost by which the gold tag must win.
margin: 4.0
# The fraction of features that are hidden in each update.
dropout: 0.25
l2: 0.0
