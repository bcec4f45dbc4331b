# Fit the segmenter on the corpus, segment the scored split, and score the words.
_target_: pipelines.SegmentationPipeline

# Of the files named by segmenter.dictionary and segmenter.user_dictionary.
dictionary_encoding: utf-8
