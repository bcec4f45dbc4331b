seed: 0
cache: true
resume: false
pipeline:
  _target_: pipelines.scoring.gap.GapPipeline
  gold: s/gap/gold.tsv
  predicted: s/gap/system-a.tsv
  encoding: utf-8
scorer:
  _target_: scorers.gap.GapScorer
tracking:
  enabled: false
  uri: null
  experiment: segbench
  log_model: false
