# Your own segmented text.
defaults:
  - shared/splits@_here_
  - _self_

_target_: pipelines.Files
name: ""  # empty: named after the test file, or else the training file

# Each is a file, a .gz file, a directory, or a list such as [a.txt,b.txt]. Give train, test or both.
train: null
dev: null
test: null
# plain, pos, bmes, columns, conllu, jsonl or ctb. null: plain, and rejected if another format is detected.
format: null
# The word separator of plain text, such as '|'. null: whitespace.
separator: null
# The character that represents a space inside a word, such as _.
joiner: null
# The field of a JSON record that contains the words.
key: null
# Such as gb18030 or big5. A byte order mark overrides it.
encoding: utf-8
# The fraction of train held out for scoring when there is no test file.
test_fraction: 0.1
