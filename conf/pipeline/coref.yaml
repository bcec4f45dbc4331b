# Scores a system's coreference clusters. With no files named, it scores the shipped sample.
_target_: pipelines.CoreferencePipeline

# The key and the response, each a file or a directory, in CoNLL-2012, CorefUD or JSON.
gold: null
predicted: null
# The JSON key of the clusters, where the records have several.
gold_key: null
predicted_key: null
# Such as gb18030 or big5. A byte order mark overrides it.
encoding: utf-8
