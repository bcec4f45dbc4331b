# A stored model, scored on any corpus.
_target_: segmenters.load
name: saved

# A model directory, or a run directory.
path: ???
# Allow a model that was saved from segmenter=callable to call its function.
trust: false
# null keeps what the model was saved with.
user_dictionary: null
force_user_dictionary: null
keep_whole: null
# For a model trained on several standards.
standard: null
