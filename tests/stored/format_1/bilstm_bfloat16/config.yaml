seed: 0
cache: true
resume: false
pipeline:
  _target_: pipelines.segmentation.Segmentation
  dictionary_encoding: utf-8
corpus:
  _target_: pipelines.corpora.files.Files
  name: ''
  train: train.txt
  dev: null
  test: test.txt
  format: plain
  encoding: utf-8
  test_fraction: 0.1
  split: test
  dev_fraction: 0.05
  train_fraction: 1.0
  split_seed: 0
segmenter:
  _target_: segmenters.BiLSTM
  name: bilstm
  character_size: 4
  bigram_size: 2
  hidden_size: 8
  layers: 1
  dropout: 0.5
  symbol_dropout: 0.1
  label_smoothing: 0.1
  epochs: 12
  learning_rate: 0.05
  patience: 5
  batch_tokens: 2048
  window: 128
  standard: ''
  seed: 0
  device: auto
  precision: bfloat16
  normalize: true
  user_dictionary: null
  keep_whole: []
scorer:
  _target_: scorers.words.WordScorer
tracking:
  enabled: false
  uri: null
  experiment: segbench
  log_model: false
