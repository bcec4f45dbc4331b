# @package _global_
# The segmenters that train within a minute, on three SIGHAN corpora.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      corpus: pku,msr,cityu
      segmenter: fmm,bmm,bimm,jieba,hmm,dag,fastcrf,svm
