# A few hundred model-labelled sentences that ship in the package.
defaults:
  - shared/splits@_here_
  - _self_

_target_: pipelines.Sample
name: sample
