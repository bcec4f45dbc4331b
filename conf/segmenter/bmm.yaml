# Backward maximum matching.
defaults:
  - fmm
  - _self_

name: bmm
direction: backward
