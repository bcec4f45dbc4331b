# The pretrained model. It is not trained on the scored corpus.
_target_: segmenters.general
name: general

# null keeps the model's own.
user_dictionary: null
force_user_dictionary: null
keep_whole: null
