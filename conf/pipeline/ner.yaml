# Scores a system's entities. With no files named, it scores the shipped sample.
_target_: pipelines.EntityPipeline

# CoNLL columns, word/TAG lines, JSON or brat: a file, or a directory with one file for each language.
gold: null
# Leave it null if the gold file contains the prediction too.
predicted: null
# conll, slash, bar, sentence-tags, json or brat, for both files. null detects each file's format.
format: null
# The prediction's format if it differs, or auto to detect it.
predicted_format: null
# codepoint, utf16 or utf8: the unit of the gold's offsets. The prediction's is this or codepoint.
offset_unit: null
predicted_offset_unit: null
# Adjacent tokens with one bare tag are one entity (io), or one each as in MSRA's files (token).
bare_tags: null
predicted_bare_tags: null
# The column of tags, from 1 or back from -1, or a list of layers. null: those with entity tags.
gold_column: null
predicted_column: null
# The JSON key of the tags or entities, where the records have several.
gold_key: null
predicted_key: null
# The names of label ids, from 0, such as [O,B-PER,I-PER].
labels: null
# A saved segmenter's directory, to score the entities that it splits separately.
model: null
# Such as gb18030 or big5. A byte order mark overrides it.
encoding: utf-8
