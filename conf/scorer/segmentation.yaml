# Word-level precision, recall and F1, boundary F1 and the crossing rate.
# The corpus's training vocabulary determines which words are OOV.
_target_: scorers.WordScorer
