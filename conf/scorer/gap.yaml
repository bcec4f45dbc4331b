# GAP's F1, overall and by gender, and the bias ratio.
_target_: scorers.GapScorer
