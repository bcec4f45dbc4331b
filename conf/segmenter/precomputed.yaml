# An external tool's output for the scored split.
_target_: pipelines.Precomputed
name: precomputed

path: ???
# null is plain text, rejected if another format is detected. A value turns detection off.
format: null
encoding: utf-8
# The word separator, and the character for a space inside a word. By default, the corpus's.
separator: ${oc.select:corpus.separator,null}
joiner: ${oc.select:corpus.joiner,null}
# For jsonl: the key that contains the tool's words.
key: null

# true: the tool may alter characters. An altered word is incorrect, unless only its width changed.
align: false
