seed: 0
cache: true
resume: false
pipeline:
  _target_: pipelines.scoring.coreference.CoreferencePipeline
  gold: s/coref/gold.conll
  predicted: s/coref/system-a.conll
  encoding: utf-8
scorer:
  _target_: scorers.coreference.CoreferenceScorer
  singletons: true
tracking:
  enabled: false
  uri: null
  experiment: segbench
  log_model: false
