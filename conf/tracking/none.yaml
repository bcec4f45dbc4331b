# Write run directories only. `segbench upload` can log them later.
defaults:
  - mlflow
  - _self_

enabled: false
