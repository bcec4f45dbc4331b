# Both directions: fewer words win, then fewer one-character words, then backward.
defaults:
  - fmm
  - _self_

name: bimm
direction: both
