# The settings that every segmenter has.

# Normalize full-width ASCII for the model, keep numbers, Latin words and addresses whole, and keep
# punctuation and emoji apart. false: the textbook algorithm on raw characters.
normalize: true
# With normalize, the model also sees traditional characters as simplified.
simplify: true
# A file of words to keep whole.
user_dictionary: null
# true: an entry wins even where it overlaps a word of the model's vocabulary.
force_user_dictionary: false
# Regular expressions; each match is one word.
keep_whole: []
