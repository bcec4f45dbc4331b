# fastcrf, with jieba's dictionary as lexicon features (open track). See fastcrf.yaml.
defaults:
  - fastcrf
  - _self_

name: fastcrf_jieba
lexicons: [jieba]
