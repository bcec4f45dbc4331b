# The jieba package. Its own dictionary and its HMM each make a run open.
defaults:
  - shared/rules@_here_
  - _self_

_target_: segmenters.Jieba
name: jieba

# jieba (its own), train (counted from the training split), official, or a file.
dictionary: jieba
hmm: true
