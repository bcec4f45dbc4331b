# A structured SVM, trained by the compiled online trainer. fastcrf.yaml explains the parameters.
defaults:
  - fastcrf
  - _self_

_target_: segmenters.SVM
name: svm

learning_rate: 0.1
margin: 1.0
dropout: 0.1
prune: 0.03
