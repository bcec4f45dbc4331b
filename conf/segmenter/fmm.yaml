# Forward maximum matching.
defaults:
  - shared/rules@_here_
  - _self_

_target_: segmenters.MaximumMatching
name: fmm
direction: forward

# official (the corpus's word list), train, auto (official if it exists, else train), or a file.
dictionary: auto
# The longest word to match. null: no limit.
max_length: null
# trie or hash. Both give the same words.
index: trie
