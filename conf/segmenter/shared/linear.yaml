# The parameters of the linear model, whichever trainer fits it.
defaults:
  - rules
  - _self_

# Word lists that serve as features: jieba, or the paths of dictionary files.
lexicons: []
# A model whose decisions serve as features: general, or the path of a model directory.
base: null
# Each feature function, with the offsets at which it is read.
templates:
  character: [-1, 0, 1]
  bigram: [-2, -1, 0, 1]
  skip_bigram: []
  classes: [0]
  classes_character: [0]
  repeats: [0]
  lexicon_character: [-1, 0, 1]
  lexicon_gap: [-1, 0]
  dictionary_character: [0]
  dictionary_entries: [-1, 0, 1]
  dictionary_grades: [-1, 0]
  dictionary_gap: [-1, 0, 1]
  terms_gap: [-1, 0]
  base_gaps: [-1, 0, 1]
  base_character: [0]
  base_lexicon: [-1, 0]
  base_terms: [-1, 0]
  base_classes: [-1, 0]
  base_pairs: [-1, 0]
# Feature functions to leave out, by name or by first word, such as lexicon.
without: []
# Jackknife folds: each training sentence sees the training words of the other folds.
folds: 10
# Features seen less often are dropped before training; those with no weight this large, after.
min_count: 1
prune: 0.3
seed: ${seed}
