# Scores a system's answers to GAP. With no files named, it scores the shipped sample.
_target_: pipelines.GapPipeline

# GAP's own table, with its header.
gold: null
# An id, A-coref and B-coref on each line.
predicted: null
# Such as gb18030 or big5. A byte order mark overrides it.
encoding: utf-8
