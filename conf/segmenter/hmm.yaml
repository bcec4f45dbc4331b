# A hidden Markov model over the tags B, M, E and S.
defaults:
  - shared/rules@_here_
  - _self_

_target_: segmenters.HMM
name: hmm

# Added to every count.
smoothing: 0.1
