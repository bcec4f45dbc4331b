# The part-of-speech tagger of pipeline=tagging.
_target_: segmenters.PosTagger

# Tagged dictionaries whose tags are features: jieba, or paths. [] keeps the closed track.
lexicons: [jieba]
# A file of `word [frequency] [tag]` lines. Its words stay whole, and its tags override the model.
user_dictionary: null

epochs: 10
# Stop after this many epochs without a gain on the corpus's dev split, if it has one.
patience: 3
learning_rate: 0.2
# The score by which the gold tag should lead.
margin: 1.5
# The probability that training omits a feature.
dropout: 0.15
l2: 0.0
# A feature is dropped if none of its weights reaches this magnitude.
prune: 0.1
seed: ${seed}
