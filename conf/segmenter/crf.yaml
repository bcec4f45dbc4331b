# A CRF, trained by sklearn-crfsuite and decoded by the compiled Viterbi.
defaults:
  - shared/linear@_here_
  - _self_

_target_: segmenters.CRF
name: crf

# lbfgs (give it a few hundred epochs), l2sgd, pa, ap or arow.
algorithm: l2sgd
epochs: 10
# L1 (lbfgs only) and L2 (lbfgs and l2sgd).
c1: 0.0
c2: 1.0
prune: 0.0
# Slower and a little more accurate than fastcrf's.
templates:
  character: [-2, -1, 0, 1, 2]
  skip_bigram: [0]
