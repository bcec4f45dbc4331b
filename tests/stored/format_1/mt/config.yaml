seed: 0
cache: true
resume: false
pipeline:
  _target_: pipelines.scoring.translation.TranslationPipeline
  gold: s/mt/gold.txt
  predicted: s/mt/system-a.txt
  model: null
  encoding: utf-8
scorer:
  _target_: scorers.translation.TranslationScorer
  tokenize: auto
  smoothing: exp
  lowercase: false
  chrf: true
  ter: true
  error_rates: true
tracking:
  enabled: false
  uri: null
  experiment: segbench
  log_model: false
