# Scores a system's translations. With no files named, it scores the shipped sample.
_target_: pipelines.TranslationPipeline

# A file of references, or a list of such files.
gold: null
predicted: null
# auto, text (one segment on each line), xml (SGML too) or jsonl.
format: auto
# The key of the text in JSON Lines.
key: null
# Overrides of key for the output or the references. In XML: the system; the translator or language.
predicted_key: null
gold_key: null
# A saved segmenter's directory, for word-level BLEU, TER and WER.
model: null
# Such as gb18030 or big5. A byte order mark overrides it.
encoding: utf-8
