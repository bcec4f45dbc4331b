# Joint F1 of word and tag, word F1, tag accuracy, and F1 for each tag.
_target_: scorers.PosScorer
