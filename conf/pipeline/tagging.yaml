# Fit the segmenter and the tagger on a tagged corpus, tag the scored text, and score words and tags.
_target_: pipelines.TaggingPipeline

# The tag column of CoNLL-U files: upos or xpos.
tags: upos
# Of the dictionary files named by segmenter.* and tagger.*.
dictionary_encoding: utf-8
