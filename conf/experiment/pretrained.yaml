# @package _global_
# The default model against each installed pretrained segmenter, on two segmentation standards.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      corpus: pku,gsdsimp
      segmenter: general,${segbench.installed:jieba,rjieba,wapic,thulac}
