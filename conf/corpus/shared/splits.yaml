# The settings that every corpus has.

# The split to score: test or dev. Choose settings on dev.
split: test
# Cross-validate on the training set with this many folds, instead of scoring a split.
folds: null
# The fraction of the training set held out as the dev split, if the corpus has none.
dev_fraction: 0.05
# The fraction of the training set to use. A smaller sample is a subset of a larger one.
train_fraction: 1.0
# Seeds the splits and folds. It is separate from the model's seed, so that all seeds share them.
split_seed: 0
# Unsegmented text, for a segmenter that learns from it: a file, a directory or a list.
raw: null
