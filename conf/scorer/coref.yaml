# MUC, B-cubed, CEAF, BLANC and LEA.
_target_: scorers.CoreferenceScorer

# false excludes one-mention clusters from both annotations.
singletons: true
# exact: mentions match if they have the same words. head: the same head word, as in CorefUD.
match: exact
