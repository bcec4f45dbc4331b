# jieba's dictionary and HMM on the compiled engine. With normalize=false, the output equals jieba's.
defaults:
  - shared/rules@_here_
  - _self_

_target_: segmenters.FastJieba
name: fastjieba

hmm: true
