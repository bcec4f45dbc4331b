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
  _target_: segmenters.SVM
  name: svm
  epochs: 8
  patience: 3
  learning_rate: 0.1
  margin: 1.0
  dropout: 0.1
  l2: 0.0
  templates:
    character:
    - -2
    - -1
    - 0
    - 1
    - 2
    bigram:
    - -2
    - -1
    - 0
    - 1
    skip_bigram:
    - 0
    classes:
    - 0
    classes_character:
    - 0
    repeats:
    - 0
    lexicon_character:
    - -1
    - 0
    - 1
    lexicon_gap:
    - -1
    - 0
  without: []
  folds: 10
  min_count: 1
  prune: 0.03
  seed: 0
  normalize: true
  user_dictionary: words.txt
  keep_whole:
  - number
  - url
scorer:
  _target_: scorers.words.WordScorer
tracking:
  enabled: false
  uri: null
  experiment: segbench
  log_model: false
