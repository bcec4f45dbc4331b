# bert with defaults that train in minutes without a GPU. bert.yaml documents the parameters.
defaults:
  - bert
  - _self_

_target_: segmenters.BertCPU
name: bert_cpu

layers: 4
dropout: 0.0
epochs: 2
learning_rate: 1.5e-4
