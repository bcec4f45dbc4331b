seed: 0
cache: true
resume: false
pipeline:
  _target_: pipelines.scoring.entities.EntityPipeline
  gold: s/ner/gold.conll
  predicted: s/ner/system-a.conll
  gold_column: null
  predicted_column: null
  model: null
  encoding: utf-8
scorer:
  _target_: scorers.entities.EntityScorer
  mode: strict
  scheme: auto
tracking:
  enabled: false
  uri: null
  experiment: segbench
  log_model: false
